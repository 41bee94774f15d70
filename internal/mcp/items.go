package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	excerptLength  = 300
	maxFailedFeeds = 20
	// A feed that is this late for its poll shows that nothing is polling.
	overdueAfter = time.Hour
)

type itemsArguments struct {
	New     string  `json:"new,omitempty" jsonschema:"the name of a cursor: gives only the items that it has not had, in order of arrival, and moves it. Use one name for each match"`
	Match   string  `json:"match,omitempty" jsonschema:"only the items that match this search query"`
	Feed    string  `json:"feed,omitempty" jsonschema:"only the items of the feed at this URL"`
	Tag     string  `json:"tag,omitempty" jsonschema:"only the items of feeds with this tag"`
	Since   string  `json:"since,omitempty" jsonschema:"a duration such as 7d, or a date such as 2026-07-06"`
	After   *uint64 `json:"after,omitempty" jsonschema:"only the items whose seq is higher, in order of arrival"`
	Unread  bool    `json:"unread,omitempty"`
	Starred bool    `json:"starred,omitempty"`
	Unique  bool    `json:"unique,omitempty" jsonschema:"give an article once, however many feeds list it"`
	Limit   int     `json:"limit,omitempty" jsonschema:"20 by default, at most 200"`
}

type itemRow struct {
	Seq   uint64  `json:"seq"`
	ID    *string `json:"id"`
	Title *string `json:"title"`
	Link  *string `json:"link"`
	Dates
	Authors []string `json:"authors,omitempty"`
	// Excerpt is the start of its text. The tool show gives the whole.
	Excerpt string `json:"excerpt"`
	Read    bool   `json:"read"`
	Starred bool   `json:"starred"`
}

type itemsResult struct {
	Items []itemRow `json:"items"`
	More  bool      `json:"more"`
	feedHealth
}

func (t *tools) items(ctx context.Context, a itemsArguments) (result itemsResult, err error) {
	if a.New != "" && t.ReadOnly {
		return result, errors.New("this server is read-only, so it keeps no cursor: give the highest seq that you have had as after")
	}
	query := storage.ItemQuery{Feed: a.Feed, Tag: a.Tag, Unread: a.Unread, Starred: a.Starred, Unique: a.Unique, Limit: rowLimit(a.Limit)}
	if a.After != nil {
		query.After = &storage.Cursor{All: *a.After}
	}
	if a.Since != "" {
		if query.Since, err = console.ParseSince(a.Since); err != nil {
			return result, fmt.Errorf("since: %w", err)
		}
	}
	if result.feedHealth, err = t.health(ctx, a.Feed, a.Tag); err != nil {
		return result, err
	}
	result.Items = []itemRow{}
	err = service.ItemSelection{Query: query, Match: a.Match, Cursor: a.New}.Read(ctx, t.Service, func(items export.Items) error {
		for item, err := range items {
			if err != nil {
				return err
			}
			result.Items = append(result.Items, rowOf(item))
		}
		return ctx.Err() // The cursor must not move for an agent that has given up.
	})
	result.More = len(result.Items) == query.Limit
	return result, err
}

func rowOf(item storage.Item) itemRow {
	text := cmp.Or(document.PlainText(cmp.Or(item.Summary, item.Content)), item.Article.Text)
	return itemRow{
		Seq: item.Seq, ID: report.Null(item.ID), Title: report.Null(item.Title), Link: report.Null(item.Link), Dates: itemDates(item),
		Authors: item.Authors, Excerpt: console.Shorten(text, excerptLength), Read: item.Read, Starred: item.Starred,
	}
}

// feedHealth tells an answer with no items from one whose feeds could not be read.
type feedHealth struct {
	Warning string       `json:"warning,omitempty"`
	Failed  []failedFeed `json:"failed_feeds,omitempty"`
	// LastPoll is the latest among the selected subscriptions.
	LastPoll *string `json:"last_poll,omitempty"`
}

type failedFeed struct {
	URL         string             `json:"url"`
	Status      storage.PollStatus `json:"status"`
	Reason      filters.Reason     `json:"reason,omitempty"`
	Detail      string             `json:"detail,omitempty"`
	LastPoll    *string            `json:"last_poll"`
	LastSuccess *string            `json:"last_success"`
}

// health looks at the subscriptions that a feed's address and a tag select. Either may be empty.
func (t *tools) health(ctx context.Context, address, tag string) (h feedHealth, _ error) {
	feeds := service.Each(ctx, t.Service, service.Feeds{Tag: tag})
	if address != "" {
		feeds = func(yield func(storage.Feed, error) bool) {
			yield(service.Get(ctx, t.Service, service.Feed{URL: address}))
		}
	}
	var selected, failed, overdue int
	var lastPoll time.Time
	for feed, err := range feeds {
		if err != nil {
			return h, err
		}
		if !feed.Subscribed && feed.Status != storage.PollGone {
			continue
		}
		selected++
		if feed.LastPoll.After(lastPoll) {
			lastPoll = feed.LastPoll
		}
		switch feed.Status {
		case storage.PollFailed, storage.PollDeferred, storage.PollGone:
			if failed++; failed <= maxFailedFeeds {
				h.Failed = append(h.Failed, failedFeed{feed.URL, feed.Status, feed.Reason, feed.Detail, report.Time(feed.LastPoll), report.Time(feed.LastSuccess)})
			}
		default:
			if time.Since(feed.NextPoll) > overdueAfter {
				overdue++
			}
		}
	}
	h.LastPoll = report.Time(lastPoll)
	switch {
	case failed+overdue > 0:
		h.Warning = fmt.Sprintf("Items may be missing. Of %s, %d could not be read at the last poll, and %d should have been polled by now.",
			console.Count(selected, "feed"), failed, overdue)
	case selected == 0 && address+tag != "":
		h.Warning = "No subscription has this address or tag, so no new items will arrive."
	}
	return h, nil
}
