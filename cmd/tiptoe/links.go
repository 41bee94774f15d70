package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) linksCommand() *cobra.Command {
	var query service.Links
	command := &cobra.Command{
		Use:     "links",
		Short:   "List the links on pages, and what became of their targets",
		Example: "  tiptoe links --broken\n  tiptoe links --to https://example.org/pricing --csv",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) (err error) {
			if query.Host, err = service.HostName(query.Host); err != nil {
				return err
			}
			err = a.linkListing(query).print(a, service.Each(ctx, c, query))
			if errors.Is(err, storage.ErrNotFound) {
				return fmt.Errorf("%w: no crawl has met it; `%s` lists the URLs that were met", err, a.suggest("urls"))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&query.To, "to", "", "only the links to this `URL`")
	flags.StringVar(&query.From, "from", "", "only the links on the page at this `URL`")
	flags.StringVar(&query.Host, "host", "", "only the links on the pages of this `HOST`")
	flags.BoolVar(&query.Broken, "broken", false, "only the links that do not work")
	a.addCSVFlag(command)
	return command
}

func (a *app) linkListing(query service.Links) listing[storage.Link, report.Link] {
	none := "No links match."
	if query.Broken {
		none = "No broken links are known; `" + a.suggest("crawl", "--check-links") + "` also checks those to other sites and to files."
	}
	return listing[storage.Link, report.Link]{
		record:   report.OfLink,
		columns:  []string{"from", "to", "text", "state", "reason", "status"},
		headings: []string{"FROM", "TO", "TEXT", "STATE", "REASON", "STATUS"},
		row: func(l storage.Link) []string {
			status := "-"
			if l.Status != 0 {
				status = strconv.Itoa(l.Status)
			}
			return []string{l.From, l.To, dash(console.Shorten(l.Text, 40)), string(l.State), dash(l.Reason), status}
		},
		none: none,
	}
}
