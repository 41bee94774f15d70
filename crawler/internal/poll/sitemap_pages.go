package poll

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A site that is newly followed gives this many items. Its other pages are history.
	firstSitemapPages = 10
	// A poll fetches at most this many new pages. The next poll takes the rest.
	sitemapPagesPerPoll = 100
)

// folderOf returns the folder whose pages a subscription follows.
func folderOf(f storage.Feed) string {
	if f.Site == "" || filters.RequestTarget(f.URL) == "/" {
		return "/" // Wherever its home page redirects, the whole site was meant.
	}
	if discover.Folder(f.Site) == "/" && siteName(f.Site) == siteName(f.URL) {
		return discover.Folder(f.URL) // A part of a site is not widened by a redirect to its home page.
	}
	return discover.Folder(f.Site)
}

// formerURL returns the address that a listed page had before its site moved.
func (l siteListing) formerURL(f storage.Feed, address string) string {
	if filters.Origin(address) == l.movedTo {
		return filters.Origin(siteOf(f)) + filters.RequestTarget(address)
	}
	return address
}

// listedPages returns the listed pages under the subscription's address, each once, newest first.
func listedPages(f storage.Feed, listing siteListing) []sitemap.Entry {
	origin := filters.Origin(siteOf(f))
	scope, _ := filters.NewScope(filters.Prefix, nil, nil) // It fails only on a pattern.
	scope.Add(origin + folderOf(f))
	seen := map[string]bool{siteOf(f): true, origin + "/": true, origin + folderOf(f): true}
	return slices.DeleteFunc(newestFirst(slices.Clone(listing.entries)), func(entry sitemap.Entry) bool {
		former := listing.formerURL(f, entry.URL)
		reason, _ := scope.Check(former)
		repeat := seen[former]
		seen[former] = true
		return reason != "" || repeat
	})
}

// unknownPages returns the listed pages that the subscription has not had, newest first.
func (s sitemapSource) unknownPages(f storage.Feed, listing siteListing) (unknown []sitemap.Entry, known int, err error) {
	listed := listedPages(f, listing)
	var links []string // Two for each page: as it is listed, and as it was before the site moved.
	for _, entry := range listed {
		links = append(links, entry.URL, listing.formerURL(f, entry.URL))
	}
	had, err := s.env.DB.KnownLinks(f.ID, links)
	if err != nil {
		return nil, 0, err
	}
	for i, entry := range listed {
		if !had[2*i] && !had[2*i+1] {
			unknown = append(unknown, entry)
		}
	}
	return unknown, len(listed) - len(unknown), nil
}

// A pageFailure says why a listed page gave no item.
type pageFailure struct {
	URL    string
	Reason filters.Reason
	Detail string
	Status int
}

// newPages holds what came of fetching a site's new pages.
type newPages struct {
	entries  []storage.Entry
	articles map[string]storage.Article
	// dismissed holds the pages that will never be items, and left counts those for the next poll.
	dismissed []storage.Entry
	left      int
	// missing holds those of them that were not found, and failure says why the first was left.
	missing []string
	failure pageFailure
}

func (s sitemapSource) fetchPages(ctx context.Context, f storage.Feed, pages []sitemap.Entry) (fetched newPages, err error) {
	fetched.articles = map[string]storage.Article{}
	first, limit := f.Format == "", sitemapPagesPerPoll
	if first {
		limit = firstSitemapPages
	}
	for i, listed := range pages {
		entry := storage.Entry{ID: listed.URL, IDSource: storage.FromLink, Link: listed.URL}
		if i >= limit && first {
			fetched.dismissed = append(fetched.dismissed, entry)
			continue
		} else if i >= limit {
			fetched.left++
			continue
		}
		a, err := s.env.GetArticle(ctx, listed.URL, run.AddressOf(f))
		switch {
		case err != nil:
			return fetched, err
		case a.Transient():
			fetched.left++
			fetched.failure = cmp.Or(fetched.failure, pageFailure{listed.URL, a.Reason, a.Detail, a.Status})
		case a.Status == http.StatusNotFound && !slices.Contains(f.Polling.Missing, listed.URL):
			// A site that is being published may list a page before it has it.
			fetched.left, fetched.missing = fetched.left+1, append(fetched.missing, listed.URL)
		case a.Reason != "":
			fetched.dismissed = append(fetched.dismissed, entry)
		default:
			entry.Title, entry.Summary, entry.Image = a.Page.Title, html.EscapeString(a.Page.Description), a.Page.Image
			entry.Published, entry.Updated = a.Page.Published, listed.LastMod
			fetched.entries = append(fetched.entries, entry)
			if s.wantsText(f) {
				if fetched.articles[entry.Link], err = (articleReader{s.env, run.AddressOf(f), f.Article}).read(ctx, a); err != nil {
					return fetched, err
				}
			}
		}
	}
	return fetched, nil
}

// updateFrom makes items of a listing's new pages.
func (s sitemapSource) updateFrom(ctx context.Context, polled storage.Feed, listing siteListing) (update, error) {
	if last := listing.last; last.Sitemap == nil {
		return s.withoutItems(last), nil
	}
	listed := len(listing.entries)
	pages, known, err := s.unknownPages(polled, listing)
	if err != nil {
		return update{}, err
	}
	fetched, err := s.fetchPages(ctx, polled, pages)
	if err != nil {
		return update{}, err
	}
	made := &frontier.Result{Outcome: fetch.Outcome{
		Status: http.StatusOK, Header: listing.last.Header.Clone(), Kind: filters.Feed,
		Feed: &feed.Feed{Format: sitemapFormat, Title: polled.Title, Site: polled.Site, Entries: fetched.entries},
	}}
	if fetched.left > 0 {
		made.Detail = fmt.Sprintf("new pages left for the next poll: %d", fetched.left)
	}
	if listed > 1 && known+len(pages) == 0 {
		fetched.failure = pageFailure{siteOf(polled), filters.OutOfScope, fmt.Sprintf("none of the %d pages in its sitemaps is under it", listed), http.StatusOK}
	}
	if fetched.failure.Reason != "" {
		made.Detail = joinNotes(fetched.failure.URL+": "+fetched.failure.Detail, made.Detail)
	}
	if fetched.left > 0 || fetched.failure.Reason != "" || !listing.single {
		made.Header.Del("ETag")
		made.Header.Del("Last-Modified")
	}
	return update{size: Size(made.Feed), apply: func(tx *storage.Tx, f storage.Feed) Result {
		f.Polling.Sitemaps, f.Polling.Missing = polled.Polling.Sitemaps, fetched.missing
		tx.Dismiss(f.ID, fetched.dismissed)
		result := record(s.env, tx, f, run.Answer{Result: made}, false)
		result.Duplicates = known
		if listed > 0 {
			result.Feed.Status = storage.PollOK
		}
		// A failure must not pass for "nothing new". The schedule stays that of the working sitemap.
		if fetched.failure.Reason != "" && len(result.New) == 0 {
			result.Feed.Status, result.Feed.Reason, result.Feed.HTTPStatus = storage.PollFailed, fetched.failure.Reason, fetched.failure.Status
		}
		tx.PutFeed(result.Feed)
		if s.wantsText(f) {
			for _, item := range result.New {
				tx.PutArticle(item.Seq, fetched.articles[item.Link])
			}
		}
		return result
	}}, nil
}
