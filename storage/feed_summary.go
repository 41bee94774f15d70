package storage

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"strconv"
	"sync"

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

// FeedSummaries returns every feed, by ID. With many feeds it is far quicker than Feeds.
func (db *DB) FeedSummaries() ([]FeedSummary, error) {
	return read(db, func(tx *Tx) ([]FeedSummary, error) {
		feeds := make([]FeedSummary, 0, tx.total(counter{name: feedCounter}))
		tx.eachFeedSummary(func(feed *FeedSummary) { feeds = append(feeds, *feed) })
		items, unread := tx.totalsByFeed(feedItemCounter(0).name), tx.totalsByFeed(feedUnreadCounter(0).name)
		for i := range feeds {
			feeds[i].Items, feeds[i].Unread = items[feeds[i].ID], unread[feeds[i].ID]
		}
		return feeds, nil
	})
}

// totalsByFeed reads one counter of every feed, as it was last committed.
func (tx *Tx) totalsByFeed(name string) map[FeedID]int64 {
	totals, prefix := make(map[FeedID]int64, tx.total(counter{name: feedCounter})), []byte(name+"/")
	for key, value := range tx.within(counterBucket, prefix) {
		id, _ := strconv.ParseUint(string(bytes.TrimSuffix(key[len(prefix):], []byte("/"))), 10, 64)
		totals[FeedID(id)] = int64(numberAt(value, 0))
	}
	return totals
}

// A summaryCache saves decoding the feeds that have not changed since they
// were last listed. A record's checksum shows whether it has.
type summaryCache struct {
	mu    sync.Mutex
	feeds map[FeedID]*cachedSummary
}

type cachedSummary struct {
	FeedSummary
	size     int
	checksum [crc32.Size]byte
}

// eachFeedSummary visits every feed, without its counts.
func (tx *Tx) eachFeedSummary(visit func(*FeedSummary)) {
	cache := &tx.db.summaries
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.feeds == nil || int64(len(cache.feeds)) > 2*tx.total(counter{name: feedCounter}) {
		cache.feeds = map[FeedID]*cachedSummary{} // Most of it was of feeds that are gone.
	}
	for key, value := range tx.within(feedBucket, nil) {
		var checksum [crc32.Size]byte
		copy(checksum[:], value[max(len(value)-crc32.Size, 0):])
		id := FeedID(numberAt(key, 0))
		feed := cache.feeds[id]
		if feed == nil || feed.size != len(value) || feed.checksum != checksum {
			if feed = (&cachedSummary{unpack[FeedSummary](tx, feedBucket, key, value), len(value), checksum}); tx.err != nil {
				return
			}
			cache.feeds[id] = feed
		}
		visit(&feed.FeedSummary)
	}
}
