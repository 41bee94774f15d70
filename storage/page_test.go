package storage

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestIdenticalBodiesAreStoredOnce(t *testing.T) {
	db, a, b := openTest(t), NewURLID(1, 1), NewURLID(2, 1)
	update(t, db, func(tx *Tx) {
		putPage(tx, a, "http://a.test/", "same")
		putPage(tx, b, "http://b.test/", "same")
	})
	stats := must(db.Stats())
	wantEqual(t, "pages and bodies", fmt.Sprint(stats.Pages, stats.Bodies), "2 1")

	digest := must(db.Page(a)).SHA256
	update(t, db, func(tx *Tx) { putPage(tx, a, "http://a.test/", "other") })
	wantEqual(t, "the body that is still in use", string(must(db.Body(digest))), "same")
	update(t, db, func(tx *Tx) { putPage(tx, b, "http://b.test/", "other") })
	wantEqual(t, "the previous version", must(db.PageHistory(b)).Previous.SHA256, digest)
	update(t, db, func(tx *Tx) {
		putPage(tx, a, "http://a.test/", "third")
		putPage(tx, b, "http://b.test/", "third")
	})
	_, err := db.Body(digest)
	wantEqual(t, "the body that is not", errors.Is(err, ErrNotFound), true)
}

func TestALargeBodyIsStoredInChunks(t *testing.T) {
	db, id, large := openTest(t), NewURLID(1, 1), make([]byte, 3*bodyChunk)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	update(t, db, func(tx *Tx) { putPage(tx, id, "http://a.test/", string(large)) })
	wantEqual(t, "the body", bytes.Equal(must(db.Body(must(db.Page(id)).SHA256)), large), true)
	wantSound(t, db)
	update(t, db, func(tx *Tx) { putPage(tx, id, "http://a.test/", "small") })
	update(t, db, func(tx *Tx) { putPage(tx, id, "http://a.test/", "smaller") })
	wantEqual(t, "no chunk is left", must(db.Stats()).StoredBytes < 100, true)
}

func TestPageChanges(t *testing.T) {
	db := openTest(t)
	var cursor Cursor
	read := func(q PageQuery) string {
		before := cursor
		return fmt.Sprint(collect(t, db.PageChanges(t.Context(), q, Cursor{All: before.All, Parts: maps.Clone(before.Parts)}), func(c PageChange) string {
			cursor.PassPage(q, c)
			return string(c.Change) + " " + strings.TrimPrefix(c.Page.URL, "http://")
		}))
	}
	remove := func(tx *Tx, id URLID, address string) {
		tx.PutURL(URL{ID: id, URL: address, State: StateRejected})
		tx.RemovePage(id)
	}
	update(t, db, func(tx *Tx) {
		putPage(tx, NewURLID(1, 1), "http://a/1", "one")
		putPage(tx, NewURLID(1, 2), "http://a/2", "two")
		putPage(tx, NewURLID(1, 3), "http://a/3", "three")
		putPage(tx, NewURLID(2, 1), "http://b/1", "one")
	})
	wantEqual(t, "one host", read(PageQuery{Host: "b"}), "[added b/1]")
	wantEqual(t, "the rest", read(PageQuery{}), "[added a/1 added a/2 added a/3]")
	update(t, db, func(tx *Tx) {
		putPage(tx, NewURLID(1, 1), "http://a/1", "one")
		putPage(tx, NewURLID(1, 2), "http://a/2", "edited")
		remove(tx, NewURLID(1, 3), "http://a/3")
		putPage(tx, NewURLID(1, 4), "http://a/4", "never seen")
		remove(tx, NewURLID(1, 4), "http://a/4")
	})
	wantEqual(t, "after a refresh", read(PageQuery{}), "[changed a/2 removed a/3]")
	update(t, db, func(tx *Tx) { putPage(tx, NewURLID(1, 3), "http://a/3", "back") })
	wantEqual(t, "after a return", read(PageQuery{}), "[added a/3]")
}

func TestWhyGivesThePathFromTheSeed(t *testing.T) {
	db := openTest(t)
	update(t, db, func(tx *Tx) {
		tx.PutURL(URL{ID: NewURLID(1, 1), URL: "http://a/", State: StateRedirect, Detail: "http://b/"})
		putPage(tx, NewURLID(2, 1), "http://b/", "home")
		tx.PutURL(URL{ID: NewURLID(2, 1), URL: "http://b/", State: StatePage, ReferrerID: NewURLID(1, 1)})
		tx.PutURL(URL{ID: NewURLID(2, 2), URL: "http://b/xy", State: StateQueued, Detail: "http://b/x"})
		tx.PutURL(URL{ID: NewURLID(2, 3), URL: "http://b/x", State: StateSkipped, Reason: "trap", ReferrerID: NewURLID(2, 1)})
	})
	path := must(db.Why("http://b/x"))
	wantEqual(t, "path", []string{path[0].URL, path[1].URL, path[2].URL, path[2].Referrer}, []string{"http://a/", "http://b/", "http://b/x", "http://b/"})
	wantEqual(t, "the page behind a redirect", must(db.PageAt("http://a/")).URL, "http://b/")
	wantEqual(t, "by reason", collect(t, db.URLs(t.Context(), URLQuery{Reason: "trap", Host: "B"}), func(u URL) string { return u.URL }), []string{"http://b/x"})
	_, err := db.Why("http://b/never")
	wantEqual(t, "an unknown URL is ErrNotFound", errors.Is(err, ErrNotFound), true)
}
