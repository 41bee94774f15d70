package storage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A larger body is stored in chunks, since bbolt rewrites a value whenever it
// writes a neighbour.
const bodyChunk = 256 << 10

// A Body is a response's bytes, ready to be stored.
type Body struct {
	SHA256 [sha256.Size]byte
	Size   int64
	Zstd   []byte
}

// A Compressor makes bodies, so that the work is done before a transaction
// and not in it. Its zero value is ready, and safe for concurrent use.
type Compressor struct {
	once    sync.Once
	encoder *zstd.Encoder
	buffers sync.Pool
}

// Compress returns the Body of raw, which it does not keep.
func (c *Compressor) Compress(raw []byte) Body {
	c.once.Do(func() {
		// The options are constants, which the tests show to be valid. The SHA-256 makes zstd's own checksum needless.
		c.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true), zstd.WithEncoderCRC(false))
		c.buffers.New = func() any { return new([]byte) }
	})
	buffer := c.buffers.Get().(*[]byte)
	*buffer = c.encoder.EncodeAll(raw, slices.Grow((*buffer)[:0], c.encoder.MaxEncodedSize(len(raw))))
	body := Body{sha256.Sum256(raw), int64(len(raw)), *buffer}
	// The body will wait in a queue, where it must not hold on to much spare room.
	if reusable := cap(*buffer) < 4<<20; reusable {
		body.Zstd = bytes.Clone(*buffer)
		c.buffers.Put(buffer)
	} else if len(*buffer) < cap(*buffer)/2 {
		body.Zstd = bytes.Clone(*buffer)
	}
	return body
}

func newBodyDecoder() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(false), zstd.WithDecoderMaxMemory(4<<30))
}

// bodyUse is what a digest leads to. Bodies have rising numbers as keys, not
// their digests, because random keys would nearly quadruple the writing.
type bodyUse struct {
	_      struct{} `cbor:",toarray"`
	Number uint64
	Pages  uint64
}

func (tx *Tx) holdBody(body Body) {
	use, ok := get[bodyUse](tx, digestBucket, body.SHA256[:])
	if !ok {
		use.Number = tx.nextNumber(bodyBucket)
		key := numberKey(use.Number)
		for at := 0; at < len(body.Zstd); at += bodyChunk {
			if at > 0 {
				key = numberKey(use.Number, uint64(at))
			}
			tx.putRaw(bodyBucket, key, body.Zstd[at:min(at+bodyChunk, len(body.Zstd))])
		}
		tx.count(counter{name: bodyCounter}, 1)
		tx.count(counter{name: storedByteCounter}, int64(len(body.Zstd)))
	}
	use.Pages++
	put(tx, digestBucket, body.SHA256[:], &use)
}

func (tx *Tx) releaseBody(digest [sha256.Size]byte) {
	use, ok := get[bodyUse](tx, digestBucket, digest[:])
	if !ok {
		return
	}
	if use.Pages--; use.Pages > 0 {
		put(tx, digestBucket, digest[:], &use)
		return
	}
	tx.count(counter{name: bodyCounter}, -1)
	tx.count(counter{name: storedByteCounter}, -int64(len(tx.chunks(use))))
	tx.deleteWithin(bodyBucket, numberKey(use.Number))
	tx.delete(digestBucket, digest[:])
}

// packedBody returns a body's stored bytes.
func (tx *Tx) packedBody(digest [sha256.Size]byte) ([]byte, bool) {
	use, ok := get[bodyUse](tx, digestBucket, digest[:])
	if !ok {
		return nil, false
	}
	return tx.chunks(use), true
}

func (tx *Tx) chunks(use bodyUse) (packed []byte) {
	for _, chunk := range tx.within(bodyBucket, numberKey(use.Number)) {
		packed = append(packed, chunk...)
	}
	return packed
}

func (db *DB) unpackBody(packed []byte, digest [sha256.Size]byte) ([]byte, error) {
	decoder, err := db.decoder()
	if err != nil {
		return nil, err
	}
	raw, err := decoder.DecodeAll(packed, nil)
	if err != nil {
		return nil, fmt.Errorf("%w: body %x: %w", ErrDamaged, digest, err)
	}
	if sha256.Sum256(raw) != digest {
		return nil, fmt.Errorf("%w: body %x: wrong checksum", ErrDamaged, digest)
	}
	return raw, nil
}

// Body returns the exact bytes of the body with this digest.
func (db *DB) Body(digest [sha256.Size]byte) ([]byte, error) {
	return read(db, func(tx *Tx) ([]byte, error) {
		packed, ok := tx.packedBody(digest)
		if !ok {
			return nil, ErrNotFound
		}
		return db.unpackBody(packed, digest)
	})
}
