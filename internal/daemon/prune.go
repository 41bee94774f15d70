package daemon

import (
	"context"
	"time"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	pruneEvery = time.Hour
	// pruneRest lets one transaction serve the results of many feeds.
	pruneRest = time.Second
)

func (d *Daemon) prune(ctx context.Context) error {
	age := d.config.PruneAfter
	if age == 0 {
		return nil
	}
	for more := true; more; more = sleep(ctx, pruneRest) && d.pruneSoon.await(ctx, min(pruneEvery, age)) {
		before := time.Now().Add(-age)
		expired, err := service.Get(ctx, d.service, service.Prunable{Before: before})
		if err != nil {
			return err
		}
		if expired == (storage.Pruned{}) {
			continue
		}
		pruned, err := service.Apply(ctx, d.service, service.Prune{Before: before})
		if err != nil {
			return err
		}
		if pruned.Items > 0 {
			d.config.Log.Note("Pruned %s from before %s.", console.Count(pruned.Items, "item"), console.When(before))
		}
	}
	return nil
}
