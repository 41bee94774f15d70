package deliver

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, titles ...string) *storage.DB {
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	check(t, err)
	t.Cleanup(func() { db.Close() })
	publish(t, db, titles...)
	return db
}

func publish(t *testing.T, db *storage.DB, titles ...string) {
	check(t, db.Update(func(tx *storage.Tx) error {
		feed, _ := tx.Feed("feed")
		feed.URL = "feed"
		doc := storage.Document{SeenAt: time.Now()}
		for _, title := range titles {
			doc.Entries = append(doc.Entries, storage.Entry{ID: title, Title: title})
		}
		tx.Ingest(tx.PutFeed(feed), doc)
		return nil
	}))
}

// take reads a cursor, and lets the delivery end as finish says.
func take(t *testing.T, db *storage.DB, name string, finish func() error) (titles string, err error) {
	err = Run(db, name, func(batch *Batch) error {
		for item, err := range batch.Items(t.Context(), db, storage.ItemQuery{}) {
			if err != nil {
				return err
			}
			titles += item.Title
		}
		return finish()
	})
	return titles, err
}

func wantTake(t *testing.T, db *storage.DB, name, want string) {
	t.Helper()
	if got, err := take(t, db, name, func() error { return nil }); got != want || err != nil {
		t.Errorf("cursor %s gave %q, %v; want %q", name, got, err, want)
	}
}

func TestAFailedDeliveryIsOfferedAgain(t *testing.T) {
	db := open(t, "a", "b")
	if _, err := take(t, db, "c", func() error { return io.ErrClosedPipe }); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
	wantTake(t, db, "c", "ab")
	wantTake(t, db, "c", "")
	if files, _ := os.ReadDir(filepath.Dir(db.Path())); len(files) != 1 && runtime.GOOS != "windows" {
		t.Errorf("files left: %v", files)
	}
}

func TestASecondReaderIsToldThatTheCursorIsBusy(t *testing.T) {
	db := open(t, "a")
	_, err := take(t, db, "c", func() error {
		publish(t, db, "b")
		if got, err := take(t, db, "c", nil); got != "" || !errors.Is(err, ErrBusy) {
			t.Errorf("the second reader got %q, %v", got, err)
		}
		wantTake(t, db, "other", "ab")
		return nil
	})
	check(t, err)
	wantTake(t, db, "c", "b")
}

func TestRacingReadersGetEachItemOnce(t *testing.T) {
	db := open(t)
	var readers sync.WaitGroup
	got := make([]string, 4)
	for i := range got {
		readers.Go(func() {
			for n := range 10 {
				publish(t, db, fmt.Sprintf("<%d.%d>", i, n))
				titles, _ := take(t, db, "c", func() error { return nil })
				got[i] += titles
			}
		})
	}
	readers.Wait()
	rest, err := take(t, db, "c", func() error { return nil })
	check(t, err)
	if all := strings.Join(got, "") + rest; strings.Count(all, "<") != 40 {
		t.Errorf("got %s, want 40 items", all)
	}
}

func TestACursorIsStartedOnce(t *testing.T) {
	db := open(t)
	check(t, Start(db, "c", 0))
	publish(t, db, "a")
	check(t, Start(db, "c", 1))
	wantTake(t, db, "c", "a")
}

func TestACommandGetsWhatFormat1StillOwedIt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs cat")
	}
	db := open(t, "a", "b", "c")
	check(t, db.SaveCursor(fmt.Sprintf("exec/%x", sha256.Sum256([]byte("cat"))), storage.Cursor{All: 2}))
	var out bytes.Buffer
	command := Command{Line: "cat", Stdout: &out, Encode: func(w io.Writer, item storage.Item) error {
		_, err := io.WriteString(w, item.Title)
		return err
	}}
	for range 2 {
		check(t, command.Start(db, 3))
		check(t, command.Run(t.Context(), db, db))
	}
	if out.String() != "bc" {
		t.Errorf("the command got %q", &out)
	}
}
