package storage

import (
	"encoding/binary"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// relatedIdentities returns the identities that some entries could match, oldest
// first. It decodes no others, which is most of the cost of a long feed.
func (tx *Tx) relatedIdentities(feed FeedID, entries []match.Fingerprint) (related []*identity) {
	relation := match.RelationTo(entries)
	for widened := true; widened; {
		related, widened = nil, false
		isRelated := relation.Filter()
		for key, value := range tx.mayRelate(feed, relation) {
			if isRelated(peekFingerprint(value)) {
				known := unpack[identity](tx, identityBucket, key, value)
				known.seq = numberAt(key, 1)
				related = append(related, &known)
			}
		}
		for _, known := range related {
			widened = relation.Widen(known.Fingerprint) || widened
		}
	}
	return related
}

// peekFingerprint reads the first fields of a stored identity. Its CBOR is a
// small map that starts with the unsigned numbers under the keys 1 to 6.
func peekFingerprint(record []byte) (f match.Fingerprint, formerID uint64) {
	const smallMap, oneByte, eightBytes = 0xa0, 24, 27
	if len(record) == 0 {
		return f, 0
	}
	var fields [7]uint64
	count, rest := int(record[0]-smallMap), record[1:]
	for ; count > 0 && len(rest) >= 2 && int(rest[0]) < len(fields) && rest[1] <= eightBytes; count-- {
		key, head := rest[0], rest[1]
		rest = rest[2:]
		switch {
		case head < oneByte:
			fields[key] = uint64(head)
		case head == eightBytes && len(rest) >= 8:
			fields[key], rest = binary.BigEndian.Uint64(rest), rest[8:]
		default:
			size := min(1<<(head-oneByte), len(rest))
			for _, b := range rest[:size] {
				fields[key] = fields[key]<<8 | uint64(b)
			}
			rest = rest[size:]
		}
	}
	return match.Fingerprint{ID: fields[1], Link: fields[2], Title: fields[3], Date: fields[4], Text: fields[5]}, fields[6]
}
