package runs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	bolt "go.etcd.io/bbolt"
)

func openFile(t *testing.T) *bolt.DB {
	file, err := bolt.Open(filepath.Join(t.TempDir(), "runs.db"), 0o600, &bolt.Options{NoSync: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func withSet(file *bolt.DB, use func(*Set) error) error {
	return file.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucketIfNotExists([]byte("runs"))
		if err != nil {
			return err
		}
		s, err := Open(bucket)
		if err != nil {
			return err
		}
		return use(s)
	})
}

// Each transaction opens the set afresh, and some are rolled back, as if the
// process had been killed there.
func TestRunsReadAsAMapAtEveryStageOfAMerge(t *testing.T) {
	file, random := openFile(t), rand.New(rand.NewPCG(1, 2))
	model, killed, unfinished := map[string]string{}, errors.New("killed"), 0
	var batch Batch
	for round := range 300 {
		entries := []Entry{{fmt.Appendf(nil, "once %d", round), fmt.Append(nil, round)}}
		for range random.IntN(200) {
			entries = append(entries, Entry{fmt.Appendf(nil, "a key with a long start %d", random.IntN(6000)), fmt.Appendf(nil, "%060d", random.Uint64())})
		}
		err := withSet(file, func(s *Set) error {
			for _, e := range entries {
				batch.Add(e.Key, e.Value)
				if got := batch.Get(e.Key); !bytes.Equal(got, e.Value) {
					t.Fatalf("the batch has %q for %q, want %q", got, e.Key, e.Value)
				}
			}
			size, err := s.Add(&batch)
			if err = errors.Join(err, s.Merge(size)); err == nil && round%7 == 3 {
				return killed
			}
			return err
		})
		if errors.Is(err, killed) {
			continue
		}
		for _, e := range entries {
			model[string(e.Key)] = string(e.Value)
		}
		err = errors.Join(err, withSet(file, func(s *Set) error {
			if len(s.runs) > 4*fanIn {
				t.Fatalf("round %d: %d runs", round, len(s.runs))
			}
			if slices.ContainsFunc(s.runs, func(r *run) bool { return r.inputs > 0 }) {
				unfinished++
			} else if round%10 != 0 {
				return nil
			}
			compare(t, s, model, fmt.Sprint("a key with a long start ", random.IntN(10)), fmt.Sprint("once ", random.IntN(round+2)))
			return nil
		}))
		if err != nil {
			t.Fatal(err)
		}
	}
	if unfinished == 0 {
		t.Error("no merge was seen half done")
	}
}

func compare(t *testing.T, s *Set, model map[string]string, start, once string) {
	t.Helper()
	cursor := s.Cursor([]byte(start))
	for _, key := range slices.Sorted(maps.Keys(model)) {
		if key < start {
			continue
		}
		if e, _ := cursor.Next(); string(e.Key) != key || string(e.Value) != model[key] {
			t.Fatalf("got %q: %q, want %q: %q; %v", e.Key, e.Value, key, model[key], cursor.Err())
		}
	}
	if e, more := cursor.Next(); more {
		t.Fatalf("%q was never added", e.Key)
	}
	if value, err := s.Get([]byte(once)); err != nil || string(value) != model[once] {
		t.Fatalf("Get(%q) = %q, %v; want %q", once, value, err, model[once])
	}
}

func TestADamagedBlockIsAnError(t *testing.T) {
	err := withSet(openFile(t), func(s *Set) error {
		var batch Batch
		batch.Add([]byte("key"), []byte("value"))
		if _, err := s.Add(&batch); err != nil {
			return err
		}
		key, value := s.bucket.Cursor().Last()
		if err := s.bucket.Put(key, bytes.Replace(value, []byte("value"), []byte("Value"), 1)); err != nil {
			return err
		}
		if _, err := s.Get([]byte("key")); !errors.Is(err, ErrCorrupt) {
			t.Errorf("Get: %v", err)
		}
		return s.Cursor(nil).Err()
	})
	if !errors.Is(err, ErrCorrupt) {
		t.Errorf("Cursor: %v", err)
	}
}

func FuzzEntries(f *testing.F) {
	f.Add(appendEntry(nil, Entry{[]byte("key"), []byte("value")}))
	f.Add(binary.AppendUvarint([]byte{1}, 1<<63))
	f.Fuzz(func(t *testing.T, entries []byte) {
		if e, rest := cutEntry(entries); len(entries) > 0 && len(e.Key)+len(e.Value)+len(rest) >= len(entries) {
			t.Errorf("%x gave %q and %x", entries, e, rest)
		}
	})
}
