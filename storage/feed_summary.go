package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"strconv"

	"github.com/tiptoe/tiptoe/filters"
)

// A FeedSummary is the little that a list of all the feeds needs of each. Its
// fields are those of [Feed]. Tags is shared, and must not be changed.
type FeedSummary struct {
	ID         FeedID         `cbor:"1,keyasint"`
	URL        string         `cbor:"2,keyasint"`
	Items      int64          `cbor:"4,keyasint"`
	Title      string         `cbor:"5,keyasint"`
	Subscribed bool           `cbor:"10,keyasint"`
	Name       string         `cbor:"11,keyasint"`
	Tags       []string       `cbor:"12,keyasint"`
	Color      string         `cbor:"13,keyasint"`
	Hidden     bool           `cbor:"14,keyasint"`
	Status     PollStatus     `cbor:"20,keyasint"`
	Reason     filters.Reason `cbor:"21,keyasint"`
	Unread     int64          `cbor:"60,keyasint"`
}

// Label is [Feed.Label].
func (f *FeedSummary) Label() string { return cmp.Or(f.Name, f.Title, f.URL) }

// FeedSummaries returns every feed, by ID. With many feeds it is far quicker
// than Feeds. The result is shared, and must not be changed.
func (db *DB) FeedSummaries() ([]FeedSummary, error) {
	return read(db, func(tx *Tx) ([]FeedSummary, error) { return tx.feedSummaries(), nil })
}

// A summaryCache holds the feeds as one commit left them. After another commit,
// only the records whose checksums have changed are decoded again.
type summaryCache struct {
	commit int
	feeds  []FeedSummary
	// stamps holds the size and checksum of each feed's record.
	stamps []uint64
}

func stampOf(record []byte) uint64 {
	if len(record) < crc32.Size {
		return 0
	}
	return uint64(len(record))<<32 | uint64(binary.BigEndian.Uint32(record[len(record)-crc32.Size:]))
}

func (tx *Tx) feedSummaries() []FeedSummary {
	old := cmp.Or(tx.db.summaries.Load(), &summaryCache{commit: -1})
	if old.commit == tx.bolt.ID() {
		return old.feeds
	}
	count := max(tx.total(counter{name: feedCounter}), 0)
	cache := &summaryCache{tx.bolt.ID(), make([]FeedSummary, 0, count), make([]uint64, 0, count)}
	byID := make(map[FeedID]int, count)
	at := 0
	for key, value := range tx.within(feedBucket, nil) {
		id, stamp := FeedID(numberAt(key, 0)), stampOf(value)
		for at < len(old.feeds) && old.feeds[at].ID < id {
			at++
		}
		var feed FeedSummary
		if at < len(old.feeds) && old.feeds[at].ID == id && old.stamps[at] == stamp {
			feed = old.feeds[at]
			feed.Items, feed.Unread = 0, 0
		} else {
			feed = unpack[FeedSummary](tx, feedBucket, key, value)
		}
		byID[id] = len(cache.feeds)
		cache.feeds, cache.stamps = append(cache.feeds, feed), append(cache.stamps, stamp)
	}
	for id, total := range tx.totalsByFeed(feedItemCounter(0).name) {
		if at, ok := byID[id]; ok {
			cache.feeds[at].Items = total
		}
	}
	for id, total := range tx.totalsByFeed(feedUnreadCounter(0).name) {
		if at, ok := byID[id]; ok {
			cache.feeds[at].Unread = total
		}
	}
	if tx.err == nil && !tx.bolt.Writable() {
		tx.db.summaries.Store(cache)
	}
	return cache.feeds
}

// totalsByFeed yields one counter of every feed, as it was last committed.
func (tx *Tx) totalsByFeed(name string) iter.Seq2[FeedID, int64] {
	return func(yield func(FeedID, int64) bool) {
		prefix := []byte(name + "/")
		for key, value := range tx.within(counterBucket, prefix) {
			id, _ := strconv.ParseUint(string(bytes.TrimSuffix(key[len(prefix):], []byte("/"))), 10, 64)
			if !yield(FeedID(id), int64(numberAt(value, 0))) {
				return
			}
		}
	}
}
