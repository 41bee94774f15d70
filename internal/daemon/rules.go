package daemon

import (
	"context"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
)

const (
	// rulesEvery is how often a failed webhook is tried when no poll ends sooner.
	rulesEvery = time.Minute
	// rulesRest lets one delivery carry the items of many feeds.
	rulesRest = time.Second
)

// runRules applies the rules to new items. Each webhook has a goroutine of its
// own, so that a slow one holds back nothing else.
func (d *Daemon) runRules(ctx context.Context) error {
	var senders sync.WaitGroup
	defer senders.Wait()
	for more := true; more; more = sleep(ctx, rulesRest) && d.rulesSoon.await(ctx, rulesEvery) {
		rules, err := service.Apply(ctx, d.service, service.ApplyRules{})
		if err != nil {
			return err
		}
		for _, rule := range rules {
			if rule.Pending == 0 {
				continue
			}
			senders.Go(func() {
				// A failure that lasts is logged once.
				if err := service.SendWebhook(ctx, d.service, rule); err != nil && ctx.Err() == nil && err.Error() != rule.LastError {
					d.config.Log.Warn("the webhook of rule %q failed: %v; it will be tried again", rule.Name, err)
				}
			})
		}
	}
	return nil
}
