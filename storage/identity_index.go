package storage

import (
	"iter"
	"slices"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// identityIndexBucket lists the older identities of a long feed by their hashes, so
// that a poll need not read them all. A key is a feed, a hash and a seq. It stays when
// the identity changes, so readers check what they find. The feed's own key holds
// the last seq that is indexed.
const identityIndexBucket bucket = "identity-index"

const (
	// Fewer identities than this are quicker to read than to index.
	minToIndex = 1024
	// maxToIndex keeps a transaction short.
	maxToIndex = 100_000
)

func (tx *Tx) lastIndexed(feed FeedID) uint64 {
	return numberAt(tx.bucket(identityIndexBucket).Get(feed.key()), 0)
}

// indexIdentities indexes those of a feed that are not indexed yet, if it has at least so many.
func (tx *Tx) indexIdentities(feed FeedID, least int) {
	rest := tx.from(identityBucket, feed.key(), numberKey(uint64(feed), tx.lastIndexed(feed)+1))
	count := 0
	for range rest {
		if count++; count == maxToIndex {
			break
		}
	}
	if count < least {
		return
	}
	var seq uint64
	for key, value := range rest {
		seq = numberAt(key, 1)
		tx.indexIdentity(feed, seq, match.Keys(peekFingerprint(value)))
		if count--; count == 0 {
			break
		}
	}
	tx.putRaw(identityIndexBucket, feed.key(), numberKey(seq))
}

func (tx *Tx) indexIdentity(feed FeedID, seq uint64, hashes []uint64) {
	for _, hash := range hashes {
		tx.putInOrder(identityIndexBucket, numberKey(uint64(feed), hash, seq), []byte{})
	}
}

// mayRelate yields, oldest first, the stored identities that a relation's filter must see.
func (tx *Tx) mayRelate(feed FeedID, relation *match.Relation) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		last := tx.lastIndexed(feed)
		if last > 0 {
			for _, seq := range tx.indexedUnder(feed, relation.Keys()) {
				if key := numberKey(uint64(feed), seq); !yield(key, tx.bucket(identityBucket).Get(key)) {
					return
				}
			}
		}
		tx.from(identityBucket, feed.key(), numberKey(uint64(feed), last+1))(yield)
	}
}

// indexedUnder returns, in order, the first so many identities that have each hash.
func (tx *Tx) indexedUnder(feed FeedID, hashes iter.Seq2[uint64, int]) (seqs []uint64) {
	for hash, most := range hashes {
		for key := range tx.within(identityIndexBucket, numberKey(uint64(feed), hash)) {
			seq := numberAt(key, 2)
			value := tx.bucket(identityBucket).Get(numberKey(uint64(feed), seq))
			if value == nil || !slices.Contains(match.Keys(peekFingerprint(value)), hash) {
				continue
			}
			seqs = append(seqs, seq)
			if most--; most == 0 {
				break
			}
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs)
}

// indexed checks that an identity is in the index, if it should be.
func (v *verifier) indexed(feed FeedID, seq uint64, known identity) {
	if seq > v.tx.lastIndexed(feed) {
		return
	}
	for _, hash := range match.Keys(known.Fingerprint, known.FormerID) {
		v.require(identityIndexBucket, numberKey(uint64(feed), hash, seq), "an item's identity")
	}
}
