package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/storage"
)

// How many of a feed's new headlines are shown.
const (
	addHeadlines  = 3
	pollHeadlines = 20
)

// A pollDisplay prints each feed's result as it arrives, and then the summary.
type pollDisplay struct {
	app          *app
	headlines    int
	stopProgress func()

	mu                sync.Mutex
	feeds, items, bad int
	firstBad          storage.Feed
	// kept counts the feeds that failed and stay subscribed.
	kept int
	// offline counts those that were put off for lack of a network.
	offline int
	err     error
}

func (a *app) newPollDisplay(headlines int) *pollDisplay {
	d, started := &pollDisplay{app: a, headlines: headlines}, time.Now()
	d.stopProgress = a.console.Progress(func() []string {
		d.mu.Lock()
		defer d.mu.Unlock()
		return []string{fmt.Sprintf("%s  %s done  %s  %d failed",
			time.Since(started).Round(time.Second), console.Count(d.feeds, "feed"), console.Count(d.items, "new item"), d.bad)}
	})
	return d
}

func (d *pollDisplay) show(r crawler.PollResult) {
	var err error
	if d.app.json {
		err = d.app.printJSON(report.OfPoll(r))
	} else if !r.Offline {
		_, err = fmt.Fprint(d.app.console, describePoll(r, d.headlines))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.feeds, d.items, d.err = d.feeds+1, d.items+len(r.New), cmp.Or(d.err, err)
	if r.Feed.Status == storage.PollFailed && r.Feed.Subscribed {
		d.kept++
	}
	if r.Offline {
		d.offline++
	}
	if r.Feed.Status == storage.PollFailed || r.Feed.Status == storage.PollGone && r.Feed.Reason != "" {
		if d.bad++; d.bad == 1 {
			d.firstBad = r.Feed
		}
	}
}

func describePoll(r crawler.PollResult, headlines int) string {
	feed := r.Feed
	var facts []string
	for _, part := range []struct {
		count int
		what  string
	}{{len(r.New), "new"}, {r.Updated, "updated"}, {r.Rejected, "rejected"}} {
		if part.count > 0 {
			facts = append(facts, console.Number(part.count)+" "+part.what)
		}
	}
	switch {
	case feed.Status != storage.PollOK || len(facts) > 0:
	case feed.Follow.Mode == storage.FollowWatch && feed.Items == 0:
		facts = append(facts, "watched; its first change will make an item")
	default:
		facts = append(facts, "nothing new")
	}
	if why := cause(feed.Reason, feed.Detail); why != "" {
		facts = append(facts, why)
	}
	line := fmt.Sprintf("%-12s  %s", feed.Status, feed.URL)
	if feed.Label() != feed.URL {
		line = fmt.Sprintf("%-12s  %s <%s>", feed.Status, console.Shorten(feed.Label(), 48), feed.URL)
	}
	if len(facts) > 0 {
		line += "  " + strings.Join(facts, ", ")
	}
	var text strings.Builder
	fmt.Fprintln(&text, console.Line(line))
	for _, item := range r.New[:min(len(r.New), headlines)] {
		fmt.Fprintf(&text, "%14s+ %s\n", "", console.Shorten(headline(item.Entry), 100))
	}
	if more := len(r.New) - headlines; more > 0 {
		fmt.Fprintf(&text, "%14s  and %s more\n", "", console.Number(more))
	}
	return text.String()
}

func (d *pollDisplay) end(s crawler.PollSummary) {
	d.stopProgress()
	c := d.app.console
	if !s.Started.IsZero() {
		c.Heading("Polled %s in %s: %s.", console.Count(d.feeds, "feed"), console.Span(s.Ended.Sub(s.Started)), console.Count(s.Items, "new item"))
	}
	if s.Articles+s.ArticlesFailed > 0 {
		c.Note("Fetched the full text of %s.", console.Count(s.Articles, "article"))
	}
	if s.ArticlesFailed > 0 {
		c.Note("No full text for %s; `%s` gives the cause.", console.Count(s.ArticlesFailed, "article"), d.app.suggest("why", "LINK"))
	}
	if s.NotDue > 0 {
		c.Note("Not due yet: %s, the first in %s; --force polls them now.", console.Count(s.NotDue, "feed"), console.Span(time.Until(s.NextDue)))
	}
	d.app.printProblems("Problems:", s.Run)
}

// verdict returns an error if the poll could not do its job.
func (d *pollDisplay) verdict(failOnError bool) error {
	first := d.firstBad.URL + ": " + cause(d.firstBad.Reason, d.firstBad.Detail)
	switch {
	case d.err == nil && d.offline > 0:
		err := fmt.Errorf("this machine seems to be offline; %s will be due again in a few minutes", console.Count(d.offline, "feed"))
		if failOnError || d.offline+d.bad == d.feeds {
			return err
		}
		d.app.console.Warn("%v", err)
		return nil
	case d.err != nil || d.bad == 0:
		return d.err
	case d.feeds == 1:
		return errors.New(first)
	case d.bad == d.feeds:
		return fmt.Errorf("all %d feeds failed; the first, %s", d.feeds, first)
	case failOnError:
		return fmt.Errorf("%s failed, and --fail-on-error is set; the first, %s", console.Count(d.bad, "feed"), first)
	}
	return nil
}
