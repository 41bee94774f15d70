package service

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

func urlRequests() []Handler {
	return []Handler{
		query(Stats{}), list(URLs{}), query(Why{}), list(Hosts{}), list(Runs{}),
		query(LastRun{}), list(Traffic{}),
	}
}

// Stats asks for the database's totals.
type Stats struct{}

func (Stats) get(_ context.Context, s *Service) (storage.Stats, error) { return s.DB.Stats() }

// URLs lists the URLs that were met.
type URLs struct{ storage.URLQuery }

func (q URLs) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.URL, error] {
	return byNumber(w, func(id storage.URLID) iter.Seq2[storage.URL, error] {
		q.After = id
		return s.DB.URLs(ctx, q.URLQuery)
	})
}

func (URLs) cursor(u storage.URL) string { return numberCursor(u.ID) }

// Why asks what became of an address, and which links lead to it.
type Why struct {
	URL string
	// Links is how many of those links to give. Zero is five.
	Links int
}

// An Explanation is the answer to Why.
type Explanation struct {
	// Path holds the URLs that led to the address: a seed first, the address itself last.
	Path []storage.URL
	// LinkedFrom counts the pages that link to it, and Links holds the first of their links.
	LinkedFrom int
	Links      []storage.Link
}

func (q Why) get(ctx context.Context, s *Service) (e Explanation, err error) {
	if e.Path, err = findAt(q.URL, s.DB.Why); err != nil {
		return e, err
	}
	last := &e.Path[len(e.Path)-1]
	if last.State == storage.StateQueued && last.Reason == "" {
		if host, err := s.DB.Host(filters.Host(last.URL)); err == nil && host.PausedUntil.After(time.Now()) {
			last.Reason = filters.HostPaused
			last.Detail = fmt.Sprintf("until %s, for %s", host.PausedUntil.UTC().Format(time.RFC3339), host.PauseCause)
		}
	}
	e.LinkedFrom, e.Links, err = crawler.LinkGraph(s.DB).LinkedFrom(ctx, last.URL, cmp.Or(q.Links, 5))
	return e, err
}

// Hosts lists the hosts that have been sent a request, by name.
type Hosts struct{}

func (Hosts) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Host, error] {
	return skip(w.Offset, s.DB.HostsAfter(ctx, w.Cursor))
}

func (Hosts) cursor(host storage.Host) string { return host.Name }

// Runs lists the runs, oldest first.
type Runs struct{}

func (Runs) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Run, error] {
	return byNumber(w, func(id uint64) iter.Seq2[storage.Run, error] { return s.DB.RunsAfter(ctx, id) })
}

func (Runs) cursor(run storage.Run) string { return numberCursor(run.ID) }

// LastRun asks for the run that started last.
type LastRun struct{}

func (LastRun) get(_ context.Context, s *Service) (storage.Run, error) { return s.DB.LastRun() }

// Traffic lists the seconds in which there were requests.
type Traffic struct{ Since time.Time }

func (q Traffic) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Traffic, error] {
	return byNumber(w, func(second uint64) iter.Seq2[storage.Traffic, error] {
		return s.DB.Traffic(ctx, time.Unix(max(q.Since.Unix(), int64(second)+1), 0))
	})
}

func (Traffic) cursor(t storage.Traffic) string { return numberCursor(uint64(t.At.Unix())) }
