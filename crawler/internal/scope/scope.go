// Package scope is the link gate of a crawl: it says which URLs the seeds reach,
// by their extent, depth and patterns, and which URLs are traps.
package scope

import (
	"errors"
	"fmt"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// maxSitemapNesting is how many indexes may stand above a sitemap.
const maxSitemapNesting = 4

// A Scope holds the seeds of one crawl. It is not safe for concurrent use.
type Scope struct {
	seeds  []*Seed
	groups []*group
	// byURL holds each seed under every URL of its path.
	byURL map[string][]*Seed
	// perOrigin counts the seeds that were given on each origin.
	perOrigin map[string]int
	// logins holds the seeds that came with a password, by host.
	logins      map[string]run.Address
	version     uint8
	limitsDepth bool
}

// A group is the seeds that have the same settings.
type group struct {
	settings storage.Seed
	area     *filters.Scope
}

// New returns the scope of some seeds.
func New(seeds []storage.Seed) (*Scope, error) {
	if len(seeds) == 0 {
		return nil, errors.New("a crawl needs at least one seed")
	}
	s := &Scope{byURL: map[string][]*Seed{}, perOrigin: map[string]int{}, logins: map[string]run.Address{}}
	for _, stored := range seeds {
		address, err := run.ParseAddress(stored.URL)
		if err != nil {
			return nil, err
		}
		if s.IsSeed(address.URL) {
			continue
		}
		stored.URL = address.URL
		group, err := s.groupFor(stored)
		if err != nil {
			return nil, err
		}
		group.area.Add(stored.URL)
		seed := &Seed{Stored: stored, Address: address, Path: []string{stored.URL}, group: group, anchor: stored.URL}
		s.seeds, s.byURL[stored.URL] = append(s.seeds, seed), []*Seed{seed}
		s.perOrigin[filters.Origin(stored.URL)]++
		s.limitsDepth = s.limitsDepth || stored.Depth != nil
		if address.Login != "" {
			s.logins[filters.Host(stored.URL)] = address
		}
	}
	return s, nil
}

func (s *Scope) groupFor(seed storage.Seed) (*group, error) {
	for _, g := range s.groups {
		other := g.settings
		sameDepth := other.Depth == seed.Depth || other.Depth != nil && seed.Depth != nil && *other.Depth == *seed.Depth
		if sameDepth && other.Scope == seed.Scope && other.NoSitemaps == seed.NoSitemaps && other.NoTraps == seed.NoTraps && other.Network == seed.Network &&
			slices.Equal(other.Include, seed.Include) && slices.Equal(other.Exclude, seed.Exclude) && slices.Equal(other.Documents, seed.Documents) {
			return g, nil
		}
	}
	if err := formats.Check(seed.Documents); err != nil {
		return nil, err
	}
	area, err := filters.NewScope(seed.Scope, seed.Include, seed.Exclude)
	if err != nil {
		return nil, err
	}
	s.groups = append(s.groups, &group{seed, area})
	return s.groups[len(s.groups)-1], nil
}

// Seeds returns the seeds, each once, in the order in which they were given.
func (s *Scope) Seeds() []*Seed { return s.seeds }

// IsSeed reports whether a URL is a seed, or one to which a seed has redirected.
func (s *Scope) IsSeed(url string) bool { return s.byURL[url] != nil }

// IsOnlySeed is like IsSeed, but false if the user gave other seeds on the same origin, as in a list of pages.
func (s *Scope) IsOnlySeed(url string) bool {
	return s.IsSeed(url) && s.perOrigin[filters.Origin(s.byURL[url][0].Stored.URL)] == 1
}

// Version changes whenever a seed's redirect moves the scope.
func (s *Scope) Version() uint8 { return s.version }

// LimitsDepth reports whether any seed has a limit on depth.
func (s *Scope) LimitsDepth() bool { return s.limitsDepth }

// Login returns the "user:password" that was given with a seed on a URL's origin.
func (s *Scope) Login(url string) string { return s.logins[filters.Host(url)].LoginFor(url) }

// Check applies the link gate, and the type gate as far as the address shows it.
func (s *Scope) Check(u storage.URL) (reason filters.Reason, detail string) {
	for _, seed := range s.byURL[u.URL] {
		if seed.Stored.URL == u.URL {
			return "", ""
		}
		if reason, detail = seed.group.area.CheckExclude(u.URL); reason == "" {
			return "", ""
		}
	}
	if reason != "" {
		return reason, detail
	}
	if reason, detail = s.checkGroups(u); reason != "" {
		return reason, detail
	}
	switch {
	case u.NoFollow:
		return filters.NoFollow, "every link to it, or the page that holds the link, says nofollow"
	case u.Expect == filters.Sitemap && u.Hops > maxSitemapNesting:
		return filters.Trap, fmt.Sprintf("under more than %d sitemap indexes", maxSitemapNesting)
	case u.Expect != "":
		return filters.CheckTrap(u.URL, 0)
	}
	if reason, detail = filters.CheckTrap(u.URL, u.Hops); reason != "" {
		return reason, detail
	}
	if reason, detail = filters.CheckExtension(u.URL); reason != "" && s.WantsDocument(u, formats.GroupOf(u.URL, "")) {
		return "", ""
	}
	return reason, detail
}

// WantsDocument reports whether a seed that reaches a URL asks for a group of documents.
func (s *Scope) WantsDocument(u storage.URL, documents string) bool {
	return slices.ContainsFunc(s.groups, func(g *group) bool {
		if !slices.Contains(g.settings.Documents, documents) {
			return false
		}
		reason, _ := g.check(u)
		return reason == ""
	})
}

// Admits reports whether Check passes a URL.
func (s *Scope) Admits(u storage.URL) bool {
	reason, _ := s.Check(u)
	return reason == ""
}

// checkGroups asks each group. Of their refusals, the one that came closest counts.
func (s *Scope) checkGroups(u storage.URL) (reason filters.Reason, detail string) {
	for _, g := range s.groups {
		refusal, cause := g.check(u)
		if refusal == "" {
			return "", ""
		}
		if reason == "" || reason == filters.OutOfScope {
			reason, detail = refusal, cause
		}
	}
	return reason, detail
}

func (g *group) check(u storage.URL) (reason filters.Reason, detail string) {
	if u.Expect == "" {
		reason, detail = g.area.Check(u.URL)
	} else {
		reason, detail = g.area.CheckExclude(u.URL) // Feeds and sitemaps may live elsewhere.
	}
	switch limit := g.settings.Depth; {
	case reason != "":
	case limit != nil && u.Depth > *limit:
		return filters.TooDeep, fmt.Sprintf("depth %d, over the limit of %d", u.Depth, *limit)
	case u.Expect == filters.Sitemap && g.settings.NoSitemaps:
		return filters.Excluded, "sitemaps are turned off"
	}
	return reason, detail
}

func (g *group) covers(url string) bool {
	reason, _ := g.area.Check(url)
	return reason != filters.OutOfScope
}

// WantsSitemaps reports whether the sitemaps of a fetched URL's origin could add to the crawl.
func (s *Scope) WantsSitemaps(u storage.URL) bool {
	return slices.ContainsFunc(s.groups, func(g *group) bool {
		tooDeep := g.settings.Depth != nil && u.Depth >= *g.settings.Depth
		return !g.settings.NoSitemaps && !tooDeep && g.covers(u.URL)
	})
}

// SettingsFor returns the settings of the seed that reaches a URL. It reports
// false for a feed or a sitemap that lies outside every seed's area.
func (s *Scope) SettingsFor(url string) (storage.Seed, bool) {
	if len(s.groups) == 1 {
		return s.groups[0].settings, true
	}
	if seeds := s.byURL[url]; seeds != nil {
		return seeds[0].group.settings, true
	}
	if at := slices.IndexFunc(s.groups, func(g *group) bool { return g.covers(url) }); at >= 0 {
		return s.groups[at].settings, true
	}
	return storage.Seed{}, false
}

// Refused reports whether a record is that of a URL which the link gate stopped.
func Refused(u storage.URL) bool {
	return u.State == storage.StateSkipped && u.Reason != filters.RobotsDisallow && u.Reason != filters.PrivateAddress
}

// Excludes reports whether any seed's exclude patterns match a URL, wherever it is.
func (s *Scope) Excludes(url string) bool {
	return slices.ContainsFunc(s.groups, func(g *group) bool {
		reason, _ := g.area.CheckExclude(url)
		return reason != ""
	})
}
