package storage

import (
	"errors"
	"fmt"
	"testing"
	"time"
)

func twoFeeds(t *testing.T) *DB {
	db := openTest(t)
	future, shared := post("future", 200), post("a", 1)
	shared.Title, shared.Link = "a-again", "http://example.test/a?utm_medium=rss"
	ingest(t, db, "one", post("a", 1), post("c", 3), post("undated", 0), future)
	ingest(t, db, "two", post("b", 2), shared)
	update(t, db, func(tx *Tx) {
		feed, _ := tx.Feed("two")
		feed.Tags, feed.Hidden = []string{"Go"}, true
		tx.PutFeed(feed)
	})
	return db
}

func TestItemQueries(t *testing.T) {
	db := twoFeeds(t)
	for want, q := range map[string]ItemQuery{
		"[undated future c b a a-again]": {},
		"[undated future c b a]":         {Unique: true},
		"[b a-again]":                    {Tag: "#go", Unique: true},
		"[undated future c a]":           {SkipHidden: true},
		"[future c]":                     {Feed: "one", Offset: 1, Limit: 2},
		"[undated future c b]":           {Since: day(2)},
		"[future b]":                     {After: &Cursor{All: 3}, Unique: true},
		"[c undated]":                    {After: &Cursor{All: 1}, Feed: "one", Limit: 2},
		"[]":                             {Tag: "none"},
	} {
		wantEqual(t, fmt.Sprintf("%+v", q), titles(t, db, q), want)
	}
	for _, err := range db.Items(t.Context(), ItemQuery{Feed: "three"}) {
		wantEqual(t, "an unknown feed is ErrNotFound", errors.Is(err, ErrNotFound), true)
	}
}

func TestAFilteredReadMovesOnlyItsPartOfACursor(t *testing.T) {
	db := twoFeeds(t)
	read := func(q ItemQuery) string {
		before, after := must(db.Cursor("c")), must(db.Cursor("c"))
		q.After = &before
		got := collect(t, db.Items(t.Context(), q), func(item Item) string {
			after.PassItem(q, item)
			return item.Title
		})
		if err := db.SaveCursor("c", after); err != nil {
			t.Fatal(err)
		}
		return fmt.Sprint(got)
	}
	wantEqual(t, "one tag", read(ItemQuery{Tag: "go", Limit: 1}), "[b]")
	wantEqual(t, "the rest", read(ItemQuery{}), "[a c undated future a-again]")
	wantEqual(t, "then", read(ItemQuery{Feed: "two"}), "[]")
}

func TestLongListsCrossBatches(t *testing.T) {
	db, entries := openTest(t), make([]Entry, 3*batchResults+1)
	for i := range entries {
		entries[i] = post(fmt.Sprint(i), -i-1)
	}
	ingest(t, db, "feed", entries...)
	for _, q := range []ItemQuery{{}, {Feed: "feed"}, {After: &Cursor{}}} {
		for i, title := range collect(t, db.Items(t.Context(), q), func(item Item) string { return item.Title }) {
			wantEqual(t, "item", title, entries[i].Title)
		}
		wantEqual(t, "count", len(collect(t, db.Items(t.Context(), q), func(Item) int { return 0 })), len(entries))
	}
}

func TestRevisionsKeepEarlierText(t *testing.T) {
	db := openTest(t)
	for _, title := range []string{"first", "second", "third"} {
		ingest(t, db, "feed", entry("1|a|"+title+"|1"))
	}
	item := must(db.Item(1))
	earlier := must(db.Revisions(item))
	wantEqual(t, "revisions", fmt.Sprint(item.Revision, item.Title, len(earlier), earlier[0].Title, earlier[1].Revision), fmt.Sprint(3, "third", 2, "first", 2))
	wantEqual(t, "changes", collect(t, db.ItemChanges(t.Context(), 0), func(c ItemChange) uint64 { return c.Seq }), []uint64{3})
}

func TestPrunedItemsStayAway(t *testing.T) {
	db := twoFeeds(t)
	update(t, db, func(tx *Tx) {
		tx.PutRun(Run{Started: day(1)})
		tx.PutRun(Run{Started: day(5)})
		tx.AddTraffic(Traffic{At: day(1), Requests: 1})
	})
	wantEqual(t, "prunable", must(db.Prunable(day(3))), Pruned{Items: 3, Runs: 1})
	wantEqual(t, "pruned", must(db.Prune(t.Context(), day(3))), Pruned{Items: 3, Runs: 1})
	edited := post("a", 1)
	edited.Title = "edited"
	wantEqual(t, "a pruned item, edited", ingest(t, db, "one", edited), Ingested{Duplicates: 1})
	wantEqual(t, "items", titles(t, db, ItemQuery{}), "[undated future c]")
	wantEqual(t, "traffic", len(collect(t, db.Traffic(t.Context(), day(0)), func(Traffic) int { return 0 })), 0)
}

func TestMovingOntoAnotherFeedKeepsEachArticleOnce(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "old", post("a", 1), post("b", 2))
	ingest(t, db, "new", post("b", 2), post("c", 3))
	update(t, db, func(tx *Tx) {
		feed, _ := tx.Feed("old")
		tx.MoveFeed(feed, "new")
	})
	wantEqual(t, "feeds", collect(t, db.Feeds(t.Context()), func(f Feed) string { return fmt.Sprint(f.URL, f.FormerURLs, f.Items) }), []string{"new[old] 3"})
	wantEqual(t, "items under the old address", titles(t, db, ItemQuery{Feed: "old"}), "[c b a]")
	wantEqual(t, "a later poll", len(ingest(t, db, "new", post("c", 3), post("a", 1)).New), 0)
}

func TestPurgeForgetsAFeed(t *testing.T) {
	db := twoFeeds(t)
	id := must(db.Feed("one")).ID
	update(t, db, func(tx *Tx) { tx.PurgeFeed(id) })
	wantEqual(t, "items", titles(t, db, ItemQuery{}), "[b a-again]")
	wantEqual(t, "subscribed again", len(ingest(t, db, "one", post("a", 1)).New), 1)
}

func TestTheTriesOfAnArticleAreRequestsSpreadOverDays(t *testing.T) {
	db, title := openTest(t), func(item Item) string { return item.Title }
	update(t, db, func(tx *Tx) {
		tx.Ingest(tx.PutFeed(Feed{URL: "feed"}), Document{Entries: []Entry{post("down", 1), post("missing", 1)}, SeenAt: day(2), WantText: true})
		tx.PutArticle(2, Article{Reason: "http-status", Status: 404, FetchedAt: day(2)})
		for range 10 {
			tx.PutArticle(1, Article{Reason: "robots-unreachable"})
		}
	})
	now := day(2)
	for _, wait := range append(articleWaits(), 0) {
		wantEqual(t, "due", collect(t, db.TextDue(t.Context(), now), title), []string{"down"})
		update(t, db, func(tx *Tx) { tx.PutArticle(1, Article{Reason: "http-status", Status: 503, FetchedAt: now}) })
		if wait > 0 {
			update(t, db, func(tx *Tx) { tx.PutArticle(1, Article{Reason: "timeout", FetchedAt: now}) }) // Forced, and so not counted.
			wantEqual(t, "due early", collect(t, db.TextDue(t.Context(), now.Add(wait-time.Second)), title), nil)
			wantEqual(t, "due once a fast clock is right", collect(t, db.TextDue(t.Context(), now.AddDate(-1, 0, 0)), title), []string{"down"})
		}
		now = now.Add(wait)
	}
	wantEqual(t, "wanted at last", collect(t, db.WantingText(t.Context()), title), nil)
	wantEqual(t, "why", must(db.Why("https://example.test/down"))[1].State, StateFailed)
	update(t, db, func(tx *Tx) { tx.RetryArticles(1) })
	wantEqual(t, "wanted again", collect(t, db.TextDue(t.Context(), now), title), []string{"down", "missing"})
}
