package storage

import (
	"context"
	"crypto/sha256"
	"iter"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// A PageHistory is what is kept of a page's past.
type PageHistory struct {
	// Since is when the page was first fetched as it is now.
	Since time.Time `cbor:"1,keyasint,omitzero"`
	// Previous is the version before that. It is zero if the page has not changed.
	Previous PageVersion `cbor:"2,keyasint,omitzero"`
	// LastMod is the date that a sitemap gave the page when a scheduled crawl last fetched it.
	LastMod time.Time `cbor:"3,keyasint,omitzero"`
}

// A PageVersion describes a body that a page once had. [DB.Body] returns its bytes.
type PageVersion struct {
	SHA256      [sha256.Size]byte `cbor:"1,keyasint"`
	ContentType string            `cbor:"2,keyasint,omitempty"`
	FetchedAt   time.Time         `cbor:"3,keyasint,omitzero"`
}

// Exists reports whether there is such a version.
func (v PageVersion) Exists() bool { return v.SHA256 != [sha256.Size]byte{} }

// keepVersion makes a page's present body its previous one. Call it before the body is replaced.
func (tx *Tx) keepVersion(stored *storedPage, replacedAt time.Time) {
	tx.holdBody(Body{SHA256: stored.SHA256})
	tx.dropVersion(stored)
	stored.History.Since = replacedAt
	stored.History.Previous = PageVersion{stored.SHA256, stored.Header.Get("Content-Type"), stored.FetchedAt}
}

func (tx *Tx) dropVersion(stored *storedPage) {
	if previous := stored.History.Previous; previous.Exists() {
		tx.releaseBody(previous.SHA256)
	}
	stored.History.Previous = PageVersion{}
}

func (stored storedPage) history() PageHistory {
	if stored.History.Since.IsZero() {
		stored.History.Since = stored.FetchedAt
	}
	return stored.History
}

// PageHistory returns the history of the page with this id.
func (tx *Tx) PageHistory(id URLID) (PageHistory, bool) {
	stored, ok := tx.storedPage(id)
	return stored.history(), ok && !stored.Removed
}

// PageHistory returns the history of the page with this id.
func (db *DB) PageHistory(id URLID) (PageHistory, error) {
	return lookup(db, func(tx *Tx) (PageHistory, bool) { return tx.PageHistory(id) })
}

// PutLastMod sets [PageHistory.LastMod] of a stored page.
func (tx *Tx) PutLastMod(id URLID, lastMod time.Time) {
	if stored, ok := tx.storedPage(id); ok && !stored.Removed {
		stored.History.LastMod = lastMod
		tx.putStoredPage(stored)
	}
}

// A PageEvent is the latest thing that happened to a page.
type PageEvent struct {
	PageChange
	// At is when a crawl noticed it.
	At time.Time
	// Previous is set for a page that changed.
	Previous PageVersion
}

// PageEvents yields the latest event of each page on a host, or on all if host
// is empty, newest first. If before is not zero, they start below that Seq.
func (db *DB) PageEvents(ctx context.Context, host string, before uint64) iter.Seq2[PageEvent, error] {
	return func(yield func(PageEvent, error) bool) {
		next := before
		batches(ctx, db, yield, func(tx *Tx) (batch []PageEvent, more bool) {
			log, known := tx.logOf(strings.ToLower(host))
			changes := tx.bucket(pageChangeBucket).bolt
			if host != "" && !known {
				return nil, false
			}
			cursor := changes.Cursor()
			var value []byte
			key, _ := cursor.Seek(numberKey(next))
			if next == 0 || key == nil {
				key, value = cursor.Last()
			} else {
				key, value = cursor.Prev()
			}
			for visited := 0; key != nil && len(batch) < batchResults && visited < batchKeys; visited++ {
				if id := URLID(numberAt(value, 0)); host == "" || id.Log() == log {
					batch = append(batch, tx.pageEvent(id))
				}
				next = numberAt(key, 0)
				key, value = cursor.Prev()
			}
			return batch, key != nil
		})
	}
}

func (tx *Tx) pageEvent(id URLID) PageEvent {
	stored, _ := tx.storedPage(id)
	history := stored.history()
	event := PageEvent{PageChange{stored.Change, PageAdded, stored.Page}, history.Since, history.Previous}
	if stored.Removed {
		u, _ := tx.URL(id)
		event.Change, event.At = PageRemoved, u.FetchedAt
	} else if history.Previous.Exists() {
		event.Change = PageChanged
	}
	return event
}

// ResetURL deletes a URL's page, and leaves its record as if it had never been
// fetched. It reports whether there was a page.
func (tx *Tx) ResetURL(id URLID, why string) bool {
	u, ok := tx.URL(id)
	if !ok {
		return false
	}
	_, hadPage := tx.page(id)
	tx.RemovePage(id)
	u.State, u.Reason, u.Detail, u.Status, u.Attempts, u.FetchedAt = StateSkipped, filters.OutOfScope, why, 0, 0, time.Time{}
	tx.PutURL(u)
	return hadPage
}
