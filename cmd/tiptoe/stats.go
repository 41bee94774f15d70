package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) statsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "stats",
		Short:   "Show totals by state and reason, and any workers",
		Example: "  tiptoe stats",
		Args:    takes(0, 0, "no arguments"),
		RunE:    a.inspect(a.stats),
	}
}

func (a *app) stats(ctx context.Context, c service.Client, _ []string) error {
	s, err := service.Get(ctx, c, service.Stats{})
	if err != nil {
		return err
	}
	progress, err := service.Get(ctx, c, service.Progress{})
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(report.OfLiveStats(s, progress.Workers))
	}
	err = a.printFields(
		[2]string{"Database", fmt.Sprintf("%s, %s, format %d", a.dbPath, console.Size(s.FileBytes), s.FormatVersion)},
		[2]string{"Pages", fmt.Sprintf("%s (%s, stored in %s)", console.Number(s.Pages), console.Size(s.PageBytes), console.Size(s.StoredBytes))},
		[2]string{"Feeds", fmt.Sprintf("%s (%s subscribed)", console.Number(s.Feeds), console.Number(s.Subscribed))},
		[2]string{"Items", console.Number(s.Items)},
		[2]string{"Requests", fmt.Sprintf("%s (%s failed)", console.Number(s.Requests), console.Number(s.Failures))},
	)
	if err == nil && progress.Workers != nil {
		err = a.printWorkers(progress.Workers)
	}
	if err != nil || len(s.URLs) == 0 {
		return err
	}
	fmt.Fprintln(a.console)
	table := console.NewTable(a.console, "STATE", "REASON", "URLS")
	for _, t := range s.URLs {
		_ = table.Row(t.Outcome, dash(t.Reason), console.Number(t.Count)) // Held until Flush.
	}
	return table.Flush()
}

func (a *app) printWorkers(workers []crawler.Worker) error {
	if len(workers) == 0 {
		_, err := fmt.Fprintln(a.console, "\nNo workers: the coordinator is waiting for one.")
		return err
	}
	fmt.Fprintln(a.console)
	table := console.NewTable(a.console, "WORKER", "BUSY", "VISITS", "PROBLEM")
	for _, w := range workers {
		_ = table.Row(w.Name, fmt.Sprintf("%d of %d", w.Busy, w.Concurrency), console.Number(w.Visits), dash(w.Problem)) // Held until Flush.
	}
	return table.Flush()
}
