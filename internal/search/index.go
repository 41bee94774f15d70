package search

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockRetry = 10 * time.Millisecond
	// lockWait allows for another process that is indexing a large database.
	lockWait = time.Hour
)

var errClosed = errors.New("the search index is closed")

// An Index searches one database. It is safe for concurrent use, and several
// processes may each have one: it holds files only during a call, under a lock
// that searches share and an update has to itself.
type Index struct {
	database string
	source   Source

	// calls is held for reading by each call, so that Close can wait for them.
	calls   sync.RWMutex
	closing context.Context
	abort   context.CancelCauseFunc

	// turn holds a value while an update runs.
	turn chan struct{}
	// writing says that an update has the lock or waits for it. New searches
	// then keep off the lock, and use the writer as soon as there is one.
	writing  atomic.Bool
	writerMu sync.RWMutex
	writer   *engine
}

// Open returns the index of the database at dbPath, which source reads. It
// touches no file.
func Open(dbPath string, source Source) (*Index, error) {
	database, err := filepath.Abs(dbPath)
	if err != nil {
		return nil, err
	}
	x := &Index{database: database, source: source, turn: make(chan struct{}, 1)}
	x.closing, x.abort = context.WithCancelCause(context.Background())
	return x, nil
}

// Close stops the calls under way, and waits for them. It leaves the Source open.
func (x *Index) Close() error {
	x.abort(errClosed)
	x.calls.Lock()
	defer x.calls.Unlock()
	return nil
}

// enter begins a call, and returns a context that Close also ends.
func (x *Index) enter(ctx context.Context) (_ context.Context, leave func(), _ error) {
	x.calls.RLock()
	if x.closing.Err() != nil {
		x.calls.RUnlock()
		return nil, nil, errClosed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(x.closing, func() { cancel(errClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		x.calls.RUnlock()
	}, nil
}

// read gives use a snapshot, and repairs the index if need be.
func (x *Index) read(ctx context.Context, use func(snapshot) error) error {
	f, err := folderFor(x.database)
	if err != nil {
		return err
	}
	// An interrupted index is resumed, and may only then prove damaged.
	for repairs := 0; ; repairs++ {
		err := await(ctx, f, func() (bool, error) { return x.tryRead(ctx, f, use) })
		damaged := errors.Is(err, errUnusable)
		if !damaged && !errors.Is(err, errUnbuilt) {
			return err
		} else if repairs == 2 {
			return f.explain(err)
		}
		if err := x.update(ctx, f, damaged, nil); err != nil {
			return err
		}
	}
}

var errUnbuilt = errors.New("it has not been built")

func (x *Index) tryRead(ctx context.Context, f folder, use func(snapshot) error) (done bool, _ error) {
	if x.writing.Load() {
		x.writerMu.RLock()
		defer x.writerMu.RUnlock()
		if x.writer == nil {
			return false, nil
		}
		return true, x.writer.view(ctx, use)
	}
	lock := flock.New(f.lockPath())
	if locked, err := lock.TryRLock(); !locked {
		return false, err
	}
	defer func() { _ = lock.Close() }()
	saved, err := f.readManifest()
	if err == nil {
		_, err = saved.State.check(ctx, x.source)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, errUnusable) {
		return true, errUnbuilt // An update sees as much for itself, unless another has repaired it by then.
	} else if err != nil {
		return true, err
	}
	e, err := openEngine(f.storePath(), true)
	if err != nil {
		return true, err
	}
	err = e.view(ctx, func(s snapshot) error {
		if s.state != saved.State {
			return errors.New("it has lost its latest changes")
		}
		return use(s)
	})
	return true, errors.Join(err, e.close())
}

func (x *Index) share(writer *engine) {
	x.writerMu.Lock()
	defer x.writerMu.Unlock()
	x.writer = writer
}

// await repeats an attempt that needs the folder's lock, until it is done or fails.
func await(ctx context.Context, f folder, attempt func() (done bool, _ error)) error {
	for deadline := time.Now().Add(lockWait); time.Now().Before(deadline); {
		if done, err := attempt(); done || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lockRetry):
		}
	}
	return fmt.Errorf("another process has held the search index %s for an hour; try again when it has ended", f)
}

func (f folder) explain(err error) error {
	return fmt.Errorf("search index %s: %w; the folder may safely be deleted", f, err)
}
