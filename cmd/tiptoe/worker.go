package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
)

func (a *app) workerCommand() *cobra.Command {
	config := crawler.DefaultConfig()
	command := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Fetch and parse for coordinators on other machines",
		Long: `Fetch, parse and compress for every crawl, poll or server that was given the
same --nats broker. A worker has no database and no rules of its own: each visit
brings its coordinator's. Workers may join and leave at any time; one that is
interrupted first finishes the visits under way.`,
		Example: `  tiptoe worker --nats nats://broker:4222
  tiptoe worker --nats tls://broker:4222 --creds worker.creds --concurrency 256`,
		Args: takes(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error {
			if config.Cluster.URL == "" {
				return usagef("give the broker's address, as in --nats nats://127.0.0.1:4222")
			}
			if err := config.Validate(); err != nil {
				return usageError{err}
			}
			ctx := command.Context()
			if err := crawler.RunWorker(ctx, config); ctx.Err() == nil {
				return err
			}
			a.console.Note("Stopped.") // A signal is how a worker ends, so it is no failure.
			return nil
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	addBrokerFlags(command, flags, &config.Cluster, "the NATS broker's `URL`")
	flags.Var(countFlag{&config.Concurrency}, "concurrency", "visits made at once")
	flags.BoolVar(&config.AllowPrivate, "allow-private", false, "dial private addresses, where the coordinator allows them too")
	return command
}

// workerLines returns what a progress display says of the workers.
func workerLines(workers []crawler.Worker) []string {
	if workers == nil {
		return nil
	}
	usable := slices.DeleteFunc(slices.Clone(workers), func(w crawler.Worker) bool { return w.Problem != "" })
	if len(usable) == 0 {
		return []string{"  waiting for workers"}
	}
	busy, slots := 0, 0
	for _, w := range usable {
		busy, slots = busy+w.Busy, slots+w.Concurrency
	}
	return []string{fmt.Sprintf("  %s, with %d of %d slots busy", console.Count(len(usable), "worker"), busy, slots)}
}
