package storage

import (
	"bytes"
	"fmt"
	"testing"
	"time"
)

func polled(t *testing.T, db *DB, address string, when int) {
	update(t, db, func(tx *Tx) {
		feed, _ := tx.Feed(address)
		feed.LastPoll, feed.LastSuccess, feed.Polling.ETag = day(when), day(when), fmt.Sprint(when)
		tx.PutFeed(feed)
	})
}

func TestMergeAddsWhatIsMissingOnce(t *testing.T) {
	db, other := openTest(t), openTest(t)
	ingest(t, db, "shared", entry("0|old|pruned|1"), entry("1|a|typo|5"))
	must(db.Prune(t.Context(), day(2)))
	polled(t, db, "shared", 10)
	ingest(t, other, "shared", entry("0|old|pruned|1"), entry("1|a|mended|5"), entry("2|b|draft|6"))
	ingest(t, other, "shared", entry("2|b|final|6"))
	ingest(t, other, "theirs", post("c", 7))
	polled(t, other, "shared", 11)
	update(t, db, func(tx *Tx) { putPage(tx, NewURLID(1, 1), "http://b/", "ours") })
	update(t, other, func(tx *Tx) {
		putPage(tx, NewURLID(1, 1), "http://a/", "seed")
		putPage(tx, NewURLID(2, 1), "http://b/x", "linked")
		tx.PutURL(URL{ID: NewURLID(2, 1), URL: "http://b/x", State: StatePage, FetchedAt: day(1), ReferrerID: NewURLID(1, 1)})
		putPage(tx, NewURLID(2, 2), "http://b/", "no newer")
		tx.PutHost(Host{Name: "a", PausedUntil: day(30)})
	})

	wantEqual(t, "the first merge", must(db.Merge(t.Context(), other)), Merged{Feeds: 1, Items: 3, Pages: 2})
	wantEqual(t, "the second", must(db.Merge(t.Context(), other)), Merged{})
	wantEqual(t, "items", titles(t, db, ItemQuery{}), "[c final mended]")
	wantEqual(t, "revisions", must(db.Revisions(must(db.ItemsAt("https://example.test/b"))[0]))[0].Title, "draft")
	wantEqual(t, "validators", must(db.Feed("shared")).Polling.ETag, "11")
	wantEqual(t, "our page", string(must(db.Body(must(db.PageAt("http://b/")).SHA256))), "ours")
	wantEqual(t, "the way to theirs", must(db.Why("http://b/x"))[0].URL, "http://a/")
	wantEqual(t, "the pause", must(db.Host("a")).PausedUntil.Equal(day(30)), true)
}

func TestMergingAnOlderDatabaseUndoesNoEdit(t *testing.T) {
	db, older := openTest(t), openTest(t)
	ingest(t, db, "feed", entry("1|a|mended|5"))
	polled(t, db, "feed", 11)
	ingest(t, older, "feed", entry("1|a|typo|5"))
	polled(t, older, "feed", 10)
	wantEqual(t, "merged", must(db.Merge(t.Context(), older)), Merged{})
	wantEqual(t, "items", titles(t, db, ItemQuery{}), "[mended]")
}

func TestBackupAndCompactKeepEverything(t *testing.T) {
	db := twoFeeds(t)
	update(t, db, func(tx *Tx) { putPage(tx, NewURLID(1, 1), "http://a/", "body") })
	var copied bytes.Buffer
	if err := db.Backup(&copied); err != nil {
		t.Fatal(err)
	}
	path := writeFile(t, copied.Bytes())
	if _, _, err := Compact(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	compacted := must(Open(path))
	defer compacted.Close()
	got, want := must(compacted.Stats()), must(db.Stats())
	got.FileBytes = want.FileBytes
	wantEqual(t, "stats", got, want)
	wantEqual(t, "items", titles(t, compacted, ItemQuery{}), titles(t, db, ItemQuery{}))
	wantSound(t, compacted)
}

func copyOf(t *testing.T, db *DB) *DB {
	var copied bytes.Buffer
	wantEqual(t, "the backup's error", db.Backup(&copied), nil)
	other := must(Open(writeFile(t, copied.Bytes())))
	t.Cleanup(func() { other.Close() })
	return other
}

func TestMergingACopyRepeatsNothingThatItDelivered(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "feed", post("a", 1))
	update(t, db, func(tx *Tx) { tx.PutRule(Rule{Name: "both", Mark: MarkRead}) })
	ingest(t, db, "feed", post("untested", 2))
	for name, seq := range map[string]uint64{"command/level": 2, "items/behind": 1} {
		wantEqual(t, "saving a cursor", db.SaveCursor(name, Cursor{All: seq}), nil)
	}

	other := copyOf(t, db)
	update(t, other, func(tx *Tx) { tx.PutRule(Rule{Name: "new", Webhook: Webhook{URL: "https://hook.test/"}}) })
	for day, name := range []string{"had", "waiting", "had too", "not had"} { // They get 3 to 6, here and there.
		ingest(t, other, "feed", post(name, 3+day))
	}
	update(t, other, func(tx *Tx) {
		for _, name := range []string{"both", "new"} {
			rule, _ := tx.Rule(name)
			rule.After, rule.Waiting = 5, []uint64{4}
			if name == "new" {
				tx.AddDelivery(&rule, Delivery{ID: "msg_1", Items: 2})
			}
			tx.PutRule(rule)
		}
	})
	for _, name := range []string{"command/level", "items/behind"} {
		wantEqual(t, "moving a cursor", other.AdvanceCursor(name, Cursor{All: 5}), nil)
	}

	for _, want := range []Merged{{Items: 4}, {}} {
		wantEqual(t, "merged", must(db.Merge(t.Context(), other)), want)
		wantEqual(t, "rules", collect(t, db.Rules(t.Context()), func(r Rule) string { return fmt.Sprint(r.Name, " ", r.After, r.Waiting, r.Pending) }),
			[]string{"both 5 [2 4] 0", "new 5 [4] 2"})
		wantEqual(t, "cursors", []uint64{must(db.Cursor("command/level")).All, must(db.Cursor("items/behind")).All}, []uint64{5, 1})
	}

	stranger := openTest(t)
	wantEqual(t, "saving a cursor", stranger.SaveCursor("items/behind", Cursor{}), nil)
	wantEqual(t, "the rules left to a stranger", must(stranger.Merge(t.Context(), other)).RulesLeft, 2)
	wantEqual(t, "its rules", len(collect(t, stranger.Rules(t.Context()), func(Rule) bool { return true })), 0)
	wantEqual(t, "its cursor", must(stranger.Cursor("items/behind")).All, 0)
}

func TestMergeKeepsTheLaterPreviousVersion(t *testing.T) {
	id := NewURLID(1, 1)
	// Each version's body is the day on which it was fetched.
	fetch := func(days ...int) *DB {
		db := openTest(t)
		for _, n := range days {
			update(t, db, func(tx *Tx) {
				tx.PutURL(URL{ID: id, URL: "http://a/", State: StatePage, FetchedAt: day(n), Refresh: uint64(n)})
				tx.PutPage(Page{ID: id, URL: "http://a/", FetchedAt: day(n)}, new(Compressor).Compress(fmt.Append(nil, n)))
			})
		}
		return db
	}
	for _, c := range []struct {
		ours, theirs []int
		want         string
	}{{nil, []int{1, 2}, "1"}, {[]int{1}, []int{2, 3}, "2"}, {[]int{2}, []int{1, 3}, "2"}, {[]int{1, 2}, []int{3}, "2"}, {[]int{2, 3}, []int{1, 2}, "2"}} {
		db := fetch(c.ours...)
		before, _ := db.URL(id)
		must(db.Merge(t.Context(), fetch(c.theirs...)))
		wantEqual(t, fmt.Sprint(c), string(must(db.Body(must(db.PageHistory(id)).Previous.SHA256))), c.want)
		wantEqual(t, "the last refresh", must(db.URL(id)).Refresh, before.Refresh)
	}
}

func TestMergeAddsSettingsThatOnlyTheOtherHas(t *testing.T) {
	db, other := openTest(t), openTest(t)
	for _, both := range []*DB{db, other} {
		update(t, both, func(tx *Tx) { tx.PutSeed(Seed{URL: "http://a/"}) })
	}
	update(t, db, func(tx *Tx) {
		tx.PutFeed(Feed{URL: "feed"})
		tx.EditSchedule("http://a/", func(s *Schedule) { s.LastRun = day(2) })
	})
	update(t, other, func(tx *Tx) {
		tx.PutFeed(Feed{URL: "feed", IgnoreRobots: true, Render: Rendering{Mode: RenderAuto}})
		tx.EditSchedule("http://a/", func(s *Schedule) { s.Every, s.LastRun = time.Hour, day(1) })
	})
	must(db.Merge(t.Context(), other))
	feed, schedule := must(db.Feed("feed")), must(db.Schedule("http://a/"))
	wantEqual(t, "settings", fmt.Sprint(feed.IgnoreRobots, feed.Render, schedule.Every, schedule.LastRun.Equal(day(2))), "true {auto false} 1h0m0s true")
}

func TestADumpHidesEveryLogin(t *testing.T) {
	db := openTest(t)
	update(t, db, func(tx *Tx) {
		tx.PutFeed(Feed{URL: "feed", Login: "user:hunter2", PendingLogin: PendingLogin{Login: "user:hunter3"}})
	})
	row := collect(t, db.Dump(t.Context(), "feeds", nil), func(row DumpRow) []byte { return row.Value })[0]
	wantEqual(t, "hidden and shown", []int{bytes.Count(row, []byte("(hidden)")), bytes.Count(row, []byte("hunter"))}, []int{2, 0})
}
