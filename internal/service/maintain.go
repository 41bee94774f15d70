package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func maintenanceRequests() []Handler {
	return []Handler{
		query(Verify{}), query(Buckets{}), list(Dump{}), job(backup{}), query(Prunable{}),
		command(Prune{}),
	}
}

// Verify checks the database's structure, indexes and checksums.
type Verify struct{}

func (Verify) get(ctx context.Context, s *Service) (storage.Verification, error) {
	return s.DB.Verify(ctx)
}

// Buckets asks for the names of the file's buckets.
type Buckets struct{}

func (Buckets) get(_ context.Context, s *Service) ([]string, error) { return s.DB.Buckets() }

// Dump lists the keys and values of a bucket.
type Dump struct{ Bucket string }

func (l Dump) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.DumpRow, error] {
	return skip(w.Offset, s.DB.Dump(ctx, l.Bucket, []byte(w.Cursor)))
}

func (Dump) cursor(row storage.DumpRow) string { return string(row.Key) }

// Prunable asks what a Prune would delete.
type Prunable struct{ Before time.Time }

func (q Prunable) get(_ context.Context, s *Service) (storage.Pruned, error) {
	return s.DB.Prunable(q.Before)
}

// Prune deletes the items and run logs from before a time.
type Prune struct{ Before time.Time }

func (c Prune) apply(ctx context.Context, s *Service) (storage.Pruned, error) {
	// A new item may be old enough to prune, and a rule may star it or send it.
	if _, err := (ApplyRules{}).apply(ctx, s); err != nil {
		return storage.Pruned{}, err
	}
	pruned, err := s.DB.Prune(ctx, c.Before)
	if s.Index != nil && pruned.Items > 0 {
		s.Index.Refresh()
	}
	return pruned, err
}

// backup emits a consistent copy of the file, in pieces.
type backup struct{}

func (backup) run(ctx context.Context, s *Service, emit func([]byte)) (None, error) {
	return None{}, s.DB.Backup(emitWriter{ctx, emit})
}

type emitWriter struct {
	ctx  context.Context
	emit func([]byte)
}

func (w emitWriter) Write(p []byte) (int, error) {
	w.emit(p)
	return len(p), context.Cause(w.ctx)
}

// Backup copies a database to a file, which it replaces only with a whole copy,
// and returns its size.
func Backup(ctx context.Context, c Client, path string) (size int64, err error) {
	if err := mayReplace(ctx, c, path); err != nil {
		return 0, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name()) //nolint:errcheck // Gone already after the rename.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	_, err = Run(ctx, c, backup{}, func(piece []byte) {
		size += int64(len(piece))
		if _, err := draft.Write(piece); err != nil {
			stop(err)
		}
	})
	if err := errors.Join(cmp.Or(context.Cause(ctx), err), draft.Sync(), draft.Close()); err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return size, os.Rename(draft.Name(), path)
}

// mayReplace refuses a folder, a database that is in use, and one that is no copy of this one.
func mayReplace(ctx context.Context, c Client, path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name the file to write", path)
	}
	target, err := storage.OpenReadOnly(path)
	if errors.Is(err, storage.ErrLocked) {
		return err // Its holder would go on writing to a file that no longer has a name.
	} else if err != nil {
		return nil // There is no database to lose.
	}
	defer target.Close()
	ours, err := Get(ctx, c, Stats{})
	if theirs, unread := target.Stats(); err == nil && unread == nil && theirs.ID != ours.ID {
		return fmt.Errorf("%s is another database, and no earlier copy of this one; remove it first, or name another file", path)
	}
	return err
}
