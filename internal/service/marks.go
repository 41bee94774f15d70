package service

import (
	"context"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func markRequests() []Handler { return []Handler{command(Mark{}), command(MarkAllRead{})} }

// markBatch is how many items one transaction of MarkAllRead marks.
const markBatch = 2000

// Mark marks items, and returns the seqs that name no item. The others are marked all the same.
type Mark struct {
	Mark storage.Mark
	Seqs []uint64
}

func (c Mark) apply(_ context.Context, s *Service) (unknown []uint64, _ error) {
	if !slices.Contains(storage.Marks(), c.Mark) {
		return nil, errorf(Invalid, "unknown mark %q: use read, unread, starred or unstarred", c.Mark)
	}
	err := s.DB.Update(func(tx *storage.Tx) error {
		for _, seq := range c.Seqs {
			if !tx.MarkItem(seq, c.Mark) {
				unknown = append(unknown, seq)
			}
		}
		return nil
	})
	return unknown, err
}

// MarkAllRead marks the selected items as read, and returns how many were unread.
type MarkAllRead struct {
	Items storage.ItemQuery
	// SeenBefore, unless it is zero, leaves out the items that arrived later.
	SeenBefore time.Time
	// Subscribed leaves out the items of the feeds that are not followed.
	Subscribed bool
}

func (c MarkAllRead) apply(ctx context.Context, s *Service) (marked int, _ error) {
	subscribed, err := SubscribedFeeds(ctx, s)
	if err != nil {
		return 0, err
	}
	c.Items.Unread = true
	var seqs []uint64
	for item, err := range (Items{c.Items}).list(ctx, s, Window{}) {
		if err != nil {
			return 0, err
		}
		if (!c.Subscribed || subscribed[item.FeedID]) && (c.SeenBefore.IsZero() || !item.FirstSeen.After(c.SeenBefore)) {
			seqs = append(seqs, item.Seq)
		}
	}
	for batch := range slices.Chunk(seqs, markBatch) {
		if _, err := (Mark{storage.MarkRead, batch}).apply(ctx, s); err != nil {
			return marked, err
		}
		marked += len(batch)
	}
	return marked, nil
}
