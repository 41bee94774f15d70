package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) hostsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hosts",
		Short:   "List the hosts, with their requests, failures, delay and pause",
		Example: "  tiptoe hosts",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
			now := time.Now()
			return listing[storage.Host, report.Host]{
				record:   func(h storage.Host) report.Host { return report.OfHost(h, now) },
				headings: []string{"HOST", "REQUESTS", "FAILURES", "CRAWL-DELAY", "PAUSED UNTIL"},
				row: func(h storage.Host) []string {
					delay, paused := "-", "-"
					if h.CrawlDelay > 0 {
						delay = h.CrawlDelay.String()
					}
					if h.PausedUntil.After(now) {
						paused = console.When(h.PausedUntil) + ", after " + h.PauseCause
					}
					return []string{h.Name, console.Number(h.Requests), console.Number(h.Failures), delay, paused}
				},
				none: "No host has been sent a request.",
			}.print(a, service.Each(ctx, c, service.Hosts{}))
		}),
	}
}
