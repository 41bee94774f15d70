package service

import (
	"context"
	"crypto/sha256"
	"iter"
	"maps"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

// A Store makes a Client look like a [storage.DB] to the packages below this
// one that read a database: search, export, deliver and blogroll.
type Store struct {
	ctx    context.Context
	client Client
}

// NewStore returns a Store. ctx governs the methods that take no context.
func NewStore(ctx context.Context, c Client) Store { return Store{ctx, c} }

// Stats is [storage.DB.Stats].
func (s Store) Stats() (storage.Stats, error) { return Get(s.ctx, s.client, Stats{}) }

// Page is [storage.DB.Page].
func (s Store) Page(id storage.URLID) (storage.Page, error) {
	return Get(s.ctx, s.client, PageByID{id})
}

// Body is [storage.DB.Body].
func (s Store) Body(digest [sha256.Size]byte) ([]byte, error) {
	return Get(s.ctx, s.client, Body{digest})
}

// Pages is [storage.DB.Pages].
func (s Store) Pages(ctx context.Context, q storage.PageQuery) iter.Seq2[storage.Page, error] {
	return Each(ctx, s.client, Pages{q})
}

// PageChanges is [storage.DB.PageChanges].
func (s Store) PageChanges(ctx context.Context, q storage.PageQuery, since storage.Cursor) iter.Seq2[storage.PageChange, error] {
	return Each(ctx, s.client, PageChanges{q, since})
}

// Feed is [storage.DB.Feed].
func (s Store) Feed(address string) (storage.Feed, error) {
	return Get(s.ctx, s.client, Feed{URL: address})
}

// Feeds is [storage.DB.Feeds].
func (s Store) Feeds(ctx context.Context) iter.Seq2[storage.Feed, error] {
	return Each(ctx, s.client, Feeds{})
}

// Item is [storage.DB.Item].
func (s Store) Item(seq uint64) (storage.Item, error) { return Get(s.ctx, s.client, Item{seq}) }

// Items is [storage.DB.Items].
func (s Store) Items(ctx context.Context, q storage.ItemQuery) iter.Seq2[storage.Item, error] {
	w := Window{Offset: q.Offset, Limit: q.Limit}
	if q.After == nil {
		return EachIn(ctx, s.client, Items{q}, w)
	}
	// Each batch starts where a cursor that had passed the earlier ones would.
	return func(yield func(storage.Item, error) bool) {
		q := q
		q.After = cloneCursor(q.After)
		inBatches(w, yield, func(w Window) (Part[storage.Item], error) {
			w.Cursor = ""
			part, err := Page(ctx, s.client, Items{q}, w)
			for _, item := range part.Rows {
				q.After.PassItem(q, item)
			}
			return part, err
		})
	}
}

// Path is [storage.DB.Path].
func (s Store) Path() string { return s.client.Path() }

// Cursor is [storage.DB.Cursor].
func (s Store) Cursor(name string) (storage.Cursor, error) { return Get(s.ctx, s.client, Cursor{name}) }

// AdvanceCursor is [storage.DB.AdvanceCursor]. It works even after the context has ended, since the items were delivered.
func (s Store) AdvanceCursor(name string, to storage.Cursor) error {
	_, err := Apply(context.WithoutCancel(s.ctx), s.client, AdvanceCursor{name, to})
	return err
}

func cloneCursor(c *storage.Cursor) *storage.Cursor {
	if c == nil {
		return nil
	}
	clone := *c
	clone.Parts, clone.Revisions = maps.Clone(c.Parts), cloneCursor(c.Revisions)
	return &clone
}

// ItemChanges is [storage.DB.ItemChanges].
func (s Store) ItemChanges(ctx context.Context, after uint64) iter.Seq2[storage.ItemChange, error] {
	return Each(ctx, s.client, ItemChanges{after})
}

// Poll is [crawler.Crawler.Poll].
func (s Store) Poll(ctx context.Context, options crawler.PollOptions) (crawler.PollSummary, error) {
	return Run(ctx, s.client, Poll{options}, options.OnFeed)
}

// Download is [crawler.Crawler.Download].
func (s Store) Download(ctx context.Context, address string) ([]byte, error) {
	return Run(ctx, s.client, Download{URL: address}, nil)
}

// FindIcons is [crawler.Crawler.FindIcons].
func (s Store) FindIcons(ctx context.Context, options crawler.IconOptions) ([]storage.Icon, error) {
	return Run(ctx, s.client, FindIcons{options}, nil)
}

// Seed is [storage.DB.Seed].
func (s Store) Seed(url string) (storage.Seed, error) { return Get(s.ctx, s.client, Seed{url}) }

// Schedules is [storage.DB.Schedules].
func (s Store) Schedules(ctx context.Context) iter.Seq2[storage.Schedule, error] {
	return Each(ctx, s.client, Schedules{})
}
