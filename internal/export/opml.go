package export

import (
	"cmp"
	"context"
	"io"

	"github.com/tiptoe/tiptoe/internal/lists"
)

// OPML writes the subscriptions that have a tag, or all if it is empty. They
// are collected first, to be grouped into folders.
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
			entries = append(entries, lists.Entry{URL: feed.URL, Name: feed.Name, Color: feed.Color, Tags: feed.Tags, Hidden: feed.Hidden, FullText: feed.FullText, Follow: feed.Follow})
			e.Progress()
		}
	}
	return lists.WriteOPML(w, title, entries)
}
