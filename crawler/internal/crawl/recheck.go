package crawl

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// noteLowerDepth stores the shorter way that a link gives to a known URL. If that
// has been fetched, what was too deep behind it may not be now.
func (l *links) noteLowerDepth(b *batch, link storage.URL, fetched bool) {
	b.write(func(tx *storage.Tx) {
		if u, ok := tx.URL(link.ID); ok {
			u.Depth, u.ReferrerID, u.Redirected, u.FollowAgain = link.Depth, link.ReferrerID, link.Redirected, !u.FetchedAt.IsZero()
			tx.PutURL(u)
		}
	})
	if fetched {
		l.toFollowAgain = append(l.toFollowAgain, link.ID)
	}
}

func (l *links) takeFollowAgain() (ids []storage.URLID) {
	ids, l.toFollowAgain = l.toFollowAgain, nil
	return ids
}

// followAgain follows again the stored links of URLs whose depth has fallen.
func (c *Crawl) followAgain(ctx context.Context, ids []storage.URLID) error {
	return forStored(ctx, c.env, ids, func(u storage.URL) error {
		page, err := ParseStored(ctx, c.env, u.ID)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
		c.step(func(b *batch) {
			u.Depth = min(u.Depth, int(c.queue.Find(u.URL).Depth))
			b.write(func(tx *storage.Tx) {
				if stored, ok := tx.URL(u.ID); ok {
					stored.FollowAgain = false
					tx.PutURL(stored)
				}
			})
			switch {
			case page != nil:
				c.links.followPage(b, u, page, 0)
			case u.State == storage.StateRedirect:
				c.links.add(b, redirectedTo(u, u.Detail), nil)
			case c.scope.LimitsDepth() && (u.Reason == filters.NoIndex || u.State == storage.StateSitemap):
				c.links.fetchAgain(b, u.URL, newRedirectChain(u.URL)) // Its links were not stored.
			}
		})
		return nil
	})
}

// takeRechecks returns the refused URLs, if the scope has moved since the last call.
func (l *links) takeRechecks() []storage.URLID {
	if !l.scopeMoved {
		return nil
	}
	l.scopeMoved = false
	return l.refusedIDs()
}

// recheck queues the refused URLs that the link gate now admits.
func (c *Crawl) recheck(ctx context.Context, ids []storage.URLID) error {
	return forStored(ctx, c.env, ids, func(u storage.URL) error {
		c.step(func(b *batch) {
			if !c.scope.Admits(u) {
				return
			}
			if e := c.queue.Recall(u); e.State() == urlqueue.Refused {
				c.links.record(b, e, u, nil)
			}
		})
		return nil
	})
}

// forStored calls use with each URL's record, once all that came before is on disk.
func forStored(ctx context.Context, env *run.Env, ids []storage.URLID, use func(storage.URL) error) error {
	if len(ids) == 0 {
		return nil
	}
	if err := env.Writer.Flush(ctx); err != nil {
		return err
	}
	for chunk := range slices.Chunk(ids, maxUnreported) {
		records, err := env.DB.LogIndex().Records(chunk...)
		for ; err == nil && len(records) > 0; records = records[1:] {
			err = cmp.Or(context.Cause(ctx), use(records[0]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ParseStored parses a stored page again.
func ParseStored(ctx context.Context, env *run.Env, id storage.URLID) (*fetch.Page, error) {
	stored, err := env.DB.Page(id)
	if err != nil {
		return nil, err
	}
	body, err := env.DB.Body(stored.SHA256)
	if err != nil {
		return nil, err
	}
	outcome := fetch.Outcome{Kind: filters.Page, Header: stored.Header}
	request := fetch.Request{URL: stored.URL, Documents: formats.Groups()}
	env.Fetcher.Route(ctx, &fetch.Visit{Request: request, Settings: env.Rules.Settings, Rendered: stored.Rendered()}, &outcome, body)
	return outcome.Page, context.Cause(ctx)
}
