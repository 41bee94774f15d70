package storage

import (
	"bytes"
	"context"
	"iter"
	"time"
)

// pruneBatch is how many records one transaction deletes.
const pruneBatch = 2000

// Pruned counts what Prune deleted, or would delete.
type Pruned struct {
	Items, Runs int
}

// Prunable counts what Prune would delete.
func (db *DB) Prunable(before time.Time) (Pruned, error) {
	return read(db, func(tx *Tx) (found Pruned, _ error) {
		for range tx.oldItems(before) {
			found.Items++
		}
		found.Runs = len(tx.oldRuns(before))
		return found, nil
	})
}

// Prune deletes the unstarred items whose Date is before a time, with their revisions
// and thumbnails, and the logs of runs and traffic from before then. Feeds
// remember the items, which therefore stay away. Prune commits as it goes.
func (db *DB) Prune(ctx context.Context, before time.Time) (pruned Pruned, err error) {
	for more := true; more; {
		if err := ctx.Err(); err != nil {
			return pruned, err
		}
		var items, runs int
		err := db.Update(func(tx *Tx) error {
			items, runs = tx.pruneItems(before), tx.pruneRuns(before)
			more = tx.pruneTraffic(before) == pruneBatch || tx.pruneScripts(before) == pruneBatch || items == pruneBatch
			return nil
		})
		if err != nil {
			return pruned, err
		}
		pruned.Items += items
		pruned.Runs += runs
	}
	return pruned, nil
}

// oldItems yields the seq of each item from before a time that is not starred.
func (tx *Tx) oldItems(before time.Time) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for key := range tx.from(timelineBucket, nil, numberKey(timeRank(before)+1)) {
			if tx.bucket(starredBucket).Get(key) == nil && !yield(numberAt(key, 1)) {
				return
			}
		}
	}
}

func (tx *Tx) pruneItems(before time.Time) (pruned int) {
	var old []uint64
	for seq := range tx.oldItems(before) {
		if old = append(old, seq); len(old) == pruneBatch {
			break
		}
	}
	for _, seq := range old {
		if item, ok := tx.Item(seq); ok {
			tx.deleteItem(item, tx.identity(item.FeedID, seq))
			pruned++
		}
	}
	return pruned
}

func (tx *Tx) oldRuns(before time.Time) (ids []uint64) {
	for key, value := range tx.within(runBucket, nil) {
		run := unpack[Run](tx, runBucket, key, value)
		if !run.Started.Before(before) {
			break
		}
		ids = append(ids, run.ID)
	}
	return ids
}

func (tx *Tx) pruneRuns(before time.Time) int {
	ids := tx.oldRuns(before)
	for _, id := range ids {
		tx.delete(runBucket, numberKey(id))
	}
	return len(ids)
}

func (tx *Tx) pruneTraffic(before time.Time) int {
	var old [][]byte
	for key := range tx.within(trafficBucket, nil) {
		if int64(numberAt(key, 0)) >= before.Unix() || len(old) == pruneBatch {
			break
		}
		old = append(old, bytes.Clone(key))
	}
	for _, key := range old {
		tx.delete(trafficBucket, key)
	}
	return len(old)
}
