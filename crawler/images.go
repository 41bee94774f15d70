package crawler

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler/internal/images"
	"github.com/tiptoe/tiptoe/storage"
)

// IconOptions say whose icons to find.
type IconOptions struct {
	Feeds []IconQuery
	// Force looks again for the icons that were found lately.
	Force bool
}

// An IconQuery asks for the icon of a stored feed.
type IconQuery struct {
	// Feed is an address that the feed has or once had.
	Feed string
	// Known is the icon that the caller has been using, if any. It matters only
	// where the database remembers none.
	Known string
}

// FindIcons returns an icon for each query: the first that proves to be an
// image of the feed's own, its site's icon links, the site's og:image and
// /favicon.ico. A failure that may pass never displaces an icon that is known.
// Results are stored with the feeds, and reused for up to a week.
func (c *Crawler) FindIcons(ctx context.Context, options IconOptions) ([]storage.Icon, error) {
	if c.env.DB == nil {
		return nil, errNoDatabase
	}
	ctx, done := c.operation(ctx)
	defer done()
	queries := make([]images.IconQuery, len(options.Feeds))
	for i, query := range options.Feeds {
		queries[i] = images.IconQuery(query)
	}
	return images.FindIcons(ctx, c.env, queries, options.Force)
}

// FetchThumbnails stores the thumbnails that these items lack, one after
// another: the item's own image or else its article's og:image, if that is a
// raster image of at most 1 MB. A refusal is stored too, and is not an error.
func (c *Crawler) FetchThumbnails(ctx context.Context, seqs []uint64) error {
	if c.env.DB == nil {
		return errNoDatabase
	}
	ctx, done := c.operation(ctx)
	defer done()
	return images.FetchThumbnails(ctx, c.env, seqs)
}
