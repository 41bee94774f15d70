package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) urlsCommand() *cobra.Command {
	var query service.URLs
	command := &cobra.Command{
		Use:     "urls",
		Short:   "List every URL met, and what became of it",
		Example: "  tiptoe urls --state failed\n  tiptoe urls --reason robots-disallow --host example.org",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) (err error) {
			if query.Host, err = service.HostName(query.Host); err != nil {
				return err
			}
			return listing[storage.URL, report.URL]{
				record:   report.OfURL,
				headings: []string{"STATE", "DEPTH", "URL", "CAUSE"},
				row: func(u storage.URL) []string {
					return []string{string(u.State), strconv.Itoa(u.Depth), u.URL, cause(u.Reason, u.Detail)}
				},
				none: "No URLs match.",
			}.print(a, service.Each(ctx, c, query))
		}),
	}
	states := choice(&query.State, service.URLStates()...)
	command.Flags().Var(states, "state", "only this state: queued, page, feed, sitemap, redirect, skipped, rejected or failed")
	command.Flags().Var(choice(&query.Reason, service.Reasons()...), "reason", "only this reason, such as robots-disallow")
	command.Flags().StringVar(&query.Host, "host", "", "only this `HOST`")
	a.addCSVFlag(command)
	return command
}
