package export

import (
	"cmp"
	"context"
	"io"

	"github.com/tiptoe/tiptoe/internal/lists"
)

// OPML writes the subscriptions that have a tag, or if it is empty all, and the
// scheduled crawls. They are collected first, to be grouped into folders.
func (e Exporter) OPML(ctx context.Context, w io.Writer, title, tag string) error {
	var entries []lists.Entry
	for feed, err := range e.Store.Feeds(ctx) {
		if err != nil {
			return err
		}
		if feed.Subscribed && (tag == "" || feed.HasTag(tag)) {
			if e.FeedTitles {
				feed.Name = cmp.Or(feed.Name, feed.Title)
			}
			entries = append(entries, lists.Entry{
				URL: feed.URL, Name: feed.Name, Color: feed.Color, Tags: feed.Tags, Hidden: feed.Hidden,
				FullText: feed.FullText, Article: feed.Article, Follow: feed.Follow, Render: feed.Render.Mode,
			})
			e.Progress()
		}
	}
	if tag != "" {
		return lists.WriteOPML(w, title, entries)
	}
	var crawls []lists.Crawl
	for s, err := range e.Store.Schedules(ctx) {
		if err != nil {
			return err
		}
		if s.Every == 0 {
			continue
		}
		seed, err := e.Store.Seed(s.Seed)
		if err != nil {
			return err
		}
		crawls = append(crawls, lists.Crawl{Seed: seed, Every: s.Every, MaxPages: s.MaxPages, MaxPagesPerHost: s.MaxPagesPerHost})
	}
	return lists.WriteOPML(w, title, entries, crawls...)
}
