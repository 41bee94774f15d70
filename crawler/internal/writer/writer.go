// Package writer is the database's one writer. It commits changes in groups,
// so that one sync serves hundreds of pages and nobody need wait for it.
package writer

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A group is committed when it reaches either size, or has waited this long.
	groupChanges = 1024
	groupBytes   = 12 << 20
	linger       = 100 * time.Millisecond
	// While groups have at least busyGroup changes or busyBytes, the wait grows by a twentieth with each, up to
	// maxLinger. A long, fast run then rewrites fewer pages, and a crash loses little of its work.
	busyGroup = 32
	busyBytes = 64 << 10
	maxLinger = time.Second
	// hurriedLinger applies when somebody waits for the commit.
	hurriedLinger = 20 * time.Millisecond

	// Submit waits while the queue is this full.
	maxChanges = 4 * groupChanges
	maxBytes   = groupBytes + groupBytes/4
)

// ErrClosed is the error of a change that came after Close.
var ErrClosed = errors.New("the crawler is closed")

// A Change is written whole or not at all.
type Change struct {
	Apply func(*storage.Tx)
	// Size is roughly how many bytes the change holds.
	Size int
	// Committed, if set, is called on the writer's goroutine once the change is
	// on disk. It must not wait for the writer.
	Committed func()
}

// A Writer commits changes in the order in which they were submitted. After a
// failed commit it drops all further ones.
type Writer struct {
	db *storage.DB
	// always is applied at the end of every transaction.
	always  func(*storage.Tx)
	onError func(error)
	timer   *time.Timer
	stopped chan struct{}

	mu     sync.Mutex
	room   sync.Cond
	queue  []Change
	bytes  int
	dueAt  time.Time
	linger time.Duration
	closed bool
	err    error
}

// Start starts a Writer. It calls always in every transaction, and onError if a commit fails.
func Start(db *storage.DB, always func(*storage.Tx), onError func(error)) *Writer {
	w := &Writer{db: db, always: always, onError: onError, linger: linger, timer: time.NewTimer(time.Hour), stopped: make(chan struct{})}
	w.timer.Stop()
	w.room.L = &w.mu
	go w.run()
	return w
}

// Close commits what is queued, and returns the error of any failed commit.
func (w *Writer) Close() error {
	w.mu.Lock()
	w.closed = true
	w.commitWithin(0)
	w.mu.Unlock()
	<-w.stopped
	return w.err
}

// Submit queues a change. It waits only while the queue is full.
func (w *Writer) Submit(change Change) { w.submit(change, maxLinger) }

// Do commits a change and waits for it. If ctx ends first, the change is still committed.
func (w *Writer) Do(ctx context.Context, size int, apply func(*storage.Tx)) error {
	return w.await(ctx, Change{Apply: apply, Size: size}, hurriedLinger)
}

// DoNow is like Do, but does not wait for other changes to join the commit.
func (w *Writer) DoNow(ctx context.Context, apply func(*storage.Tx)) error {
	return w.await(ctx, Change{Apply: apply}, 0)
}

// Flush commits at once what has been submitted, and waits for it.
func (w *Writer) Flush(ctx context.Context) error { return w.DoNow(ctx, func(*storage.Tx) {}) }

// Nudge sees that there is a commit soon, for the sake of always. It never waits.
func (w *Writer) Nudge() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.commitWithin(maxLinger)
}

// AwaitRoom waits while the queue is full.
func (w *Writer) AwaitRoom() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaitRoom()
}

func (w *Writer) awaitRoom() {
	for (len(w.queue) >= maxChanges || w.bytes >= maxBytes) && !w.closed {
		w.room.Wait()
	}
}

func (w *Writer) await(ctx context.Context, change Change, wait time.Duration) error {
	committed := make(chan struct{})
	change.Committed = func() { close(committed) }
	w.submit(change, wait)
	select {
	case <-committed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-w.stopped:
	}
	select {
	case <-committed:
		return nil
	default:
		if w.err != nil {
			return w.err
		}
		return ErrClosed
	}
}

func (w *Writer) submit(change Change, wait time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.awaitRoom(); w.closed {
		return
	}
	w.queue = append(w.queue, change)
	if w.bytes += change.Size; len(w.queue) >= groupChanges || w.bytes >= groupBytes {
		wait = 0
	}
	w.commitWithin(wait)
}

func (w *Writer) commitWithin(wait time.Duration) {
	wait = min(wait, w.linger)
	if due := time.Now().Add(wait); w.dueAt.IsZero() || due.Before(w.dueAt) {
		w.dueAt = due
		w.timer.Reset(wait)
	}
}

func (w *Writer) run() {
	defer close(w.stopped)
	for last := false; !last; {
		<-w.timer.C
		w.mu.Lock()
		group, busy := w.queue, len(w.queue) >= busyGroup || w.bytes >= busyBytes
		w.queue, w.bytes, w.dueAt, last = nil, 0, time.Time{}, w.closed
		if busy {
			w.linger = min(w.linger+w.linger/20, maxLinger)
		} else {
			w.linger = max(w.linger-w.linger/5, linger)
		}
		w.timer.Stop()
		w.room.Broadcast()
		w.mu.Unlock()

		if err := w.commit(group); err != nil {
			w.mu.Lock()
			w.queue, w.closed, w.err = nil, true, err
			w.room.Broadcast()
			w.mu.Unlock()
			w.onError(err)
			return
		}
	}
}

func (w *Writer) commit(group []Change) error {
	err := w.db.Update(func(tx *storage.Tx) error {
		for i, change := range group {
			change.Apply(tx)
			group[i].Apply = nil // Its memory can go before the commit takes more.
		}
		w.always(tx)
		return nil
	})
	if err != nil {
		return err
	}
	for _, change := range group {
		if change.Committed != nil {
			change.Committed()
		}
	}
	return nil
}
