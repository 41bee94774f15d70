package storage

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// An Article is the result of fetching an item's link: its main text, or why
// there is none.
type Article struct {
	Text string `cbor:"1,keyasint,omitempty"`
	// HTML is the same content with its structure. It is fetched markup, and must
	// be sanitized before it is shown. Release 1 did not store it.
	HTML string `cbor:"10,keyasint,omitempty"`
	// SignalLines holds the page's use signals, a line for each.
	SignalLines string `cbor:"11,keyasint,omitempty"`
	// Selection is the one under which the page was read.
	Selection Selection `cbor:"12,keyasint,omitzero"`
	// Image is the page's og:image.
	Image     string         `cbor:"2,keyasint,omitempty"`
	Reason    filters.Reason `cbor:"3,keyasint,omitempty"`
	Detail    string         `cbor:"4,keyasint,omitempty"`
	Status    int            `cbor:"5,keyasint,omitempty"`
	FetchedAt time.Time      `cbor:"6,keyasint,omitzero"`
	// URL is where the link's redirects ended, and Canonical the address that the
	// page gives as its own. They are set only if there is Text.
	URL       string `cbor:"7,keyasint,omitempty"`
	Canonical string `cbor:"8,keyasint,omitempty"`
}

// Signals returns the page's use signals.
func (a Article) Signals() []string {
	return strings.FieldsFunc(a.SignalLines, func(r rune) bool { return r == '\n' })
}

// A Selection holds the CSS selectors of the part of a page to take, and of the
// parts to leave out. The zero value takes its main content.
type Selection struct {
	Select string `cbor:"1,keyasint,omitempty"`
	Drop   string `cbor:"2,keyasint,omitempty"`
}

// articleWaits returns the waits between the tries of an article whose server is failing.
func articleWaits() []time.Duration {
	return []time.Duration{10 * time.Minute, 6 * time.Hour, 24 * time.Hour, 3 * 24 * time.Hour}
}

// PutArticle gives an item its article. If its server is failing, the item goes
// on wanting text for five tries, over four days. Only a request is a try, as
// FetchedAt tells, and only if it was due.
func (tx *Tx) PutArticle(seq uint64, article Article) {
	item, ok := tx.Item(seq)
	if !ok {
		return
	}
	key, waits := numberKey(seq), articleWaits()
	wish := tx.bucket(wantedTextBucket).Get(key)
	switch state, tries := StateAfter(article.Reason, article.Status), numberAt(wish, 0); {
	case state == StateQueued:
	case state == StateFailed && (article.FetchedAt.IsZero() || !isTryDue(wish, article.FetchedAt)):
		if wish == nil {
			tx.putRaw(wantedTextBucket, key, numberKey(0))
		}
	case state == StateFailed && tries < uint64(len(waits)):
		tx.putRaw(wantedTextBucket, key, numberKey(tries+1, uint64(article.FetchedAt.Add(waits[tries]).Unix())))
	default:
		tx.delete(wantedTextBucket, key)
	}
	// A fetch that fails does not cost an item the text that it has.
	if item.Article == article || article.Text == "" && item.Article.Text != "" {
		return
	}
	known := tx.identity(item.FeedID, seq)
	tx.unlistItem(item, known)
	item.Article = article
	tx.listItem(item, known)
	tx.saveItem(item, known)
}

// isTryDue reads an entry of wanted-text. A wait longer than any that is set was set by a wrong clock.
func isTryDue(wish []byte, now time.Time) bool {
	wait := time.Unix(int64(numberAt(wish, 1)), 0).Sub(now)
	return wait <= 0 || wait > slices.Max(articleWaits())
}

// RetryArticles makes a feed's items want their full text again, if fetching it
// failed, or if it was read under another selection than the feed now has.
func (tx *Tx) RetryArticles(feed FeedID) {
	settings, _ := tx.feed(feed)
	for _, known := range tx.identities(feed) {
		item, _ := tx.Item(known.seq)
		if a := item.Article; a.Text == "" && a.Reason != "" || a.Text != "" && a.Selection != settings.Article {
			tx.putRaw(wantedTextBucket, numberKey(item.Seq), numberKey(0))
		}
	}
}

// CancelArticle removes an item from the queue for full text.
func (tx *Tx) CancelArticle(seq uint64) { tx.delete(wantedTextBucket, numberKey(seq)) }

// WantingText yields the items whose full text is still to be fetched, in the
// order of Seq.
func (db *DB) WantingText(ctx context.Context) iter.Seq2[Item, error] {
	return db.wantingText(ctx, func([]byte) bool { return true })
}

// TextDue is like WantingText, but leaves out the items that are waiting for their next try.
func (db *DB) TextDue(ctx context.Context, now time.Time) iter.Seq2[Item, error] {
	return db.wantingText(ctx, func(wish []byte) bool { return isTryDue(wish, now) })
}

func (db *DB) wantingText(ctx context.Context, wanted func(wish []byte) bool) iter.Seq2[Item, error] {
	names := feedNames{}
	return scan(ctx, db, span{bucket: wantedTextBucket}, func(tx *Tx, key, wish []byte) (Item, step) {
		if !wanted(wish) {
			return Item{}, skip
		}
		item, ok := names.item(tx, numberAt(key, 0))
		return item, keepIf(ok)
	})
}

// articleURL accounts for an item's link as a crawl would.
func (tx *Tx) articleURL(item Item, address string) URL {
	feed, _ := tx.feed(item.FeedID)
	a := item.Article
	u := URL{URL: address, State: StatePage, Reason: a.Reason, Detail: a.Detail, Status: a.Status, Depth: 1, Referrer: feed.URL, FetchedAt: a.FetchedAt}
	switch {
	case a.Reason != "":
		u.State = StateAfter(a.Reason, a.Status)
	case a.Text != "":
		u.Detail = strings.TrimSuffix("fetched for the full text of an item; "+a.Detail, "; ")
	case tx.bucket(wantedTextBucket).Get(numberKey(item.Seq)) != nil:
		u.State, u.Detail = StateQueued, "waiting to be fetched for its full text"
	default:
		u.State, u.Reason, u.Detail = StateSkipped, filters.OutOfScope, "the link of an item, for which full text was not asked"
	}
	return u
}
