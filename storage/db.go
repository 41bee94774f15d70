// Package storage keeps everything that tiptoe knows in one bbolt file: URLs,
// pages, feeds, items, hosts and runs. docs/storage.md describes the format.
//
// Reads are methods of [DB]. The long ones are iterators that take a short
// transaction for each batch, so a slow consumer never stalls the writer.
// Writes are methods of [Tx].
//
// Most programs need only the reads. [Tx], [LogIndex], [AddressHash], [NewURLID],
// [NewGraph], [DB.WorkerHorizon], [Script], [Watched] and [Delivery] are exported because
// the rest of tiptoe writes through them. They keep working, but leave it to the
// caller to keep the records consistent.
package storage

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/klauspost/compress/zstd"
	bolt "go.etcd.io/bbolt"
)

// FormatVersion is the version of the file format that this package writes.
const FormatVersion = 2

var (
	// ErrNotFound means that the database has no such record.
	ErrNotFound = errors.New("not found")
	// ErrLocked means that another process holds the file.
	ErrLocked = errors.New("in use by another process")
	// ErrForeign means that the file is something other than a tiptoe database.
	ErrForeign = errors.New("not a tiptoe database")
	// ErrDamaged means that the file is cut short or corrupt.
	ErrDamaged = errors.New("damaged")
	// ErrNewerFormat means that a later tiptoe wrote the file.
	ErrNewerFormat = errors.New("written by a newer tiptoe")
)

// A DB is an open database. It is safe for concurrent use.
type DB struct {
	bolt       *bolt.DB
	path       string
	codec      codec
	decoder    func() (*zstd.Decoder, error)
	compressor Compressor
	scratch    scratch
	summaries  atomic.Pointer[summaryCache]
	// openRuns holds the runs that were started here and have not ended. Only a writing transaction uses it.
	openRuns map[uint64]bool
}

func newDB(file *bolt.DB, path string) *DB {
	return &DB{bolt: file, path: path, codec: newCodec(), decoder: sync.OnceValues(newBodyDecoder), openRuns: map[uint64]bool{}}
}

// Path returns the name under which the file was opened.
func (db *DB) Path() string { return db.path }

// Close releases the file.
func (db *DB) Close() error { return db.named(db.bolt.Close()) }

// Update runs change in one transaction, which is on disk when Update returns
// nil. If change or any method of the Tx fails, nothing is written. A panic
// in change writes nothing either, and goes on to the caller.
func (db *DB) Update(change func(*Tx) error) error {
	err := db.transact(db.bolt.Update, func(tx *Tx) error {
		// Growing the file costs a sync, so grow it in proportion to its size.
		db.bolt.AllocSize = int(min(max(tx.bolt.Size()/8, 256<<10), 64<<20))
		if err := callUser(change, tx); err != nil {
			return err
		}
		tx.finish()
		return nil
	})
	if full := asFullDisk(err); full != nil {
		return db.named(full)
	}
	return err
}

// asFullDisk returns the cause of an error if that is a full disk, and else nil.
// When it cannot grow a file, bbolt keeps only the text of the cause.
func asFullDisk(err error) error {
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG} {
		if err != nil && strings.HasSuffix(err.Error(), full.Error()) {
			return full
		}
	}
	return nil
}

func (db *DB) view(read func(*Tx) error) error { return db.transact(db.bolt.View, read) }

func (db *DB) transact(begin func(func(*bolt.Tx) error) error, run func(*Tx) error) error {
	return db.named(guarded(func() error {
		return begin(func(inner *bolt.Tx) error {
			tx := &Tx{db: db, bolt: inner, buckets: map[bucket]*openBucket{}}
			if err := run(tx); tx.err == nil {
				return err
			}
			return tx.err
		})
	}))
}

// named puts the file's name on an error that concerns the file.
func (db *DB) named(err error) error {
	if err == nil || errors.Is(err, ErrNotFound) {
		return err
	}
	return fmt.Errorf("database %s: %w", db.path, err)
}

// read runs a query that has one result.
func read[T any](db *DB, query func(*Tx) (T, error)) (result T, err error) {
	err = db.view(func(tx *Tx) error {
		result, err = query(tx)
		return err
	})
	return result, err
}

// lookup runs a query that may find nothing.
func lookup[T any](db *DB, query func(*Tx) (T, bool)) (T, error) {
	return read(db, func(tx *Tx) (T, error) {
		result, ok := query(tx)
		if !ok {
			return result, ErrNotFound
		}
		return result, nil
	})
}
