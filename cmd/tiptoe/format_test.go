package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
)

// The files in testdata are from the release of each format. They are never made
// again: later versions must read those databases, and keep every JSON field.
func TestEachReleasedFormatReadsWhole(t *testing.T) {
	for _, format := range []string{"format1", "format2"} {
		t.Run(format, func(t *testing.T) { readWhole(t, format) })
	}
}

func readWhole(t *testing.T, format string) {
	type fields = map[string]json.RawMessage
	type expectation struct {
		Command []string
		Records []fields
	}
	l := newLab(t)
	l.file("lab.db", releasedFile(t, format+".db"))
	for _, want := range parseRows[expectation](t, releasedFile(t, format+".jsonl")) {
		got, name := rows[fields](l, want.Command...), strings.Join(want.Command, " ")
		if len(got) != len(want.Records) {
			t.Fatalf("%s: %d records, want %d", name, len(got), len(want.Records))
		}
		for i, record := range want.Records {
			for field, value := range record {
				wantEqual(t, name+": "+field, parseRows[any](t, string(got[i][field])), parseRows[any](t, string(value)))
			}
		}
	}

	// Items are recognised by stored hashes, the pruned one too.
	feed := rows[report.Feed](l, "feeds")[0].URL
	again := rows[report.Poll](l, "ingest", "../../testdata/"+format+".xml", "--feed", feed)[0]
	wantEqual(t, "new, updated and duplicate items", []int{again.New, again.Updated, again.Duplicates}, []int{0, 0, 3})
}

func releasedFile(t *testing.T, name string) string {
	content, err := os.ReadFile("../../testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}
