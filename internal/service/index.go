package service

import (
	"context"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/storage"
)

// indexRest lets one update serve the results of many feeds.
const indexRest = 200 * time.Millisecond

// An Index is a search index that is updated in the background, so that an
// impatient searcher cannot interrupt the work.
type Index struct {
	*search.Index
	stale    chan struct{}
	stop     context.CancelFunc
	updating sync.WaitGroup

	mu sync.Mutex
	// next is closed at the end of the next update to start.
	next chan struct{}
}

// StartIndex opens the index of a database. The caller must close it.
func StartIndex(db *storage.DB, log Log) (*Index, error) {
	index, err := search.Open(db.Path(), db)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	x := &Index{Index: index, stale: make(chan struct{}, 1), stop: stop, next: make(chan struct{})}
	x.updating.Go(func() { x.keepUpdated(ctx, log) })
	return x, nil
}

// Close stops the updates, and closes the index.
func (x *Index) Close() error {
	x.stop()
	x.updating.Wait()
	return x.Index.Close()
}

// Refresh asks for an update. The channel is closed when the index holds all
// that was stored before the call, or has failed to.
func (x *Index) Refresh() <-chan struct{} {
	x.mu.Lock()
	defer x.mu.Unlock()
	select {
	case x.stale <- struct{}{}:
	default:
	}
	return x.next
}

// keepUpdated makes the updates that are asked for. One that fails is logged
// and stops nothing, since the index can always be rebuilt.
func (x *Index) keepUpdated(ctx context.Context, log Log) {
	for failing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-x.stale:
		}
		x.mu.Lock()
		done := x.next
		x.next = make(chan struct{})
		x.mu.Unlock()

		err := x.Update(ctx, nil)
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("searches will miss new items until the index can be updated: %v", err)
		}
		failing = err != nil
		close(done)
		select {
		case <-ctx.Done():
		case <-time.After(indexRest):
		}
	}
}
