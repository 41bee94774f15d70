package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// These keep a result within what a model can take in.
const (
	defaultRows = 20
	maxRows     = 200
	partBytes   = 20_000
)

func rowLimit(limit int) int { return min(cmp.Or(max(limit, 0), defaultRows), maxRows) }

// Dates says when a page was fetched, or where an item came from and when.
type Dates struct {
	Feed      string  `json:"feed,omitempty"`
	Published *string `json:"published,omitempty"`
	Updated   *string `json:"updated,omitempty"`
	FirstSeen *string `json:"first_seen,omitempty"`
	FetchedAt *string `json:"fetched_at,omitempty"`
}

func itemDates(item storage.Item) Dates {
	return Dates{item.Feed, report.Time(item.Published), report.Time(item.Updated), report.Time(item.FirstSeen), report.Time(item.Article.FetchedAt)}
}

type searchArguments struct {
	Query  string `json:"query" jsonschema:"words that must all occur; also \"a phrase\", -excluded, one OR other, title:word"`
	Kind   string `json:"kind,omitempty" jsonschema:"page or item; both by default"`
	Feed   string `json:"feed,omitempty" jsonschema:"only the items of the feed at this URL"`
	Tag    string `json:"tag,omitempty" jsonschema:"only the items of feeds with this tag"`
	Host   string `json:"host,omitempty" jsonschema:"only what is on this host"`
	Limit  int    `json:"limit,omitempty" jsonschema:"20 by default, at most 200"`
	Offset int    `json:"offset,omitempty" jsonschema:"how many hits to skip"`
}

type hit struct {
	report.Hit
	Dates
}

type searchResult struct {
	Total int   `json:"total"`
	Hits  []hit `json:"hits"`
	feedHealth
}

func (t *tools) search(ctx context.Context, a searchArguments) (result searchResult, _ error) {
	host, err := service.HostName(a.Host)
	if err != nil {
		return result, err
	}
	query := search.Query{Text: a.Query, Kind: search.Kind(a.Kind), Feed: a.Feed, Tag: a.Tag, Host: host, Limit: rowLimit(a.Limit), Offset: a.Offset}
	found, err := service.Find(ctx, t.Service, query, nil)
	if err != nil {
		return result, err
	}
	result.Total, result.Hits = found.Total, []hit{}
	for _, h := range found.Hits {
		dates, err := t.datesOf(ctx, h)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return result, err
		}
		result.Hits = append(result.Hits, hit{report.OfHit(h), dates})
	}
	if query.Kind != search.Pages {
		result.feedHealth, err = t.health(ctx, a.Feed, a.Tag)
	}
	return result, err
}

func (t *tools) datesOf(ctx context.Context, h search.Hit) (Dates, error) {
	if h.Kind == search.Items {
		item, err := service.Get(ctx, t.Service, service.Item{Seq: h.Seq})
		return itemDates(item), err
	}
	page, err := service.Get(ctx, t.Service, service.PageByID{ID: h.Page})
	return Dates{FetchedAt: report.Time(page.FetchedAt)}, err
}

type showArguments struct {
	URL  string `json:"url,omitempty" jsonschema:"the address of a page, or an item's link"`
	Seq  uint64 `json:"seq,omitempty" jsonschema:"an item's seq, in place of url"`
	Part int    `json:"part,omitempty" jsonschema:"which part to read, from 1"`
}

type showResult struct {
	URL   string `json:"url"`
	Title string `json:"title"`
	Dates
	Part     int    `json:"part"`
	Parts    int    `json:"parts"`
	Markdown string `json:"markdown"`
}

func (t *tools) show(ctx context.Context, a showArguments) (showResult, error) {
	result, err := t.wholeDocument(ctx, a)
	if err != nil {
		return result, err
	}
	parts := splitParts(result.Markdown, partBytes)
	if result.Part, result.Parts = cmp.Or(a.Part, 1), len(parts); result.Part < 1 || result.Part > len(parts) {
		return result, fmt.Errorf("part must be from 1 to %d", len(parts))
	}
	result.Markdown = parts[result.Part-1]
	return result, nil
}

func (t *tools) wholeDocument(ctx context.Context, a showArguments) (showResult, error) {
	if a.URL == "" && a.Seq == 0 {
		return showResult{}, errors.New("give url or seq")
	}
	shown, err := service.Get(ctx, t.Service, service.Show{URL: a.URL, Seq: a.Seq})
	switch missing := errors.Is(err, storage.ErrNotFound); {
	case missing && a.Seq != 0:
		return showResult{}, fmt.Errorf("item %d: %w", a.Seq, err)
	case missing:
		return showResult{}, fmt.Errorf("%w; the tool why may tell the cause", err)
	case err != nil:
		return showResult{}, err
	}
	if item := shown.Item; item != nil {
		return showResult{URL: cmp.Or(item.Link, item.Feed), Title: item.Title, Dates: itemDates(*item), Markdown: export.ItemMarkdown(*item)}, nil
	}
	page := *shown.Page
	doc, err := export.Parse(ctx, page, shown.Body)
	if err != nil {
		return showResult{}, err
	}
	dates := Dates{Published: report.Null(doc.Metadata().Published), FetchedAt: report.Time(page.FetchedAt)}
	return showResult{URL: page.URL, Title: page.Title, Dates: dates, Markdown: export.PageMarkdown(page, doc.Main())}, nil
}

// splitParts cuts text into parts of at most size bytes: after a paragraph, a
// line or a word if the part's second half has one. Joined, they are the text.
func splitParts(text string, size int) (parts []string) {
	for len(text) > size {
		end := size
		for end > size-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		for _, boundary := range []string{"\n\n", "\n", " "} {
			if at := strings.LastIndex(text[:size], boundary); at > size/2 {
				end = at + len(boundary)
				break
			}
		}
		parts, text = append(parts, text[:end]), text[end:]
	}
	return append(parts, text)
}

type feedsArguments struct {
	Status string `json:"status,omitempty" jsonschema:"only feeds whose last poll was ok, not-modified, empty, failed, deferred or gone"`
	Tag    string `json:"tag,omitempty"`
	Limit  int    `json:"limit,omitempty" jsonschema:"200 by default, which is the most"`
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the call before"`
}

type feedsResult struct {
	Feeds []report.Feed `json:"feeds"`
	Next  string        `json:"next_cursor,omitempty"`
}

func (t *tools) feeds(ctx context.Context, a feedsArguments) (feedsResult, error) {
	status := storage.PollStatus(a.Status)
	if status != "" && !slices.Contains(service.PollStatuses(), status) {
		return feedsResult{}, fmt.Errorf("status must be one of %v", service.PollStatuses())
	}
	part, err := service.Page(ctx, t.Service, service.Feeds{Status: status, Tag: a.Tag}, service.Window{Cursor: a.Cursor, Limit: rowLimit(cmp.Or(a.Limit, maxRows))})
	result := feedsResult{[]report.Feed{}, part.Next}
	for _, feed := range part.Rows {
		result.Feeds = append(result.Feeds, report.OfFeed(feed))
	}
	return result, err
}

type whyArguments struct {
	URL string `json:"url"`
}

func (t *tools) why(ctx context.Context, a whyArguments) (report.Why, error) {
	why, err := service.Get(ctx, t.Service, service.Why{URL: a.URL})
	if errors.Is(err, storage.ErrNotFound) {
		return report.Why{}, fmt.Errorf("%w: no crawl or feed has met this address", err)
	} else if err != nil {
		return report.Why{}, err
	}
	return report.OfWhy(why.Path, why.LinkedFrom, why.Links), nil
}

type linksArguments struct {
	To     string `json:"to,omitempty" jsonschema:"only the links to this URL"`
	From   string `json:"from,omitempty" jsonschema:"only the links on the page at this URL"`
	Host   string `json:"host,omitempty" jsonschema:"only the links on the pages of this host"`
	Broken bool   `json:"broken,omitempty" jsonschema:"only the links that do not work"`
	Limit  int    `json:"limit,omitempty" jsonschema:"20 by default, at most 200"`
	Cursor string `json:"cursor,omitempty" jsonschema:"the next_cursor of the call before"`
}

type link struct {
	report.Link
	// FetchedAt is when the page that holds the link was fetched.
	FetchedAt *string `json:"fetched_at"`
}

type linksResult struct {
	Links []link `json:"links"`
	Next  string `json:"next_cursor,omitempty"`
}

func (t *tools) links(ctx context.Context, a linksArguments) (linksResult, error) {
	host, err := service.HostName(a.Host)
	if err != nil {
		return linksResult{}, err
	}
	query := service.Links{LinkQuery: storage.LinkQuery{To: a.To, From: a.From, Host: host, Broken: a.Broken}}
	part, err := service.Page(ctx, t.Service, query, service.Window{Cursor: a.Cursor, Limit: rowLimit(a.Limit)})
	result, fetched := linksResult{[]link{}, part.Next}, map[storage.URLID]time.Time{}
	for _, l := range part.Rows {
		if _, known := fetched[l.Key.From]; !known {
			page, _ := service.Get(ctx, t.Service, service.PageByID{ID: l.Key.From}) // One that is not stored has no date.
			fetched[l.Key.From] = page.FetchedAt
		}
		result.Links = append(result.Links, link{report.OfLink(l), report.Time(fetched[l.Key.From])})
	}
	return result, err
}
