package storage

import (
	"bytes"
	"context"
	"iter"
)

// A scan's transaction ends at whichever of these comes first.
const (
	batchResults = 128
	batchKeys    = 20_000
)

// A span is the keys of a bucket that start with prefix, from start on.
type span struct {
	bucket bucket
	prefix []byte
	start  []byte
}

// A step says what a scan does with a key.
type step int

const (
	keep step = iota
	skip
	stop
)

func keepIf(wanted bool) step {
	if wanted {
		return keep
	}
	return skip
}

// scan yields what visit makes of each key. No transaction is open while the
// consumer runs.
func scan[T any](ctx context.Context, db *DB, keys span, visit func(tx *Tx, key, value []byte) (T, step)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		next := keys.start
		if next == nil {
			next = keys.prefix
		}
		batches(ctx, db, yield, func(tx *Tx) (batch []T, more bool) {
			visited := 0
			for key, value := range tx.from(keys.bucket, keys.prefix, next) {
				if visited++; len(batch) == batchResults || visited > batchKeys {
					next = bytes.Clone(key)
					return batch, true
				}
				result, step := visit(tx, key, value)
				if step == stop {
					break
				}
				if step == keep {
					batch = append(batch, result)
				}
			}
			return batch, false
		})
	}
}

// batches yields what fill returns, in a transaction each, until it says that
// there is no more.
func batches[T any](ctx context.Context, db *DB, yield func(T, error) bool, fill func(*Tx) (batch []T, more bool)) {
	for more := true; more; {
		var batch []T
		err := ctx.Err()
		if err == nil {
			err = db.view(func(tx *Tx) error {
				batch, more = fill(tx)
				return nil
			})
		}
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		for _, result := range batch {
			if !yield(result, nil) {
				return
			}
		}
	}
}

// all yields every record of a bucket whose records need nothing from their keys.
func all[T any](ctx context.Context, db *DB, b bucket) iter.Seq2[T, error] {
	return allFrom[T](ctx, db, b, nil)
}

// allFrom is like all, but starts at the first key not below start.
func allFrom[T any](ctx context.Context, db *DB, b bucket, start []byte) iter.Seq2[T, error] {
	return scan(ctx, db, span{bucket: b, start: start}, func(tx *Tx, key, value []byte) (T, step) {
		return unpack[T](tx, b, key, value), keep
	})
}

// failed is the iterator of a query that could not start.
func failed[T any](err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		yield(none, err)
	}
}

func none[T any](func(T, error) bool) {}
