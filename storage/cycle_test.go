package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestACycleOfPagesIsFoundOnOpening(t *testing.T) {
	// In the larger file, only the branch pages are read.
	for _, hosts := range []int{100, 6000} {
		path := filepath.Join(t.TempDir(), "test.db")
		db := must(Open(path))
		update(t, db, func(tx *Tx) {
			for i := range hosts {
				tx.PutHost(Host{Name: fmt.Sprintf("%05d.test", i), PauseCause: strings.Repeat("x", 1500)})
			}
		})
		root := must(read(db, func(tx *Tx) (uint64, error) { return uint64(tx.bucket(hostBucket).bolt.Root()), nil }))
		size := uint64(db.bolt.Info().PageSize)
		db.Close()
		must(OpenReadOnly(path)).Close()

		// Go down to a branch that points to leaves, and point its second child back at the root.
		data := must(os.ReadFile(path))
		child := func(page uint64, i int) []byte { return data[page*size+16+16*uint64(i)+8:] }
		branch := root
		for next := root; data[next*size+8] == 1; next = binary.NativeEndian.Uint64(child(next, 1)) {
			branch = next
		}
		binary.NativeEndian.PutUint64(child(branch, 1), root)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		for _, open := range []func(string) (*DB, error){Open, OpenReadOnly} {
			if _, err := open(path); !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "reached twice") {
				t.Errorf("with %d hosts: %v", hosts, err)
			}
		}
	}
}
