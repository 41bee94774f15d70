package storage

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/tiptoe/tiptoe/storage/internal/boltcheck"
)

const (
	lockWait = time.Second
	// The file may hold the passwords of feeds.
	fileMode = 0o600

	metaFormat = "tiptoe-format"
	metaID     = "id"
)

// Open opens a database for reading and writing, and creates it if it does not
// exist. A file that is foreign, damaged or too new is left untouched. A file
// of an older format is migrated, after which older releases refuse it.
func Open(path string) (*DB, error) { return OpenContext(context.Background(), path, OpenOptions{}) }

// OpenOptions are the options of OpenContext.
type OpenOptions struct {
	// ReadOnly opens the file as [OpenReadOnly] does.
	ReadOnly bool
	// SkipCheck leaves out the search for damaged pages, which takes a moment in a
	// large file. It is for a program that has just had the same file open.
	SkipCheck bool
	// OnMigration, if set, is called as a migration goes on.
	OnMigration func(MigrationProgress)
}

// OpenContext is like Open. If ctx ends during a migration, the next open goes
// on from where this one stopped.
func OpenContext(ctx context.Context, path string, options OpenOptions) (*DB, error) {
	open, check := openWritable, checkFile
	if options.ReadOnly {
		open = openChecked
	}
	if options.SkipCheck {
		check = checkFormat
	}
	file, err := open(path, check)
	if err != nil {
		return nil, fmt.Errorf("database %s: %w", path, withoutPath(err))
	}
	db := newDB(file, path)
	if !options.ReadOnly {
		if err := db.migrate(ctx, migrations(), options.OnMigration); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// OpenReadOnly opens an existing database, and never changes it. Any number
// of readers may share a file, but they keep a writer out. A file of an older
// format is read as it is.
func OpenReadOnly(path string) (*DB, error) {
	return OpenContext(context.Background(), path, OpenOptions{ReadOnly: true})
}

func openWritable(path string, check func(*bolt.Tx) error) (*bolt.DB, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = create(path)
	case err == nil && info.Mode().IsRegular() && info.Size() == 0:
		err = initialise(path)
	}
	if err != nil {
		return nil, err
	}
	// Opening for writing follows pointers in the file, so look at it first.
	checked, err := openChecked(path, check)
	if err != nil {
		return nil, err
	}
	if err := checked.Close(); err != nil {
		return nil, err
	}
	options := bolt.Options{FreelistType: bolt.FreelistMapType, NoStatistics: true}
	if strconv.IntSize == 64 && runtime.GOOS != "windows" {
		// A remap waits for every reader. Windows would grow the file to this size.
		options.InitialMmapSize = 1 << (strconv.IntSize/2 + 2)
	}
	file, err := openBolt(path, options)
	if errors.Is(err, syscall.ENOMEM) {
		options.InitialMmapSize = 0
		return openBolt(path, options)
	}
	return file, err
}

// create builds the file under another name, so that a crash never leaves half
// a database.
func create(path string) error {
	temp, err := os.CreateTemp(filepath.Dir(path), ".tiptoe-new-*")
	if err != nil {
		return fmt.Errorf("cannot create it: %w", withoutPath(err))
	}
	defer os.Remove(temp.Name()) //nolint:errcheck // Gone already after a rename.
	if err := errors.Join(temp.Close(), initialise(temp.Name())); err != nil {
		return err
	}
	// A link, unlike a rename, loses to another process that got there first.
	if err := os.Link(temp.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		if err := os.Rename(temp.Name(), path); err != nil {
			return err
		}
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// syncFolder makes a new name durable, on the systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

func initialise(path string) error {
	file, err := openBolt(path, bolt.Options{})
	if err != nil {
		return err
	}
	err = file.Update(func(tx *bolt.Tx) error {
		for _, b := range requiredBuckets() {
			if _, err := tx.CreateBucketIfNotExists([]byte(b.name())); err != nil {
				return err
			}
		}
		meta := tx.Bucket([]byte(metaBucket.name()))
		for _, m := range append(migrations(), migration{name: graphMigration}) {
			if err := meta.Put(m.key(), []byte(migrationDone)); err != nil {
				return err
			}
		}
		return errors.Join(
			meta.Put([]byte(metaFormat), []byte(strconv.Itoa(FormatVersion))),
			meta.Put([]byte(metaID), []byte(rand.Text())))
	})
	return cmp.Or(asFullDisk(err), err, file.Close())
}

// openChecked opens the file read-only, and makes sure that it is whole and ours.
func openChecked(path string, check func(*bolt.Tx) error) (*bolt.DB, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, ErrForeign
	}
	file, err := openBolt(path, bolt.Options{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	if err := guarded(func() error { return file.View(check) }); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// checkFile looks for what would make bbolt crash or loop, and then at the format.
func checkFile(tx *bolt.Tx) error {
	info, err := os.Stat(tx.DB().Path())
	if err != nil {
		return err
	}
	if info.Size() < tx.Size() {
		return fmt.Errorf("%w: cut short, at %d of %d bytes", ErrDamaged, info.Size(), tx.Size())
	}
	if err := boltcheck.Cycles(tx); errors.Is(err, boltcheck.ErrBadPage) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	} else if err != nil {
		return err
	}
	return checkFormat(tx)
}

func checkFormat(tx *bolt.Tx) error {
	meta := tx.Bucket([]byte(metaBucket.name()))
	if meta == nil {
		return ErrForeign
	}
	switch version, _ := strconv.Atoi(string(meta.Get([]byte(metaFormat)))); {
	case version < 1:
		return ErrForeign
	case version > FormatVersion:
		return fmt.Errorf("%w: it has format %d, and this one reads up to %d", ErrNewerFormat, version, FormatVersion)
	}
	for _, b := range requiredBuckets() {
		if tx.Bucket([]byte(b.name())) == nil {
			return fmt.Errorf("%w: bucket %s is missing", ErrDamaged, b.name())
		}
	}
	return nil
}

func openBolt(path string, options bolt.Options) (file *bolt.DB, err error) {
	var handle *os.File
	options.Timeout = lockWait
	options.OpenFile = func(name string, flag int, mode os.FileMode) (*os.File, error) {
		opened, err := os.OpenFile(name, flag&^os.O_CREATE, mode)
		handle = opened
		return opened, err
	}
	err = guarded(func() error {
		file, err = bolt.Open(path, fileMode, &options)
		return err
	})
	var errno syscall.Errno
	switch {
	case err == nil && replaced(handle, path):
		// It was compacted while we waited for the lock.
		return nil, errors.Join(ErrLocked, file.Close())
	case err == nil:
		return file, nil
	case errors.Is(err, bolterrors.ErrTimeout):
		return nil, ErrLocked
	case errors.Is(err, bolterrors.ErrInvalid), errors.Is(err, bolterrors.ErrVersionMismatch):
		return nil, ErrForeign
	case errors.Is(err, ErrDamaged):
		_ = handle.Close() // bbolt panicked before it could.
		return nil, err
	case errors.As(err, &errno):
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
}

func replaced(handle *os.File, path string) bool {
	opened, err := handle.Stat()
	if err != nil {
		return false
	}
	current, err := os.Stat(path)
	return err != nil || !os.SameFile(opened, current)
}

// withoutPath keeps a message from naming the file twice.
func withoutPath(err error) error {
	if pathError, ok := err.(*fs.PathError); ok { //nolint:errorlint // A wrapped one has context worth keeping.
		return pathError.Err
	}
	return err
}
