package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) extractCommand() *cobra.Command {
	var texts []string
	command := &cobra.Command{
		Use:   "extract --field NAME=CSS[@ATTRIBUTE]...",
		Short: "Take fields from the stored pages, by CSS selectors",
		Long: `Print a row for each stored page: its URL, and for each field the text of the
first element that matches, or one of its attributes. Addresses are made
absolute. Nothing is fetched, so a selector can be tried as often as you like.`,
		Example: "  tiptoe extract --field price=.price --field picture=img.hero@src --csv\n  tiptoe extract --field heading=h1 --host example.org --new=headings --json",
		Args:    takes(0, 0, "no arguments"),
	}
	command.Flags().StringArrayVar(&texts, "field", nil, "a column, as `NAME=CSS` or NAME=CSS@ATTRIBUTE (repeatable)")
	pages := addPageFilter(command)
	addCursorFlag(command, &pages.Cursor, "changed pages")
	a.addCSVFlag(command)
	command.RunE = a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
		if len(texts) == 0 {
			return usagef("extract needs a field, such as --field price=.price")
		}
		fields, err := export.ParseFields(texts)
		if err != nil {
			return usageError{err}
		}
		exporter, onlyNew := export.Exporter{Store: service.NewStore(ctx, c), Warn: a.warnOfPage}, pages.Cursor != ""
		return pages.Read(ctx, c, func(changes export.Changes) error {
			return fieldListing(export.Columns(fields, onlyNew)).print(a, exporter.Rows(ctx, changes, fields, onlyNew))
		})
	})
	return command
}

func fieldListing(columns []string) listing[export.Row, export.Row] {
	l := listing[export.Row, export.Row]{
		record:  func(row export.Row) export.Row { return row },
		columns: columns,
		row: func(row export.Row) []string {
			cells := []string{*row.Values[0]}
			for _, value := range row.Values[1:] {
				cells = append(cells, console.Shorten(*cmp.Or(value, new("-")), 80))
			}
			return cells
		},
		none: "No pages match.",
	}
	for _, column := range columns {
		l.headings = append(l.headings, strings.ToUpper(column))
	}
	return l
}
