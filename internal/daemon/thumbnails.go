package daemon

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// Thumbnails are fetched unasked for this many of the newest items: of each
	// poll of a feed, and of the timeline at the start. Others wait until shown.
	newestFetched = 60
	// maxQueued bounds the queue. What is dropped is queued again when shown.
	maxQueued = 10_000
	// Each host has one thumbnail in the scheduler at most, so that its feeds
	// never queue behind its pictures.
	thumbnailHosts = 16
	itemsPerTurn   = 16
)

type thumbnailRequest struct {
	host string
	seq  uint64
}

// A thumbnailQueue holds items by host. Hosts take turns.
type thumbnailQueue struct {
	// turns holds each host that has items and no worker, once.
	turns chan string

	mu     sync.Mutex
	byHost map[string][]uint64
	queued map[uint64]bool
}

func newThumbnailQueue() *thumbnailQueue {
	return &thumbnailQueue{turns: make(chan string, maxQueued+thumbnailHosts), byHost: map[string][]uint64{}, queued: map[uint64]bool{}}
}

func (q *thumbnailQueue) add(requests []thumbnailRequest) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, request := range requests {
		if q.queued[request.seq] || len(q.queued) == maxQueued {
			continue
		}
		if _, known := q.byHost[request.host]; !known {
			q.turns <- request.host
		}
		q.queued[request.seq], q.byHost[request.host] = true, append(q.byHost[request.host], request.seq)
	}
}

// take returns the items of a host's turn. The caller then calls endTurn.
func (q *thumbnailQueue) take(host string) []uint64 {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := q.byHost[host]
	turn := all[:min(len(all), itemsPerTurn)]
	q.byHost[host] = all[len(turn):]
	for _, seq := range turn {
		delete(q.queued, seq)
	}
	return turn
}

func (q *thumbnailQueue) endTurn(host string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.byHost[host]) > 0 {
		q.turns <- host
	} else {
		delete(q.byHost, host)
	}
}

// WantThumbnails has the thumbnails of the newest of these items fetched, if
// they lack them and thumbnails are on. It never waits.
func (d *Daemon) WantThumbnails(items []storage.Item) { d.thumbnails.add(d.thumbnailRequests(items)) }

func (d *Daemon) thumbnailRequests(items []storage.Item) (requests []thumbnailRequest) {
	if !d.config.Thumbnails {
		return nil
	}
	items = slices.SortedStableFunc(slices.Values(items), func(a, b storage.Item) int { return b.Date.Compare(a.Date) })
	for _, item := range items[:min(len(items), newestFetched)] {
		expired := d.config.PruneAfter > 0 && time.Since(item.Date) > d.config.PruneAfter
		if address, ok := filters.Clean(cmp.Or(item.Image, item.Link)); ok && !expired {
			requests = append(requests, thumbnailRequest{filters.Host(address), item.Seq})
		}
	}
	return requests
}

func (d *Daemon) fetchThumbnails(ctx context.Context) error {
	if !d.config.Thumbnails {
		return nil
	}
	var newest []storage.Item
	for item, err := range d.service.DB.Items(ctx, storage.ItemQuery{SkipHidden: true, Limit: newestFetched}) {
		if err != nil {
			return err
		}
		newest = append(newest, item)
	}
	d.WantThumbnails(newest)

	workers, ctx := errgroup.WithContext(ctx)
	for range thumbnailHosts {
		workers.Go(func() error {
			for {
				select {
				case <-ctx.Done():
					return nil
				case host := <-d.thumbnails.turns:
					if err := d.service.Crawler.FetchThumbnails(ctx, d.thumbnails.take(host)); err != nil {
						return err
					}
					d.thumbnails.endTurn(host)
				}
			}
		})
	}
	return workers.Wait()
}
