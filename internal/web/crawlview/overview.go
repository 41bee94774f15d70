package crawlview

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const overviewHosts = 8

type crawlPage struct {
	view.Frame
	Stats    storage.Stats
	Queued   int64
	Progress crawler.Progress
	LastRun  storage.Run
	Ranges   []view.Option
	Plot     plot
	Funnel   funnel
	hostRanking
	Clustered bool
}

// crawlFrame is the frame of every page of the crawl view.
func (s *site) crawlFrame(w http.ResponseWriter, r *request.Request, title string) (view.Frame, error) {
	f, err := s.NewFrame(w, r, view.CrawlSection, title)
	return f, cmp.Or(err, r.Err)
}

func (s *site) crawlOverview(w http.ResponseWriter, r *request.Request) (err error) {
	p := &crawlPage{}
	period := request.Choice(r, "range", "run", "hour", "day", "week")
	if p.Frame, err = s.crawlFrame(w, r, "Crawl"); err != nil {
		return err
	}
	p.Refresh = refreshOf(p.Frame)
	if p.Progress, err = service.Get(r.Context(), s.Service, service.Progress{}); err != nil {
		return err
	}
	if p.Stats, err = service.Get(r.Context(), s.Service, service.Stats{}); err != nil {
		return err
	}
	for _, tally := range p.Stats.URLs {
		if tally.Outcome == string(storage.StateQueued) {
			p.Queued += tally.Count
		}
	}
	if p.LastRun, err = service.Get(r.Context(), s.Service, service.LastRun{}); err != nil && !errors.Is(err, storage.ErrNotFound) {
		return err
	}
	if p.Crawling || p.LastRun.Command == "crawl" {
		period = cmp.Or(period, "run")
	}
	period = cmp.Or(period, "day")
	for _, name := range []string{"run", "hour", "day", "week"} {
		p.Ranges = append(p.Ranges, view.Option{Name: name, Href: r.Here("range", name), Chosen: name == period})
	}
	from, to := timeRange(period, p.LastRun, p.Crawling && !p.Ended, time.Now())
	if p.Plot, err = plotTraffic(service.Each(r.Context(), s.Service, service.Traffic{Since: from}), from, to); err != nil {
		return err
	}
	if p.Funnel, err = s.funnel(r, p.Stats); err != nil {
		return err
	}
	if p.hostRanking, err = s.rankHosts(r.Context(), overviewHosts); err != nil {
		return err
	}
	p.Clustered = p.Progress.Workers != nil
	return s.Render(w, "crawl", p)
}

// refreshOf returns the seconds between the updates of a live page.
func refreshOf(f view.Frame) int {
	switch {
	case f.Ended:
		return 0
	case f.Crawling:
		return 1
	}
	return 5
}

func timeRange(period string, last storage.Run, crawling bool, now time.Time) (from, to time.Time) {
	switch period {
	case "hour":
		return now.Add(-time.Hour), now
	case "day":
		return now.Add(-view.Day), now
	case "week":
		return now.Add(-7 * view.Day), now
	}
	if crawling {
		return cmp.Or(last.Started, now), now
	}
	return cmp.Or(last.Started, now), cmp.Or(last.Ended, now)
}

type hostView struct {
	storage.Host
	Paused bool
}

// compareHosts puts the paused hosts first, and then the busiest.
func compareHosts(a, b hostView) int {
	return cmp.Or(view.One(b.Paused)-view.One(a.Paused), cmp.Compare(b.Requests, a.Requests), strings.Compare(a.Name, b.Name))
}

// A hostRanking holds the first hosts, and counts all of them and the paused ones.
type hostRanking struct {
	Hosts            []hostView
	AllHosts, Paused int
}

// rankHosts keeps only the wanted number of hosts, since there may be very many.
func (s *site) rankHosts(ctx context.Context, wanted int) (ranking hostRanking, _ error) {
	now := time.Now()
	var first []hostView
	for host, err := range service.Each(ctx, s.Service, service.Hosts{}) {
		if err != nil {
			return ranking, err
		}
		row := hostView{host, host.PausedUntil.After(now)}
		ranking.AllHosts++
		ranking.Paused += view.One(row.Paused)
		// After the first cut, the slice starts with the best so far, in order.
		if ranking.AllHosts > 2*wanted && compareHosts(row, first[wanted-1]) > 0 {
			continue
		}
		first = append(first, row)
		if len(first) == 2*wanted {
			slices.SortFunc(first, compareHosts)
			first = first[:wanted]
		}
	}
	slices.SortFunc(first, compareHosts)
	ranking.Hosts = first[:min(len(first), wanted)]
	return ranking, nil
}
