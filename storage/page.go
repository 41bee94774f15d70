package storage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"iter"
	"net/http"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// A Page describes a stored HTML page. [DB.Body] returns its bytes.
type Page struct {
	ID        URLID  `cbor:"1,keyasint,omitempty"`
	URL       string `cbor:"2,keyasint,omitempty"`
	Title     string `cbor:"3,keyasint,omitempty"`
	Charset   string `cbor:"4,keyasint,omitempty"`
	Language  string `cbor:"5,keyasint,omitempty"`
	Canonical string `cbor:"6,keyasint,omitempty"`
	// Size and SHA256 are those of the body after decompression.
	Size      int64             `cbor:"7,keyasint,omitempty"`
	SHA256    [sha256.Size]byte `cbor:"8,keyasint"`
	FetchedAt time.Time         `cbor:"9,keyasint,omitzero"`
	// Signals are the site's statements on how the page may be used.
	Signals []string `cbor:"10,keyasint,omitempty"`
	Status  int      `cbor:"11,keyasint,omitempty"`
	// Header is the response's header as it came, less its cookies.
	Header http.Header `cbor:"12,keyasint,omitempty"`
	// Fingerprint is a hash of what a reader sees, and TextSize the length of
	// the text in that. They are zero if they are not known.
	Fingerprint uint64 `cbor:"13,keyasint,omitempty"`
	TextSize    int    `cbor:"14,keyasint,omitempty"`
	// DuplicateOf is the address of the page that stands for this one, which has
	// the same content. It is filled in by queries, not stored.
	DuplicateOf string `cbor:"15,keyasint,omitempty"`
	// Served is set for a page that was rendered. Its body is then the document
	// that its scripts built, and Served names the bytes that the site sent.
	Served BodyRef `cbor:"70,keyasint,omitzero"`
}

// storedPage is a page and its places in the log of changes. A page that was
// removed leaves one behind, so that cursors learn of it.
type storedPage struct {
	Page
	FirstAdded uint64 `cbor:"20,keyasint,omitempty"`
	LastAdded  uint64 `cbor:"21,keyasint,omitempty"`
	Change     uint64 `cbor:"22,keyasint,omitempty"`
	Removed    bool   `cbor:"23,keyasint,omitempty"`
	Duplicate  bool   `cbor:"24,keyasint,omitempty"`
	// Edited is set while Change only moved the page among its duplicates. It
	// is then the last change to the page itself.
	Edited  uint64      `cbor:"25,keyasint,omitempty"`
	History PageHistory `cbor:"40,keyasint,omitzero"`
}

// PutPage stores a page under its ID, which must be that of its URL record.
// Identical bodies are stored once. A new body counts as a change unless the
// page's Fingerprint is the same as before. A change keeps the version before it.
func (tx *Tx) PutPage(page Page, body Body) {
	stored, known := tx.storedPage(page.ID)
	present := known && !stored.Removed
	sameBody := present && stored.SHA256 == body.SHA256
	edited := !sameBody && (page.Fingerprint == 0 || page.Fingerprint != stored.Fingerprint)
	if present {
		stored.History = stored.history()
	}
	if !sameBody {
		tx.holdBody(body)
		if present && edited {
			tx.keepVersion(&stored, page.FetchedAt)
		}
		if present {
			tx.dropPage(stored.Page)
		}
		tx.count(counter{name: pageCounter}, 1)
		tx.count(counter{name: pageByteCounter}, body.Size)
	} else if page.Fingerprint == 0 {
		page.Fingerprint, page.TextSize = stored.Fingerprint, stored.TextSize
	}
	wasDuplicate := stored.Duplicate
	if page.Fingerprint != stored.Fingerprint || page.Canonical != stored.Canonical {
		tx.leaveGroup(&stored)
		stored.Duplicate = tx.joinGroup(&page)
	}
	if edited {
		tx.logPageChange(page.ID, &stored)
	} else if stored.Duplicate != wasDuplicate || page.Fingerprint != stored.Fingerprint {
		tx.logRegrouping(page.ID, &stored)
	}
	if !present {
		stored.LastAdded, stored.Removed = stored.Change, false
	}
	if !known {
		stored.FirstAdded = stored.Change
	}
	page.Served = tx.replaceServed(stored.Served, page.Served)
	stored.Page = page
	stored.Size, stored.SHA256 = body.Size, body.SHA256
	tx.putStoredPage(stored)
}

// UpdatePage replaces the description of a stored page, and keeps its body.
func (tx *Tx) UpdatePage(page Page) {
	if stored, ok := tx.storedPage(page.ID); ok && !stored.Removed {
		tx.PutPage(page, Body{SHA256: stored.SHA256, Size: stored.Size})
	}
}

// RemovePage removes a page and its links, if there is one with this id.
func (tx *Tx) RemovePage(id URLID) {
	tx.PutLinks(id, nil)
	stored, ok := tx.storedPage(id)
	if !ok || stored.Removed {
		return
	}
	tx.dropPage(stored.Page)
	tx.replaceServed(stored.Served, BodyRef{})
	tx.dropVersion(&stored)
	stored.History = PageHistory{}
	tx.leaveGroup(&stored)
	tx.logPageChange(id, &stored)
	stored.Page, stored.Removed, stored.Duplicate = Page{ID: id, URL: stored.URL, Title: stored.Title}, true, false
	tx.putStoredPage(stored)
}

func (tx *Tx) putStoredPage(stored storedPage) {
	key := stored.ID.key()
	stored.ID, stored.DuplicateOf = 0, ""
	put(tx, pageBucket, key, &stored)
}

func (tx *Tx) dropPage(page Page) {
	tx.releaseBody(page.SHA256)
	tx.count(counter{name: pageCounter}, -1)
	tx.count(counter{name: pageByteCounter}, -page.Size)
}

// logPageChange moves a page to the end of the log of changes.
func (tx *Tx) logPageChange(id URLID, stored *storedPage) {
	if stored.Change != 0 {
		tx.delete(pageChangeBucket, numberKey(stored.Change))
	}
	stored.Change, stored.Edited = tx.nextNumber(pageChangeBucket), 0
	tx.putRaw(pageChangeBucket, numberKey(stored.Change), id.key())
}

// logRegrouping is logPageChange for a change that concerns only [PageQuery.Distinct].
func (tx *Tx) logRegrouping(id URLID, stored *storedPage) {
	edited := cmp.Or(stored.Edited, stored.Change)
	tx.logPageChange(id, stored)
	stored.Edited = edited
}

func (tx *Tx) storedPage(id URLID) (storedPage, bool) {
	stored, ok := get[storedPage](tx, pageBucket, id.key())
	stored.ID = id
	return stored, ok
}

func (tx *Tx) page(id URLID) (Page, bool) {
	stored, ok := tx.storedPage(id)
	return tx.withOriginal(stored), ok && !stored.Removed
}

// Page returns the page with this id.
func (db *DB) Page(id URLID) (Page, error) {
	return lookup(db, func(tx *Tx) (Page, bool) { return tx.page(id) })
}

// PageAt returns the page at an address, or the one to which it redirected.
func (db *DB) PageAt(address string) (Page, error) {
	const maxRedirects = 20
	return lookup(db, func(tx *Tx) (Page, bool) {
		for range maxRedirects {
			u, ok := tx.findURL(address)
			if page, stored := tx.page(u.ID); stored || !ok || u.State != StateRedirect {
				return page, stored
			}
			address = u.Detail
		}
		return Page{}, false
	})
}

// A PageQuery selects pages. Its zero value selects all.
type PageQuery struct {
	// Host is a host name, with no port.
	Host string
	// Distinct leaves out duplicates. To PageChanges, a page that becomes one is then removed.
	Distinct bool
	// AllRemovals makes PageChanges report even the removal of a page that the
	// cursor never had.
	AllRemovals bool
	// After makes Pages go on after this page, and AfterChange makes
	// PageChanges go on after the change with this Seq.
	After       URLID
	AfterChange uint64
}

// Pages yields the selected pages host by host, in the order in which their
// URLs were met.
func (db *DB) Pages(ctx context.Context, q PageQuery) iter.Seq2[Page, error] {
	return scanHost(ctx, db, pageBucket, q.Host, q.After, func(tx *Tx, key, value []byte) (Page, step) {
		stored := unpack[storedPage](tx, pageBucket, key, value)
		stored.ID = URLID(numberAt(key, 0))
		return tx.withOriginal(stored), keepIf(!stored.Removed && (!stored.Duplicate || !q.Distinct))
	})
}

// A ChangeKind says how a page differs from what a cursor last had.
type ChangeKind string

// These are the changes to a page.
const (
	PageAdded   ChangeKind = "added"
	PageChanged ChangeKind = "changed"
	PageRemoved ChangeKind = "removed"
)

// A PageChange is the latest change to one page. A removed page has only its
// ID, URL and Title.
type PageChange struct {
	Seq    uint64
	Change ChangeKind
	Page   Page
}

// PageChanges yields the selected pages that have changed since a cursor, each
// once, in the order of their latest changes.
func (db *DB) PageChanges(ctx context.Context, q PageQuery, since Cursor) iter.Seq2[PageChange, error] {
	host := strings.ToLower(q.Host)
	keys := span{bucket: pageChangeBucket, start: numberKey(max(since.of(host), q.AfterChange) + 1)}
	return scan(ctx, db, keys, func(tx *Tx, key, value []byte) (PageChange, step) {
		stored, _ := tx.storedPage(URLID(numberAt(value, 0)))
		change := PageChange{numberAt(key, 0), PageChanged, tx.withOriginal(stored)}
		had := since.of(filters.Host(stored.URL))
		switch {
		case host != "" && host != filters.Host(stored.URL), change.Seq <= had:
			return change, skip
		case stored.Edited != 0 && stored.Edited <= had && !q.Distinct:
			return change, skip
		case stored.Removed, stored.Duplicate && q.Distinct:
			change.Change, change.Page = PageRemoved, Page{ID: stored.ID, URL: stored.URL, Title: stored.Title}
			return change, keepIf(q.AllRemovals || stored.FirstAdded <= had)
		case stored.LastAdded > had:
			change.Change = PageAdded
		}
		return change, keep
	})
}
