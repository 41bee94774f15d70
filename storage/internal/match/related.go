package match

import (
	"cmp"
	"iter"
	"math"
)

// A link or a text alone matches nothing, and two items are enough to show that it is shared.
const enoughShared = 2

// A Relation picks the known items that Pair could need for some entries, so
// that the rest of a long feed need not be read. Pair gives the same verdicts
// with those as with all. A new rule must keep that true.
type Relation struct {
	ids, links, texts, dates, undatedTitles hashSet
}

// RelationTo returns the Relation to some entries.
func RelationTo(entries []Fingerprint) *Relation {
	r := &Relation{}
	for _, f := range entries {
		r.ids.add(f.ID)
		r.links.add(f.Link)
		r.texts.add(f.Text)
		if r.dates.add(f.Date); f.Date == 0 {
			r.undatedTitles.add(f.Title)
		}
	}
	return r
}

// Filter returns the test for one pass over the known items, which says whether an item is related.
func (r *Relation) Filter() func(f Fingerprint, formerID uint64) bool {
	links, texts := map[uint64]int{}, map[uint64]int{}
	isWanted := func(set *hashSet, counts map[uint64]int, hash uint64) bool {
		if hash == 0 || !set.has(hash) || counts[hash] == enoughShared {
			return false
		}
		counts[hash]++
		return true
	}
	return func(f Fingerprint, formerID uint64) bool {
		byLink, byText := isWanted(&r.links, links, f.Link), isWanted(&r.texts, texts, f.Text)
		byDate := f.Date == 0 && r.undatedTitles.has(f.Title) || f.Date != 0 && r.dates.has(f.Date)
		return byLink || byText || byDate || r.ids.has(f.ID) || r.ids.has(formerID)
	}
}

// Keys returns the hashes under which an index must list a known item.
func Keys(f Fingerprint, formerID uint64) []uint64 {
	keys := append(make([]uint64, 0, 5), f.ID, cmp.Or(f.Date, f.Title))
	for _, hash := range []uint64{formerID, f.Link, f.Text} {
		if hash != 0 {
			keys = append(keys, hash)
		}
	}
	return keys
}

// Keys yields the hashes under which an index lists the related items, each with how
// many of its oldest items Filter may need.
func (r *Relation) Keys() iter.Seq2[uint64, int] {
	return func(yield func(uint64, int) bool) {
		for set, most := range map[*hashSet]int{&r.ids: math.MaxInt, &r.dates: math.MaxInt, &r.undatedTitles: math.MaxInt, &r.links: enoughShared, &r.texts: enoughShared} {
			for hash := range set.members {
				if (hash != 0 || set == &r.ids || set == &r.undatedTitles) && !yield(hash, most) {
					return
				}
			}
		}
	}
}

// Widen also relates the items that have the text of a related one, since that
// tells its own words from boilerplate. It reports whether that text is new.
func (r *Relation) Widen(related Fingerprint) bool {
	isNew := related.Text != 0 && !r.texts.has(related.Text)
	r.texts.add(related.Text)
	return isNew
}

// A hashSet has a bitmap in front of its map, since nearly every test fails.
type hashSet struct {
	bits    [1024]uint64
	members map[uint64]bool
}

func bitOf(n uint64) (word int, bit uint64) {
	n = n * 0x9e3779b97f4a7c15 >> 48 // Dates are not evenly spread.
	return int(n / 64), 1 << (n % 64)
}

func (s *hashSet) add(n uint64) {
	if s.members == nil {
		s.members = map[uint64]bool{}
	}
	word, bit := bitOf(n)
	s.bits[word] |= bit
	s.members[n] = true
}

func (s *hashSet) has(n uint64) bool {
	word, bit := bitOf(n)
	return s.bits[word]&bit != 0 && s.members[n]
}
