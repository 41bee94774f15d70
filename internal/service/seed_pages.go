package service

import (
	"context"
	"errors"
	"iter"
	"slices"

	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A reach is the part of the web that a seed's scope covers.
type reach struct {
	scope *filters.Scope
	// starts holds the seed's address, and the one to which it redirects.
	starts []string
}

func (s *Service) reachOf(seed storage.Seed) (reach, error) {
	scope, err := filters.NewScope(seed.Scope, seed.Include, seed.Exclude)
	if err != nil {
		return reach{}, err
	}
	r := reach{scope, []string{seed.URL}}
	if page, err := s.DB.PageAt(seed.URL); err == nil {
		r.starts = append(r.starts, page.URL)
	} else if !errors.Is(err, storage.ErrNotFound) {
		return reach{}, err
	}
	for _, start := range r.starts {
		scope.Add(start)
	}
	return r, nil
}

func (r reach) covers(url string) bool {
	reason, _ := r.scope.Check(url)
	return reason == "" || slices.Contains(r.starts, url)
}

// siteHosts holds the hosts that crawls have met, by their registered domain.
type siteHosts map[string][]string

func siteOf(host string) string {
	if site, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return site
	}
	return host
}

func (s *Service) hostsBySite(ctx context.Context) (siteHosts, error) {
	hosts := siteHosts{}
	for log, err := range s.DB.Logs(ctx) {
		if err != nil {
			return nil, err
		}
		hosts[siteOf(log.Host)] = append(hosts[siteOf(log.Host)], log.Host)
	}
	return hosts, nil
}

// within returns the hosts on which a seed's pages may be. The empty name stands for all.
func (h siteHosts) within(seed storage.Seed, r reach) (hosts []string) {
	if seed.Scope == filters.Anywhere {
		return []string{""}
	}
	for _, start := range r.starts {
		hosts = append(hosts, h[siteOf(filters.Host(start))]...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func (s *Service) countPages(ctx context.Context, seed storage.Seed, hosts siteHosts) (count int64, _ error) {
	r, err := s.reachOf(seed)
	if err != nil {
		return 0, err
	}
	if seed.Scope == filters.Anywhere && len(seed.Include)+len(seed.Exclude) == 0 {
		stats, err := s.DB.Stats()
		return stats.Pages, err
	}
	for _, host := range hosts.within(seed, r) {
		for page, err := range s.DB.Pages(ctx, storage.PageQuery{Host: host}) {
			if err != nil {
				return 0, err
			}
			if r.covers(page.URL) {
				count++
			}
		}
	}
	return count, nil
}

// purgePages deletes the pages that a seed reaches and no other does.
func (s *Service) purgePages(ctx context.Context, seed storage.Seed) (purged int, _ error) {
	var own reach
	var others []reach
	for other, err := range s.DB.Seeds(ctx) {
		if err != nil {
			return 0, err
		}
		r, err := s.reachOf(other)
		if err != nil {
			return 0, err
		}
		if other.URL == seed.URL {
			own = r
		} else {
			others = append(others, r)
		}
	}
	hosts, err := s.hostsBySite(ctx)
	if err != nil {
		return 0, err
	}
	var ids []storage.URLID
	for _, host := range hosts.within(seed, own) {
		for u, err := range s.DB.URLs(ctx, storage.URLQuery{Host: host}) {
			if err != nil {
				return 0, err
			}
			// A later crawl must read the sitemaps again, wherever they are.
			reached := own.covers(u.URL) || u.State == storage.StateSitemap
			if reached && u.State != storage.StateSkipped && !slices.ContainsFunc(others, func(r reach) bool { return r.covers(u.URL) }) {
				ids = append(ids, u.ID)
			}
		}
	}
	const urlsPerCommit = 2000
	slices.Reverse(ids) // The seed's own redirect gives the scope, so it goes last.
	for chunk := range slices.Chunk(ids, urlsPerCommit) {
		err := s.DB.Update(func(tx *storage.Tx) error {
			for _, id := range chunk {
				if tx.ResetURL(id, "its seed was removed") {
					purged++
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return purged, err
		}
	}
	return purged, nil
}

// PageEvents lists what last happened to each page, newest first.
type PageEvents struct {
	// Seed, as a user typed it, or Host narrows the list.
	Seed, Host string
}

func (q PageEvents) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.PageEvent, error] {
	return byNumber(w, func(before uint64) iter.Seq2[storage.PageEvent, error] {
		events := s.DB.PageEvents(ctx, q.Host, before)
		if q.Seed == "" {
			return events
		}
		var r reach
		seed, err := s.findSeed(q.Seed)
		if err == nil {
			r, err = s.reachOf(seed)
		}
		if err != nil {
			return failed[storage.PageEvent](err)
		}
		return Where(events, func(event storage.PageEvent) bool { return r.covers(event.Page.URL) })
	})
}

func (PageEvents) cursor(event storage.PageEvent) string { return numberCursor(event.Seq) }
