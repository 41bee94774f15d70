package main

import (
	"bufio"
	"cmp"
	"iter"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
)

// A listing says how to print one kind of value: as a JSON record, or as a row.
type listing[T, Record any] struct {
	record   func(T) Record
	headings []string
	row      func(T) []string
	// none is the note for people when there is nothing to list.
	none string
	// columns are those of CSV. By default they are all of Record's fields.
	columns []string
}

func (a *app) addCSVFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.csv, "csv", false, "print CSV")
}

func (l listing[T, Record]) printCSV(a *app, values iter.Seq2[T, error]) error {
	if a.json {
		return usagef("give --csv or --json, not both")
	}
	if l.columns == nil {
		l.columns = export.ColumnsOf[Record]()
	}
	// The buffer holds the header back, so that a query that fails at once prints nothing.
	out := bufio.NewWriter(a.console)
	table, err := export.NewTable(out, l.columns)
	if err != nil {
		return err
	}
	for value, err := range values {
		if err == nil {
			err = table.Record(l.record(value))
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(table.Flush(), out.Flush())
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
