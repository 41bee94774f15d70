package service

import (
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/storage"
)

// An ItemSelection holds the filters of `items`.
type ItemSelection struct {
	// Query's Feed is an address as a user typed it. Its Limit counts the items that match.
	Query storage.ItemQuery
	// Match, if set, is a search query that the items must match.
	Match string
	// Cursor, if set, selects only what the cursor of that name has not had.
	Cursor string
	// Revisions follows each item with its earlier revisions.
	Revisions bool
}

// Read gives use the selected items. The cursor moves past those that use took, and only if it succeeds.
func (s ItemSelection) Read(ctx context.Context, c Client, use func(export.Items) error) error {
	matches, err := matching(s.Match)
	if err == nil && s.Query.Feed != "" {
		_, err = Get(ctx, c, Feed{URL: s.Query.Feed})
	}
	if err != nil {
		return err
	}
	store, query := NewStore(ctx, c), s.Query
	if s.Match != "" {
		query.Limit = 0
	}
	give := func(items export.Items) error {
		items = first(s.Query.Limit, Where(items, matches))
		if s.Revisions {
			items = WithRevisions(ctx, c, items)
		}
		return use(items)
	}
	if s.Cursor == "" {
		return give(store.Items(ctx, query))
	}
	return deliver.Run(store, "items/"+s.Cursor, func(b *deliver.Batch) error { return give(b.Items(ctx, store, query)) })
}

// matching returns the test of whether an item matches a search query. Every item matches an empty one.
func matching(query string) (func(storage.Item) bool, error) {
	if query == "" {
		return func(storage.Item) bool { return true }, nil
	}
	matcher, err := search.NewMatcher(query)
	if err != nil {
		return nil, errorf(Invalid, "%v", err)
	}
	return matcher.Matches, nil
}

// WithRevisions follows each item with its earlier revisions, newest first.
func WithRevisions(ctx context.Context, c Client, items export.Items) export.Items {
	return func(yield func(storage.Item, error) bool) {
		for item, err := range items {
			var earlier []storage.Item
			if err == nil && item.Revision > 1 {
				earlier, err = Get(ctx, c, Revisions{item})
			}
			for _, revision := range slices.Backward(append(earlier, item)) {
				if !yield(revision, err) {
					return
				}
			}
		}
	}
}

// A PageSelection holds the filters of `pages`.
type PageSelection struct {
	// Query's Host is as a user typed it.
	Query storage.PageQuery
	// Cursor, if set, selects the changes that the cursor of that name has not had. Otherwise every page counts as added.
	Cursor string
}

// Read gives use the selected pages. The cursor moves only if use succeeds.
func (s PageSelection) Read(ctx context.Context, c Client, use func(export.Changes) error) (err error) {
	if s.Query.Host, err = HostName(s.Query.Host); err != nil {
		return err
	}
	store := NewStore(ctx, c)
	if s.Cursor == "" {
		return use(export.AsAdded(store.Pages(ctx, s.Query)))
	}
	return deliver.Run(store, "pages/"+s.Cursor, func(b *deliver.Batch) error { return use(b.PageChanges(ctx, store, s.Query)) })
}
