package storage

import (
	"bytes"
	"cmp"
	"iter"
	"slices"

	"github.com/tiptoe/tiptoe/filters"
)

// newURLs holds the encoded records of URLs that have none yet. A broad crawl has tens
// of thousands waiting for each commit, so they are small and have no pointers.
type newURLs struct {
	urls []newURL
	// values holds the records, one after another.
	values []byte
	logs   []newLog
	counts []urlCount
	err    error
}

type newURL struct {
	id   URLID
	size int
	hash AddressHash
	// fromOtherHost says that the record would land far from the others of its commit.
	fromOtherHost bool
}

type newLog struct {
	host  string
	first newURL
}

type urlCount struct {
	counter counter
	n       int64
}

// Add encodes the records of count URLs that have none yet. It returns the
// change that stores them, and about how many bytes that holds.
func (x LogIndex) Add(count int, records iter.Seq[URL]) (change func(*Tx), size int) {
	const entrySize = 32
	added := &newURLs{urls: make([]newURL, 0, count)}
	var buffer bytes.Buffer
	var stored URL // One for all, since encoding moves it to the heap.
	for u := range records {
		stored = u
		stored.ID, stored.Referrer = 0, ""
		value, err := encode(x.db.codec, &buffer, &stored)
		added.err = cmp.Or(added.err, err)
		added.add(u, value)
	}
	return added.store, cap(added.values) + entrySize*count
}

func (tx *Tx) addURL(u URL) {
	change, _ := tx.db.LogIndex().Add(1, slices.Values([]URL{u}))
	change(tx)
}

func (n *newURLs) add(u URL, value []byte) {
	entry := newURL{u.ID, len(value), HashAddress(u.URL), u.ReferrerID != 0 && u.ReferrerID.Log() != u.ID.Log()}
	if len(n.values)+len(value) > cap(n.values) {
		const typical = 160
		n.values = slices.Grow(n.values, len(value)+min(len(value), typical)*max(cap(n.urls)-len(n.urls)-1, 0))
	}
	n.urls, n.values = append(n.urls, entry), append(n.values, value...)
	if u.ID.Place() == 1 {
		n.logs = append(n.logs, newLog{filters.Host(u.URL), entry})
	}
	c := urlCounter(u.State, u.Reason)
	if at := slices.IndexFunc(n.counts, func(other urlCount) bool { return other.counter == c }); at >= 0 {
		n.counts[at].n++
	} else {
		n.counts = append(n.counts, urlCount{c, 1})
	}
}

func (n *newURLs) store(tx *Tx) {
	tx.fail(n.err)
	// Links within a host fill the end of one log. Those to other hosts land all over the file.
	write := func(u newURL, b bucket, key, value []byte) {
		if u.fromOtherHost {
			tx.putInRun(b, key, value)
		} else {
			tx.putInOrder(b, bytes.Clone(key), bytes.Clone(value))
		}
	}
	values := n.values
	for _, u := range n.urls {
		write(u, urlBucket, u.id.key(), values[:u.size])
		tx.indexAddress(u.id, u.hash)
		values = values[u.size:]
	}
	for _, log := range n.logs {
		write(log.first, logBucket, []byte(log.host), numberKey(uint64(log.first.id.Log())))
	}
	for _, c := range n.counts {
		tx.count(c.counter, c.n)
	}
}
