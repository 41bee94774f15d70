package daemon

import (
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

const (
	// commandTextWait is the longest that the command waits for an item's full text.
	commandTextWait = 2 * time.Minute
	// commandRetry is how soon a command that failed is run again, if no new item comes first.
	commandRetry   = 10 * time.Minute
	commandTimeout = time.Hour
)

// runCommand gives --exec the new items as they arrive.
func (d *Daemon) runCommand(ctx context.Context) error {
	if d.config.Command.Line == "" {
		return nil
	}
	for {
		source, wait := &finishedItems{db: d.service.DB}, time.Hour
		limited, cancel := context.WithTimeout(ctx, commandTimeout)
		err := d.config.Command.Run(limited, d.service.DB, source)
		cancel()
		if err != nil && ctx.Err() == nil {
			d.config.Log.Warn("%v", err)
			wait = commandRetry
		} else if source.waiting {
			wait = 5 * time.Second
		}
		if !d.commandSoon.await(ctx, wait) {
			return nil
		}
	}
}

// finishedItems ends a list of items before the first whose full text is on its way.
type finishedItems struct {
	db      *storage.DB
	waiting bool
}

func (f *finishedItems) Items(ctx context.Context, q storage.ItemQuery) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		for item, err := range f.db.Items(ctx, q) {
			if err == nil && item.Article == (storage.Article{}) && time.Since(item.FirstSeen).Abs() < commandTextWait {
				if f.waiting, err = f.db.WantsText(item.Seq); f.waiting {
					return
				}
			}
			if !yield(item, err) {
				return
			}
		}
	}
}
