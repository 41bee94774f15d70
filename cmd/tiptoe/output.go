package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// A listing says how to print one kind of value: as a JSON record, or as a row.
type listing[T, Record any] struct {
	record   func(T) Record
	headings []string
	row      func(T) []string
	// none is the note for people when there is nothing to list.
	none string
}

func (l listing[T, Record]) print(a *app, values iter.Seq2[T, error]) error {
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

// withCursor lets write print what a cursor has not had, and advance a copy of
// it. The copy is saved only once the output has been written.
func (a *app) withCursor(ctx context.Context, name string, write func(c service.Client, before storage.Cursor, after *storage.Cursor) error) error {
	const longestName = 200
	if len(name) > longestName {
		return usageError{errors.New("the cursor's name is too long")}
	}
	c := a.client()
	before, err := service.Get(ctx, c, service.Cursor{Name: name})
	if err != nil {
		return err
	}
	after := storage.Cursor{All: before.All, Parts: maps.Clone(before.Parts)}
	if err := write(c, before, &after); err != nil || after.All == before.All && maps.Equal(after.Parts, before.Parts) {
		return err
	}
	_, err = service.Apply(context.WithoutCancel(ctx), c, service.SaveCursor{Name: name, Cursor: after})
	return err
}
