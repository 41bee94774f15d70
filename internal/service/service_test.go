package service

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func newService(t *testing.T) *Service {
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	config := crawler.DefaultConfig()
	config.Delay, config.Timeout = 0, time.Minute
	c, err := crawler.New(db, config)
	check(t, err)
	t.Cleanup(func() { check(t, c.Close()) })
	return &Service{DB: db, Crawler: c}
}

// ingest stores a feed with more entries.
func ingest(t *testing.T, s *Service, feed storage.Feed, entries ...storage.Entry) {
	t.Helper()
	check(t, s.DB.Update(func(tx *storage.Tx) error {
		known, _ := tx.Feed(feed.URL)
		feed.ID, feed.Subscribed, feed.Format = known.ID, true, "rss"
		tx.Ingest(tx.PutFeed(feed), storage.Document{Entries: entries, SeenAt: time.Now()})
		return nil
	}))
}

func entry(id string, published time.Time) storage.Entry {
	return storage.Entry{ID: id, IDSource: storage.FromGUID, Title: "About " + id, Link: "https://a.test/" + id, Published: published}
}

func TestEveryRequestHasAHandler(t *testing.T) {
	paths, err := filepath.Glob("*.go")
	check(t, err)
	method := regexp.MustCompile(`(?m)^func \((?:\w+ )?(\w+)\) (?:get|list|apply|run)\((?:\w+ )?context\.Context, (?:\w+ )?\*Service`)
	var declared []string
	for _, path := range paths {
		source, err := os.ReadFile(path)
		check(t, err)
		for _, match := range method.FindAllSubmatch(source, -1) {
			declared = append(declared, string(match[1]))
		}
	}
	slices.Sort(declared)
	wantEqual(t, "the requests in Handlers", slices.Sorted(maps.Keys(Handlers())), declared)
}

func TestEveryRequestCanCrossTheSocket(t *testing.T) {
	stop := errors.New("stop")
	for name, handler := range Handlers() {
		_, _ = handler.Serve(t.Context(), nil, func(request any) error {
			if _, err := cbor.Marshal(request); err != nil {
				t.Errorf(`%s: %v; tag the field json:"-"`, name, err)
			}
			return stop
		}, nil)
	}
}

// pages reads a list in parts of two rows, and calls between after each.
func pages[Row any](t *testing.T, s *Service, l List[Row], name func(Row) string, between func()) (names []string) {
	t.Helper()
	for w := (Window{Limit: 2}); ; between() {
		part, err := Page(t.Context(), s, l, w)
		check(t, err)
		for _, row := range part.Rows {
			names = append(names, name(row))
		}
		if w.Cursor = part.Next; w.Cursor == "" {
			return names
		}
	}
}

func TestItemsArePagedOnceWhileNewOnesArrive(t *testing.T) {
	for name, q := range map[string]storage.ItemQuery{"all": {}, "feed": {Feed: "a.test/feed"}, "tag": {Tag: "x"}, "unique": {Unique: true}} {
		s, feed := newService(t), storage.Feed{URL: "http://a.test/feed", Tags: []string{"x"}}
		var entries []storage.Entry
		var want []string
		for i := range 40 {
			// Three at a time share a date, which has fractions of a microsecond.
			date := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC).Add(-time.Duration(i/3) * 1234567891)
			entries = append(entries, entry(strconv.Itoa(i), date))
		}
		ingest(t, s, feed, entries...)
		for item, err := range s.DB.Items(t.Context(), storage.ItemQuery{}) {
			check(t, err)
			want = append(want, item.ID)
		}
		arrivals := 0
		wantEqual(t, name, pages(t, s, Items{q}, func(item storage.Item) string { return item.ID }, func() {
			arrivals++
			ingest(t, s, feed, entry(fmt.Sprint("new", arrivals), time.Date(2021, 1, arrivals, 0, 0, 0, 0, time.UTC)))
		}), want)
	}
}

func TestEveryListPagesToWhatItHolds(t *testing.T) {
	s := newService(t)
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/1", "/2", "/3", "/4"), "*": testweb.Page("/", "/5")})
	for i := range 3 {
		_, err := Run(t.Context(), s, Crawl{Options: crawler.CrawlOptions{Seeds: []storage.Seed{{URL: site.At("/")}}}}, nil)
		check(t, err)
		ingest(t, s, storage.Feed{URL: fmt.Sprint("https://a.test/", i)}, entry(fmt.Sprint(i), time.Time{}))
	}
	wantPaged(t, s, URLs{}, 6)
	wantPaged(t, s, Pages{storage.PageQuery{Host: "127.0.0.1"}}, 6)
	wantPaged(t, s, PageChanges{}, 6)
	wantPaged(t, s, Runs{}, 3)
	wantPaged(t, s, Feeds{}, 3)
	wantPaged(t, s, ItemChanges{}, 3)
	wantPaged(t, s, Items{storage.ItemQuery{After: &storage.Cursor{}}}, 3)
}

func wantPaged[Row any](t *testing.T, s *Service, l List[Row], count int) {
	t.Helper()
	whole, err := Page(t.Context(), s, l, Window{})
	check(t, err)
	var want []string
	for _, row := range whole.Rows {
		want = append(want, l.cursor(row))
	}
	wantEqual(t, nameOf(l)+": rows", len(want), count)
	wantEqual(t, nameOf(l)+": in parts", pages(t, s, l, l.cursor, func() {}), want)
	second, err := Page(t.Context(), s, l, Window{Offset: 1, Limit: 1})
	check(t, err)
	wantEqual(t, nameOf(l)+": at an offset", second.Next, want[1])
	_, err = Page(t.Context(), s, l, Window{Cursor: "x"})
	wantEqual(t, nameOf(l)+": a bad cursor", KindOf(err), Invalid)
}

func TestShowFindsAnItemByItsFragment(t *testing.T) {
	s := newService(t)
	ingest(t, s, storage.Feed{URL: "https://a.test/feed"}, entry("notes#apples", time.Time{}), entry("notes#pears", time.Time{}))
	shown, err := Get(t.Context(), s, Show{URL: "a.test/notes#pears"})
	check(t, err)
	wantEqual(t, "item", shown.Item.ID, "notes#pears")
	_, err = Get(t.Context(), s, Show{URL: "a.test/other"})
	wantEqual(t, "an unknown address", KindOf(err), NotFound)
}

func TestEditFeedChangesOnlyWhatItNames(t *testing.T) {
	s := newService(t)
	ingest(t, s, storage.Feed{URL: "https://a.test/feed", Name: "Mine", Color: "teal", Tags: []string{"a", "b"}})
	edit := EditFeed{Feed: Feed{ID: 1}, Settings: FeedSettings{Color: new(""), RemoveTags: []string{"A"}, AddTags: []string{"#c, d", "B"}}}
	feed, err := Apply(t.Context(), s, edit)
	check(t, err)
	wantEqual(t, "settings", append(feed.Tags, feed.Name, feed.Color), []string{"b", "c, d", "Mine", ""})
	edit.Settings.Color = new("url(x)")
	_, err = Apply(t.Context(), s, edit)
	wantEqual(t, "a bad colour", KindOf(err), Invalid)
}

func TestAJobThatFetchesNeedsACrawler(t *testing.T) {
	_, err := Run(t.Context(), &Service{DB: newService(t).DB}, Poll{}, nil)
	wantEqual(t, "error", KindOf(err), Unavailable)
}

func TestMarkAllReadLeavesOutWhatArrivedLater(t *testing.T) {
	s, feed := newService(t), storage.Feed{URL: "https://a.test/feed"}
	ingest(t, s, feed, entry("1", time.Time{}), entry("2", time.Time{}))
	ingest(t, s, storage.Feed{URL: "https://b.test/feed"}, entry("other", time.Time{}))
	ingest(t, s, feed, entry("late", time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)))
	marked, err := Apply(t.Context(), s, MarkAllRead{Items: storage.ItemQuery{Feed: feed.URL, UpTo: 3}})
	check(t, err)
	wantEqual(t, "marked", marked, 2)
	wantEqual(t, "unread", pages(t, s, Items{storage.ItemQuery{Unread: true}}, func(item storage.Item) string { return item.ID }, func() {}), []string{"other", "late"})
	unknown, err := Apply(t.Context(), s, Mark{storage.MarkStarred, []uint64{1, 9}})
	check(t, err)
	wantEqual(t, "unknown", unknown, []uint64{9})
}
