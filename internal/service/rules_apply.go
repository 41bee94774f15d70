package service

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// ruleBatch is how many new items a rule tests for each transaction.
	ruleBatch = 500
	// maxPending is how many items may wait for one webhook. The rule then stops
	// at its place among the items, and goes on from there when there is room.
	maxPending = 10_000
	// A rule waits for the full text of at most maxWaiting items, and for at most textWait.
	maxWaiting = 10_000
	textWait   = time.Hour
)

// ApplyRules tests the items that each rule has not seen, marks them and queues
// their deliveries. It returns the rules as they then are, and sends nothing.
type ApplyRules struct{}

func (ApplyRules) apply(ctx context.Context, s *Service) ([]storage.Rule, error) {
	rules, err := Rules{}.get(ctx, s)
	for i := 0; i < len(rules) && err == nil; i++ {
		for more := true; more && err == nil && rules[i].Pending < maxPending; {
			more, err = s.advanceRule(ctx, &rules[i])
		}
	}
	return rules, err
}

// advanceRule tests one batch of items. Their marks, their deliveries and the
// rule's new place share a transaction, so a crash neither skips nor repeats one.
func (s *Service) advanceRule(ctx context.Context, rule *storage.Rule) (more bool, _ error) {
	batch, err := s.testItems(ctx, *rule)
	if err != nil || batch.after == rule.After && slices.Equal(batch.waiting, rule.Waiting) {
		return false, err
	}
	return true, s.DB.Update(func(tx *storage.Tx) error {
		stored, _ := tx.Rule(rule.Name)
		if stored.ID != rule.ID { // It was removed meanwhile.
			rule.After, rule.Waiting, rule.Pending = batch.after, batch.waiting, 0
			return nil
		}
		raced := stored.After != rule.After || !slices.Equal(stored.Waiting, rule.Waiting)
		if *rule = stored; raced {
			return nil
		}
		rule.After, rule.Waiting = batch.after, batch.waiting
		rule.Matched += int64(len(batch.selected))
		if rule.Mark != "" {
			for i, item := range batch.selected {
				tx.MarkItem(item.Seq, rule.Mark)
				batch.selected[i].Read = item.Read || rule.Mark == storage.MarkRead
				batch.selected[i].Starred = item.Starred || rule.Mark == storage.MarkStarred
				rule.LastRun = time.Now()
			}
		}
		if rule.Webhook.URL != "" {
			label := func(item storage.Item) string { return batch.feeds[item.FeedID].Label() }
			for _, d := range deliver.Pack(rule.Webhook.Format, batch.selected, label) {
				tx.AddDelivery(rule, d)
			}
		}
		tx.PutRule(*rule)
		return nil
	})
}

// A testedBatch is what a rule selected, and its After and Waiting after that.
type testedBatch struct {
	selected []storage.Item
	feeds    map[storage.FeedID]storage.Feed
	after    uint64
	waiting  []uint64
}

func (s *Service) testItems(ctx context.Context, rule storage.Rule) (batch testedBatch, err error) {
	batch = testedBatch{after: rule.After, feeds: map[storage.FeedID]storage.Feed{}}
	matches, err := matching(rule.Match)
	if err != nil {
		return batch, err
	}
	for item, err := range s.untested(ctx, rule) {
		if err != nil {
			return batch, err
		}
		batch.after = max(batch.after, item.Seq)
		feed, known := batch.feeds[item.FeedID]
		if !known {
			if feed, err = s.DB.FeedByID(item.FeedID); err != nil && !errors.Is(err, storage.ErrNotFound) {
				return batch, err
			}
			batch.feeds[item.FeedID] = feed
		}
		if !coversFeed(rule, feed) {
			continue
		}
		wait := false
		if item.Article == (storage.Article{}) && time.Since(item.FirstSeen).Abs() < textWait && len(batch.waiting) < maxWaiting {
			if wait, err = s.DB.WantsText(item.Seq); err != nil {
				return batch, err
			}
		}
		if wait {
			batch.waiting = append(batch.waiting, item.Seq)
		} else if matches(item) {
			batch.selected = append(batch.selected, item)
		}
	}
	return batch, nil
}

// coversFeed leaves out the feeds that --find-feeds has only sampled, unless the rule names one.
func coversFeed(rule storage.Rule, feed storage.Feed) bool {
	switch {
	case rule.Tag != "" && !feed.HasTag(rule.Tag):
		return false
	case rule.Feed != "":
		return rule.Feed == feed.URL || slices.Contains(feed.FormerURLs, rule.Feed)
	}
	return feed.Subscribed || !feed.Hidden
}

// untested yields the items that a rule is waiting for, and a batch of new ones.
func (s *Service) untested(ctx context.Context, rule storage.Rule) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		for _, seq := range rule.Waiting {
			if item, err := s.DB.Item(seq); !errors.Is(err, storage.ErrNotFound) && !yield(item, err) {
				return
			}
		}
		s.DB.Items(ctx, storage.ItemQuery{After: &storage.Cursor{All: rule.After}, Limit: ruleBatch})(yield)
	}
}
