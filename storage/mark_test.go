package storage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// markTitled marks the items that have a title.
func markTitled(t *testing.T, db *DB, mark Mark, title string) {
	t.Helper()
	for item, err := range db.Items(t.Context(), ItemQuery{}) {
		if err == nil && item.Title == title {
			update(t, db, func(tx *Tx) { tx.MarkItem(item.Seq, mark) })
		}
	}
}

func wantMarks(t *testing.T, db *DB, unread, starred string) {
	t.Helper()
	wantEqual(t, "unread", titles(t, db, ItemQuery{Unread: true}), "["+unread+"]")
	wantEqual(t, "starred", titles(t, db, ItemQuery{Starred: true}), "["+starred+"]")
	total := int64(0)
	for _, feed := range must(db.FeedSummaries()) {
		total += feed.Unread
		wantEqual(t, "the summary's count", feed.Unread, must(db.Feed(feed.URL)).Unread)
	}
	wantEqual(t, "count", int(total), len(strings.Fields(unread)))
	wantSound(t, db)
}

func TestMarksSurviveRevisionsAndAStarSurvivesPruning(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "http://a.test/", post("a", 1), post("b", 2), post("c", 3))
	markTitled(t, db, MarkRead, "a")
	markTitled(t, db, MarkStarred, "a")
	wantMarks(t, db, "c b", "a")
	revised := post("a", 4)
	revised.Content = "Something else altogether."
	ingest(t, db, "http://a.test/", revised)
	wantMarks(t, db, "c b", "a")
	wantEqual(t, "in one feed", titles(t, db, ItemQuery{Feed: "http://a.test/", Unread: true}), "[c b]")
	wantEqual(t, "prunable", must(db.Prunable(day(9))).Items, 2)
	wantEqual(t, "pruned", must(db.Prune(t.Context(), day(9))).Items, 2)
	wantMarks(t, db, "", "a")
	markTitled(t, db, MarkUnread, "a")
	markTitled(t, db, MarkUnstarred, "a")
	wantMarks(t, db, "a", "")
}

func TestMarksSurviveMovesAndMerges(t *testing.T) {
	for _, how := range []string{"move", "merge"} {
		t.Run(how, func(t *testing.T) {
			db := openTest(t)
			other, address := db, "http://b.test/"
			if how == "merge" {
				other, address = openTest(t), "http://a.test/"
			}
			ingest(t, other, address, post("pruned", 1), post("read", 3), post("both", 4), post("theirs", 5))
			markTitled(t, other, MarkStarred, "pruned")
			markTitled(t, other, MarkRead, "read")
			markTitled(t, other, MarkRead, "theirs")
			markTitled(t, other, MarkStarred, "theirs")
			ingest(t, db, "http://a.test/", post("pruned", 1), post("read", 3), post("both", 4))
			must(db.Prune(t.Context(), day(2)))
			for range 2 {
				if how == "merge" {
					must(db.Merge(t.Context(), other))
				} else {
					feed := must(db.Feed("http://a.test/"))
					update(t, db, func(tx *Tx) { tx.MoveFeed(feed, address) })
				}
				wantMarks(t, db, "both pruned", "theirs pruned")
			}
		})
	}
}

func TestItemsFromBeforeMarksAreRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "old.db")
	if err := os.WriteFile(path, asFormat1(t, soundFile(t)), 0o600); err != nil {
		t.Fatal(err)
	}
	db := must(Open(path))
	defer db.Close()
	ingest(t, db, "http://new.test/", post("new", 1))
	wantMarks(t, db, "new", "")
}

func TestAMergedFeedStaysHiddenAndListed(t *testing.T) {
	db := openTest(t)
	var merged Feed
	update(t, db, func(tx *Tx) {
		tx.PutFeed(Feed{URL: "http://new.test/", Format: "rss", Subscribed: true, Hidden: true, ListEntry: ListEntry{Listed: true, Owns: true, Hidden: true}})
		moved := Feed{URL: "http://old.test/", Format: "rss", Subscribed: true}
		moved.ID = tx.PutFeed(moved)
		merged = tx.MoveFeed(moved, "http://new.test/")
	})
	wantEqual(t, "hidden, listed, owned by the list", []bool{merged.Hidden, merged.ListEntry.Listed, merged.ListEntry.Owns}, []bool{true, true, false})
}

func TestAReplacedPictureLosesItsThumbnail(t *testing.T) {
	for image, kept := range map[string]bool{"/a.png?v=1": true, "/a.png?v=2": false, "/b.png?v=1": false, "/a.png?v=1&Expires=2": true} {
		db, entry := openTest(t), post("a", 1)
		entry.Image = "http://a.test/a.png?v=1"
		seq := ingest(t, db, "http://a.test/", entry).New[0].Seq
		update(t, db, func(tx *Tx) { tx.PutThumbnail(seq, Thumbnail{Type: "image/png", Data: []byte("png")}) })
		entry.Image = "http://a.test" + image
		ingest(t, db, "http://a.test/", entry)
		_, err := db.Thumbnail(seq)
		wantEqual(t, image, err == nil, kept)
	}
}
