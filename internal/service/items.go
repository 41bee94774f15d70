package service

import (
	"context"
	"fmt"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func itemRequests() []Handler {
	return []Handler{
		list(Items{}), list(ItemChanges{}), query(Item{}), query(Revisions{}), query(Thumbnail{}),
		query(ThumbnailStates{}), query(Cursor{}), command(AdvanceCursor{}),
	}
}

// Items lists items: the newest first or, with After, in the order of their
// Seq. Feed is an address as a user typed it. The Window replaces Offset and Limit.
// To read with Revised, which has no one order, use [Store.Items].
type Items struct{ storage.ItemQuery }

func (q Items) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Item, error] {
	var err error
	if q.Feed, err = s.feedFilter(ctx, q.Feed); err != nil {
		return failed[storage.Item](err)
	}
	if w.Cursor != "" {
		var micros int64
		var seq uint64
		if _, err := fmt.Sscanf(w.Cursor, "%d_%d", &micros, &seq); err != nil {
			return failed[storage.Item](badCursor())
		}
		if q.After == nil {
			q.OlderThan = storage.ItemPosition{Date: time.UnixMicro(micros), Seq: seq}
		} else {
			q.After, q.Revised = &storage.Cursor{All: max(q.After.All, seq), Parts: q.After.Parts}, false
		}
	}
	q.Offset, q.Limit = w.Offset, 0
	if w.Limit > 0 {
		q.Limit = w.Limit + 1 // One more shows whether the list goes on.
	}
	return s.DB.Items(ctx, q.ItemQuery)
}

func (Items) cursor(item storage.Item) string {
	return fmt.Sprintf("%d_%d", item.Date.UnixMicro(), item.Seq)
}

// ItemChanges lists the items whose latest change has a Seq above After.
type ItemChanges struct{ After uint64 }

func (q ItemChanges) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.ItemChange, error] {
	return byNumber(w, func(seq uint64) iter.Seq2[storage.ItemChange, error] { return s.DB.ItemChanges(ctx, max(q.After, seq)) })
}

func (ItemChanges) cursor(change storage.ItemChange) string { return numberCursor(change.Seq) }

// Item asks for one item.
type Item struct{ Seq uint64 }

func (q Item) get(_ context.Context, s *Service) (storage.Item, error) { return s.DB.Item(q.Seq) }

// Revisions asks for the earlier revisions of an item, oldest first.
type Revisions struct{ Of storage.Item }

func (q Revisions) get(_ context.Context, s *Service) ([]storage.Item, error) {
	return s.DB.Revisions(q.Of)
}

// Thumbnail asks for an item's stored picture.
type Thumbnail struct{ Seq uint64 }

func (q Thumbnail) get(_ context.Context, s *Service) (storage.Thumbnail, error) {
	return s.DB.Thumbnail(q.Seq)
}

// ThumbnailStates asks which of the items that are being shown have their
// thumbnails. A server then fetches those that are wanted.
type ThumbnailStates struct{ Items []storage.Item }

func (q ThumbnailStates) get(_ context.Context, s *Service) ([]storage.ThumbnailState, error) {
	states, err := s.DB.ThumbnailStates(q.Items, time.Now())
	var wanted []storage.Item
	for i, state := range states {
		if state == storage.ThumbnailWanted {
			wanted = append(wanted, q.Items[i])
		}
	}
	s.observer().WantThumbnails(wanted)
	return states, err
}

// Cursor asks what the reader with this name has had.
type Cursor struct{ Name string }

func (q Cursor) get(_ context.Context, s *Service) (storage.Cursor, error) {
	return s.DB.Cursor(q.Name)
}

// AdvanceCursor adds to what a reader has had.
type AdvanceCursor struct {
	Name   string
	Cursor storage.Cursor
}

func (c AdvanceCursor) apply(_ context.Context, s *Service) (None, error) {
	return None{}, s.DB.AdvanceCursor(c.Name, c.Cursor)
}
