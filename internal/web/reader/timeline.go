package reader

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// itemsPerPage fills the last row of two, three, four or six cards.
	itemsPerPage  = 48
	excerptLength = 340
	// An open timeline asks for news this often, and counts up to maxNews items.
	newsSeconds = 30
	maxNews     = 99
)

type timelinePage struct {
	view.Frame
	// Tag or Feed is set if the timeline is of one.
	Tag   *view.Tag
	Feed  *feedDetail
	View  string
	Views []view.Option
	Done  notice
	// Unread and Starred say that it shows only those items.
	Unread, Starred bool
	// UpTo is the last item that had arrived when the timeline was first drawn. Later
	// pages leave out what came after it, so that a poll does not move the reader's place.
	UpTo uint64
	// News counts those later items. Newest is the address of the first page, with them.
	News   string
	Newest string
	// Here is this page as it stands, and OtherItems the page with, or without, its read items.
	Here, OtherItems string
	view.SearchState
	Cards []card
	Pager request.Pager
}

// A card is an item in the timeline, in any of its views.
type card struct {
	marks
	Seq                    uint64
	Title, Link, Thumbnail string
	// Medium is "Video", "Audio" or empty.
	Medium  string
	Excerpt []search.Fragment
	Feed    *view.Feed
	Date    view.Moment
	Revised bool
}

// readTimeline reads which timeline a page or an Atom feed is of, and returns the query of its items.
func (s *site) readTimeline(w http.ResponseWriter, r *request.Request) (p *timelinePage, query storage.ItemQuery, err error) {
	p = &timelinePage{SearchState: view.NewSearchState(r)}
	if p.Frame, err = s.NewFrame(w, r, view.ReaderSection, "Timeline"); err != nil {
		return p, query, err
	}
	path := strings.TrimSuffix(p.Path, ".atom")
	p.Unread, p.Starred = r.Flag("unread") || path == "/unread", path == "/starred"
	if p.Starred {
		p.Title = "Starred"
	} else if p.Unread {
		p.Title = "Unread"
	}
	query, err = s.narrow(r, p)
	query.Unread, query.Starred = p.Unread, p.Starred
	return p, query, cmp.Or(r.Err, err)
}

func (s *site) timeline(w http.ResponseWriter, r *request.Request) error {
	p, query, err := s.readTimeline(w, r)
	if err != nil {
		return err
	}
	p.View, p.Views = view.Preference(w, r, "view", "card", "list", "compact")
	window, cursor := r.Page(itemsPerPage), r.Text("cursor")
	p.UpTo, p.Done = uint64(r.Number("upto", 0, 1, math.MaxInt)), doneNotice(r)
	if r.Err != nil {
		return r.Err
	}
	p.Atom = atomLink(r, p)
	p.Here, p.Newest = r.Here(), r.Here("upto", "", "page", "")
	if p.OtherItems = r.Here("upto", "", "page", "", "unread", "true"); p.Unread {
		p.OtherItems = r.Here("upto", "", "page", "", "unread", "")
	}
	var items []storage.Item
	var snippets [][]search.Fragment
	if p.Query == "" {
		items, err = s.listItems(r, p, query, window, cursor)
	} else {
		items, snippets, err = s.searchItems(r, p, query, window, false)
		p.Pager = r.Pager(window, p.Total > window.Offset+window.Limit)
	}
	if err != nil {
		return err
	}
	if p.Cards, err = s.cards(r, p.Sidebar, items, snippets); err != nil {
		return err
	}
	if len(items) == 0 && p.Sidebar.Waiting > 0 {
		p.Refresh = 2
	}
	return s.Render(w, "timeline", p)
}

// listItems returns a page of the timeline, and fills in its links and news.
func (s *site) listItems(r *request.Request, p *timelinePage, query storage.ItemQuery, window service.Window, cursor string) ([]storage.Item, error) {
	stats, err := service.Get(r.Context(), s.Service, service.Stats{})
	if err != nil {
		return nil, err
	}
	p.UpTo = cmp.Or(p.UpTo, stats.LastItem)
	if p.UpTo < stats.LastItem && !p.Starred {
		later := query
		later.After = &storage.Cursor{All: p.UpTo}
		news, err := service.Page(r.Context(), s.Service, service.Items{ItemQuery: later}, service.Window{Limit: maxNews})
		if err != nil {
			return nil, err
		}
		if news.Next != "" {
			p.News = "Many new items"
		} else if len(news.Rows) > 0 {
			p.News = console.Count(len(news.Rows), "new item")
		}
	}
	// The next page goes on from this one's last item, since reading shortens a list of unread items.
	from := window
	if cursor != "" {
		from = service.Window{Cursor: cursor, Limit: window.Limit}
	}
	query.UpTo = p.UpTo
	part, err := service.Page(r.Context(), s.Service, service.Items{ItemQuery: query}, from)
	p.Pager, p.Refresh = r.Pager(window, part.Next != ""), newsSeconds
	if len(part.Rows) > 0 {
		upTo := strconv.FormatUint(p.UpTo, 10)
		p.Here = r.Here("upto", upTo, "cursor", cursor)
		p.Live = p.Here
		if p.Pager.Next != "" {
			p.Pager.Next = r.Here("upto", upTo, "cursor", part.Next, "page", strconv.Itoa(p.Pager.Number+1))
		}
	}
	return part.Rows, err
}

// narrow finds the tag or feed that the path names, and returns the query of its items.
func (s *site) narrow(r *request.Request, p *timelinePage) (storage.ItemQuery, error) {
	if tag := r.PathValue("tag"); tag != "" {
		if p.Tag = p.Sidebar.Tag(tag); p.Tag == nil {
			return storage.ItemQuery{}, request.NotFound("No feed has the tag %q.", view.Shorten(tag, 100))
		}
		p.Title, p.Tag.Current = "#"+p.Tag.Name, true
		return storage.ItemQuery{Tag: p.Tag.Name}, nil
	}
	if r.PathValue("feed") == "" {
		return storage.ItemQuery{SkipHidden: !p.Starred}, nil
	}
	feed, err := s.feedOf(r)
	if err != nil {
		return storage.ItemQuery{}, err
	}
	p.Feed = detailOf(r, p.Sidebar, feed)
	p.Title, p.Feed.Current = p.Feed.Label, true
	return storage.ItemQuery{Feed: feed.URL}, nil
}

// feedOf returns the feed that the path names, by its number or its address.
// Links made by ssddanbrown/rss have the address escaped twice.
func (s *site) feedOf(r *request.Request) (storage.Feed, error) {
	name := r.PathValue("feed")
	unescaped, _ := url.PathUnescape(name)
	ways := []service.Feed{{URL: name}, {URL: unescaped}}
	if id, err := strconv.ParseUint(name, 10, 64); err == nil {
		ways = []service.Feed{{ID: storage.FeedID(id)}}
	}
	for _, way := range ways {
		if feed, err := service.Get(r.Context(), s.Service, way); service.KindOf(err) == service.Failure {
			return feed, err // It was found, or the database failed.
		}
	}
	return storage.Feed{}, request.NotFound("There is no such feed. It may have been removed, or merged with another.")
}

func (s *site) searchItems(r *request.Request, p *timelinePage, in storage.ItemQuery, w service.Window, newest bool) (items []storage.Item, snippets [][]search.Fragment, _ error) {
	hits, err := s.Search(r, &p.Frame, &p.SearchState, search.Query{Kind: search.Items, Feed: in.Feed, Tag: in.Tag, SkipHidden: in.SkipHidden, Newest: newest}, w)
	if err != nil {
		return nil, nil, err
	}
	for _, hit := range hits {
		switch item, err := service.Get(r.Context(), s.Service, service.Item{Seq: hit.Seq}); {
		case err == nil:
			items, snippets = append(items, item), append(snippets, hit.Snippet)
		case !errors.Is(err, storage.ErrNotFound): // The index may be a moment behind a prune.
			return nil, nil, err
		}
	}
	return items, snippets, nil
}

func (s *site) cards(r *request.Request, feeds *view.Sidebar, items []storage.Item, snippets [][]search.Fragment) ([]card, error) {
	thumbnails, err := s.thumbnailLinks(r, items)
	if err != nil {
		return nil, err
	}
	cards, now := make([]card, len(items)), time.Now()
	for i, item := range items {
		c := card{
			marks: marksOf(r, item), Seq: item.Seq, Medium: mediumOf(item), Title: titleOf(item), Link: view.WebLink(item.Link), Thumbnail: thumbnails[i],
			Feed: feeds.Feed(item.FeedID, item.Feed), Date: view.MomentOf(item.Date, now), Revised: item.Revision > 1,
		}
		if i < len(snippets) && slices.ContainsFunc(snippets[i], func(f search.Fragment) bool { return f.Match }) {
			c.Excerpt = snippets[i]
		} else if text := excerptOf(item, excerptLength); text != "" && text != c.Title {
			c.Excerpt = []search.Fragment{{Text: text}}
		}
		cards[i] = c
	}
	return cards, nil
}

func itemLink(r *request.Request, item storage.Item) string {
	return r.Base + "/i/" + strconv.FormatUint(item.Seq, 10)
}

// titleOf lets the start of a short post stand for the title that it lacks.
func titleOf(item storage.Item) string {
	if item.Title != "" {
		return view.Shorten(item.Title, 300)
	}
	return cmp.Or(excerptOf(item, 80), "Untitled")
}

func excerptOf(item storage.Item, length int) string {
	for _, markup := range []string{item.Summary, item.Content} {
		// Most articles have enough text at their start, so little of them is parsed.
		var text string
		for _, start := range []int{2 * length, 16 << 10} {
			text = document.PlainText(markup[:min(len(markup), start)])
			if start >= len(markup) || utf8.RuneCountInString(text) > length+length/4 {
				break
			}
		}
		if text = view.Shorten(text, length); text != "" {
			return text
		}
	}
	return view.Shorten(item.Article.Text, length)
}

// thumbnailLinks returns the address of each item's thumbnail, if it has one,
// and asks for those that have not been fetched.
func (s *site) thumbnailLinks(r *request.Request, items []storage.Item) ([]string, error) {
	states, err := service.Get(r.Context(), s.Service, service.ThumbnailStates{Items: items})
	if err != nil {
		return nil, err
	}
	links := make([]string, len(items))
	for i, state := range states {
		if state == storage.ThumbnailStored {
			// The cached picture must serve neither for a replaced one, nor for another database on this address.
			version := crc32.ChecksumIEEE(fmt.Append(nil, items[i].FirstSeen.Unix(), items[i].Image))
			links[i] = itemLink(r, items[i]) + "/thumbnail?v=" + strconv.FormatUint(uint64(version), 36)
		}
	}
	return links, nil
}
