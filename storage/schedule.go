package storage

import (
	"context"
	"iter"
	"time"
)

// scheduleBucket holds each seed's Schedule, under the key of the seed.
const scheduleBucket bucket = "schedules"

// A Schedule says when a seed was crawled, and when a server is to crawl it again.
type Schedule struct {
	// Seed is the seed's URL.
	Seed string `cbor:"1,keyasint,omitempty"`
	// Every is the time between runs. It is zero if they do not repeat.
	Every time.Duration `cbor:"2,keyasint,omitempty"`
	// LastRun is when the last crawl of the seed began. NextRun is zero if none is planned.
	LastRun time.Time `cbor:"3,keyasint,omitzero"`
	NextRun time.Time `cbor:"4,keyasint,omitzero"`
	// MaxPages and MaxPagesPerHost limit each run. Zero is no limit.
	MaxPages        int `cbor:"5,keyasint,omitempty"`
	MaxPagesPerHost int `cbor:"6,keyasint,omitempty"`
	// LastModRight and LastModWrong count how the sitemaps' dates have proved lately.
	LastModRight int `cbor:"7,keyasint,omitempty"`
	LastModWrong int `cbor:"8,keyasint,omitempty"`
}

// SetEvery changes the time between runs, and plans the next from now. Setting the same time again does not put that run off.
func (s *Schedule) SetEvery(every time.Duration, now time.Time) {
	switch next := now.Add(every); {
	case every == 0:
		s.NextRun = time.Time{}
	case every != s.Every || s.NextRun.IsZero() || s.NextRun.After(next):
		s.NextRun = next
	}
	s.Every = every
}

// EditSchedule changes the schedule of a seed, if that seed is stored.
func (tx *Tx) EditSchedule(seed string, edit func(*Schedule)) {
	if _, ok := tx.Seed(seed); ok {
		schedule := tx.schedule(seed)
		edit(&schedule)
		put(tx, scheduleBucket, addressKey(seed), &schedule)
	}
}

func (tx *Tx) schedule(seed string) Schedule {
	schedule, _ := get[Schedule](tx, scheduleBucket, addressKey(seed))
	schedule.Seed = seed
	return schedule
}

// Schedule returns a seed's schedule, in which only Seed is set if it has none.
func (db *DB) Schedule(seed string) (Schedule, error) {
	return read(db, func(tx *Tx) (Schedule, error) { return tx.schedule(seed), nil })
}

// Schedules yields the stored schedules, by their seeds' URLs.
func (db *DB) Schedules(ctx context.Context) iter.Seq2[Schedule, error] {
	return all[Schedule](ctx, db, scheduleBucket)
}
