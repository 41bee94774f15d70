package storage

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// asFormat1 returns a file without all that format 2 has added to it.
func asFormat1(t *testing.T, content []byte) []byte {
	// Format 1 has no runs, so their records go into the buckets themselves.
	db := must(Open(writeFile(t, content)))
	update(t, db, func(tx *Tx) {
		for _, b := range []bucket{urlBucket, logBucket} {
			var records []pair
			for key, value := range tx.within(b, nil) {
				records = append(records, pair{key, value})
			}
			for _, record := range records {
				tx.putRaw(b, record.key, record.value)
			}
		}
	})
	db.Close()
	return editedBolt(t, must(os.ReadFile(db.Path())), func(tx *bolt.Tx) error {
		required := map[bucket]bool{}
		for _, b := range requiredBuckets() {
			required[b] = true
		}
		var added []bucket
		err := tx.ForEach(func(name []byte, _ *bolt.Bucket) error {
			if !required[bucket(name)] {
				added = append(added, bucket(name))
			}
			return nil
		})
		for _, b := range added {
			err = errors.Join(err, tx.DeleteBucket([]byte(b)))
		}
		counters, prefix := tx.Bucket([]byte(counterBucket)).Cursor(), []byte(feedUnreadCounter(0).name)
		for key, _ := counters.Seek(prefix); err == nil && bytes.HasPrefix(key, prefix); key, _ = counters.Seek(prefix) {
			err = counters.Delete()
		}
		meta := tx.Bucket([]byte(metaBucket))
		for _, m := range append(migrations(), migration{name: graphMigration}) {
			err = errors.Join(err, meta.Delete(m.key()))
		}
		return errors.Join(err, meta.Put([]byte(metaFormat), []byte("1")))
	})
}

func TestFormat1IsReadAsItIsAndMigratedForWriting(t *testing.T) {
	old := asFormat1(t, soundFile(t))
	path := writeFile(t, old)
	for _, c := range []struct {
		open   func(string) (*DB, error)
		format int
	}{{OpenReadOnly, 1}, {Open, FormatVersion}} {
		db := must(c.open(path))
		wantEqual(t, "format", must(db.Stats()).FormatVersion, c.format)
		wantEqual(t, "items", titles(t, db, ItemQuery{}), "[b a]")
		wantEqual(t, "a page", must(db.PageAt("http://a.test/17")).ID, NewURLID(1, 18))
		wantSound(t, db)
		db.Close()
		wantEqual(t, "unchanged", bytes.Equal(must(os.ReadFile(path)), old), c.format == 1)
	}
}

func TestABucketReadsAsEmptyUntilItIsWritten(t *testing.T) {
	const later bucket = "later"
	db := openTest(t)
	keys := func() int { return len(collect(t, all[int](t.Context(), db, later), func(n int) int { return n })) }
	wantEqual(t, "keys before", keys(), 0)
	update(t, db, func(tx *Tx) {
		tx.delete(later, []byte("a"))
		_, found := get[int](tx, later, []byte("a"))
		wantEqual(t, "found", found, false)
		put(tx, later, numberKey(tx.nextNumber(later)), new(7))
	})
	wantEqual(t, "keys after", keys(), 1)
}

func TestAStoppedMigrationGoesOnAndVisitsEachRecordOnce(t *testing.T) {
	const source, target bucket = "source", "target"
	const total = 2*migrationRecords + 5
	db := openTest(t)
	update(t, db, func(tx *Tx) {
		for n := range uint64(total) {
			tx.putRaw(source, numberKey(n), []byte("x"))
		}
	})
	steps := []migration{{"copy", "copying", source, func(tx *Tx, _, _ []byte) { tx.nextNumber(target) }}}
	var reports []int64
	for finished := false; !finished; {
		ctx, stop := context.WithCancel(t.Context())
		err := db.migrate(ctx, steps, func(p MigrationProgress) {
			wantEqual(t, "the step", p, MigrationProgress{"copying", p.Done, total})
			reports = append(reports, p.Done)
			stop()
		})
		stop()
		finished = must(read(db, func(tx *Tx) (bool, error) { return tx.migrated("copy"), nil }))
		wantEqual(t, "stopped", errors.Is(err, context.Canceled), !finished)
	}
	wantEqual(t, "three rising reports or more", len(reports) >= 3 && slices.IsSorted(reports), true)
	wantEqual(t, "the last report", reports[len(reports)-1], total)
	wantEqual(t, "the error of a repeat", db.migrate(t.Context(), steps, nil), nil)
	wantEqual(t, "visits", must(read(db, func(tx *Tx) (uint64, error) { return tx.bucket(target).Sequence(), nil })), total)
}
