package main

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// itemFilter holds the flags that select items.
type itemFilter struct {
	service.ItemSelection
	after int
}

func addItemFilter(command *cobra.Command) *itemFilter {
	f, flags := &itemFilter{}, command.Flags()
	flags.StringVar(&f.Query.Feed, "feed", "", "only the items of the feed at `URL`")
	flags.StringVar(&f.Query.Tag, "tag", "", "only the items of feeds with this `TAG`")
	flags.StringVar(&f.Match, "match", "", "only the items that a search for `QUERY` would find")
	flags.Var(sinceFlag{&f.Query.Since}, "since", "only the items of the last so long, or from a date on")
	flags.Var(countFlag{&f.Query.Limit}, "limit", "at most so many items")
	flags.BoolVar(&f.Query.Unread, "unread", false, "only the items that are not marked as read")
	flags.BoolVar(&f.Query.Starred, "starred", false, "only the starred items")
	flags.BoolVar(&f.Query.Unique, "unique", false, "show an article once, however many feeds list it")
	flags.BoolVar(&f.Revisions, "revisions", false, "include each item's earlier revisions")
	flags.BoolVar(&f.Query.Revised, "revised", false, "with --new, also the items that were revised since the cursor had them")
	flags.Var(countFlag{&f.after}, "after", "only the items whose seq is higher, in seq order")
	addCursorFlag(command, &f.Cursor, "items")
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
		c := a.client()
		return a.withItems(command, c, filter, func(items export.Items) error {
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
					if filter.Revisions {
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
		if words := strings.Fields(document.PlainText(markup[:min(len(markup), start)])); len(words) > 0 {
			return strings.Join(words[:min(len(words), 20)], " ")
		}
	}
	return "(untitled)"
}

// withItems gives write the selected items. Under --new it moves the cursor if write succeeds.
func (a *app) withItems(command *cobra.Command, c service.Client, f *itemFilter, write func(export.Items) error) error {
	if f.Cursor == "" && f.Query.Revised {
		return usagef("--revised needs --new, whose cursor says since when")
	}
	if err := cmp.Or(checkMatch(command, f.Match), a.requireDB()); err != nil {
		return err
	}
	override(command.Flags().Changed("after"), &f.Query.After, &storage.Cursor{All: uint64(f.after)})
	return a.orUnknownFeed(f.Read(command.Context(), c, write))
}

// checkMatch also refuses an empty --match, as an unset shell variable gives. It would select every item.
func checkMatch(command *cobra.Command, query string) error {
	if _, err := search.NewMatcher(query); err != nil && command.Flags().Changed("match") {
		return usagef("--match: %w", err)
	}
	return nil
}
