package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
)

// A listing says how to print one kind of value: as a JSON record, or as a row.
type listing[T, Record any] struct {
	record   func(T) Record
	headings []string
	row      func(T) []string
	// none is the note for people when there is nothing to list.
	none string
	// columns are those of CSV. They are needed only if Record is not a plain struct.
	columns []string
}

func (a *app) addCSVFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.csv, "csv", false, "print CSV, with the fields of --json as its columns")
}

func (l listing[T, Record]) printCSV(a *app, values iter.Seq2[T, error]) error {
	if a.json {
		return usagef("give --csv or --json, not both")
	}
	if l.columns == nil {
		l.columns = export.ColumnsOf[Record]()
	}
	var table *export.Table
	// The header waits for the first row, so that a query that fails prints nothing.
	start := func() (err error) {
		if table == nil {
			table, err = export.NewTable(a.console, l.columns)
		}
		return err
	}
	for value, err := range values {
		if err != nil {
			return err
		}
		if err := start(); err != nil {
			return err
		}
		if err := table.Record(l.record(value)); err != nil {
			return err
		}
	}
	if err := start(); err != nil {
		return err
	}
	return table.Flush()
}

func (l listing[T, Record]) print(a *app, values iter.Seq2[T, error]) error {
	if a.csv {
		return l.printCSV(a, values)
	}
	out := bufio.NewWriterSize(a.console, 64<<10)
	encoder, table, empty := report.NewEncoder(out), console.NewTable(out, l.headings...), true
	table.Width = a.console.Width()
	var failure error
	for value, err := range values {
		switch {
		case err != nil:
		case a.json:
			err = encoder.Encode(l.record(value))
		default:
			err = table.Row(l.row(value)...)
		}
		if empty, failure = false, err; err != nil {
			break
		}
	}
	if empty && !a.json {
		a.console.Note("%s", l.none)
	}
	return cmp.Or(failure, table.Flush(), out.Flush())
}

func (a *app) printJSON(record any) error { return report.NewEncoder(a.console).Encode(record) }

// printFields prints names and values, leaving out the values that are empty.
func (a *app) printFields(fields ...[2]string) error {
	table := console.NewTable(a.console)
	for _, field := range fields {
		if field[1] != "" {
			_ = table.Row(field[0], field[1]) // Held until Flush.
		}
	}
	return table.Flush()
}

func dash[T ~string](text T) string { return cmp.Or(string(text), "-") }

// cause joins a reason and its detail.
func cause[T ~string](reason T, detail string) string {
	if reason == "" || detail == "" {
		return string(reason) + detail
	}
	return string(reason) + ": " + detail
}

func addCursorFlag(command *cobra.Command, name *string, what string) {
	command.Flags().StringVar(name, "new", "", "only the "+what+" that the cursor `NAME` has not had, which then moves")
	command.Flags().Lookup("new").NoOptDefVal = "default"
}

// withCursor lets write print what a cursor has not had. The cursor moves only
// once the output has been written.
func (a *app) withCursor(ctx context.Context, name string, write func(service.Client, *deliver.Batch) error) error {
	if err := a.requireDB(); err != nil {
		return err
	}
	c := a.client()
	switch err := deliver.Run(service.Cursors(ctx, c, a.dbPath), name, func(batch *deliver.Batch) error { return write(c, batch) }); {
	case errors.Is(err, deliver.ErrLongName):
		return usageError{err}
	case errors.Is(err, deliver.ErrBusy):
		return fmt.Errorf("%w; try again when that has ended, or take a cursor of your own with --new=NAME", err)
	default:
		return err
	}
}
