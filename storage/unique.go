package storage

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// These indexes find the items of other feeds that may be the same article.
const (
	titleBucket   bucket = "titles"
	addressBucket bucket = "article-addresses"
)

const (
	titleMigration = "titles"
	// An item is compared with this many items of its title, on each side of its date.
	titleNeighbours = 32
	// An address that more items than this have names no one article.
	maxItemsAtAddress = 100
)

func (tx *Tx) listTitle(feed FeedID, known *identity) {
	if known.Title != 0 && !known.Pruned {
		tx.putInOrder(titleBucket, numberKey(known.Title, known.Rank, known.seq), feed.key())
	}
}

// migrateTitle indexes the title of one item of format 1.
func migrateTitle(tx *Tx, key, value []byte) {
	known := unpack[identity](tx, identityBucket, key, value)
	known.seq = numberAt(key, 1)
	tx.listTitle(FeedID(numberAt(key, 0)), &known)
}

// articleAddresses returns the hashes of the other addresses that an item's article has.
func articleAddresses(item Item) (hashes []uint64) {
	for _, address := range []string{item.Article.URL, item.Article.Canonical} {
		if address == "" || match.IsHome(address) {
			continue
		}
		if hash := match.LinkHash(address); hash != 0 && hash != match.LinkHash(item.Link) && !slices.Contains(hashes, hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// isCopy reports whether another selected feed had the same article first.
// Items of one feed never hide each other.
func (s *selection) isCopy(tx *Tx, c candidate) bool {
	item, _ := tx.Item(c.seq)
	entry, addresses := item.forMatch(), articleAddresses(item)
	anyEarlier := func(listings []listing, same func(other match.Entry, feedHasSeveral bool) bool) bool {
		counts := map[FeedID]int{}
		for _, l := range listings {
			counts[l.feed]++
		}
		return slices.ContainsFunc(listings, func(l listing) bool {
			if l.feed == c.feed || l.seq > c.seq || !s.covers(l) {
				return false
			}
			other, _ := tx.Item(l.seq)
			return same(other.forMatch(), counts[c.feed] > 1 || counts[l.feed] > 1)
		})
	}
	if c.link != 0 && !match.IsHome(item.Link) {
		addresses = append(addresses, c.link)
	}
	for _, address := range addresses {
		if anyEarlier(tx.itemsAtAddress(address), func(other match.Entry, shared bool) bool { return !shared && match.SameAtAddress(entry, other) }) {
			return true
		}
	}
	return item.Title != "" && anyEarlier(s.itemsWithTitle(tx, match.Hash(item.Title), c.listing), func(other match.Entry, recurs bool) bool {
		return match.SameWithTitle(entry, other, recurs)
	})
}

func (tx *Tx) itemsAtAddress(address uint64) (found []listing) {
	for _, b := range []bucket{linkBucket, addressBucket} {
		for l := range tx.listingsIn(b, address) {
			if found = append(found, l); len(found) > maxItemsAtAddress {
				return nil
			}
		}
	}
	return found
}

// itemsWithTitle returns an item, and those with its title that are nearest to it in time.
func (s *selection) itemsWithTitle(tx *Tx, title uint64, item listing) (found []listing) {
	if !tx.migrated(titleMigration) {
		all := s.titlesOfFormat1(tx)[title]
		at, _ := slices.BinarySearchFunc(all, item, inTimeline)
		return all[max(at-titleNeighbours, 0):min(at+titleNeighbours, len(all))]
	}
	index := tx.bucket(titleBucket).bolt
	if index == nil {
		return nil
	}
	cursor, prefix, own := index.Cursor(), numberKey(title), numberKey(title, item.rank, item.seq)
	found = append(found, item)
	for _, move := range []func() (key, value []byte){cursor.Prev, cursor.Next} {
		cursor.Seek(own)
		for range titleNeighbours {
			key, value := move()
			if !bytes.HasPrefix(key, prefix) {
				break
			}
			found = append(found, listing{numberAt(key, 2), FeedID(numberAt(value, 0)), numberAt(key, 1)})
		}
	}
	return found
}

func inTimeline(a, b listing) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.seq, b.seq))
}

// titlesOfFormat1 stands in for the index of titles in a file that was only ever opened to read.
func (s *selection) titlesOfFormat1(tx *Tx) map[uint64][]listing {
	if s.titles == nil {
		s.titles = map[uint64][]listing{}
		for key, value := range tx.within(identityBucket, nil) {
			if known := unpack[identity](tx, identityBucket, key, value); !known.Pruned {
				s.titles[known.Title] = append(s.titles[known.Title], listing{numberAt(key, 1), FeedID(numberAt(key, 0)), known.Rank})
			}
		}
		for _, listings := range s.titles {
			slices.SortFunc(listings, inTimeline)
		}
	}
	return s.titles
}

// itemIndexes checks that the indexes of titles, addresses and revisions name only stored items.
func (v *verifier) itemIndexes() {
	v.entries(titleBucket, func(key, _ []byte) { v.require(itemBucket, numberKey(numberAt(key, 2)), "an entry of titles") })
	v.entries(addressBucket, func(key, _ []byte) {
		v.require(itemBucket, numberKey(numberAt(key, 1)), "an entry of article-addresses")
	})
	v.entries(revisedBucket, func(key, value []byte) {
		if item, _ := v.tx.Item(numberAt(value, 0)); item.RevisionSeq != numberAt(key, 0) {
			v.problem("revision %d belongs to no item", numberAt(key, 0))
		}
	})
}
