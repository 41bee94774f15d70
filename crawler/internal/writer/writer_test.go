package writer

import (
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func open(t *testing.T) *storage.DB {
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func putHost(name string) func(*storage.Tx) {
	return func(tx *storage.Tx) { tx.PutHost(storage.Host{Name: name}) }
}

func TestChangesShareACommitAndAreOnDiskWhenReported(t *testing.T) {
	db := open(t)
	synctest.Test(t, func(t *testing.T) {
		commits, reported := 0, make(chan error, 2)
		w := Start(db, func(*storage.Tx) { commits++ }, func(err error) { t.Error(err) })
		began := time.Now()
		for _, name := range []string{"a", "b"} {
			w.Submit(Change{Apply: putHost(name), Committed: func() {
				_, err := db.Host(name)
				reported <- err
			}})
		}
		if err := errors.Join(<-reported, <-reported); err != nil || commits != 1 || time.Since(began) != linger {
			t.Errorf("%d commits after %s: %v", commits, time.Since(began), err)
		}
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestAFullQueueHoldsItsCallersBack(t *testing.T) {
	db := open(t)
	synctest.Test(t, func(t *testing.T) {
		slowDisk := make(chan struct{})
		w := Start(db, func(*storage.Tx) { <-slowDisk }, func(err error) { t.Error(err) })
		submitted := 0
		go func() {
			for range 100 {
				w.Submit(Change{Apply: putHost("a"), Size: groupBytes})
				submitted++
			}
		}()
		if synctest.Wait(); submitted > 2*(maxBytes/groupBytes+1) {
			t.Errorf("%d changes were taken while the disk was stuck", submitted)
		}
		close(slowDisk)
		if synctest.Wait(); submitted != 100 {
			t.Errorf("%d changes were taken in the end", submitted)
		}
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
}

func TestAFailedCommitStopsTheWriter(t *testing.T) {
	db, failures := open(t), make(chan error, 1)
	w := Start(db, func(*storage.Tx) {}, func(err error) { failures <- err })
	err := w.DoNow(t.Context(), putHost("")) // bbolt refuses an empty key.
	if later := w.DoNow(t.Context(), putHost("a")); err == nil || !errors.Is(later, err) || !errors.Is(<-failures, err) || !errors.Is(w.Close(), err) {
		t.Errorf("got %v, and then %v", err, later)
	}
	if _, err := db.Host("a"); !errors.Is(err, storage.ErrNotFound) {
		t.Errorf("a change after the failure: %v", err)
	}
}

func TestGroupsWaitLongerWhileTheWriterIsBusy(t *testing.T) {
	db := open(t)
	synctest.Test(t, func(t *testing.T) {
		w := Start(db, func(*storage.Tx) {}, func(err error) { t.Error(err) })
		defer w.Close()
		lastWait := func(groups, changes int) (wait time.Duration) {
			for range groups {
				began, committed := time.Now(), make(chan struct{}, changes)
				for range changes {
					w.Submit(Change{Apply: func(*storage.Tx) {}, Committed: func() { committed <- struct{}{} }})
				}
				<-committed
				wait = time.Since(began)
			}
			return wait
		}
		if busy, quiet := lastWait(50, busyGroup), lastWait(13, 1); busy != maxLinger || quiet != linger {
			t.Errorf("a group waits %s when busy, and %s afterwards", busy, quiet)
		}
	})
}
