package main

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// itemFilter holds the flags that select items.
type itemFilter struct {
	query     storage.ItemQuery
	match     string
	after     int
	revisions bool
	cursor    string
}

func addItemFilter(command *cobra.Command) *itemFilter {
	f, flags := &itemFilter{}, command.Flags()
	flags.StringVar(&f.query.Feed, "feed", "", "only the items of the feed at `URL`")
	flags.StringVar(&f.query.Tag, "tag", "", "only the items of feeds with this `TAG`")
	flags.StringVar(&f.match, "match", "", "only the items that a search for `QUERY` would find")
	flags.Var(sinceFlag{&f.query.Since}, "since", "only the items of the last so long, or from a date on")
	flags.Var(countFlag{&f.query.Limit}, "limit", "at most so many items")
	flags.BoolVar(&f.query.Unread, "unread", false, "only the items that are not marked as read")
	flags.BoolVar(&f.query.Starred, "starred", false, "only the starred items")
	flags.BoolVar(&f.query.Unique, "unique", false, "show an article once, however many feeds list it")
	flags.BoolVar(&f.revisions, "revisions", false, "include each item's earlier revisions")
	flags.BoolVar(&f.query.Revised, "revised", false, "with --new, also the items that were revised since the cursor had them")
	flags.Var(countFlag{&f.after}, "after", "only the items whose seq is higher, in seq order")
	addCursorFlag(command, &f.cursor, "items")
	return f
}

func (a *app) itemsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "items",
		Short:   "List the feeds' articles, newest first",
		Example: "  tiptoe items --since 7d --unique\n  tiptoe items --new --tag go\n  tiptoe items --new=digest --json",
		Args:    takes(0, 0, "no arguments"),
	}
	filter := addItemFilter(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return a.withItems(command, filter, func(c service.Client, items iter.Seq2[storage.Item, error]) error {
			labels := map[string]string{}
			return listing[storage.Item, report.Item]{
				record:   report.OfItem,
				headings: []string{"SEQ", "DATE", "FEED", "TITLE", "LINK"},
				row: func(item storage.Item) []string {
					if labels[item.Feed] == "" {
						feed, _ := service.Get(command.Context(), c, service.Feed{ID: item.FeedID}) // Its address will do.
						labels[item.Feed] = console.Shorten(cmp.Or(feed.Label(), item.Feed), 24)
					}
					title := console.Shorten(headline(item.Entry), 64)
					if item.Starred {
						title = "★ " + title
					}
					if filter.revisions {
						title += fmt.Sprintf(" (rev. %d)", item.Revision)
					}
					return []string{strconv.FormatUint(item.Seq, 10), console.When(item.Date), labels[item.Feed], title, item.Link}
				},
				none: "No items match.",
			}.print(a, items)
		})
	}
	return command
}

// headline returns an entry's title, or else its first words.
func headline(entry storage.Entry) string {
	if entry.Title != "" {
		return entry.Title
	}
	const start = 16 << 10
	for _, markup := range []string{entry.Summary, entry.Content} {
		if words := strings.Fields(crawler.PlainText(markup[:min(len(markup), start)])); len(words) > 0 {
			return strings.Join(words[:min(len(words), 20)], " ")
		}
	}
	return "(untitled)"
}

// withItems gives write the selected items. Under --new it moves the cursor if write succeeds.
func (a *app) withItems(command *cobra.Command, f *itemFilter, write func(service.Client, iter.Seq2[storage.Item, error]) error) error {
	ctx, query := command.Context(), f.query
	matches, err := service.Matching(f.match)
	if err = cmp.Or(err, checkMatch(command, f.match)); err != nil {
		return err
	}
	if f.match != "" {
		query.Limit = 0 // It counts the matches.
	}
	if command.Flags().Changed("after") {
		query.After = &storage.Cursor{All: uint64(f.after)}
	}
	use := func(c service.Client, items iter.Seq2[storage.Item, error]) error {
		if query.Feed != "" {
			if _, err := service.Get(ctx, c, service.Feed{URL: query.Feed}); err != nil {
				return a.orUnknownFeed(err)
			}
		}
		items = service.First(f.query.Limit, service.Where(items, matches))
		if f.revisions {
			items = withRevisions(ctx, c, items)
		}
		return write(c, items)
	}
	if f.cursor == "" && query.Revised {
		return usagef("--revised needs --new, whose cursor says since when")
	} else if f.cursor == "" {
		c := a.client()
		return use(c, service.NewStore(ctx, c).Items(ctx, query))
	}
	return a.withCursor(ctx, "items/"+f.cursor, func(c service.Client, batch *deliver.Batch) error {
		return use(c, batch.Items(ctx, service.NewStore(ctx, c), query))
	})
}

// withRevisions follows each item with its earlier revisions, newest first.
func withRevisions(ctx context.Context, c service.Client, items iter.Seq2[storage.Item, error]) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		for item, err := range items {
			revisions, revisionsErr := service.WithRevisions(ctx, c, item)
			for _, revision := range revisions {
				if !yield(revision, cmp.Or(err, revisionsErr)) {
					return
				}
			}
		}
	}
}
