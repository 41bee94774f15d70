package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	bolt "go.etcd.io/bbolt"
)

// Backup writes a consistent copy of the whole file. Commits go on meanwhile.
func (db *DB) Backup(w io.Writer) error {
	return db.view(func(tx *Tx) error {
		_, err := tx.bolt.WriteTo(userWriter{w})
		return err
	})
}

// Compact rewrites a database without its free space, and returns the file's
// sizes. The original is replaced only by a whole copy.
func Compact(ctx context.Context, path string) (before, after int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, 0, fmt.Errorf("database %s: %w", path, withoutPath(err))
	}
	db, err := Open(path) // For the lock.
	if err != nil {
		return 0, 0, err
	}
	defer db.Close()
	after, err = db.compact(ctx, info)
	return info.Size(), after, db.named(err)
}

func (db *DB) compact(ctx context.Context, original fs.FileInfo) (size int64, err error) {
	path, err := filepath.EvalSymlinks(db.path)
	if err != nil {
		return 0, err
	}
	// One name, so that the temporary file of a run that was killed is not left for ever.
	temp := path + ".compacting"
	if err := os.Remove(temp); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	defer os.Remove(temp) //nolint:errcheck // Gone already after the rename.
	target, err := bolt.Open(temp, original.Mode().Perm(), &bolt.Options{Timeout: lockWait, NoSync: true, NoGrowSync: true})
	if err != nil {
		return 0, err
	}
	// Closing the target is the only way to stop bbolt's copy.
	stop := context.AfterFunc(ctx, func() { _ = target.Close() })
	err = guarded(func() error { return bolt.Compact(target, db.bolt, 16<<20) })
	if !stop() {
		return 0, errors.Join(ctx.Err(), target.Close())
	}
	if err := errors.Join(cmp.Or(asFullDisk(err), err), target.Sync(), target.Close()); err != nil {
		return 0, err
	}
	info, err := os.Stat(temp)
	if err != nil {
		return 0, err
	}
	keepOwner(temp, original)
	if runtime.GOOS == "windows" {
		_ = db.bolt.Close() // Windows will not replace an open file.
	}
	if err := os.Rename(temp, path); err != nil {
		return 0, err
	}
	syncFolder(filepath.Dir(path))
	return info.Size(), nil
}
