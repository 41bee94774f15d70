package storage

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

func TestRelatedIdentitiesGiveTheVerdictsOfAll(t *testing.T) {
	db, random := openTest(t), rand.New(rand.NewPCG(3, 4))
	some := func(format string) string {
		if n := random.IntN(25); n > 0 {
			return fmt.Sprintf(format, n)
		}
		return ""
	}
	var earlier []Entry
	entry := func() Entry {
		e := post(some("name %d"), random.IntN(2)*random.IntN(25))
		if len(earlier) > 0 && random.IntN(2) == 0 {
			e = earlier[random.IntN(len(earlier))]
		}
		fields := map[int]*string{0: &e.ID, 1: &e.Title, 2: &e.Link, 3: &e.Summary}
		formats := []string{"id %d", "title %d", "https://example.test/%d", "These are the words of story %d, which has enough of them to count as its own."}
		for i, format := range formats {
			if random.IntN(2) == 0 {
				*fields[i] = some(format)
			}
		}
		earlier = append(earlier, e)
		return e
	}
	narrowed := 0
	update(t, db, func(tx *Tx) {
		for n := range 20 {
			feed := tx.PutFeed(Feed{URL: fmt.Sprint("http://a.test/", n)})
			earlier = nil
			for range 25 {
				entries := []Entry{entry(), entry(), entry()}
				list, all := entryList(entries), tx.identities(feed)
				got := tx.recognise(feed, list)
				for i, k := range match.Pair(list, tx.identityList(all)) {
					if (k >= 0) != (got[i].known != nil) || k >= 0 && got[i].known.seq != all[k].seq {
						t.Fatalf("%+v is %+v among the related items, and number %d among all", entries[i], got[i].known, k)
					}
				}
				narrowed += len(all) - len(tx.relatedIdentities(feed, list.Prints))
				tx.Ingest(feed, Document{Entries: entries, SeenAt: day(100)})
				if n%2 == 1 {
					tx.indexIdentities(feed, n)
				}
			}
		}
	})
	wantEqual(t, "some were left out", narrowed > 0, true)
	wantEqual(t, "problems", len(must(db.Verify(t.Context())).Problems), 0)
}

func TestAPollOfALongFeedReadsFewIdentities(t *testing.T) {
	db := openTest(t)
	var entries []Entry
	for n := range 2 * minToIndex {
		entries = append(entries, Entry{ID: fmt.Sprint(n), Title: fmt.Sprint("Post ", n), Summary: "The same words in each.", Published: day(-n)})
	}
	update(t, db, func(tx *Tx) {
		feed := tx.PutFeed(Feed{URL: "http://a.test/feed"})
		tx.Ingest(feed, Document{Entries: entries, SeenAt: day(1)})
		entries[7].Title = "Post seven"
		got := tx.Ingest(feed, Document{Entries: entries[5:10], SeenAt: day(2)})
		wantEqual(t, "new, updated and unchanged", [3]int{len(got.New), got.Updated, got.Duplicates}, [3]int{0, 1, 4})

		read := 0
		for range tx.mayRelate(feed, match.RelationTo(entryList(entries[5:10]).Prints)) {
			read++
		}
		wantEqual(t, "identities read: the five, and two with their text", read, 7)

		tx.PurgeFeed(feed)
		for key := range tx.within(identityIndexBucket, nil) {
			t.Fatalf("%x is left in the index", key)
		}
	})
}

func FuzzPeekFingerprint(f *testing.F) {
	f.Add(uint64(1<<63), uint64(0), uint64(23), uint64(1_700_000_000), uint64(300), uint64(24))
	f.Add(uint64(0), uint64(0), uint64(0), uint64(0), uint64(0), uint64(0))
	f.Fuzz(func(t *testing.T, id, link, title, date, text, former uint64) {
		known := identity{Fingerprint: match.Fingerprint{ID: id, Link: link, Title: title, Date: date, Text: text}, FormerID: former, Rank: id}
		record := must(encode(newCodec(), new(bytes.Buffer), &known))
		got, gotFormer := peekFingerprint(record)
		wantEqual(t, "fingerprint", got, known.Fingerprint)
		wantEqual(t, "former id", gotFormer, former)
		peekFingerprint(record[:id%uint64(len(record))]) // Damage must not make it panic.
	})
}
