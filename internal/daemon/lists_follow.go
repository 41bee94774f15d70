package daemon

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/lists"
)

// followLists keeps the subscriptions in step with the lists. Each list has a
// goroutine, so that a slow download does not hold up a file.
func (d *Daemon) followLists(ctx context.Context) error {
	l := d.config.Lists
	if l == nil || len(l.sources) == 0 {
		return nil
	}
	if err := d.applyLists(ctx); err != nil {
		return err
	}
	var applying sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range l.sources {
		if s.path != "" || s.url != "" {
			group.Go(func() error { return d.followList(ctx, s, &applying) })
		}
	}
	return group.Wait()
}

func (d *Daemon) followList(ctx context.Context, s *source, applying *sync.Mutex) error {
	for {
		list, err := d.nextList(ctx, s)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			d.config.Lists.log.Warn("list %s cannot be used, so nothing was changed: %v", s.name, err)
			applying.Lock()
			s.unusable = true
			d.noteListed()
			applying.Unlock()
			continue
		}
		applying.Lock()
		d.config.Lists.accept(s, list)
		err = d.applyLists(ctx)
		applying.Unlock()
		if err != nil {
			return err
		}
	}
}

// nextList waits for a list's next version.
func (d *Daemon) nextList(ctx context.Context, s *source) (lists.List, error) {
	if s.url != "" && sleep(ctx, time.Until(s.readAt)) {
		return d.download(ctx, s)
	}
	for sleep(ctx, fileCheckEvery) {
		if list, changed, err := s.rereadFile(time.Now()); changed || err != nil {
			return list, err
		}
	}
	return lists.List{}, ctx.Err()
}

// noteListed records the addresses that the lists name now.
func (d *Daemon) noteListed() {
	listed := map[string]bool{}
	for _, s := range d.config.Lists.sources {
		for _, entry := range s.list.Entries {
			listed[entry.URL] = listed[entry.URL] || !s.unusable
		}
	}
	d.listed.Store(&listed)
}

// IsListed reports whether a list names an address now.
func (d *Daemon) IsListed(address string) bool {
	listed := d.listed.Load()
	return listed != nil && (*listed)[address]
}

func (d *Daemon) applyLists(ctx context.Context) error {
	d.noteListed()
	var entries []lists.Entry
	whole := true
	for _, s := range d.config.Lists.sources {
		for _, entry := range s.list.Entries {
			if s.unusable {
				// A list's earlier version keeps subscriptions, but brings none back.
				if feed, _ := d.service.DB.Feed(entry.URL); !feed.Subscribed {
					continue
				}
			}
			entries = append(entries, entry)
		}
		whole = whole && s.whole
	}
	feeds, err := d.feeds(ctx)
	if err != nil {
		return err
	}
	changes, err := applyEntries(d.service.DB, feeds, entries, whole)
	if changes.spared > 0 {
		d.config.Log.Warn("keeping %s that no list names, since a list is unread or has a new faulty line", console.Count(changes.spared, "subscription"))
	}
	if errors.Is(err, errUnchanged) {
		return nil
	} else if err != nil {
		return err
	}
	d.config.Log.Note("Followed the list: %d added, %d edited, %d removed.", changes.added, changes.edited, changes.removed)
	d.schedule.wakeNow()
	return nil
}
