package crawlview

import (
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

func TestPlotKeepsEveryRequestInItsRange(t *testing.T) {
	to := time.Date(2026, 7, 6, 13, 0, 7, 0, time.UTC)
	for _, span := range []time.Duration{0, time.Second, 98 * time.Second, 99 * time.Second, time.Hour, view.Day, 7 * view.Day, 400 * view.Day} {
		from := to.Add(-span)
		p, err := plotTraffic(func(yield func(storage.Traffic, error) bool) {
			_ = yield(storage.Traffic{At: from, Requests: 7, Failures: 1}, nil) && yield(storage.Traffic{At: to, Requests: 300}, nil)
		}, from, to)
		if err != nil {
			t.Fatal(err)
		}
		if p.Requests != 307 || p.Failures != 1 || p.Top != 400 || p.Width < minBars || p.Width > maxBars {
			t.Errorf("over %s: %+v", span, p)
		}
	}
}
