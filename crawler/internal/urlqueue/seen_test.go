package urlqueue

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

func TestAURLKeepsItsIDWhenItLeavesMemoryAndAcrossRuns(t *testing.T) {
	const inMemory = 200
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	w := writer.Start(db, func(*storage.Tx) {}, func(err error) { t.Error(err) })
	defer w.Close()
	logs, ids, random := NewLogs(db, w), map[string]storage.URLID{}, rand.New(rand.NewPCG(1, 2))

	for range 2 {
		q, err := logs.Open(t.Context(), Options{Classify: func(storage.URL) (State, uint8) { return Done, 0 }, Wake: func() {}})
		if err != nil {
			t.Fatal(err)
		}
		logs.seen.size = inMemory
		q.Load()
		for range 3000 {
			url := fmt.Sprintf("http://h%d.test/%d", random.IntN(30), random.IntN(100))
			e := q.Find(url)
			if id, known := ids[url]; e.Known != known || known && (e.ID() != id || e.State() != Done) {
				t.Fatalf("%s: known %t, id %x, state %d; want %t and %x", url, e.Known, e.ID(), e.State(), known, id)
			}
			if !e.Known {
				ids[url] = e.ID()
				q.Set(e, Done)
				w.Submit(writer.Change{Apply: func(tx *storage.Tx) {
					tx.PutURL(storage.URL{ID: e.ID(), URL: url, State: storage.StateSkipped, ReferrerID: storage.NewURLID(1, 1)})
				}})
			}
			q.Share(nil)
			if held := len(logs.seen.recent) + len(logs.seen.past); held > 2*inMemory+2 {
				t.Fatalf("%d addresses are in memory", held)
			}
		}
		if err := w.Flush(t.Context()); err != nil || q.Err() != nil {
			t.Fatal(err, q.Err())
		}
		q.Close()
	}
	if v, err := db.Verify(t.Context()); err != nil || len(v.Problems) > 0 {
		t.Error(v.Problems, err)
	}
}
