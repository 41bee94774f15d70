package deliver

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lock takes a cursor's lock, which is a file beside the database. The system
// releases it if the process dies. The database's own lock would not do: it is
// not held while a pager or a command is at work.
func lock(database, cursor string) (unlock func(), err error) {
	if database, err = filepath.EvalSymlinks(database); err != nil {
		return nil, err
	}
	if database, err = filepath.Abs(database); err != nil {
		return nil, err
	}
	digest := sha256.Sum256([]byte(filepath.Base(database) + "\x00" + cursor))
	name := fmt.Sprintf(".tiptoe-cursor-%x.lock", digest[:8])
	unlock, err = lockFile(filepath.Join(filepath.Dir(database), name))
	if errors.Is(err, fs.ErrPermission) {
		// The user may write the database, but not its folder.
		digest = sha256.Sum256([]byte(database + "\x00" + cursor))
		return lockFile(filepath.Join(os.TempDir(), fmt.Sprintf("tiptoe-cursor-%x.lock", digest[:8])))
	}
	return unlock, err
}

func lockFile(path string) (unlock func(), err error) {
	for range 3 {
		file := flock.New(path)
		if locked, err := file.TryLock(); err != nil {
			return nil, err
		} else if !locked {
			break
		}
		// The last holder may have removed the file between our open and our lock.
		held, heldErr := file.Stat()
		if named, err := os.Stat(path); err == nil && heldErr == nil && os.SameFile(held, named) {
			return func() {
				_ = os.Remove(path) // A file that is left does no harm.
				_ = file.Unlock()
			}, nil
		}
		_ = file.Unlock()
	}
	return nil, ErrBusy
}
