package storage

import (
	"bytes"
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
	encoding cbor.UserBufferEncMode
	decoding cbor.DecMode
}

func newCodec() codec {
	// The options are constants, which the tests show to be valid.
	encoding, _ := cbor.EncOptions{Time: cbor.TimeUnixDynamic, Sort: cbor.SortCoreDeterministic}.UserBufferEncMode()
	decoding, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()
	return codec{encoding, decoding}
}

// encode returns a record as it is stored. The result is valid until buffer is used again.
func encode[T any](c codec, buffer *bytes.Buffer, record *T) ([]byte, error) {
	const maxKept = 1 << 20
	if buffer.Reset(); buffer.Cap() > maxKept {
		*buffer = bytes.Buffer{}
	}
	err := c.encoding.MarshalToBuffer(record, buffer)
	buffer.Write(binary.BigEndian.AppendUint32(buffer.AvailableBuffer(), crc32.ChecksumIEEE(buffer.Bytes())))
	return buffer.Bytes(), err
}

func decode[T any](c codec, value []byte) (record T, err error) {
	end := len(value) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(value[:end]) != binary.BigEndian.Uint32(value[end:]) {
		return record, errors.New("wrong checksum")
	}
	err = c.decoding.Unmarshal(value[:end], &record)
	return record, err
}
