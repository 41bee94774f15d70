package crawler

import (
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/crawl"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/sample"
	"github.com/tiptoe/tiptoe/storage"
)

// LinkGraph returns the links between a database's pages. It needs no Crawler, and db may be read-only.
func LinkGraph(db *storage.DB) storage.Graph { return run.LinkGraph(db) }

func findsFeeds(seed storage.Seed) bool { return seed.FindFeeds }

// crawlAndFindFeeds makes a run of the ordinary seeds, if there are any, and then one of the seeds with FindFeeds.
func (c *Crawler) crawlAndFindFeeds(ctx context.Context, settings crawl.Options, onPage func(*Page)) (summary CrawlSummary, err error) {
	ordinary := settings
	ordinary.Seeds = slices.DeleteFunc(slices.Clone(settings.Seeds), findsFeeds)
	settings.Seeds = slices.DeleteFunc(slices.Clone(settings.Seeds), func(seed storage.Seed) bool { return !seed.FindFeeds })
	if len(ordinary.Seeds) > 0 {
		if summary, err = c.crawl(ctx, ordinary, onPage); err != nil {
			return summary, err
		}
	}
	if settings.MaxPages > 0 {
		settings.MaxPages -= int(summary.Count(string(storage.StatePage))) - summary.Unchanged
		if settings.MaxPages <= 0 {
			summary.Ending = storage.EndLimit
			return summary, nil
		}
	}
	running, err := sample.New(c.env, c.shared.logs, settings)
	if err != nil {
		return summary, err
	}
	defer c.track(running)()
	sampled, err := running.Run(ctx)
	if len(ordinary.Seeds) == 0 {
		return summaryOf(sampled), err
	}
	summary.Seeds, summary.Tallies = append(summary.Seeds, sampled.Seeds...), append(summary.Tallies, sampled.Tallies...)
	summary.Ended, summary.Items, summary.Queued = sampled.Ended, summary.Items+sampled.Items, summary.Queued+sampled.Queued
	if sampled.Ending != storage.EndDone {
		summary.Ending = sampled.Ending
	}
	return summary, err
}
