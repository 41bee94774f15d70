package crawlview

import (
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// A funnel shows how many URLs each gate stopped. Those that are queued and
// that no gate has stopped are left out, as they have yet to meet the gates.
type funnel struct {
	// OfFeeds says that nothing was crawled, so it shows the feeds' last polls.
	OfFeeds         bool
	Entered, Passed int64
	Gates           []gate
}

type gate struct {
	Name            string
	Passed, Stopped int64
	// These are widths, out of 100.
	PassedWidth, StoppedWidth float64
	Causes                    []cause
}

type cause struct {
	Reason filters.Reason
	Count  int64
	Href   string
}

func (s *site) funnel(r *request.Request, stats storage.Stats) (funnel, error) {
	counts := map[filters.Reason]int64{}
	for _, tally := range stats.URLs {
		if tally.Reason != "" || tally.Outcome != string(storage.StateQueued) {
			counts[tally.Reason] += tally.Count
		}
	}
	if len(stats.URLs) > 0 {
		return newFunnel(counts, func(reason filters.Reason) string { return r.Link("/crawl/urls", "reason", string(reason)) }), nil
	}
	for feed, err := range service.Each(r.Context(), s.Service, service.Feeds{}) {
		if err != nil {
			return funnel{}, err
		}
		if feed.Subscribed && feed.Status != "" {
			counts[feed.Reason]++
		}
	}
	f := newFunnel(counts, func(filters.Reason) string { return r.Link("/feeds") })
	f.OfFeeds = true
	return f, nil
}

// newFunnel takes counts by reason, where no reason means that every gate was passed.
func newFunnel(counts map[filters.Reason]int64, link func(filters.Reason) string) (f funnel) {
	for _, count := range counts {
		f.Entered += count
	}
	f.Passed = f.Entered
	for _, test := range filters.Gates() {
		g := gate{Name: test.Name}
		for _, reason := range test.Reasons {
			if count := counts[reason]; count > 0 {
				g.Stopped, g.Causes = g.Stopped+count, append(g.Causes, cause{reason, count, link(reason)})
			}
		}
		f.Passed -= g.Stopped
		g.Passed, g.PassedWidth, g.StoppedWidth = f.Passed, share(f.Passed, f.Entered), share(g.Stopped, f.Entered)
		f.Gates = append(f.Gates, g)
	}
	return f
}
