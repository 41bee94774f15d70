package sample

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/crawl"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A store records what a run fetches as a crawl would, so that every query and any later crawl can use it.
type store struct {
	env   *run.Env
	log   *run.Log
	hooks crawl.Hooks
	// calling keeps the calls of the hooks apart.
	calling sync.Mutex

	// The lock of logs guards the rest. The queue only gives URLs their ids.
	logs   *urlqueue.Logs
	queue  *urlqueue.Queue
	counts crawl.Progress
}

func (s *store) open(ctx context.Context) (err error) {
	if err := run.LinkGraph(s.env.DB).Build(ctx, nil); err != nil {
		return err
	}
	s.logs.Lock()
	defer s.logs.Unlock()
	s.queue, err = s.logs.Open(ctx, urlqueue.Options{Classify: func(storage.URL) (urlqueue.State, uint8) { return urlqueue.Refused, 0 }, Wake: func() {}})
	return err
}

func (s *store) close(ctx context.Context) error {
	s.logs.Lock()
	defer s.logs.Unlock()
	defer s.queue.Close()
	return s.env.Writer.Flush(ctx)
}

func (s *store) progress() crawl.Progress {
	s.logs.Lock()
	defer s.logs.Unlock()
	return s.counts
}

// putSeed leaves the seed of an ordinary crawl alone, or its schedule and its refreshes would only sample the site.
func (s *store) putSeed(seed storage.Seed) {
	s.env.Writer.Submit(writer.Change{Apply: func(tx *storage.Tx) {
		if old, known := tx.Seed(seed.URL); !known || old.FindFeeds {
			tx.PutSeed(seed)
		}
	}})
}

func (s *store) allows(u storage.URL) bool {
	s.calling.Lock()
	defer s.calling.Unlock()
	return s.hooks.Allow == nil || s.hooks.Allow(u)
}

// fetched returns what an earlier request for an address gave, if that is final and on disk.
func (s *store) fetched(ctx context.Context, address string) (d document, ok bool, err error) {
	for range redirect.MaxHops {
		path, err := s.env.DB.Why(address)
		if errors.Is(err, storage.ErrNotFound) {
			return document{}, false, nil
		} else if err != nil {
			return document{}, false, err
		}
		switch d.URL = path[len(path)-1]; {
		case d.ID == 0: // Only a poll has met it.
			return document{}, false, nil
		case d.State == storage.StateRedirect:
			address = d.Detail
		case d.State == storage.StatePage:
			d.page, err = crawl.ParseStored(ctx, s.env, d.ID)
			return d, true, err
		default:
			// The links of a noindex page are wanted, and its body is not stored.
			return d, d.State == storage.StateFeed || d.State == storage.StateRejected && d.Reason != filters.NoIndex, nil
		}
	}
	return document{}, false, nil
}

// A change is the records of one answer, which share a transaction.
type change struct {
	// added holds the URLs that are new, and final those that were requested.
	added, final []storage.URL
	links        []storage.Outlink
}

// record commits an answer and its links.
func (s *store) record(link storage.URL, purpose fetch.Purpose, answer run.Answer) (document, error) {
	if purpose == fetch.ToFindFeeds {
		answer = answer.AsFeed()
		answer.Page = nil
	}
	s.logs.Lock()
	c := s.changeFor(link, purpose, answer)
	u, err := c.final[len(c.final)-1], s.queue.Err()
	if err == nil {
		addNew, _ := s.env.DB.LogIndex().Add(len(c.added), slices.Values(c.added))
		s.env.Writer.Submit(writer.Change{Size: sizeOf(c, answer), Apply: func(tx *storage.Tx) {
			addNew(tx)
			s.apply(tx, c, answer)
		}})
		s.queue.Share(append(c.added[:len(c.added):len(c.added)], c.final...))
	}
	s.logs.Unlock()
	if err == nil && s.hooks.OnURL != nil {
		err = s.report(c.final)
	}
	return document{u, answer.Page, answer.Bytes}, err
}

func (s *store) changeFor(u storage.URL, purpose fetch.Purpose, answer run.Answer) (c change) {
	u.ID = s.idOf(&c, u, urlqueue.Done)
	u.FetchedAt = answer.At.Truncate(time.Second)
	if answer.URL != u.URL {
		hop := u
		hop.State, hop.Detail, hop.Attempts = storage.StateRedirect, answer.URL, 1
		c.final = append(c.final, hop)
		u.URL, u.ReferrerID, u.Redirected = answer.URL, hop.ID, true
		u.ID = s.idOf(&c, u, urlqueue.Done)
	}
	u.Reason, u.Detail, u.Status, u.Attempts = answer.Reason, answer.Detail, answer.Status, answer.Attempts
	if u.Attempts == 0 {
		u.FetchedAt = time.Time{}
	}
	addLink := func(address, text string, expect filters.Kind) {
		target := storage.URL{URL: address, Depth: u.Depth + 1, ReferrerID: u.ID, Expect: expect}
		c.links = append(c.links, storage.Outlink{To: s.idOf(&c, target, urlqueue.Refused), Text: text})
	}
	if answer.Page != nil {
		for _, feed := range answer.Page.Feeds {
			if !feed.Comments {
				addLink(feed.URL, feed.Title, filters.Feed)
			}
		}
		for _, link := range answer.Page.Links {
			addLink(link.URL, link.Text, "")
		}
	}
	s.counts.Done++
	switch {
	case u.Reason != "":
		u.State = storage.StateAfter(u.Reason, u.Status)
	case purpose == fetch.AsBytes:
		entries := readOPML(answer.Bytes)
		for _, e := range entries {
			addLink(e.site, e.title, "")
		}
		u.State, u.Detail = storage.StateSitemap, fmt.Sprintf("a blogroll of %d sites", len(entries))
	case answer.Page != nil:
		u.State = storage.StatePage
		s.counts.Pages++
	case answer.Feed != nil:
		u.State = storage.StateFeed
		s.counts.Feeds++
	default:
		u.State = storage.StateSitemap
	}
	c.final = append(c.final, u)
	return c
}

// idOf returns the id of a URL, and adds it to c as skipped if it is new.
func (s *store) idOf(c *change, u storage.URL, state urlqueue.State) storage.URLID {
	e := s.queue.Find(u.URL)
	if !e.Known {
		c.added = append(c.added, storage.URL{
			ID: e.ID(), URL: u.URL, Depth: u.Depth, ReferrerID: u.ReferrerID, Redirected: u.Redirected, Expect: u.Expect,
			State: storage.StateSkipped, Reason: filters.OutOfScope, Detail: "--find-feeds only samples a site",
		})
	}
	if !e.Known || state == urlqueue.Done {
		s.queue.Set(e, state)
	}
	return e.ID()
}

func sizeOf(c change, answer run.Answer) int {
	const recordSize = 256
	size := recordSize*len(c.links) + poll.Size(answer.Feed)
	if answer.Page != nil {
		size += len(answer.Page.Body.Zstd)
	}
	return size
}

func (s *store) apply(tx *storage.Tx, c change, answer run.Answer) {
	var u storage.URL
	for _, u = range c.final {
		// A URL keeps the way by which it was first found.
		if before, ok := tx.URL(u.ID); ok {
			u.Depth, u.ReferrerID, u.Redirected = before.Depth, before.ReferrerID, before.Redirected
		}
		tx.PutURL(u)
		s.log.Count(tx, storage.Tally{Outcome: string(u.State), Reason: u.Reason, Example: u.URL, Detail: u.Detail})
		// As in a crawl, a passing redirect or a refusal leaves the stored copy. So does a 404, for a refresh to judge.
		if u.State == storage.StateRedirect && answer.Home != u.URL || u.Status == http.StatusGone || u.Reason == filters.NoIndex {
			tx.RemovePage(u.ID)
		}
	}
	switch u.State {
	case storage.StatePage:
		tx.PutRenderedPage(crawl.PageOf(u, answer.Result), answer.Page.Body, answer.Page.Served)
	case storage.StateFeed:
		var movedFrom []string
		if len(c.final) > 1 && answer.Home == answer.URL {
			movedFrom = []string{c.final[0].URL}
		}
		s.log.Items += poll.RecordCrawled(s.env, tx, u.URL, movedFrom, answer.Result)
		// Or the items of every sampled site would fill the reader's home page. Subscribing shows the feed.
		if feed, ok := tx.Feed(u.URL); ok && !feed.Subscribed {
			feed.Hidden = true
			tx.PutFeed(feed)
		}
	}
	if answer.Page != nil || answer.Bytes != nil {
		tx.PutLinks(u.ID, c.links)
	}
}

// report gives records to the OnURL hook, once they are on disk.
func (s *store) report(records []storage.URL) error {
	stored := make([]storage.URL, len(records))
	err := s.env.Writer.Do(context.Background(), 0, func(tx *storage.Tx) {
		for i, u := range records {
			u, _ = tx.URL(u.ID)
			stored[i] = tx.WithReferrer(u)
		}
	})
	if err != nil {
		return err
	}
	s.calling.Lock()
	defer s.calling.Unlock()
	for _, u := range stored {
		s.hooks.OnURL(u)
	}
	return nil
}
