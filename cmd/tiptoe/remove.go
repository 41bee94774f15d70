package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) removeCommand() *cobra.Command {
	var purge bool
	command := &cobra.Command{
		Use:     "remove URL...",
		Short:   "Unsubscribe from feeds",
		Example: "  tiptoe remove https://example.org/feed.xml\n  tiptoe remove example.org --purge",
		Args:    takes(1, -1, "the addresses of feeds"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := a.requireDB(); err != nil {
				return err
			}
			return a.fetch(command, crawler.DefaultConfig(), func(c service.Client) error {
				return a.remove(command.Context(), c, args, purge)
			})
		},
	}
	command.Flags().BoolVar(&purge, "purge", false, "also delete the feeds' items")
	return command
}

func (a *app) remove(ctx context.Context, c service.Client, args []string, purge bool) error {
	var unknown []error
	for _, typed := range args {
		feed, err := service.Run(ctx, c, service.Remove{Feed: service.Feed{URL: typed}, Purge: purge}, nil)
		if errors.Is(err, storage.ErrNotFound) {
			unknown = append(unknown, a.orUnknownFeed(err))
			continue
		}
		if err != nil {
			return err
		}
		if !feed.Subscribed && !purge {
			a.console.Note("%s was not subscribed to; --purge deletes its items.", feed.URL)
			continue
		}
		fate := "kept"
		override(purge, &fate, "deleted")
		a.console.Note("Unsubscribed from %s, and %s its %s.", feed.URL, fate, console.Count(feed.Items, "item"))
	}
	return errors.Join(unknown...)
}
