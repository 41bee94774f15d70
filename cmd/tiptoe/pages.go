package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func addPageFilter(command *cobra.Command) *service.PageSelection {
	s := &service.PageSelection{}
	command.Flags().StringVar(&s.Query.Host, "host", "", "only the pages of this `HOST`")
	return s
}

func (a *app) pagesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "pages",
		Short:   "List the stored pages, or what has changed among them",
		Example: "  tiptoe pages --host example.org\n  tiptoe pages --new=indexer --json",
		Args:    takes(0, 0, "no arguments"),
	}
	pages := addPageFilter(command)
	addCursorFlag(command, &pages.Cursor, "changes")
	a.addCSVFlag(command)
	command.RunE = a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
		return pages.Read(ctx, c, func(changes export.Changes) error {
			if pages.Cursor != "" {
				return listing[storage.PageChange, report.PageChange]{
					record:   report.OfPageChange,
					headings: []string{"CHANGE", "URL", "TITLE"},
					row:      func(c storage.PageChange) []string { return []string{string(c.Change), c.Page.URL, c.Page.Title} },
					none:     "No page has changed.",
				}.print(a, changes)
			}
			return listing[storage.PageChange, report.Page]{
				record:   func(c storage.PageChange) report.Page { return report.OfPage(c.Page) },
				headings: []string{"URL", "SIZE", "TITLE"},
				row: func(c storage.PageChange) []string {
					return []string{c.Page.URL, console.Size(c.Page.Raw().Size), c.Page.Title}
				},
				none: "No pages match; `" + a.suggest("stats") + "` shows what became of the URLs.",
			}.print(a, changes)
		})
	})
	return command
}
