package storage

import (
	"context"
	"crypto/sha256"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// A Seed is an address from which a crawl starts, with what the crawl may
// reach from there.
type Seed struct {
	URL string `cbor:"1,keyasint,omitempty"`
	// Scope is the seed's host under the seed's folder, unless it is set.
	Scope filters.Extent `cbor:"2,keyasint,omitempty"`
	// Depth is the most links between the seed and a page. Nil is no limit.
	Depth *int `cbor:"3,keyasint,omitempty"`
	// Include and Exclude are regular expressions, matched against whole URLs.
	Include    []string `cbor:"4,keyasint,omitempty"`
	Exclude    []string `cbor:"5,keyasint,omitempty"`
	NoSitemaps bool     `cbor:"6,keyasint,omitempty"`
	// NoTraps follows links even where pages keep bringing nothing new.
	NoTraps bool `cbor:"15,keyasint,omitempty"`
	// Documents names the kinds of file to store besides HTML: "text" and "pdf".
	Documents []string `cbor:"80,keyasint,omitempty"`
	// FindFeeds only samples the seed's site for its main feed, and goes on to the
	// sites that it links to. Depth then counts steps between sites, and nil is 1.
	FindFeeds bool `cbor:"16,keyasint,omitempty"`
	// Network records how the seed was last crawled, for whoever resumes it.
	Network NetworkSettings `cbor:"7,keyasint,omitzero"`
	// Untrusted says that the address did not come from the user, as with a web form. It may then not be private.
	Untrusted bool `cbor:"20,keyasint,omitempty"`
}

// NetworkSettings are those that a resumed crawl should keep.
type NetworkSettings struct {
	Delay time.Duration `cbor:"1,keyasint,omitempty"`
	// UserAgent is empty for the default.
	UserAgent    string `cbor:"2,keyasint,omitempty"`
	Contact      string `cbor:"3,keyasint,omitempty"`
	AllowPrivate bool   `cbor:"4,keyasint,omitempty"`
	// Timeout and MaxBody are zero for the defaults.
	Timeout time.Duration `cbor:"5,keyasint,omitempty"`
	MaxBody int64         `cbor:"6,keyasint,omitempty"`
	Strict  bool          `cbor:"7,keyasint,omitempty"`
	Render  Rendering     `cbor:"70,keyasint,omitzero"`
}

// addressKey fits an address of any length into a key, and keeps their order.
func addressKey(address string) []byte {
	const longest = 1024
	if len(address) <= longest {
		return []byte(address)
	}
	digest := sha256.Sum256([]byte(address))
	return append([]byte(address[:longest]), digest[:]...)
}

// PutSeed stores a seed under its URL.
func (tx *Tx) PutSeed(seed Seed) { put(tx, seedBucket, addressKey(seed.URL), &seed) }

// Seeds yields the seeds of every crawl so far, by URL.
func (db *DB) Seeds(ctx context.Context) iter.Seq2[Seed, error] {
	return all[Seed](ctx, db, seedBucket)
}

// Seed returns the seed with this URL.
func (tx *Tx) Seed(url string) (Seed, bool) { return get[Seed](tx, seedBucket, addressKey(url)) }

// Seed returns the seed with this URL.
func (db *DB) Seed(url string) (Seed, error) {
	return lookup(db, func(tx *Tx) (Seed, bool) { return tx.Seed(url) })
}

// RemoveSeed forgets a seed and its schedule.
func (tx *Tx) RemoveSeed(url string) {
	tx.delete(seedBucket, addressKey(url))
	tx.delete(scheduleBucket, addressKey(url))
}
