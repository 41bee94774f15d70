package storage

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"time"
)

// migrations lists the steps that bring an older file's data up to date, in
// the order in which they run. Append to it, and never change or remove a step
// that has been released. A new bucket or a new field needs no step.
func migrations() []migration {
	return []migration{
		{titleMigration, "indexing the titles of items", identityBucket, migrateTitle},
		{addressMigration, "indexing addresses", urlBucket, migrateAddress},
	}
}

// A migration is one step. It visits each record of one bucket once, in
// batches. A batch and the position after it share a transaction, so a step
// may be killed at any moment.
//
// A read-only file is never migrated. A query that needs a step's result asks
// [Tx.migrated], and reads the old way if the step has not finished.
type migration struct {
	// name identifies the step in the file.
	name string
	// title tells the user what the step does, as in "indexing items".
	title  string
	source bucket
	// apply may write to any bucket, but must add no keys to source.
	apply func(tx *Tx, key, value []byte)
}

// A migration commits after this many records, or bytes of them, or this long.
const (
	migrationTime    = 2 * time.Second
	migrationRecords = 20_000
	migrationBytes   = 16 << 20
)

// A step's entry in the meta bucket is migrationDone, or migrationAt followed
// by the number of records done and the next key.
const (
	migrationDone = "done"
	migrationAt   = "at"
)

func (m migration) key() []byte { return []byte("migration/" + m.name) }

// MigrationProgress says how far one step of a migration has come.
type MigrationProgress struct {
	// Step says what is being done, as in "indexing items".
	Step string
	// Done and Total count records. They are equal in a step's last report.
	Done, Total int64
}

// migrated reports whether the step with this name has finished.
func (tx *Tx) migrated(name string) bool {
	return string(tx.bucket(metaBucket).Get(migration{name: name}.key())) == migrationDone
}

// migrate raises the file's format first, so that no older release can change
// a file that is half migrated. Then it runs the steps that have not finished.
func (db *DB) migrate(ctx context.Context, steps []migration, report func(MigrationProgress)) error {
	current := strconv.Itoa(FormatVersion)
	var older bool
	var pending []migration
	err := db.view(func(tx *Tx) error {
		older = string(tx.bucket(metaBucket).Get([]byte(metaFormat))) != current
		for _, step := range steps {
			if !tx.migrated(step.name) {
				pending = append(pending, step)
			}
		}
		return nil
	})
	if err == nil && older {
		err = db.Update(func(tx *Tx) error {
			tx.putRaw(metaBucket, []byte(metaFormat), []byte(current))
			return nil
		})
	}
	for ; err == nil && len(pending) > 0; pending = pending[1:] {
		err = db.runMigration(ctx, pending[0], report)
	}
	return err
}

func (db *DB) runMigration(ctx context.Context, step migration, report func(MigrationProgress)) error {
	total, err := read(db, func(tx *Tx) (int64, error) {
		if source := tx.bucket(step.source).bolt; source != nil {
			return int64(source.Stats().KeyN), nil
		}
		return 0, nil
	})
	if err != nil {
		return err
	}
	for finished := false; !finished; {
		if ctx.Err() != nil {
			return db.named(context.Cause(ctx))
		}
		var done int64
		err := db.Update(func(tx *Tx) error {
			done, finished = tx.migrateBatch(step)
			return nil
		})
		if err != nil {
			return err
		}
		if finished {
			done = total
		}
		if report != nil && total > 0 {
			report(MigrationProgress{step.title, min(done, total), total})
		}
	}
	return nil
}

// migrateBatch applies a step to its next records, and saves its position.
func (tx *Tx) migrateBatch(step migration) (done int64, finished bool) {
	var start []byte
	if position, ok := bytes.CutPrefix(tx.bucket(metaBucket).Get(step.key()), []byte(migrationAt)); ok && len(position) > 8 {
		done, start = int64(numberAt(position, 0)), position[8:]
	}
	// The batch has one record more than is applied, which is the next position.
	var batch []pair
	size := 0
	for key, value := range tx.from(step.source, nil, start) {
		batch = append(batch, pair{key, value})
		if len(batch) > migrationRecords || size >= migrationBytes {
			break
		}
		size += len(value)
	}
	position, began := []byte(migrationDone), time.Now()
	finished, size = true, 0
	for i, record := range batch {
		if i == migrationRecords || size >= migrationBytes || i > 0 && time.Since(began) > migrationTime {
			position, finished = slices.Concat([]byte(migrationAt), numberKey(uint64(done)), record.key), false
			break
		}
		step.apply(tx, record.key, record.value)
		size += len(record.value)
		done++
	}
	tx.putRaw(metaBucket, step.key(), position)
	return done, finished
}
