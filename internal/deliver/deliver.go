// Package deliver hands what is new to its readers: `items --new`, `pages --new`,
// commands and webhooks. Each reader has a named cursor.
//
// A cursor has one reader at a time, across processes. It only advances, and only
// past what was delivered. So a delivery that fails or is killed is offered again,
// and nothing is skipped.
package deliver

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/tiptoe/tiptoe/storage"
)

// maxNameBytes bounds a cursor's name.
const maxNameBytes = 200

var (
	// ErrBusy means that another reader is using the cursor.
	ErrBusy = errors.New("in use by another reader")
	// ErrLongName means that a cursor's name is over 200 bytes.
	ErrLongName = errors.New("the cursor's name is too long")
)

// Cursors is where a database keeps its cursors. A [*storage.DB] is one.
type Cursors interface {
	// Path names the database's file. The cursors' locks are files beside it.
	Path() string
	Cursor(name string) (storage.Cursor, error)
	AdvanceCursor(name string, cursor storage.Cursor) error
}

// An ItemSource answers queries for items.
type ItemSource interface {
	Items(context.Context, storage.ItemQuery) iter.Seq2[storage.Item, error]
}

// A PageSource answers queries for changes to pages.
type PageSource interface {
	PageChanges(context.Context, storage.PageQuery, storage.Cursor) iter.Seq2[storage.PageChange, error]
}

// Run locks the cursor with this name, such as "items/default", and calls send.
// If send returns nil, the cursor advances past all that send took from the batch.
// If the cursor is locked already, Run returns [ErrBusy] at once.
func Run(db Cursors, name string, send func(*Batch) error) error {
	if len(name) > maxNameBytes {
		return ErrLongName
	}
	unlock, err := lock(db.Path(), name)
	if err != nil {
		return fmt.Errorf("cursor %s: %w", name, err)
	}
	defer unlock()
	before, err := db.Cursor(name)
	if err != nil {
		return err
	}
	batch := &Batch{before: before}
	if err := send(batch); err != nil || !batch.moved {
		return err
	}
	return db.AdvanceCursor(name, batch.passed)
}

// Start places a cursor after the item with this seq, unless it was started before.
// It is for a reader that wants only what arrives from now on.
func Start(db Cursors, name string, seq uint64) error {
	return Run(db, name, func(b *Batch) error {
		if !b.before.Started {
			b.passed, b.moved = storage.Cursor{All: seq, Started: true}, true
		}
		return nil
	})
}

// A Batch is one turn of a reader at its cursor.
type Batch struct {
	before, passed storage.Cursor
	moved          bool
}

// Items yields the selected items that the cursor has not had. Each one that is
// yielded counts as taken. If q.After is set, the items up to it are passed over.
func (b *Batch) Items(ctx context.Context, source ItemSource, q storage.ItemQuery) iter.Seq2[storage.Item, error] {
	after := b.before
	if q.After != nil {
		after.All = max(after.All, q.After.All)
	}
	q.After = &after
	return passing(b, source.Items(ctx, q), func(item storage.Item) { b.passed.PassItem(q, item) })
}

// PageChanges is like Items, for the changes to pages.
func (b *Batch) PageChanges(ctx context.Context, source PageSource, q storage.PageQuery) iter.Seq2[storage.PageChange, error] {
	return passing(b, source.PageChanges(ctx, q, b.before), func(change storage.PageChange) { b.passed.PassPage(q, change) })
}

func passing[T any](b *Batch, values iter.Seq2[T, error], pass func(T)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for value, err := range values {
			if err == nil {
				pass(value)
				b.moved = true
			}
			if !yield(value, err) {
				return
			}
		}
	}
}
