package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// fetchWait is a little less than the minute for which clients wait.
const fetchWait = 50 * time.Second

var errSlow = errors.New("the time ran out: the site is slow, or its host is paused")

// fetch runs one use of the network at a time. An agent's address may come from
// a page that it read, so use must mark it as untrusted.
func (t *tools) fetch(ctx context.Context, typed string, use func(ctx context.Context, c service.Client, address string) error) error {
	address, login, err := filters.ParseAddress(typed)
	if err != nil {
		return err
	} else if login != nil {
		return errors.New("an address with a password can be given only on the command line")
	}
	limited, cancel := context.WithTimeout(ctx, fetchWait)
	defer cancel()
	select {
	case t.fetching <- struct{}{}:
		defer func() { <-t.fetching }()
	case <-limited.Done():
		return errors.New("an earlier add or crawl is still running")
	}
	err = t.Writes.Fetch(limited, func(c service.Client) error { return use(limited, c, address) })
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return errSlow
	}
	return err
}

type addArguments struct {
	URL      string `json:"url" jsonschema:"a feed, or a site that has one"`
	Name     string `json:"name,omitempty" jsonschema:"a name in place of the feed's title"`
	Tag      string `json:"tag,omitempty"`
	FullText bool   `json:"full_text,omitempty" jsonschema:"also fetch the article of each new item"`
}

func (t *tools) add(ctx context.Context, a addArguments) (report.Feed, error) {
	var feed storage.Feed
	err := t.fetch(ctx, a.URL, func(ctx context.Context, c service.Client, address string) error {
		subscription := crawler.Subscription{URL: address, Name: a.Name, FullText: a.FullText, Untrusted: true}
		if a.Tag != "" {
			subscription.Tags = []string{a.Tag}
		}
		add := service.Add{Options: crawler.AddOptions{Subscriptions: []crawler.Subscription{subscription}}}
		_, err := service.Run(ctx, c, add, func(result crawler.PollResult) { feed = result.Feed })
		return err
	})
	if !feed.Subscribed {
		return report.Feed{}, cmp.Or(err, fmt.Errorf("%s was not added: %s: %s", feed.URL, feed.Reason, feed.Detail))
	}
	feed, err = service.Get(ctx, t.Service, service.Feed{URL: feed.URL})
	return report.OfFeed(feed), err
}

type crawlArguments struct {
	URL      string `json:"url" jsonschema:"where to start; the crawl stays under this address's folder"`
	Depth    *int   `json:"depth,omitempty" jsonschema:"the most links from the start; 0 fetches that page alone"`
	MaxPages int    `json:"max_pages,omitempty" jsonschema:"20 by default, at most 200"`
}

type crawlResult struct {
	Pages int `json:"pages"`
	// URLs leaves out the links that lead elsewhere, which are many.
	URLs     []report.URL `json:"urls"`
	Finished bool         `json:"finished"`
}

func (t *tools) crawl(ctx context.Context, a crawlArguments) (crawlResult, error) {
	result := crawlResult{URLs: []report.URL{}}
	if a.Depth != nil && *a.Depth < 0 {
		return result, errors.New("depth cannot be negative")
	}
	err := t.fetch(ctx, a.URL, func(ctx context.Context, c service.Client, address string) error {
		seed := storage.Seed{URL: address, Depth: a.Depth, Network: t.Writes.Network, Untrusted: true}
		// With its own Config, the crawl does not share the hosts that the user named to a server.
		job := service.Crawl{Options: crawler.CrawlOptions{Seeds: []storage.Seed{seed}, MaxPages: rowLimit(a.MaxPages)}, Config: &t.Writes.Crawler, Records: true}
		ended, err := service.Run(ctx, c, job, func(event service.CrawlEvent) {
			if u := event.URL; u != nil && u.Reason != filters.OutOfScope {
				if u.State == storage.StatePage {
					result.Pages++
				}
				if len(result.URLs) < maxRows {
					result.URLs = append(result.URLs, report.OfURL(*u))
				}
			}
		})
		result.Finished = err == nil && ended.Summary.Queued == 0
		for _, u := range ended.Summary.Seeds {
			if err == nil && result.Pages == 0 && u.Reason != "" {
				err = fmt.Errorf("%s was not stored: %s: %s", u.URL, u.Reason, u.Detail)
			}
		}
		return err
	})
	if errors.Is(err, errSlow) && result.Pages > 0 {
		err = nil
	}
	return result, err
}
