package main

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/directory"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
)

// printDirectory prints `feeds --discovered` or `feeds --suggested`.
func (a *app) printDirectory(ctx context.Context, c service.Client, suggested bool) error {
	entries, err := service.Get(ctx, c, service.Directory{Suggested: suggested})
	if err != nil {
		return err
	}
	l := listing[directory.Entry, report.Site]{
		record:   report.OfSite,
		headings: []string{"FEED", "LINKED FROM", "NEWEST", "URL"},
		row: func(e directory.Entry) []string {
			return []string{console.Shorten(cmp.Or(e.Feed.Title, e.Name), 32), console.Count(e.LinkedFrom, "site"), dash(console.When(e.Newest)), e.Feed.URL}
		},
		none: "No crawl has found a feed that you do not follow; `" + a.suggest("crawl", "--find-feeds", "URL") + "` looks for some.",
	}
	if suggested {
		l.headings = []string{"SITE", "ARTICLES", "LINKED FROM", "SUCH AS"}
		l.row = func(e directory.Entry) []string {
			return []string{e.Home, console.Number(e.Articles), console.Count(e.LinkedFrom, "site"), strings.Join(e.LinkedBy, " ")}
		}
		l.none = "The articles of your subscriptions link to no site that you do not follow."
	}
	return l.print(a, func(yield func(directory.Entry, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	})
}

func (j *exportJob) discoveredOPML() error {
	if j.command.Flags().Changed("tag") {
		return usagef("discovered feeds have no tags: give --tag or --discovered")
	}
	found, err := service.Get(j.command.Context(), j.client(), service.Directory{})
	if err != nil {
		return err
	}
	entries := make([]lists.Entry, len(found))
	for i, entry := range found {
		entries[i] = lists.Entry{URL: entry.Feed.URL, Name: entry.Feed.Title}
	}
	j.out.done.Add(int64(len(entries)))
	return j.write(func(w io.Writer) error { return lists.WriteOPML(w, j.title, entries) })
}
