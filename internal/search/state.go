package search

import (
	"context"
	"fmt"
	"hash/crc32"
	"iter"

	"github.com/tiptoe/tiptoe/storage"
)

// layout rises with any change to what is indexed, or to how text becomes terms.
const layout = 2

// A state says what an index holds. It is committed with each batch.
type state struct {
	Layout       int
	Database     string
	Items, Pages place
	Lengths      lengths
}

// A place is how far the index has followed one of the database's logs.
type place struct {
	Seq uint64
	// Last is the last change that was indexed.
	Last changeID `json:"Witness"`
}

// A changeID tells a change from another that has the same Seq, as one does
// after a backup has been restored and used.
type changeID struct {
	Seq    uint64
	Digest uint32
}

// A change is an entry in the log of items or of pages.
type change struct {
	changeID
	// size is the length of the markup and text behind the record.
	size int64
	// record may read the database.
	record func() (record, error)
}

// A changeLog yields the changes after a Seq.
type changeLog func(ctx context.Context, source Source, after uint64) iter.Seq2[change, error]

func itemLog(ctx context.Context, source Source, after uint64) iter.Seq2[change, error] {
	return func(yield func(change, error) bool) {
		for c, err := range source.ItemChanges(ctx, after) {
			item := c.Item
			digest := crc32.ChecksumIEEE(fmt.Append(nil, c.Removed, item.Seq, item.FirstSeen.Unix(), item.Link, item.Title))
			size := len(item.Title) + len(item.Summary) + len(item.Content) + len(item.Article.Text)
			r := itemRecord(item)
			r.removed = c.Removed
			if !yield(change{changeID{c.Seq, digest}, int64(size), func() (record, error) { return r, nil }}, err) {
				return
			}
		}
	}
}

func pageLog(ctx context.Context, source Source, after uint64) iter.Seq2[change, error] {
	return func(yield func(change, error) bool) {
		for c, err := range source.PageChanges(ctx, storage.PageQuery{Distinct: true}, storage.Cursor{All: after}) {
			content := c.Page.SHA256[:]
			if c.Page.Fingerprint != 0 { // The body may be replaced with no change in the log.
				content = fmt.Append(nil, c.Page.Fingerprint)
			}
			digest := crc32.ChecksumIEEE(append([]byte(c.Page.URL), content...))
			read := func() (record, error) {
				if c.Change == storage.PageRemoved {
					return record{id: recordID(Pages, uint64(c.Page.ID)), removed: true}, nil
				}
				return pageRecord(source, c.Page)
			}
			if !yield(change{changeID{c.Seq, digest}, c.Page.Size, read}, err) {
				return
			}
		}
	}
}

// behind is how many changes the index lacks, at most.
func (s state) behind(stats storage.Stats) uint64 {
	return stats.LastItemChange - min(s.Items.Seq, stats.LastItemChange) + stats.LastPageChange - min(s.Pages.Seq, stats.LastPageChange)
}

// check returns the database's totals, and errUnusable unless the index holds
// an earlier or the present state of that very database.
func (s state) check(ctx context.Context, source Source) (storage.Stats, error) {
	stats, err := source.Stats()
	switch {
	case err != nil:
		return stats, err
	case s.Layout != layout:
		return stats, unusable("it has another layout")
	case s.Database != stats.ID:
		return stats, unusable("it is of another database")
	case s.Items.Seq > stats.LastItemChange || s.Pages.Seq > stats.LastPageChange:
		return stats, unusable("it is ahead of the database")
	}
	if err := s.Items.Last.check(ctx, source, itemLog); err != nil {
		return stats, err
	}
	return stats, s.Pages.Last.check(ctx, source, pageLog)
}

func (w changeID) check(ctx context.Context, source Source, log changeLog) error {
	if w.Seq == 0 {
		return nil
	}
	for c, err := range log(ctx, source, w.Seq-1) {
		// A change that a later one has replaced is no longer in the log, and proves nothing.
		if err == nil && c.Seq == w.Seq && c.changeID != w {
			return unusable("the database has had another history")
		}
		return err
	}
	return nil
}
