package storage

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// A State says what became of a URL.
type State string

// These are the states of a URL.
const (
	StateQueued   State = "queued"
	StatePage     State = "page"
	StateFeed     State = "feed"
	StateSitemap  State = "sitemap"
	StateRedirect State = "redirect"
	// StateSkipped means never requested.
	StateSkipped State = "skipped"
	// StateRejected means answered, but not kept.
	StateRejected State = "rejected"
	// StateFailed means that the retries were used up.
	StateFailed State = "failed"
)

// A URLID is a URL's place in the log of its host, where URLs are in the
// order in which they were met. Logs and places count from 1.
type URLID uint64

// NewURLID returns the id of a place in a log.
func NewURLID(log, place uint32) URLID { return URLID(log)<<32 | URLID(place) }

// Log returns the number of the log that holds the URL.
func (id URLID) Log() uint32 { return uint32(id >> 32) }

// Place returns the URL's place in its log.
func (id URLID) Place() uint32 { return uint32(id) }

func (id URLID) key() []byte { return numberKey(uint64(id)) }

func logPrefix(log uint32) []byte { return NewURLID(log, 0).key()[:4] }

// A URL is the record of an address that a crawl has met.
type URL struct {
	ID     URLID          `cbor:"1,keyasint,omitempty"`
	URL    string         `cbor:"2,keyasint,omitempty"`
	State  State          `cbor:"3,keyasint,omitempty"`
	Reason filters.Reason `cbor:"4,keyasint,omitempty"`
	// Detail is the specific cause. For a redirect, it is the target.
	Detail string `cbor:"5,keyasint,omitempty"`
	Status int    `cbor:"6,keyasint,omitempty"`
	Depth  int    `cbor:"7,keyasint,omitempty"`
	// ReferrerID is the URL that led here, or zero for a seed.
	ReferrerID URLID `cbor:"8,keyasint,omitempty"`
	// Referrer is the address of ReferrerID. It is filled in by queries, not stored.
	Referrer  string    `cbor:"9,keyasint,omitempty"`
	Attempts  int       `cbor:"10,keyasint,omitempty"`
	FetchedAt time.Time `cbor:"11,keyasint,omitzero"`
	// Expect is set if the address is known to be a feed or a sitemap.
	Expect filters.Kind `cbor:"12,keyasint,omitempty"`
	// Redirected says that the referrer redirected here.
	Redirected bool `cbor:"13,keyasint,omitempty"`
	// Hops counts the hops in a row on which the query has grown or, for a
	// sitemap, the indexes above it.
	Hops int `cbor:"14,keyasint,omitempty"`
	// NoFollow says that every link to it so far asked not to be followed.
	NoFollow bool `cbor:"15,keyasint,omitempty"`
	// FollowAgain says that its depth has fallen since its links were followed.
	FollowAgain bool `cbor:"16,keyasint,omitempty"`
	// Refresh is the ID of the run that began the last refresh to revisit it.
	Refresh uint64 `cbor:"17,keyasint,omitempty"`
	// LowYieldShape is set if it was found on a page that had nothing new. It is then
	// a hash of the shape of that page's address.
	LowYieldShape uint64 `cbor:"25,keyasint,omitempty"`
}

// A Log names the log of one host's URLs.
type Log struct {
	Host   string
	Number uint32
}

// PutURL stores a record under its ID. The caller chooses IDs, and uses one
// log for each host.
func (tx *Tx) PutURL(u URL) {
	type outcome struct {
		State  State          `cbor:"3,keyasint"`
		Reason filters.Reason `cbor:"4,keyasint"`
	}
	old, known := get[outcome](tx, urlBucket, u.ID.key())
	if !known {
		tx.addURL(u)
		return
	}
	tx.count(urlCounter(old.State, old.Reason), -1)
	tx.count(urlCounter(u.State, u.Reason), 1)
	key := u.ID.key()
	u.ID, u.Referrer = 0, ""
	put(tx, urlBucket, key, &u)
}

func (tx *Tx) decodeURL(key, value []byte) URL {
	u := unpack[URL](tx, urlBucket, key, value)
	u.ID = URLID(numberAt(key, 0))
	return u
}

// URL returns the record with this id, without Referrer.
func (tx *Tx) URL(id URLID) (URL, bool) {
	u, ok := get[URL](tx, urlBucket, id.key())
	u.ID = id
	return u, ok
}

// WithReferrer returns the record with its Referrer filled in.
func (tx *Tx) WithReferrer(u URL) URL {
	if u.ReferrerID != 0 {
		referrer, _ := tx.URL(u.ReferrerID)
		u.Referrer = referrer.URL
	}
	return u
}

func (tx *Tx) logOf(host string) (uint32, bool) {
	value := tx.bucket(logBucket).Get([]byte(host))
	return uint32(numberAt(value, 0)), value != nil
}

// URL returns the record with this id.
func (db *DB) URL(id URLID) (URL, error) {
	return lookup(db, func(tx *Tx) (URL, bool) {
		u, ok := tx.URL(id)
		return tx.WithReferrer(u), ok
	})
}

// Logs yields the log of every host that a crawl has met, by name.
func (db *DB) Logs(ctx context.Context) iter.Seq2[Log, error] {
	return scan(ctx, db, span{bucket: logBucket}, func(_ *Tx, key, value []byte) (Log, step) {
		return Log{string(key), uint32(numberAt(value, 0))}, keep
	})
}

// ReadLog yields a log's records from the given one on, without Referrer.
//
// Deprecated: Use [DB.URLs], which can select a host and go on after an id.
func (db *DB) ReadLog(ctx context.Context, from URLID) iter.Seq2[URL, error] {
	return db.LogIndex().RecordsFrom(ctx, from)
}

// A URLQuery selects URLs. Its zero value selects all.
type URLQuery struct {
	State  State
	Reason filters.Reason
	// Host is a host name, with no port.
	Host string
	// After leaves out the URLs up to and including this one.
	After URLID
}

// URLs yields the selected URLs host by host, in the order in which they were met.
func (db *DB) URLs(ctx context.Context, q URLQuery) iter.Seq2[URL, error] {
	return scanHost(ctx, db, urlBucket, q.Host, q.After, func(tx *Tx, key, value []byte) (URL, step) {
		if !bytes.Contains(value, []byte(q.State)) || !bytes.Contains(value, []byte(q.Reason)) {
			return URL{}, skip
		}
		u := tx.decodeURL(key, value)
		return tx.WithReferrer(u), keepIf((q.State == "" || q.State == u.State) && (q.Reason == "" || q.Reason == u.Reason))
	})
}

// scanHost scans a bucket keyed by URLID: all of it, or the part of one host.
func scanHost[T any](ctx context.Context, db *DB, b bucket, host string, after URLID, visit func(*Tx, []byte, []byte) (T, step)) iter.Seq2[T, error] {
	var start []byte
	if after != 0 {
		start = (after + 1).key()
	}
	if host == "" {
		return scan(ctx, db, span{bucket: b, start: start}, visit)
	}
	log, err := lookup(db, func(tx *Tx) (uint32, bool) { return tx.logOf(strings.ToLower(host)) })
	if errors.Is(err, ErrNotFound) {
		return none[T]
	}
	if err != nil {
		return failed[T](err)
	}
	return scan(ctx, db, span{bucket: b, prefix: logPrefix(log), start: start}, visit)
}

// Why returns the URLs that led to an address: a seed first, the address
// itself last. It also accounts for feeds and articles that no crawl has met.
func (db *DB) Why(address string) ([]URL, error) {
	return lookup(db, func(tx *Tx) ([]URL, bool) {
		u, crawled := tx.findURL(address)
		if !crawled || u.FetchedAt.IsZero() {
			if path := tx.whyPolled(address); path != nil && (!crawled || !path[len(path)-1].FetchedAt.IsZero()) {
				return path, true
			}
		}
		var path []URL
		met := map[URLID]bool{}
		for ok := crawled; ok && !met[u.ID]; u, ok = tx.URL(u.ReferrerID) {
			met[u.ID] = true
			path = append(path, tx.WithReferrer(u))
		}
		slices.Reverse(path)
		return path, crawled
	})
}

func (tx *Tx) whyPolled(address string) []URL {
	if feed, ok := tx.Feed(address); ok {
		if feed.URL != address {
			return []URL{{URL: address, State: StateRedirect, Detail: feed.URL, FetchedAt: feed.LastPoll}}
		}
		return []URL{feed.asURL()}
	}
	for _, listing := range tx.listings(address) {
		item, _ := tx.Item(listing.seq)
		if feed, ok := tx.feed(item.FeedID); ok {
			return []URL{feed.asURL(), tx.articleURL(item, address)}
		}
	}
	return nil
}

// StateAfter returns the state of a URL that a gate has stopped.
func StateAfter(reason filters.Reason, status int) State {
	switch reason {
	case filters.HostPaused:
		return StateQueued
	case filters.PrivateAddress, filters.RobotsDisallow:
		return StateSkipped
	case filters.RobotsUnreachable, filters.Timeout, filters.Network, filters.RedirectLoop, filters.Challenge:
		return StateFailed
	}
	if politeness.IsFailure(status) {
		return StateFailed
	}
	return StateRejected
}
