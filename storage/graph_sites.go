package storage

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
)

// LinkingSites returns, for each of these sites, the other sites that link to
// any of its pages, by name. Sites are named as [filters.Site] names them.
func (g Graph) LinkingSites(ctx context.Context, sites []string) (map[string][]string, error) {
	c := siteCounter{hosts: map[uint32]string{}, found: map[string]map[string]bool{}, hasUsers: map[string]bool{}}
	wanted := map[string]bool{}
	for _, site := range sites {
		host, user, _ := strings.Cut(site, "/")
		wanted[host], c.found[site] = true, map[string]bool{}
		c.hasUsers[host] = c.hasUsers[host] || user != ""
	}
	var logs []uint32
	for log, err := range g.db.Logs(ctx) {
		if err != nil {
			return nil, err
		}
		host := strings.TrimPrefix(log.Host, "www.")
		if c.hosts[log.Number] = host; wanted[host] {
			logs = append(logs, log.Number)
		}
	}
	built, err := read(g.db, func(tx *Tx) (bool, error) { return tx.migrated(graphMigration), nil })
	if err == nil && !built {
		err = c.addAll(ctx, g)
	}
	for ; built && err == nil && len(logs) > 0; logs = logs[1:] {
		err = g.db.view(func(tx *Tx) error {
			for to, from := range tx.inlinks(logPrefix(logs[0]), logPrefix(logs[0])) {
				c.add(tx, from, to)
			}
			return ctx.Err()
		})
	}
	linking := make(map[string][]string, len(sites))
	for site, others := range c.found {
		linking[site] = slices.Sorted(maps.Keys(others))
	}
	return linking, err
}

type siteCounter struct {
	hosts map[uint32]string
	// hasUsers holds the hosts on which a site is a folder, so that a log does not tell the site.
	hasUsers map[string]bool
	found    map[string]map[string]bool
}

func (c siteCounter) add(tx *Tx, from, to URLID) {
	source, target := c.siteOf(tx, from), c.siteOf(tx, to)
	if others := c.found[target]; others != nil && source != target {
		others[source] = true
	}
}

func (c siteCounter) addAll(ctx context.Context, g Graph) error {
	for link, err := range g.Links(ctx, LinkQuery{}) {
		if err != nil {
			return err
		}
		source, _ := filters.Site(link.From)
		if target, _ := filters.Site(link.To); c.found[target] != nil && source != target {
			c.found[target][source] = true
		}
	}
	return nil
}

func (c siteCounter) siteOf(tx *Tx, id URLID) string {
	site := c.hosts[id.Log()]
	if c.hasUsers[site] {
		u, _ := tx.URL(id)
		site, _ = filters.Site(u.URL)
	}
	return site
}
