package search

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// Update indexes what has changed in the database, or all of it if the index
// cannot be trusted. It commits as it goes, and the next call resumes if it is
// stopped or killed. Progress may be nil, and is called only if there is work.
func (x *Index) Update(ctx context.Context, progress func(done, total int)) error {
	ctx, leave, err := x.enter(ctx)
	if err != nil {
		return err
	}
	defer leave()
	f, err := folderFor(x.database)
	if err != nil {
		return err
	}
	return x.update(ctx, f, false, progress)
}

func (x *Index) update(ctx context.Context, f folder, rebuild bool, progress func(done, total int)) error {
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer x.writing.Store(false)
	lock := flock.New(f.lockPath())
	defer func() { _ = lock.Close() }()
	err := await(ctx, f, func() (bool, error) {
		// Whoever has the lock may be doing the same work.
		if !rebuild && x.isCurrent(ctx, f) {
			return true, nil
		}
		x.writing.Store(true)
		return lock.TryLock()
	})
	if err != nil || !lock.Locked() {
		return err
	}
	if !rebuild {
		if err := x.write(ctx, f, progress); !errors.Is(err, errUnusable) {
			return err
		}
	}
	if err := f.wipe(); err != nil {
		return f.explain(err)
	}
	if err = x.write(ctx, f, progress); errors.Is(err, errUnusable) {
		return f.explain(err)
	}
	return err
}

func (x *Index) isCurrent(ctx context.Context, f folder) bool {
	saved, err := f.readManifest()
	if err != nil {
		return false
	}
	stats, err := saved.State.check(ctx, x.source)
	return err == nil && saved.State.behind(stats) == 0
}

// write brings the index up to date. The caller has the lock to itself.
func (x *Index) write(ctx context.Context, f folder, progress func(done, total int)) error {
	if err := prepareForWriting(f); err != nil {
		return err
	}
	resumed, err := f.hasCommits(ctx)
	if err == nil && !resumed {
		err = f.wipe()
	}
	if err != nil {
		return err
	}
	e, err := openEngine(f.storePath(), false)
	if err != nil {
		return err
	}
	b := &builder{source: x.source, engine: e, folder: f, progress: progress}
	if err = b.begin(ctx); err == nil {
		x.share(e)
		err = b.catchUp(ctx)
		x.share(nil)
	}
	if err := errors.Join(err, e.close()); err != nil {
		return err
	}
	if err := f.writeManifest(manifest{State: b.state}); err != nil {
		return f.explain(err)
	}
	return nil
}

// hasCommits reports whether bleve can load a snapshot. A writer that finds
// none starts to number them anew, and confuses its own with those that are there.
func (f folder) hasCommits(ctx context.Context) (found bool, _ error) {
	if _, err := os.Stat(f.storePath()); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	e, err := openEngine(f.storePath(), true)
	if err != nil {
		return false, err
	}
	err = e.view(ctx, func(s snapshot) error {
		found = s.state != state{}
		return nil
	})
	return found, errors.Join(err, e.close())
}

// prepareForWriting checks the files and makes them ready for a writer. That must never
// meet damage: it reads segments on goroutines of its own, beyond any guard,
// and its merging would give the damage a good checksum.
func prepareForWriting(f folder) error {
	_, err := f.readManifest()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// The last writer may have been killed in the middle of a segment. Should
		// bleve miss one, it falls back on an earlier snapshot, with that one's state.
		for _, path := range f.corruptSegments() {
			if err := os.Remove(path); err != nil {
				return unusable(err.Error())
			}
		}
		return nil
	case err != nil:
		return err
	case len(f.corruptSegments()) > 0:
		return unusable("a segment fails its checksum")
	}
	return os.Remove(f.manifestPath())
}
