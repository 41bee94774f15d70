package run

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tiptoe/tiptoe/filters"
)

// maxWaiting bounds the goroutines that wait on the frontier for one run.
const maxWaiting = 2048

// Each calls do with the index of every job, concurrently, until the first
// error. Hosts take turns, so that one with many jobs cannot keep out the rest.
func Each[T any](ctx context.Context, jobs []T, url func(T) string, do func(ctx context.Context, i int) error) error {
	order, turn, turns := make([]int, len(jobs)), make([]int, len(jobs)), map[string]int{}
	for i, job := range jobs {
		host := filters.Host(url(job))
		order[i], turn[i] = i, turns[host]
		turns[host]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(turn[a], turn[b]) })

	group, running := errgroup.WithContext(ctx)
	group.SetLimit(maxWaiting)
	for _, i := range order {
		if running.Err() != nil {
			break
		}
		group.Go(func() error { return do(running, i) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}
