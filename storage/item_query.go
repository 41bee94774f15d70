package storage

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"
)

// An ItemQuery selects items. Its zero value selects all, newest first.
type ItemQuery struct {
	// Feed is an address that a feed has or once had.
	Feed string
	Tag  string
	// SkipHidden leaves out the feeds that are hidden.
	SkipHidden bool
	// Unread and Starred select only the items with those marks.
	Unread, Starred bool
	// Since leaves out the items whose Date is earlier.
	Since time.Time
	// Unique shows an article only in the selected feed that listed it first. Items
	// are one article if they lead to one address, or have the same title and text.
	Unique bool
	// After selects what a cursor has not had, in the order of Seq.
	After *Cursor
	// Revised, with After, first gives the items that the cursor has had and that
	// were revised since.
	Revised bool
	// UpTo, unless it is zero, leaves out the items with a higher Seq, which arrived later.
	UpTo uint64
	// OlderThan, in a list of the newest first, goes on after that item.
	OlderThan ItemPosition
	// Offset skips items, and Limit ends the list. Zero is no limit.
	Offset, Limit int
}

// An ItemPosition is where an item stands among the newest first: its Date and its Seq.
type ItemPosition struct {
	Date time.Time
	Seq  uint64
}

// rank returns the first half of the place's key in the timeline.
func (p ItemPosition) rank(tx *Tx) uint64 {
	// A date that was read back may be a microsecond off the one that was ranked.
	rank := timeRank(p.Date)
	for _, near := range []uint64{rank - 1, rank + 1} {
		if tx.bucket(timelineBucket).Get(numberKey(near, p.Seq)) != nil {
			return near
		}
	}
	return rank
}

func (q ItemQuery) selectsFeeds() bool { return q.Feed != "" || q.Tag != "" || q.SkipHidden }

// Items yields the selected items. If q.Feed is unknown, the error is ErrNotFound.
func (db *DB) Items(ctx context.Context, q ItemQuery) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		s, err := read(db, func(tx *Tx) (*selection, error) {
			s, err := newSelection(tx, q)
			if err == nil && q.After != nil {
				s.findLastRevision(tx)
			}
			return s, err
		})
		if err != nil {
			yield(Item{}, err)
			return
		}
		var items iter.Seq2[Item, error]
		switch {
		case q.Feed != "", q.After != nil && q.selectsFeeds():
			items = s.byFeed(ctx, db)
		case q.After != nil:
			items = s.bySeq(ctx, db)
		default:
			items = s.byTime(ctx, db)
		}
		if q.After != nil && q.Revised {
			for item, err := range s.revised(ctx, db) {
				if !yield(item, err) || err != nil {
					return
				}
			}
		}
		items(yield)
	}
}

// A selection is an ItemQuery under way.
type selection struct {
	ItemQuery
	feeds     map[FeedID]bool // nil selects all
	firstRank uint64          // that of OlderThan
	lastRank  uint64
	lastSeq   uint64 // leaves out what a running poll adds meanwhile
	passed    int
	names     feedNames

	lastRevision uint64
	titles       map[uint64][]listing // only for a file of format 1
}

// A candidate is what the indexes know of an item.
type candidate struct {
	listing
	link uint64
}

func newSelection(tx *Tx, q ItemQuery) (*selection, error) {
	s := &selection{ItemQuery: q, lastRank: math.MaxUint64, lastSeq: tx.bucket(itemBucket).Sequence(), names: feedNames{}}
	if !q.Since.IsZero() {
		s.lastRank = timeRank(q.Since)
	}
	if q.UpTo != 0 {
		s.lastSeq = min(s.lastSeq, q.UpTo)
	}
	if q.OlderThan.Seq != 0 {
		s.firstRank = q.OlderThan.rank(tx)
	}
	if !q.selectsFeeds() {
		return s, nil
	}
	s.feeds = map[FeedID]bool{}
	choose := func(id FeedID, tags []string, hidden bool) {
		if (q.Tag == "" || Feed{Tags: tags}.HasTag(q.Tag)) && (!q.SkipHidden || !hidden) {
			s.feeds[id] = true
		}
	}
	if q.Feed == "" {
		for _, feed := range tx.feedSummaries() {
			choose(feed.ID, feed.Tags, feed.Hidden)
		}
		return s, nil
	}
	feed, ok := tx.Feed(q.Feed)
	if !ok {
		return nil, fmt.Errorf("feed %s: %w", q.Feed, ErrNotFound)
	}
	choose(feed.ID, feed.Tags, feed.Hidden)
	return s, nil
}

func (s *selection) covers(l listing) bool {
	return (s.feeds == nil || s.feeds[l.feed]) && l.rank <= s.lastRank && l.seq <= s.lastSeq
}

// take decides on the next candidate in order.
func (s *selection) take(tx *Tx, c candidate) (Item, step) {
	if s.After != nil && c.seq <= s.After.ofFeed(c.feed) {
		return Item{}, skip
	}
	return s.takeAgain(tx, c)
}

// takeAgain is take, whether or not the cursor has had the candidate.
func (s *selection) takeAgain(tx *Tx, c candidate) (Item, step) {
	if s.Limit > 0 && s.passed-s.Offset >= s.Limit {
		return Item{}, stop
	}
	if c.rank < s.firstRank || c.rank == s.firstRank && c.seq <= s.OlderThan.Seq {
		return Item{}, skip
	}
	if !s.covers(c.listing) || s.Unique && s.isCopy(tx, c) {
		return Item{}, skip
	}
	if s.Unread && !tx.hasFlag(c.seq, unreadFlag) || s.Starred && !tx.hasFlag(c.seq, starredFlag) {
		return Item{}, skip
	}
	if s.passed++; s.passed <= s.Offset {
		return Item{}, skip
	}
	item, ok := s.names.item(tx, c.seq)
	if s.After != nil && item.RevisionSeq > s.lastRevision {
		item.RevisionSeq = 0
	}
	return item, keepIf(ok)
}

func (s *selection) byTime(ctx context.Context, db *DB) iter.Seq2[Item, error] {
	index := timelineBucket
	if s.Starred {
		index = starredBucket
	} else if s.Unread {
		index = unreadBucket
	}
	return scan(ctx, db, span{bucket: index, start: numberKey(s.firstRank)}, func(tx *Tx, key, value []byte) (Item, step) {
		c := candidate{listing{numberAt(key, 1), FeedID(numberAt(value, 0)), numberAt(key, 0)}, numberAt(value, 1)}
		if c.rank > s.lastRank {
			return Item{}, stop
		}
		return s.take(tx, c)
	})
}

func (s *selection) bySeq(ctx context.Context, db *DB) iter.Seq2[Item, error] {
	type owner struct {
		Feed FeedID `cbor:"21,keyasint"`
	}
	if s.After.All >= s.lastSeq {
		return none[Item]
	}
	return scan(ctx, db, span{bucket: itemBucket, start: numberKey(s.After.All + 1)}, func(tx *Tx, key, value []byte) (Item, step) {
		feed := unpack[owner](tx, itemBucket, key, value).Feed
		return s.take(tx, tx.identity(feed, numberAt(key, 0)).candidate(feed))
	})
}

// byFeed reads the selected feeds' identities, and so never touches the rest.
func (s *selection) byFeed(ctx context.Context, db *DB) iter.Seq2[Item, error] {
	candidates, err := read(db, func(tx *Tx) (candidates []candidate, _ error) {
		for feed := range s.feeds {
			var had uint64
			if s.After != nil {
				had = min(s.After.ofFeed(feed), s.lastSeq)
			}
			for known := range tx.identitiesAfter(feed, had) {
				if !known.Pruned {
					candidates = append(candidates, known.candidate(feed))
				}
			}
		}
		return candidates, nil
	})
	if err != nil {
		return failed[Item](err)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		if s.After == nil && a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return cmp.Compare(a.seq, b.seq)
	})
	return func(yield func(Item, error) bool) {
		batches(ctx, db, yield, func(tx *Tx) (batch []Item, more bool) {
			for ; len(candidates) > 0 && len(batch) < batchResults; candidates = candidates[1:] {
				switch item, step := s.take(tx, candidates[0]); step {
				case keep:
					batch = append(batch, item)
				case stop:
					return batch, false
				}
			}
			return batch, len(candidates) > 0
		})
	}
}
