package storage

import (
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// A Run is the log of one crawl, poll or addition of feeds.
type Run struct {
	ID      uint64    `cbor:"1,keyasint,omitempty"`
	Command string    `cbor:"2,keyasint,omitempty"`
	Started time.Time `cbor:"3,keyasint,omitzero"`
	// Ended and Ending are zero while the run goes on, and if it was killed.
	Ended  time.Time `cbor:"4,keyasint,omitzero"`
	Ending Ending    `cbor:"5,keyasint,omitempty"`
	// Tallies counts the URLs or feeds that the run dealt with.
	Tallies []Tally `cbor:"6,keyasint,omitempty"`
	// Items counts the new items.
	Items int `cbor:"7,keyasint,omitempty"`
}

// An Ending says why a run ended.
type Ending string

// These are the endings of a run.
const (
	// EndDone means that nothing was left to do.
	EndDone Ending = "done"
	// EndLimit means that a limit on pages was reached.
	EndLimit Ending = "limit"
	// EndWaiting means that all that was left had to wait too long.
	EndWaiting     Ending = "waiting"
	EndInterrupted Ending = "interrupted"
)

// A Tally counts the URLs or feeds that had one outcome for one reason.
type Tally struct {
	// Outcome is a State or a PollStatus.
	Outcome string         `cbor:"1,keyasint,omitempty"`
	Reason  filters.Reason `cbor:"2,keyasint,omitempty"`
	Count   int64          `cbor:"3,keyasint,omitempty"`
	// Example and Detail are those of the first. Only a Run has them.
	Example string `cbor:"4,keyasint,omitempty"`
	Detail  string `cbor:"5,keyasint,omitempty"`
}

// Count returns how many URLs or feeds had an outcome, for whatever reason.
func (r Run) Count(outcome string) (count int64) {
	for _, tally := range r.Tallies {
		if tally.Outcome == outcome {
			count += tally.Count
		}
	}
	return count
}

// PutRun stores a run. One with no ID is given the next, which is returned.
func (tx *Tx) PutRun(run Run) uint64 {
	if run.ID == 0 {
		run.ID = tx.nextNumber(runBucket)
	}
	put(tx, runBucket, numberKey(run.ID), &run)
	switch open := tx.db.openRuns; {
	case !run.Ended.IsZero():
		if delete(open, run.ID); len(open) == 0 {
			tx.delete(metaBucket, []byte(metaOpenRun))
		}
	case !open[run.ID]:
		open[run.ID] = true
		tx.putRaw(metaBucket, []byte(metaOpenRun), []byte("yes"))
	}
	return run.ID
}

// metaOpenRun is present while the last process that started a run has not ended all of its runs.
const metaOpenRun = "open-run"

// HasOpenRun reports whether a run is going on, or the last process that made any was killed during one.
func (db *DB) HasOpenRun() (bool, error) {
	return read(db, func(tx *Tx) (bool, error) {
		last, ok := get[Run](tx, runBucket, numberKey(tx.bucket(runBucket).Sequence())) // Format 1 has only this.
		return ok && last.Ended.IsZero() || tx.bucket(metaBucket).Get([]byte(metaOpenRun)) != nil, nil
	})
}

// Runs yields every run, oldest first.
func (db *DB) Runs(ctx context.Context) iter.Seq2[Run, error] { return all[Run](ctx, db, runBucket) }

// RunsAfter is like Runs, but goes on after the run with this ID.
func (db *DB) RunsAfter(ctx context.Context, id uint64) iter.Seq2[Run, error] {
	return allFrom[Run](ctx, db, runBucket, numberKey(id+1))
}

// LastRun returns the run that started last.
func (db *DB) LastRun() (Run, error) {
	return lookup(db, func(tx *Tx) (Run, bool) {
		return get[Run](tx, runBucket, numberKey(tx.bucket(runBucket).Sequence()))
	})
}

// Traffic counts the requests that ended in one second.
type Traffic struct {
	At       time.Time `cbor:"1,keyasint,omitzero"`
	Requests int64     `cbor:"2,keyasint,omitempty"`
	Failures int64     `cbor:"3,keyasint,omitempty"`
}

// AddTraffic adds to the counts of a second, and to the totals.
func (tx *Tx) AddTraffic(more Traffic) {
	key := numberKey(uint64(more.At.Unix()))
	sum, _ := get[Traffic](tx, trafficBucket, key)
	put(tx, trafficBucket, key, &Traffic{more.At.Truncate(time.Second), sum.Requests + more.Requests, sum.Failures + more.Failures})
	tx.count(counter{name: requestCounter}, more.Requests)
	tx.count(counter{name: failureCounter}, more.Failures)
}

// Traffic yields the seconds in which there were requests, from since on.
func (db *DB) Traffic(ctx context.Context, since time.Time) iter.Seq2[Traffic, error] {
	keys := span{bucket: trafficBucket, start: numberKey(uint64(max(since.Unix(), 0)))}
	return scan(ctx, db, keys, func(tx *Tx, key, value []byte) (Traffic, step) {
		return unpack[Traffic](tx, trafficBucket, key, value), keep
	})
}
