package storage

import (
	"errors"
	"path/filepath"
	"testing"
	"time"
)

func TestServedBytesLiveAsLongAsTheirPage(t *testing.T) {
	open := func(name string) *DB {
		db, err := Open(filepath.Join(t.TempDir(), name))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { db.Close() })
		return db
	}
	var compressor Compressor
	shell, built := compressor.Compress([]byte("shell")), compressor.Compress([]byte("built"))
	page := Page{ID: NewURLID(1, 1), URL: "https://example.test/#/a", FetchedAt: time.Now()}
	check := func(db *DB, step string, change func(*Tx), wantShell bool) {
		t.Helper()
		err := db.Update(func(tx *Tx) error { change(tx); return nil })
		v, verifyErr := db.Verify(t.Context())
		_, missing := db.Body(shell.SHA256)
		if err = errors.Join(err, verifyErr); err != nil || len(v.Problems) > 0 || (missing == nil) != wantShell {
			t.Errorf("%s: %v, problems %q, reading the shell: %v", step, err, v.Problems, missing)
		}
	}
	db, merged := open("a.db"), open("b.db")
	check(db, "rendered", func(tx *Tx) {
		tx.PutURL(URL{ID: page.ID, URL: page.URL, State: StateQueued, FetchedAt: page.FetchedAt})
		tx.PutRenderedPage(page, built, shell)
	}, true)
	check(db, "rendered again", func(tx *Tx) { tx.PutRenderedPage(page, built, shell) }, true)
	if _, err := merged.Merge(t.Context(), db); err != nil {
		t.Fatal(err)
	}
	check(merged, "merged", func(*Tx) {}, true)
	check(merged, "no longer rendered", func(tx *Tx) { tx.PutPage(page, built) }, false)
	check(db, "removed", func(tx *Tx) { tx.RemovePage(page.ID) }, false)

	check(db, "scripts", func(tx *Tx) {
		tx.PutScript(Script{URL: "old", UsedAt: page.FetchedAt.Add(-2 * time.Hour)})
		tx.PutScript(Script{URL: "new", UsedAt: page.FetchedAt})
	}, false)
	_, err := db.Prune(t.Context(), page.FetchedAt.Add(-time.Hour))
	_, oldErr := db.Script("old")
	if _, newErr := db.Script("new"); err != nil || newErr != nil || !errors.Is(oldErr, ErrNotFound) {
		t.Errorf("after pruning: %v, %v, %v", err, newErr, oldErr)
	}
}
