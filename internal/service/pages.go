package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/textdiff"
	"github.com/tiptoe/tiptoe/storage"
)

func pageRequests() []Handler {
	return []Handler{
		list(Pages{}), list(PageChanges{}), query(PageByID{}), query(Body{}), query(Show{}), query(Versions{}),
	}
}

// Pages lists the stored pages.
type Pages struct{ storage.PageQuery }

func (q Pages) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Page, error] {
	return byNumber(w, func(id storage.URLID) iter.Seq2[storage.Page, error] {
		q.After = id
		return s.DB.Pages(ctx, q.PageQuery)
	})
}

func (Pages) cursor(page storage.Page) string { return numberCursor(page.ID) }

// PageChanges lists the pages that have changed since a cursor.
type PageChanges struct {
	storage.PageQuery
	Since storage.Cursor
}

func (q PageChanges) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.PageChange, error] {
	return byNumber(w, func(seq uint64) iter.Seq2[storage.PageChange, error] {
		q.AfterChange = seq
		return s.DB.PageChanges(ctx, q.PageQuery, q.Since)
	})
}

func (PageChanges) cursor(change storage.PageChange) string { return numberCursor(change.Seq) }

// PageByID asks for a stored page.
type PageByID struct{ ID storage.URLID }

func (q PageByID) get(_ context.Context, s *Service) (storage.Page, error) { return s.DB.Page(q.ID) }

// Body asks for the bytes of a stored page.
type Body struct{ SHA256 [sha256.Size]byte }

func (q Body) get(_ context.Context, s *Service) ([]byte, error) { return s.DB.Body(q.SHA256) }

// Show asks for an item by its Seq or, if that is zero, for what is at an address:
// the page, or else the last change to a watched page, or else the item that links there.
type Show struct {
	URL string
	Seq uint64
}

// Shown holds either a Page with its Body, or an Item.
type Shown struct {
	Page *storage.Page
	Body []byte
	// Served holds the bytes that the site sent, if Body is a rendered document.
	Served []byte
	Item   *storage.Item
}

// Raw returns the page's bytes as they were served, or the item's markup.
func (s Shown) Raw() []byte {
	if s.Item != nil {
		return []byte(cmp.Or(s.Item.Content, s.Item.Summary))
	}
	if s.Page.Rendered() {
		return s.Served
	}
	return s.Body
}

func (q Show) get(ctx context.Context, s *Service) (Shown, error) {
	if q.Seq != 0 {
		item, err := s.DB.Item(q.Seq)
		return Shown{Item: &item}, err
	}
	page, err := findAt(q.URL, s.DB.PageAt)
	if errors.Is(err, storage.ErrNotFound) {
		item, err := findAt(q.URL, func(address string) (*storage.Item, error) { return q.itemAt(ctx, s, address) })
		return Shown{Item: item}, err
	}
	if err != nil {
		return Shown{}, err
	}
	shown := Shown{Page: &page}
	if shown.Body, err = s.DB.Body(page.SHA256); err == nil && page.Rendered() {
		shown.Served, err = s.DB.Body(page.Served.SHA256)
	}
	return shown, err
}

// itemAt prefers an item whose link has the fragment that was typed, and then one with full text.
func (q Show) itemAt(ctx context.Context, s *Service, address string) (*storage.Item, error) {
	if isWatched(s, address) {
		for item, err := range s.DB.Items(ctx, storage.ItemQuery{Feed: address, Limit: 1}) {
			return &item, err
		}
	}
	links := []string{address}
	if _, fragment, ok := strings.Cut(q.URL, "#"); ok {
		links = []string{address + "#" + fragment, address}
	}
	for _, link := range links {
		items, err := s.DB.ItemsAt(link)
		if err != nil {
			return nil, err
		}
		if len(items) > 0 {
			withText := slices.IndexFunc(items, func(item storage.Item) bool { return item.Article.Text != "" })
			return &items[max(withText, 0)], nil
		}
	}
	return nil, storage.ErrNotFound
}

func isWatched(s *Service, address string) bool {
	feed, err := s.DB.Feed(address)
	return err == nil && feed.Follow.Mode == storage.FollowWatch
}

// Versions asks for the text of what [Show] gives, now and before its last change.
type Versions Show

// TwoVersions are the texts on each side of a change. If there has been none, only URL is set.
type TwoVersions struct {
	URL           string
	Changed       bool
	Before, After string
	// BeforeAt and AfterAt are when a page's versions were fetched.
	BeforeAt, AfterAt time.Time
}

func (q Versions) get(ctx context.Context, s *Service) (TwoVersions, error) {
	shown, err := Show(q).get(ctx, s)
	if err != nil {
		return TwoVersions{}, err
	}
	if item := shown.Item; item != nil && isWatched(s, item.Feed) {
		before, after := textdiff.Sides(item.Content)
		return TwoVersions{URL: item.Link, Changed: true, Before: document.PlainText(before), After: document.PlainText(after), AfterAt: item.Published}, nil
	} else if item != nil {
		earlier, err := s.DB.Revisions(*item)
		if err != nil || len(earlier) == 0 {
			return TwoVersions{URL: item.Link}, err
		}
		return TwoVersions{URL: item.Link, Changed: true, Before: itemText(earlier[len(earlier)-1]), After: itemText(*item)}, nil
	}
	page := shown.Page
	history, err := s.DB.PageHistory(page.ID)
	if err != nil || !history.Previous.Exists() {
		return TwoVersions{URL: page.URL}, err
	}
	body, err := s.DB.Body(history.Previous.SHA256)
	if err != nil {
		return TwoVersions{}, err
	}
	before, err := document.Parse(ctx, body, page.URL, history.Previous.ContentType)
	after, afterErr := export.Parse(ctx, *page, shown.Body)
	if err = errors.Join(err, afterErr); err != nil {
		return TwoVersions{}, err
	}
	v := TwoVersions{page.URL, true, before.Main().Text(), after.Main().Text(), history.Previous.FetchedAt, history.Since}
	if textdiff.Equal(v.Before, v.After) {
		// What changed is outside the main text.
		v.Before, v.After = before.Title()+"\n"+before.All().Text(), after.Title()+"\n"+after.All().Text()
	}
	return v, nil
}

func itemText(item storage.Item) string {
	return item.Title + "\n" + document.PlainText(item.Summary) + "\n" + document.PlainText(item.Content)
}
