package runs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
	bolt "go.etcd.io/bbolt"
)

// A run is stored as blocks of entries. A block's key is the run's number and
// the block's last key. Its value is the entries in S2, and a CRC-32 of both.
const (
	numberSize = 8
	// bbolt gives a leaf at least two values, and whole pages. So a block is meant
	// to be just under a page once it is compressed, within these bounds before.
	packedSize = 3900
	minBlock   = 4 << 10
	maxBlock   = 16 << 10
)

func blockKey(run uint64, last []byte) []byte {
	return append(binary.BigEndian.AppendUint64(make([]byte, 0, numberSize+len(last)), run), last...)
}

func (r *run) owns(blockKey []byte) bool {
	return len(blockKey) > numberSize && binary.BigEndian.Uint64(blockKey) == r.number
}

func checksum(key, packed []byte) uint32 {
	return crc32.Update(crc32.ChecksumIEEE(key), crc32.IEEETable, packed)
}

// pack returns a block's value. buffer is room to work in, which may be nil.
func pack(buffer, key, entries []byte) []byte {
	packed := s2.Encode(buffer, entries)
	return binary.BigEndian.AppendUint32(append(make([]byte, 0, len(packed)+crc32.Size), packed...), checksum(key, packed))
}

// unpack returns a block's entries, in buffer if that has room.
func unpack(buffer, key, value []byte) ([]byte, error) {
	end := len(value) - crc32.Size
	if end < 0 || checksum(key, value[:end]) != binary.BigEndian.Uint32(value[end:]) {
		return nil, fmt.Errorf("%w: block %x has a wrong checksum", ErrCorrupt, key)
	}
	entries, err := s2.Decode(buffer, value[:end])
	if err != nil {
		return nil, fmt.Errorf("%w: block %x: %w", ErrCorrupt, key, err)
	}
	return entries, nil
}

func appendEntry(entries []byte, e Entry) []byte {
	entries = binary.AppendUvarint(binary.AppendUvarint(entries, uint64(len(e.Key))), uint64(len(e.Value)))
	return append(append(entries, e.Key...), e.Value...)
}

// cutEntry returns the first entry and the rest. A malformed entry has no key.
func cutEntry(entries []byte) (Entry, []byte) {
	keySize, n := binary.Uvarint(entries)
	valueSize, m := binary.Uvarint(entries[max(n, 0):])
	if n <= 0 || m <= 0 {
		return Entry{}, nil
	}
	rest := entries[n+m:]
	if keySize > uint64(len(rest)) || valueSize > uint64(len(rest))-keySize {
		return Entry{}, nil
	}
	end := keySize + valueSize
	return Entry{rest[:keySize:keySize], rest[keySize:end:end]}, rest[end:]
}

// A block is an unpacked block, for looking up keys.
type block struct{ entries, last []byte }

func (b *block) read(key, value []byte) (err error) {
	if bytes.Equal(b.last, key[numberSize:]) {
		return nil
	}
	b.last = key[numberSize:]
	b.entries, err = unpack(b.entries[:cap(b.entries)], key, value)
	return err
}

func (b *block) covers(key []byte) bool {
	first, _ := cutEntry(b.entries)
	return bytes.Compare(key, b.last) <= 0 && bytes.Compare(key, first.Key) >= 0
}

func (b *block) get(key []byte) []byte {
	for rest := b.entries; len(rest) > 0; {
		var e Entry
		e, rest = cutEntry(rest)
		if order := bytes.Compare(e.Key, key); order == 0 {
			return e.Value
		} else if order > 0 {
			break
		}
	}
	return nil
}

// A blockWriter appends entries, in order, to a run. It leaves the bucket alone
// until flush, so that a Cursor may be in use before.
type blockWriter struct {
	bucket *bolt.Bucket
	run    uint64
	blocks []Entry
	// entries is the block in the making, and last its last key.
	entries, last []byte
	// limit is the size at which it ends, judged by how the block before it compressed.
	limit  int
	size   int
	buffer [maxBlock + maxBlock/4]byte
}

func (w *blockWriter) add(e Entry) {
	w.entries = appendEntry(w.entries, e)
	w.last = w.entries[len(w.entries)-len(e.Value)-len(e.Key):][:len(e.Key)]
	w.size += len(e.Key) + len(e.Value)
	if len(w.entries) >= max(w.limit, minBlock) {
		w.endBlock()
	}
}

func (w *blockWriter) endBlock() {
	if len(w.entries) == 0 {
		return
	}
	key := blockKey(w.run, w.last)
	value := pack(w.buffer[:], key, w.entries)
	w.limit = int(min(int64(len(w.entries))*packedSize/int64(len(value)), maxBlock))
	w.blocks, w.entries = append(w.blocks, Entry{key, value}), w.entries[:0]
}

func (w *blockWriter) flush() (err error) {
	w.endBlock()
	for _, block := range w.blocks {
		err = errors.Join(err, w.bucket.Put(block.Key, block.Value))
	}
	return err
}
