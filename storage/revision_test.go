package storage

import (
	"fmt"
	"testing"
)

func TestRevisionsAreBounded(t *testing.T) {
	db := openTest(t)
	for n := range 50 {
		ingest(t, db, "feed", entry(fmt.Sprint("1|a|A|1|views:", n+1)))
	}
	earlier := must(db.Revisions(must(db.Item(1))))
	wantEqual(t, "kept", []int{len(earlier), earlier[0].Revision, earlier[1].Revision, earlier[maxRevisions-1].Revision}, []int{maxRevisions, 1, 31, 49})
}

func TestAnUnseenChangeUpdatesTheItemInPlace(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "feed", entry("1|a|A|1|x@cdn.test/a.png?s=old"))
	signed := entry("1|a|A|1|x@cdn.test/a.png?s=new")
	ingest(t, db, "feed", signed)
	item := must(db.Item(1))
	wantEqual(t, "item", fmt.Sprint(item.Revision, item.Summary), fmt.Sprint(1, signed.Summary))
}

func TestACursorGivesEachRevisionOnce(t *testing.T) {
	db := openTest(t)
	read := func(q ItemQuery) string {
		var passed Cursor
		q.After = new(must(db.Cursor("c")))
		got := collect(t, db.Items(t.Context(), q), func(item Item) string {
			passed.PassItem(q, item)
			return item.Title
		})
		wantEqual(t, "advance", db.AdvanceCursor("c", passed), nil)
		return fmt.Sprint(got)
	}
	revised := ItemQuery{Revised: true}
	ingest(t, db, "one", entry("1|a|A|1"), entry("2|b|B|2"))
	ingest(t, db, "one", entry("1|a|A2|1"))
	wantEqual(t, "at first", read(ItemQuery{}), "[A2 B]")
	wantEqual(t, "a revision that it has had", read(revised), "[]")

	ingest(t, db, "one", entry("2|b|B2|2"), entry("3|c|C|3"))
	ingest(t, db, "one", entry("3|c|C2|3"))
	ingest(t, db, "two", entry("1|d|D|1"))
	wantEqual(t, "a limit", read(ItemQuery{Revised: true, Limit: 1}), "[B2]")
	wantEqual(t, "the rest", read(revised), "[C2 D]")

	ingest(t, db, "one", entry("1|a|A3|1"))
	ingest(t, db, "two", entry("1|d|D2|1"))
	wantEqual(t, "without Revised", read(ItemQuery{}), "[]")
	wantEqual(t, "one feed", read(ItemQuery{Revised: true, Feed: "two"}), "[D2]")
	wantEqual(t, "the other", read(revised), "[A3]")
	wantEqual(t, "at last", read(revised), "[]")

	wantEqual(t, "advance", db.AdvanceCursor("c", Cursor{All: 1}), nil)
	wantEqual(t, "a cursor does not go back", read(revised), "[]")
}
