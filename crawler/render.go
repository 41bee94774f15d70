package crawler

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/render"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// checkRendering returns an error if pages cannot be rendered in some way. It
// does not start the browser.
func (c Config) checkRendering(how storage.Rendering) error {
	switch how.Mode {
	case storage.RenderNever:
		return nil
	case storage.RenderAuto, storage.RenderAlways:
		_, err := render.Find(c.Browser)
		return err
	}
	return fmt.Errorf("unknown way to render, %q: use auto or always", how.Mode)
}

// route returns the route in an address as it was typed, if pages are rendered.
func (c Config) route(typed string) string {
	if c.Render.Mode == storage.RenderNever {
		return ""
	}
	return filters.FragmentRoute(typed)
}

// withRendering returns a crawl's seeds, each with the way in which it is rendered: its own, or else the Config's.
func (c *Crawler) withRendering(options CrawlOptions) ([]storage.Seed, error) {
	seeds, checked := options.Seeds, map[storage.Rendering]bool{}
	inherit := !options.UseSeedSettings && c.config.Render != storage.Rendering{}
	if inherit {
		seeds = slices.Clone(seeds)
	}
	for i := range seeds {
		how := &seeds[i].Network.Render
		if inherit {
			*how = cmp.Or(*how, c.config.Render)
		}
		if !checked[*how] {
			if err := c.config.checkRendering(*how); err != nil {
				return nil, err
			}
			checked[*how] = true
		}
	}
	return seeds, nil
}
