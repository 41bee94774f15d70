package main

import (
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
		Long: `Print a row for each stored page: its URL, and for each field the text of the first
element that matches, or one of its attributes. Addresses are made absolute.
Nothing is fetched, so a selector can be tried as often as you like.`,
		Example: "  tiptoe extract --field price=.price --field picture=img.hero@src --csv\n  tiptoe extract --field heading=h1 --host example.org --new=headings --json",
		Args:    takes(0, 0, "no arguments"),
	}
	command.Flags().StringArrayVar(&texts, "field", nil, "a column, as `NAME=CSS` or NAME=CSS@ATTRIBUTE (repeatable)")
	filter := addPageFilter(command)
	addCursorFlag(command, &filter.cursor, "changed pages")
	a.addCSVFlag(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		if len(texts) == 0 {
			return usagef("extract needs a field, such as --field price=.price")
		}
		fields, err := export.ParseFields(texts)
		if err != nil {
			return usageError{err}
		}
		query, err := filter.query()
		if err != nil {
			return err
		}
		ctx, onlyNew := command.Context(), filter.cursor != ""
		write := func(c service.Client, changes export.Changes) error {
			exporter := export.Exporter{Store: service.NewStore(ctx, c), Warn: a.warnOfPage}
			return fieldListing(export.Columns(fields, onlyNew)).print(a, exporter.Rows(ctx, changes, fields, onlyNew))
		}
		if onlyNew {
			return a.withPageChanges(ctx, filter.cursor, query, write)
		}
		c := a.client()
		return write(c, export.AsAdded(service.Each(ctx, c, service.Pages{PageQuery: query})))
	}
	return command
}

func fieldListing(columns []string) listing[export.Row, export.Row] {
	l := listing[export.Row, export.Row]{
		record:  func(row export.Row) export.Row { return row },
		columns: columns,
		row: func(row export.Row) []string {
			cells := []string{*row.Values[0]}
			for _, value := range row.Values[1:] {
				if value == nil {
					cells = append(cells, "-")
				} else {
					cells = append(cells, console.Shorten(console.Line(*value), 80))
				}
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
