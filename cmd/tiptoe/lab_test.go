package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// A lab runs commands in-process, on a database in a folder of its own and
// with no delay between requests, and no timeout that a slow machine could meet.
type lab struct {
	t       *testing.T
	dir, db string
	env     map[string]string
	stdin   string
}

// An outcome is what one command did.
type outcome struct {
	status         int
	stdout, stderr string
}

func newLab(t *testing.T) *lab {
	dir := t.TempDir()
	db := filepath.Join(dir, "lab.db")
	return &lab{t: t, dir: dir, db: db, env: map[string]string{"TIPTOE_DB": db, "TIPTOE_DELAY": "0", "TIPTOE_RETRY_WAIT": "1ms", "TIPTOE_TIMEOUT": "2m"}}
}

func (l *lab) getenv(name string) string { return l.env[name] }

// try runs a command, whatever its status.
func (l *lab) try(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	status := run(l.t.Context(), args, strings.NewReader(l.stdin), &stdout, &stderr, l.getenv)
	return outcome{status, stdout.String(), stderr.String()}
}

// exits runs a command that must end with this status.
func (l *lab) exits(status int, args ...string) outcome {
	l.t.Helper()
	got := l.try(args...)
	if got.status != status {
		l.t.Fatalf("tiptoe %q exited %d, want %d\n%s%s", args, got.status, status, got.stdout, got.stderr)
	}
	return got
}

// run runs a command that must succeed.
func (l *lab) run(args ...string) outcome {
	l.t.Helper()
	return l.exits(exitDone, args...)
}

// file writes a file in the lab's folder, and returns its path.
func (l *lab) file(name, content string) string {
	l.t.Helper()
	path := filepath.Join(l.dir, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		l.t.Fatal(err)
	}
	return path
}

// rows runs a command with --json, and returns its records.
func rows[Record any](l *lab, args ...string) []Record {
	l.t.Helper()
	return parseRows[Record](l.t, l.run(append(args, "--json")...).stdout)
}

func parseRows[Record any](t *testing.T, output string) (records []Record) {
	t.Helper()
	for line := range strings.Lines(output) {
		var record Record
		if err := json.Unmarshal([]byte(line), &record); err != nil {
			t.Fatalf("%v in the line %q", err, line)
		}
		records = append(records, record)
	}
	return records
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
