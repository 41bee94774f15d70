package crawl

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler/internal/linkcheck"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// checkLinks checks the links that lead out of the crawl, once the steps have ended.
func (c *Crawl) checkLinks(ctx context.Context) error {
	seeds := c.scope.Seeds()
	byHost := map[string]run.Address{}
	for _, seed := range seeds {
		byHost[filters.Host(seed.URL())] = seed.Address
	}
	env := *c.env
	env.Rules = new(*c.rules.of(seeds[0].Stored.Network))
	env.Rules.Limit = nil // The limit on pages does not hold for checks.
	err := linkcheck.Run(ctx, &env, linkcheck.Options{
		Covers:   func(url string) bool { return c.scope.Admits(storage.URL{URL: url}) },
		Excludes: c.scope.Excludes,
		From:     func(url string) run.Address { return byHost[filters.Host(url)] },
		Refresh:  c.options.Refresh,
	}, &c.checks)
	c.summary.LinksChecked, c.summary.LinksBroken = int(c.checks.Checked.Load()), int(c.checks.Broken.Load())
	return err
}
