package urlqueue

import (
	"encoding/binary"

	"github.com/tiptoe/tiptoe/storage"
)

const (
	// recentURLs is the size of each of the two maps of a seenSet, about 4 MiB.
	recentURLs = 200_000
	// filterWords makes a Bloom filter of 16 MiB. It is wrong about one new URL in
	// a hundred at ten million URLs, and about most of them at a hundred million.
	filterWords = 2 << 20
	// maxPreloaded is how many of a stored log's addresses go into the maps at once.
	maxPreloaded = 10_000
	// maxLookups is how many of a stored log's addresses are looked up singly before it is loaded.
	maxLookups = 8
)

// A seenSet finds an address's place in its log, in bounded memory. It holds
// the addresses that were used last. The rest are in the database's index, and
// a Bloom filter of all spares most new addresses a look there.
type seenSet struct {
	index        storage.LogIndex
	size         int
	recent, past map[storage.AddressHash]uint32
	// filter is nil until an address is only on disk.
	filter []uint64
}

func newSeenSet(index storage.LogIndex, size int) *seenSet {
	return &seenSet{index: index, size: size, recent: map[storage.AddressHash]uint32{}}
}

func (s *seenSet) add(hash storage.AddressHash, place uint32) {
	s.recent[hash] = place
	if s.filter != nil {
		s.addToFilter(hash)
	}
}

// find returns the place of an address, or zero if it is new.
func (s *seenSet) find(in *log, hash storage.AddressHash) (place uint32, err error) {
	if place = s.recent[hash]; place != 0 {
		return place, nil
	}
	if !in.indexed {
		return s.findUnloaded(in, hash)
	}
	if word, bits := filterBits(hash); s.filter != nil && s.filter[word]&bits != bits {
		return 0, nil
	}
	if place = s.past[hash]; place == 0 && s.filter != nil {
		place, err = s.index.Place(in.number, hash)
	}
	if place != 0 {
		s.add(hash, place)
	}
	return place, err
}

// findUnloaded loads a log only for a new address, or after a few known ones.
// Of most finished hosts, a resumed crawl looks for nothing but the seed.
func (s *seenSet) findUnloaded(in *log, hash storage.AddressHash) (uint32, error) {
	place, err := s.index.Place(in.number, hash)
	if err != nil {
		return 0, err
	}
	if place != 0 {
		s.add(hash, place)
	}
	if in.lookups++; place == 0 || in.lookups > maxLookups {
		err = s.load(in)
	}
	return place, err
}

// load takes in the addresses that earlier runs put in a log.
func (s *seenSet) load(from *log) error {
	from.indexed = true
	return s.index.Places(from.number, func(hash storage.AddressHash, place uint32) {
		from.last = max(from.last, place)
		if place <= maxPreloaded && !s.isFull() {
			s.add(hash, place)
		} else {
			s.startFilter()
			s.addToFilter(hash)
		}
	})
}

func (s *seenSet) isFull() bool { return len(s.recent) >= s.size }

// forgetOlder drops the addresses that were used least lately. Their records must be on disk.
func (s *seenSet) forgetOlder() {
	if s.past == nil {
		s.past = map[storage.AddressHash]uint32{}
	} else {
		s.startFilter()
	}
	clear(s.past)
	s.recent, s.past = s.past, s.recent
}

// filterBits returns an address's bits, which share a word so that a test costs one cache miss.
func filterBits(hash storage.AddressHash) (word uint32, bits uint64) {
	for _, b := range hash[4:9] {
		bits |= 1 << (b % 64)
	}
	return binary.BigEndian.Uint32(hash[:]) % filterWords, bits
}

func (s *seenSet) addToFilter(hash storage.AddressHash) {
	word, bits := filterBits(hash)
	s.filter[word] |= bits
}

func (s *seenSet) startFilter() {
	if s.filter != nil {
		return
	}
	s.filter = make([]uint64, filterWords)
	for hash := range s.recent {
		s.addToFilter(hash)
	}
	for hash := range s.past {
		s.addToFilter(hash)
	}
}
