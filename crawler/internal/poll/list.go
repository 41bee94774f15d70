package poll

import (
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/listpage"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A listSource makes items of the entries that a page lists.
type listSource struct{ settings }

func (s listSource) Fetch(ctx context.Context, f storage.Feed) (update, error) {
	page, err := s.getPage(ctx, f)
	if err != nil {
		return update{}, err
	}
	a, follow, err := ReadList(ctx, s.env, page, f.Follow)
	if err != nil {
		return update{}, err
	}
	if a.Reason != "" && f.Follow.Found {
		found, another, err := ReadList(ctx, s.env, page, storage.Follow{})
		if err != nil {
			return update{}, err
		}
		// Only the user may choose another list. The same entries in a new look are the same list.
		if same := found.Feed != nil && s.knowsMost(f, found.Feed.Entries); same || found.Feed != nil && s.adding {
			a, follow = found, another
			a.Detail = "the page has changed, and its list is now " + follow.Select
			if !same {
				f.Polling.Entries = 0 // Its older pages are history, and no gap.
			}
		}
	}
	return s.updateFrom(ctx, f, a, follow)
}

// follow starts to follow a page that has no feed by its main list, and reports whether it has one.
func (s listSource) follow(ctx context.Context, f storage.Feed, page run.Answer) (update, bool, error) {
	if f.Imported || ledHome(f.URL, page.URL) {
		return update{}, false, nil
	}
	a, follow, err := ReadList(ctx, s.env, page, storage.Follow{})
	if err != nil || a.Feed == nil {
		return update{}, false, err
	}
	a.Detail = "no feed; following the page's list, " + follow.Select
	u, err := s.updateFrom(ctx, f, a, follow)
	return u, true, err
}

// followSelected starts to follow a page by the selector that was given for its
// articles, and reports whether that names the page's entries instead. It does if
// it matches several linked entries, unless the page declares a feed and the
// selector also matches in an article.
func (s listSource) followSelected(ctx context.Context, f storage.Feed, page run.Answer) (update, bool, error) {
	if f.Article.Select == "" || f.Imported {
		return update{}, false, nil
	}
	a, follow, err := ReadList(ctx, s.env, page, storage.Follow{Mode: storage.FollowList, Select: f.Article.Select})
	if err != nil || a.Feed == nil || len(a.Feed.Entries) < 2 || a.Feed.Entries[0].IDSource != storage.FromLink {
		return update{}, false, err
	}
	if len(discover.Declared(page)) > 0 {
		article, err := s.env.GetArticle(ctx, a.Feed.Entries[0].Link, run.AddressOf(f))
		if err == nil && article.Page != nil {
			article, _, err = ReadList(ctx, s.env, article, follow)
		}
		if err != nil || article.Reason != filters.NotAFeed {
			return update{}, false, err
		}
	}
	a.Detail = "--select names the entries of the page's list"
	u, err := s.updateFrom(ctx, f, a, follow)
	store := u.apply
	u.apply = func(tx *storage.Tx, f storage.Feed) Result {
		f.Article.Select = ""
		return store(tx, f)
	}
	return u, true, err
}

func (s listSource) updateFrom(ctx context.Context, polled storage.Feed, a run.Answer, follow storage.Follow) (update, error) {
	before := polled.Follow
	polled.Follow = follow
	u, err := feedSource(s).updateFrom(ctx, polled, a, finding{})
	store := u.apply
	u.movedTo = s.newHome(polled, a)
	u.apply = func(tx *storage.Tx, f storage.Feed) Result {
		if f.Follow != before && f.ID == polled.ID {
			return Result{Feed: f} // The user chose anew during the poll.
		}
		f.Follow = follow
		return store(tx, f)
	}
	return u, err
}

// knowsMost reports whether a feed has had at least half of the entries.
func (s listSource) knowsMost(f storage.Feed, entries []storage.Entry) bool {
	var links []string
	for _, entry := range entries {
		links = append(links, entry.Link)
	}
	had, _ := s.env.DB.KnownLinks(f.ID, links) // After an error, the poll fails as it would have.
	return 2*len(slices.DeleteFunc(had, func(known bool) bool { return !known })) >= len(entries)
}

// getOlder fetches an older page of a feed, or of a list.
func (s settings) getOlder(ctx context.Context, f storage.Feed, url string) (run.Answer, error) {
	task := run.Task(url, fetch.ToFindFeeds, filters.Feed)
	if f.Follow.Mode != storage.FollowList {
		return s.env.Get(ctx, task, run.AddressOf(f))
	}
	task.Expect, task.KeepBody = "", true
	page, err := s.env.Get(ctx, task, run.AddressOf(f))
	if err != nil {
		return page, err
	}
	a, _, err := ReadList(ctx, s.env, page, f.Follow)
	if err == nil && a.Feed == nil && f.Follow.Found {
		a, _, err = ReadList(ctx, s.env, page, storage.Follow{}) // Later pages often have a plainer look.
	}
	return a, err
}

// ReadList returns a page's answer as that of a feed, and the way to read the
// same list again. If follow has no selector, it finds the page's main list.
func ReadList(ctx context.Context, env *run.Env, page run.Answer, follow storage.Follow) (run.Answer, storage.Follow, error) {
	a, err := readPage(ctx, env, page, func(doc *document.Document) run.Answer {
		p, err := listpage.New(doc.Root(), page.URL)
		var list listpage.List
		switch {
		case err != nil:
		case follow.Select == "":
			if list, _ = p.Find(); len(list.Entries) == 0 {
				return refuse(page, "found no list of entries on the page; --select can name them")
			}
			follow = storage.Follow{Mode: storage.FollowList, Select: list.Selector, Found: true}
		case follow.Found:
			list, err = p.Again(follow.Select)
		default:
			list, err = p.Select(follow.Select)
		}
		if err != nil {
			return refuse(page, "%v", err)
		}
		if len(list.Entries) == 0 {
			return refuse(page, "the list is not on the page: no entry matches %.200q", follow.Select)
		}
		a := withoutBody(page)
		a.Reason, a.Detail = "", ""
		a.Feed = &feed.Feed{Format: string(storage.FollowList), Title: page.Page.Title, Site: page.URL, Next: p.Older(), Entries: list.Entries}
		return a
	})
	return a, follow, err
}
