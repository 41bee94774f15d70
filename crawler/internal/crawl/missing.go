package crawl

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A stored page that answers 404 is removed only when its refresh is over. If
// at least minMissing of a host's pages did, and they are most of them, the
// site is more likely broken than emptied, and they are kept.
const minMissing = 10

// Missing describes a host whose pages were kept although they answered 404.
type Missing struct {
	Host            string
	Missing, Stored int
}

// removeMissing removes the pages that answered 404, host by host. The crawl's records must be on disk.
func (c *Crawl) removeMissing(ctx context.Context) error {
	if c.refresh.resumed || c.options.ConfirmRemovals {
		for _, seed := range c.scope.Seeds() {
			c.missingHosts[filters.Host(seed.URL())] = true // An earlier run may have left some.
		}
	}
	for _, host := range slices.Sorted(maps.Keys(c.missingHosts)) {
		missing, err := c.missingPages(ctx, host)
		if err != nil {
			return err
		}
		if (len(missing) >= minMissing || c.options.Scheduled && len(missing) > 0) && !c.options.ConfirmRemovals {
			stored, unasked, err := c.countPages(ctx, host)
			if err != nil {
				return err
			}
			// A scheduled run asks for only some pages, and those must speak for the rest.
			others := stored - len(missing) - unasked
			if len(missing) > others && (len(missing) >= minMissing || others <= 0 && stored >= minMissing) {
				c.summary.KeptMissing = append(c.summary.KeptMissing, Missing{host, len(missing), stored})
				continue
			}
		}
		for ids := range slices.Chunk(missing, maxUnreported) {
			var b batch
			b.write(func(tx *storage.Tx) {
				for _, id := range ids {
					tx.RemovePage(id)
				}
			})
			c.output.submit(b)
		}
		c.summary.Removed += len(missing)
	}
	return nil
}

func (c *Crawl) missingPages(ctx context.Context, host string) (ids []storage.URLID, err error) {
	for u, err := range c.env.DB.URLs(ctx, storage.URLQuery{Host: host, Reason: filters.HTTPStatus}) {
		if err != nil {
			return nil, err
		}
		if u.Status != http.StatusNotFound || !c.scope.Admits(storage.URL{URL: u.URL}) {
			continue
		}
		if _, err := c.env.DB.Page(u.ID); err == nil {
			ids = append(ids, u.ID)
		} else if !errors.Is(err, storage.ErrNotFound) {
			return nil, err
		}
	}
	return ids, nil
}

// countPages counts a host's stored pages that are in scope, and those of them that a scheduled run did not ask for.
func (c *Crawl) countPages(ctx context.Context, host string) (stored, unasked int, err error) {
	for page, err := range c.env.DB.Pages(ctx, storage.PageQuery{Host: host}) {
		if err != nil {
			return 0, 0, err
		}
		if !c.scope.Admits(storage.URL{URL: page.URL}) {
			continue
		}
		stored++
		if c.options.Scheduled {
			u, err := c.env.DB.URL(page.ID)
			if err != nil {
				return 0, 0, err
			}
			if u.Status != http.StatusNotFound && !c.refresh.revisits.isFresh(u) {
				unasked++
			}
		}
	}
	return stored, unasked, nil
}
