package crawlview

import (
	"testing"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

func TestAFileThatWasNeverRequestedStopsAtTheFirstGate(t *testing.T) {
	f := newFunnel([]storage.Tally{
		{Outcome: "page", Count: 5}, {Outcome: "skipped", Reason: filters.ContentType, Count: 3},
		{Outcome: "rejected", Reason: filters.ContentType, Count: 1}, {Outcome: "skipped", Reason: filters.RobotsDisallow, Count: 2},
	}, func(filters.Reason, storage.State) string { return "" })
	passed := map[string]int64{}
	for _, g := range f.Gates {
		passed[g.Name] = g.Passed
	}
	if passed["link"] != 8 || passed["network"] != 6 || passed["type"] != 5 {
		t.Errorf("got %v", passed)
	}
}
