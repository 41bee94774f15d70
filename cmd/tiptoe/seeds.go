package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) seedsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "seeds",
		Short:   "List the seeds of the crawls, with their schedules",
		Example: "  tiptoe seeds\n  tiptoe seeds remove https://example.org/docs/ --purge",
		Args:    takes(0, 0, "no arguments, or the word remove"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
			return listing[service.SeedStatus, report.Seed]{
				record:   func(s service.SeedStatus) report.Seed { return report.OfSeed(s.Seed, s.Schedule, s.Pages) },
				headings: []string{"URL", "SCOPE", "EVERY", "LAST RUN", "NEXT RUN", "PAGES"},
				row:      seedRow,
				none:     "There are no seeds. `tiptoe crawl URL` stores one.",
			}.print(a, service.Each(ctx, c, service.SeedList{}))
		}),
	}
	command.AddCommand(a.removeSeedCommand())
	return command
}

func seedRow(s service.SeedStatus) []string {
	every := "-"
	if s.Schedule.Every > 0 {
		every = console.Duration(s.Schedule.Every)
	}
	return []string{
		s.Seed.URL, string(cmp.Or(s.Seed.Scope, filters.Prefix)), every,
		console.When(s.Schedule.LastRun), console.When(s.Schedule.NextRun), console.Number(s.Pages),
	}
}

func (a *app) removeSeedCommand() *cobra.Command {
	var purge bool
	command := &cobra.Command{
		Use:     "remove URL...",
		Short:   "Forget seeds and their schedules",
		Example: "  tiptoe seeds remove https://example.org/docs/",
		Args:    takes(1, -1, "the addresses of seeds"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, args []string) error {
			var unknown []error
			for _, typed := range args {
				purged, err := service.Apply(ctx, c, service.RemoveSeed{URL: typed, Purge: purge})
				address, _ := service.CleanAddress(typed) // If it is wrong, err says so.
				switch {
				case errors.Is(err, storage.ErrNotFound):
					unknown = append(unknown, fmt.Errorf("%s is not a seed; `%s` lists them", address, a.suggest("seeds")))
				case err != nil:
					return err
				case purge:
					a.console.Note("Removed the seed %s, and deleted %s.", address, console.Count(purged, "page"))
				default:
					a.console.Note("Removed the seed %s, and kept its pages.", address)
				}
			}
			return errors.Join(unknown...)
		}),
	}
	command.Flags().BoolVar(&purge, "purge", false, "also delete their pages, except those that another seed reaches")
	return command
}
