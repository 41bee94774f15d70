package storage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"iter"

	"github.com/tiptoe/tiptoe/filters"
)

// The index by address leads from a log and an AddressHash to a place in that log.
const urlIndexBucket bucket = "url-index"

const addressMigration = "url-index"

// An AddressHash is the first 96 bits of an address's SHA-256. Among a billion
// addresses, the odds that two share one are under one in a hundred billion.
type AddressHash [12]byte

// HashAddress returns the hash under which an address is indexed.
func HashAddress(address string) AddressHash {
	var buffer [256]byte // Spares most addresses an allocation.
	digest := sha256.Sum256(append(buffer[:0], address...))
	return AddressHash(digest[:])
}

func addressIndexKey(log uint32, hash AddressHash) []byte {
	return append(binary.BigEndian.AppendUint32(make([]byte, 0, 4+len(hash)), log), hash[:]...)
}

func placeValue(id URLID) []byte {
	return binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen32), uint64(id.Place()))
}

func placeIn(value []byte) uint32 {
	place, _ := binary.Uvarint(value)
	return uint32(place)
}

func (tx *Tx) indexAddress(id URLID, hash AddressHash) {
	tx.putInRun(urlIndexBucket, addressIndexKey(id.Log(), hash), placeValue(id))
}

func migrateAddress(tx *Tx, key, value []byte) {
	u := tx.decodeURL(key, value)
	tx.indexAddress(u.ID, HashAddress(u.URL))
}

func (tx *Tx) findURL(address string) (URL, bool) {
	log, ok := tx.logOf(filters.Host(address))
	if !ok {
		return URL{}, false
	}
	if tx.migrated(addressMigration) {
		place := placeIn(tx.bucket(urlIndexBucket).Get(addressIndexKey(log, HashAddress(address))))
		if place == 0 {
			return URL{}, false
		}
		return tx.URL(NewURLID(log, place))
	}
	wanted := []byte(address)
	for key, value := range tx.within(urlBucket, logPrefix(log)) {
		if bytes.Contains(value, wanted) {
			if u := tx.decodeURL(key, value); u.URL == address {
				return u, true
			}
		}
	}
	return URL{}, false
}

// A LogIndex is how a crawl's queue learns which URLs are known, and adds to
// them. It needs a database that was opened for writing.
type LogIndex struct{ db *DB }

// LogIndex returns the index of the hosts' logs.
func (db *DB) LogIndex() LogIndex { return LogIndex{db} }

// Place returns the place of an address in a log, or zero.
func (x LogIndex) Place(log uint32, hash AddressHash) (uint32, error) {
	return read(x.db, func(tx *Tx) (uint32, error) {
		return placeIn(tx.bucket(urlIndexBucket).Get(addressIndexKey(log, hash))), nil
	})
}

// Places calls visit for each address of a log, within one transaction.
func (x LogIndex) Places(log uint32, visit func(hash AddressHash, place uint32)) error {
	return x.db.view(func(tx *Tx) error {
		for key, value := range tx.within(urlIndexBucket, logPrefix(log)) {
			visit(AddressHash(key[4:]), placeIn(value))
		}
		return nil
	})
}

// Records returns the records with these ids, without Referrer. It is fastest if they are sorted.
func (x LogIndex) Records(ids ...URLID) ([]URL, error) {
	return read(x.db, func(tx *Tx) ([]URL, error) {
		records := make([]URL, len(ids))
		for i, id := range ids {
			var ok bool
			if records[i], ok = tx.URL(id); !ok {
				return nil, ErrNotFound
			}
		}
		return records, nil
	})
}

// RecordsFrom yields a log's records from the given one on, without Referrer.
func (x LogIndex) RecordsFrom(ctx context.Context, from URLID) iter.Seq2[URL, error] {
	return scan(ctx, x.db, span{urlBucket, logPrefix(from.Log()), from.key()}, func(tx *Tx, key, value []byte) (URL, step) {
		return tx.decodeURL(key, value), keep
	})
}

// All yields the records of every log, without Referrer. Unless withPages is
// set, it passes over the stored pages whose links have all been followed,
// which is some fifty times as fast as reading them.
func (x LogIndex) All(ctx context.Context, withPages bool) iter.Seq2[URL, error] {
	followAgain := []byte{0x10, 0xf5} // Field 16 is true.
	return scan(ctx, x.db, span{bucket: urlBucket}, func(tx *Tx, key, value []byte) (URL, step) {
		if !withPages && hasState(value, StatePage) && !bytes.Contains(value, followAgain) {
			return URL{}, skip
		}
		return tx.decodeURL(key, value), keep
	})
}

// hasState reports whether a stored URL record has a state, without decoding it.
// Its CBOR is a map that starts with field 2, the address, and field 3, the state.
func hasState(record []byte, state State) bool {
	const text, oneByteLength, twoByteLength = 0x60, 24, 25
	if len(record) < 5 || record[1] != 2 {
		return false
	}
	start, length := 3, int(record[2]-text)
	switch {
	case length == oneByteLength:
		start, length = 4, int(record[3])
	case length == twoByteLength:
		start, length = 5, int(binary.BigEndian.Uint16(record[3:]))
	case length > twoByteLength:
		return false
	}
	rest := record[min(start+length, len(record)):]
	return len(rest) >= 2+len(state) && rest[0] == 3 && int(rest[1]-text) == len(state) && string(rest[2:2+len(state)]) == string(state)
}
