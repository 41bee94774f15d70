package storage_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/storage"
)

type panickingWriter struct{}

func (panickingWriter) Write([]byte) (int, error) { panic("in the writer") }

func TestAPanicInTheCallersCodeIsNotDamage(t *testing.T) {
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	inUpdate := func(code func()) func() error {
		return func() error {
			return db.Update(func(tx *storage.Tx) error {
				tx.PutHost(storage.Host{Name: "a.test"})
				code()
				return nil
			})
		}
	}
	var missing *storage.Host
	for name, call := range map[string]func() error{
		"a plain panic":      inUpdate(func() { panic("in the caller") }),
		"a nil pointer":      inUpdate(func() { missing.Requests++ }),
		"in another package": inUpdate(func() { _ = strings.Repeat("x", -int(storage.FormatVersion)) }),
		"a backup's writer":  func() error { return db.Backup(panickingWriter{}) },
	} {
		func() {
			defer func() { _ = recover() }()
			t.Errorf("%s: the call returned %v, and did not panic", name, call())
		}()
	}
	if _, err := db.Host("a.test"); err == nil {
		t.Error("a transaction that panicked was committed")
	}
	if err := inUpdate(func() {})(); err != nil {
		t.Errorf("a later update: %v", err)
	}
}
