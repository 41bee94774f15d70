package run

import (
	"context"
	"fmt"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// An Answer is the result at the end of a request's redirects.
type Answer struct {
	*frontier.Result
	// URL gave the result. Home is where the address now lives: the end of the
	// permanent redirects with which the chain began.
	URL, Home string
}

// Task returns a task with no validators.
func Task(url string, purpose fetch.Purpose, expect filters.Kind) frontier.Task {
	return frontier.Task{Request: fetch.Request{URL: url, Purpose: purpose, Expect: expect}}
}

// Get puts one task through the frontier, follows its redirects, and waits.
// For feeds and articles, a page that only forwards counts as a permanent redirect.
// Its only error is the end of ctx.
func (e *Env) Get(ctx context.Context, task frontier.Task, from Address) (Answer, error) {
	results := make(chan *frontier.Result, 1)
	task.Done = func(result *frontier.Result) {
		if e.Writer != nil {
			e.Writer.AwaitRoom() // Or answers would pile up in front of a slow disk.
		}
		results <- result
	}
	task.Rules, task.Untrusted = e.Rules, task.Untrusted || from.URL == ""
	start, home, forwarded := task.URL, task.URL, false
	chain := redirect.NewChain(start, redirect.MaxHops)
	for {
		task.Login = from.LoginFor(task.URL)
		e.Frontier.Add(ctx, task)
		var result *frontier.Result
		select {
		case result = <-results:
		case <-ctx.Done():
			return Answer{}, context.Cause(ctx)
		}
		result, err := e.renderAnswer(ctx, task, result)
		if err != nil {
			return Answer{}, err
		}
		forwards := result.Page != nil && result.Page.Forward != "" && (task.Purpose == fetch.ToFindFeeds || task.Purpose == fetch.ToRead)
		if forwards {
			result.Location, result.Page, forwarded = result.Page.Forward, nil, true
		}
		if result.Location == "" {
			if task.URL == start {
				home = start
			}
			if forwarded && home != task.URL {
				// The page that forwards would be sent them, and might answer 304.
				result.Header.Del("ETag")
				result.Header.Del("Last-Modified")
			}
			return Answer{result, task.URL, home}, nil
		}
		if _, loop := chain.Follow(&result.Outcome); loop != nil {
			result.Reason, result.Detail = filters.RedirectLoop, loop.Error()
			return Answer{result, task.URL, start}, nil //nolint:nilerr // A loop is an answer.
		}
		if home == task.URL && (forwards || redirect.IsPermanent(result.Status)) {
			// A feed moves only once its new address has parsed, so ask for all of it.
			home, task.ETag, task.LastModified, task.Digest = result.Location, "", "", nil
		}
		task.Script = task.Script.Redirected(result.Status, task.URL, result.Location)
		task.URL, task.Via = result.Location, chain
		// A feed's exemption is for one address. A download's is for the file, wherever it is.
		task.IgnoreRobots = task.IgnoreRobots && (task.URL == start || task.Purpose == fetch.AsBytes)
	}
}

// GetArticle fetches an item's page and its main text. The answer has either a Page or a Reason.
func (e *Env) GetArticle(ctx context.Context, url string, from Address) (Answer, error) {
	reason, detail := filters.CheckExtension(url)
	if url == "" {
		reason, detail = filters.OutOfScope, "the item has no http(s) link"
	}
	if reason != "" {
		return Answer{Result: &frontier.Result{Outcome: fetch.Outcome{Reason: reason, Detail: detail}}}, nil
	}
	a, err := e.Get(ctx, Task(url, fetch.ToRead, ""), from)
	if err == nil && a.Reason == "" && a.Page == nil {
		a.Reason, a.Detail = filters.NotADocument, "a "+string(a.Kind)+", not a page"
	}
	return a, err
}

// Transient reports whether asking again later may give a better answer.
func (a Answer) Transient() bool {
	return a.Failed() || a.Reason == filters.Challenge || a.Reason == filters.HostPaused || a.Reason == filters.RobotsUnreachable
}

// AsFeed returns the answer as seen by someone who wanted a feed.
func (a Answer) AsFeed() Answer {
	a.Result = new(*a.Result)
	switch {
	case a.Reason == filters.NotAFeed:
	case a.Page != nil && a.Page.NeedsScripts:
		a.Reason, a.Detail = filters.NotAFeed, "an HTML page, not a feed; "+a.Detail
	case a.Page != nil && a.Page.Title != "":
		a.Reason, a.Detail = filters.NotAFeed, fmt.Sprintf("an HTML page titled %.80q, not a feed", a.Page.Title)
	case a.Page != nil:
		a.Reason, a.Detail = filters.NotAFeed, "an HTML page, not a feed"
	case a.Sitemap != nil:
		a.Reason, a.Detail = filters.NotAFeed, "a sitemap, not a feed"
	}
	return a
}

// SitemapsOf returns the addresses of the sitemaps that an origin's robots.txt names.
func SitemapsOf(robots *politeness.Robots, origin string) (addresses []string) {
	base, ok := filters.NewBase(origin + "/robots.txt")
	if !ok || robots == nil {
		return nil
	}
	for _, written := range robots.Sitemaps() {
		if address, ok := base.Resolve(written); ok {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
