package main

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) runsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "runs",
		Short:   "List each run's counts, and its problems by cause",
		Example: "  tiptoe runs\n  tiptoe runs --json | tail -n 1",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
			return listing[storage.Run, report.Run]{
				record:   report.OfRun,
				headings: []string{"RUN", "COMMAND", "STARTED", "TOOK", "ENDING", "NEW ITEMS", "RESULTS", "PROBLEMS"},
				row:      runRow,
				none:     "Nothing has run yet.",
			}.print(a, service.Each(ctx, c, service.Runs{}))
		}),
	}
}

func runRow(r storage.Run) []string {
	var results, problems []string
	for _, t := range r.Tallies {
		if t.Reason == "" {
			results = append(results, console.Number(t.Count)+" "+t.Outcome)
		}
	}
	counts := map[filters.Reason]int64{} // One reason may have several outcomes.
	for _, t := range r.Tallies {
		counts[t.Reason] += t.Count
	}
	for _, t := range problemsOf(r) {
		if counts[t.Reason] > 0 {
			problems = append(problems, console.Number(counts[t.Reason])+" "+string(t.Reason))
			delete(counts, t.Reason)
		}
	}
	took := "-"
	if !r.Ended.IsZero() {
		took = console.Span(r.Ended.Sub(r.Started))
	}
	return []string{
		strconv.FormatUint(r.ID, 10), r.Command, console.When(r.Started), took, cmp.Or(string(r.Ending), "unfinished"),
		console.Number(r.Items), dash(strings.Join(results, ", ")), dash(strings.Join(problems, ", ")),
	}
}
