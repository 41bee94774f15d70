package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// A codec writes a record as CBOR followed by its CRC-32, because bbolt has no
// checksum on values. Fields have numbers, so records can gain fields without
// a new format version.
type codec struct {
	encoding cbor.EncMode
	decoding cbor.DecMode
}

func newCodec() codec {
	// The options are constants, which the tests show to be valid.
	encoding, _ := cbor.EncOptions{Time: cbor.TimeUnixDynamic, Sort: cbor.SortCoreDeterministic}.EncMode()
	decoding, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	return codec{encoding, decoding}
}

func encode[T any](c codec, record *T) ([]byte, error) {
	data, err := c.encoding.Marshal(record)
	// Appending to data would double its size, and it stays in memory until the commit.
	value := append(make([]byte, 0, len(data)+crc32.Size), data...)
	return binary.BigEndian.AppendUint32(value, crc32.ChecksumIEEE(data)), err
}

func decode[T any](c codec, value []byte) (record T, err error) {
	end := len(value) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(value[:end]) != binary.BigEndian.Uint32(value[end:]) {
		return record, errors.New("wrong checksum")
	}
	err = c.decoding.Unmarshal(value[:end], &record)
	return record, err
}
