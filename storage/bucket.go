package storage

import (
	"encoding/binary"

	bolt "go.etcd.io/bbolt"
)

// A bucket is the name of one of the file's top-level buckets. docs/storage.md
// gives the keys and values of each.
//
// To add a bucket, declare a constant beside the code that uses it. The first
// write creates the bucket, and until then it reads as empty.
type bucket string

// Every file has these buckets, from format 1 on.
const (
	metaBucket       bucket = "meta"
	counterBucket    bucket = "counters"
	logBucket        bucket = "logs"
	urlBucket        bucket = "urls"
	pageBucket       bucket = "pages"
	pageChangeBucket bucket = "page-changes"
	bodyBucket       bucket = "bodies"
	digestBucket     bucket = "digests"
	seedBucket       bucket = "seeds"
	hostBucket       bucket = "hosts"
	robotsBucket     bucket = "robots"
	feedBucket       bucket = "feeds"
	feedURLBucket    bucket = "feed-urls"
	itemBucket       bucket = "items"
	revisionBucket   bucket = "revisions"
	identityBucket   bucket = "identities"
	timelineBucket   bucket = "timeline"
	linkBucket       bucket = "links"
	itemChangeBucket bucket = "item-changes"
	wantedTextBucket bucket = "wanted-text"
	thumbnailBucket  bucket = "thumbnails"
	cursorBucket     bucket = "cursors"
	runBucket        bucket = "runs"
	trafficBucket    bucket = "traffic"
)

func requiredBuckets() []bucket {
	return []bucket{
		metaBucket, counterBucket, logBucket, urlBucket, pageBucket, pageChangeBucket, bodyBucket, digestBucket,
		seedBucket, hostBucket, robotsBucket, feedBucket, feedURLBucket, itemBucket, revisionBucket, identityBucket,
		timelineBucket, linkBucket, itemChangeBucket, wantedTextBucket, thumbnailBucket, cursorBucket, runBucket, trafficBucket,
	}
}

func (b bucket) name() string { return string(b) }

// fill is how full a page is left when it splits. Buckets that grow at their
// end need no room for later insertions.
func (b bucket) fill() float64 {
	switch b {
	case pageBucket, pageChangeBucket, bodyBucket, itemBucket, identityBucket, itemChangeBucket, markBucket, runBucket, trafficBucket:
		return 0.95
	case urlBucket, outlinkBucket:
		return 0.8 // A record grows a little when its URL is fetched.
	default:
		return 0.5
	}
}

// An openBucket is a bucket within one transaction.
type openBucket struct {
	bolt     *bolt.Bucket // nil if the file does not have the bucket yet
	unsorted []pair       // see putInOrder
	runs     *runLayer    // nil unless the bucket hasRuns
}

// Get returns a key's value, or nil. It is valid until the transaction ends.
func (b *openBucket) Get(key []byte) []byte {
	var value []byte
	if b.bolt != nil {
		value = b.bolt.Get(key)
	}
	if value == nil && b.runs != nil {
		return b.runs.get(key)
	}
	return value
}

// Sequence returns the last result of nextNumber.
func (b *openBucket) Sequence() uint64 {
	if b.bolt == nil {
		return 0
	}
	return b.bolt.Sequence()
}

// numberKey joins numbers into a key that sorts as they do.
func numberKey(numbers ...uint64) []byte {
	key := make([]byte, 0, 8*len(numbers))
	for _, n := range numbers {
		key = binary.BigEndian.AppendUint64(key, n)
	}
	return key
}

// numberAt returns number i of a numberKey, or zero if it has none.
func numberAt(key []byte, i int) uint64 {
	if len(key) < 8*(i+1) {
		return 0
	}
	return binary.BigEndian.Uint64(key[8*i:])
}
