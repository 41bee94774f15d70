package storage

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// An identity is a feed's memory of an item. It outlives the item.
type identity struct {
	match.Fingerprint
	seq uint64
	// FormerID is the id that the item had before its feed changed it.
	FormerID uint64 `cbor:"6,keyasint,omitempty"`
	// Details is a hash of the fields that the fingerprint leaves out.
	Details uint64 `cbor:"7,keyasint,omitempty"`
	// Rank and Change are the item's keys in the timeline and the log of changes.
	Rank   uint64 `cbor:"8,keyasint,omitempty"`
	Change uint64 `cbor:"9,keyasint,omitempty"`
	Pruned bool   `cbor:"10,keyasint,omitempty"`
	// Traits are kept once there is no item to work them out from.
	Traits *match.Traits `cbor:"11,keyasint,omitempty"`
}

func (known *identity) candidate(feed FeedID) candidate {
	return candidate{listing{known.seq, feed, known.Rank}, known.Link}
}

// forMatch returns what the rules of identity read of an entry.
func (e Entry) forMatch() match.Entry {
	m := match.Entry{
		ID: e.ID, IDIsLink: e.IDSource == FromLink, Title: e.Title, Link: e.Link,
		Summary: e.Summary, Content: e.Content, Date: cmp.Or(e.Published.UTC(), e.Updated.UTC()),
	}
	if e.Image != "" {
		m.Pictures = append(m.Pictures, e.Image)
	}
	for _, enclosure := range e.Enclosures {
		if strings.HasPrefix(enclosure.Type, "image/") {
			m.Pictures = append(m.Pictures, enclosure.URL)
		} else {
			m.Files = append(m.Files, enclosure.URL)
		}
	}
	return m
}

func detailsOf(e Entry) uint64 {
	parts := slices.Concat([]string{e.ID, e.Link, e.Image}, e.Authors, e.Categories)
	for _, enclosure := range e.Enclosures {
		parts = append(parts, enclosure.URL)
	}
	return match.Hash(parts...)
}

// A verdict says what one entry of a document is. With neither field set, it is a new item.
type verdict struct {
	known *identity
	// repeat says that the document has already had the same entry.
	repeat bool
}

func entryList(entries []Entry) match.List {
	list := match.List{
		Prints: make([]match.Fingerprint, len(entries)),
		Traits: func(i int) (match.Traits, bool) { return entries[i].forMatch().Traits(), true },
	}
	for i, entry := range entries {
		list.Prints[i] = entry.forMatch().Fingerprint()
	}
	return list
}

func (tx *Tx) identityList(identities []*identity) match.List {
	list := match.List{
		Prints:    make([]match.Fingerprint, len(identities)),
		FormerIDs: make([]uint64, len(identities)),
		Traits: func(i int) (match.Traits, bool) {
			if kept := identities[i].Traits; kept != nil {
				return *kept, true
			}
			item, ok := tx.Item(identities[i].seq)
			return item.forMatch().Traits(), ok
		},
	}
	for i, known := range identities {
		list.Prints[i], list.FormerIDs[i] = known.Fingerprint, known.FormerID
	}
	return list
}

// recognise decides which of a feed's items, if any, each entry is.
func (tx *Tx) recognise(feed FeedID, entries match.List) []verdict {
	known := tx.relatedIdentities(feed, entries.Prints)
	verdicts := make([]verdict, len(entries.Prints))
	for i, k := range match.Pair(entries, tx.identityList(known)) {
		if k >= 0 {
			verdicts[i].known = known[k]
		}
		verdicts[i].repeat = k == match.Repeat
	}
	return verdicts
}

func (tx *Tx) saveIdentity(feed FeedID, known *identity) {
	put(tx, identityBucket, numberKey(uint64(feed), known.seq), known)
	if known.seq <= tx.lastIndexed(feed) {
		tx.indexIdentity(feed, known.seq, match.Keys(known.Fingerprint, known.FormerID))
	}
}

func (tx *Tx) identity(feed FeedID, seq uint64) *identity {
	known, _ := get[identity](tx, identityBucket, numberKey(uint64(feed), seq))
	known.seq = seq
	return &known
}

func (tx *Tx) identities(feed FeedID) []*identity {
	return slices.Collect(tx.identitiesAfter(feed, 0))
}

func (tx *Tx) identitiesAfter(feed FeedID, seq uint64) iter.Seq[*identity] {
	return func(yield func(*identity) bool) {
		for key, value := range tx.from(identityBucket, feed.key(), numberKey(uint64(feed), seq+1)) {
			known := unpack[identity](tx, identityBucket, key, value)
			known.seq = numberAt(key, 1)
			if !yield(&known) {
				return
			}
		}
	}
}
