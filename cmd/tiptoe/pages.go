package main

import (
	"context"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// pageFilter holds the flags that select pages.
type pageFilter struct {
	host, cursor string
}

func addPageFilter(command *cobra.Command) *pageFilter {
	f := &pageFilter{}
	command.Flags().StringVar(&f.host, "host", "", "only the pages of this `HOST`")
	return f
}

func (f *pageFilter) query() (storage.PageQuery, error) {
	host, err := service.HostName(f.host)
	return storage.PageQuery{Host: host}, err
}

func (a *app) pagesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "pages",
		Short:   "List the stored pages, or what has changed among them",
		Example: "  tiptoe pages --host example.org\n  tiptoe pages --new=indexer --json",
		Args:    takes(0, 0, "no arguments"),
	}
	filter := addPageFilter(command)
	addCursorFlag(command, &filter.cursor, "changes")
	a.addCSVFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		query, err := filter.query()
		if err != nil {
			return err
		}
		if filter.cursor != "" {
			return a.withPageChanges(ctx, filter.cursor, query, func(_ service.Client, changes iter.Seq2[storage.PageChange, error]) error {
				return listing[storage.PageChange, report.PageChange]{
					record:   report.OfPageChange,
					headings: []string{"CHANGE", "URL", "TITLE"},
					row:      func(c storage.PageChange) []string { return []string{string(c.Change), c.Page.URL, c.Page.Title} },
					none:     "No page has changed.",
				}.print(a, changes)
			})
		}
		return listing[storage.Page, report.Page]{
			record:   report.OfPage,
			headings: []string{"URL", "SIZE", "TITLE"},
			row:      func(p storage.Page) []string { return []string{p.URL, console.Size(p.Raw().Size), p.Title} },
			none:     "No pages match; `" + a.suggest("stats") + "` shows what became of the URLs.",
		}.print(a, service.Each(ctx, a.client(), service.Pages{PageQuery: query}))
	}
	return command
}

// withPageChanges gives write what a cursor has not had, and moves it if write succeeds.
func (a *app) withPageChanges(ctx context.Context, name string, query storage.PageQuery, write func(service.Client, iter.Seq2[storage.PageChange, error]) error) error {
	return a.withCursor(ctx, "pages/"+name, func(c service.Client, batch *deliver.Batch) error {
		return write(c, batch.PageChanges(ctx, service.NewStore(ctx, c), query))
	})
}
