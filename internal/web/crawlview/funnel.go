package crawlview

import (
	"slices"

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
	if len(stats.URLs) > 0 {
		met := slices.DeleteFunc(slices.Clone(stats.URLs), func(t storage.Tally) bool { return t.Reason == "" && t.Outcome == string(storage.StateQueued) })
		return newFunnel(met, func(reason filters.Reason, state storage.State) string {
			return r.Link("/crawl/urls", "reason", string(reason), "state", string(state))
		}), nil
	}
	feeds, err := service.Get(r.Context(), s.Service, service.FeedSummaries{})
	if err != nil {
		return funnel{}, err
	}
	counts := map[filters.Reason]int64{}
	for _, feed := range feeds {
		if feed.Subscribed && feed.Status != "" {
			counts[feed.Reason]++
		}
	}
	var polled []storage.Tally
	for reason, count := range counts {
		polled = append(polled, storage.Tally{Reason: reason, Count: count})
	}
	f := newFunnel(polled, func(filters.Reason, storage.State) string { return r.Link("/feeds") })
	f.OfFeeds = true
	return f, nil
}

// newFunnel takes tallies, where no reason means that every gate was passed.
// link is given a state if the reason alone does not select a cause.
func newFunnel(tallies []storage.Tally, link func(filters.Reason, storage.State) string) (f funnel) {
	skipped, others := map[filters.Reason]int64{}, map[filters.Reason]int64{}
	for _, t := range tallies {
		if f.Entered += t.Count; t.Outcome == string(storage.StateSkipped) {
			skipped[t.Reason] += t.Count
		} else {
			others[t.Reason] += t.Count
		}
	}
	f.Gates = make([]gate, len(filters.Gates()))
	stop := func(at int, reason filters.Reason, count int64, state storage.State) {
		if g := &f.Gates[at]; count > 0 {
			g.Stopped, g.Causes = g.Stopped+count, append(g.Causes, cause{reason, count, link(reason, state)})
		}
	}
	requested := false
	for at, test := range filters.Gates() {
		f.Gates[at].Name = test.Name
		requested = requested || slices.Contains(test.Reasons, filters.Network)
		for _, reason := range test.Reasons {
			if !requested || skipped[reason] == 0 {
				stop(at, reason, skipped[reason]+others[reason], "")
				continue
			}
			// A file that was skipped for its name was stopped as a link, and never requested.
			stop(0, reason, skipped[reason], storage.StateSkipped)
			stop(at, reason, others[reason], storage.StateRejected)
		}
	}
	f.Passed = f.Entered
	for at := range f.Gates {
		g := &f.Gates[at]
		f.Passed -= g.Stopped
		g.Passed, g.PassedWidth, g.StoppedWidth = f.Passed, share(f.Passed, f.Entered), share(g.Stopped, f.Entered)
	}
	return f
}
