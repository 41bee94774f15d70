package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// requireDB keeps a command that needs a database from creating one.
func (a *app) requireDB() error { return control.Require(a.dbPath) }

// client returns a client of the database, which must exist. It holds nothing between calls.
func (a *app) client() service.Client { return control.Connect(a.dbPath, a.console) }

// inspect makes a command of a function that needs only a client.
func (a *app) inspect(use func(ctx context.Context, c service.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error { return use(command.Context(), a.client(), args) }
}

// hold gives use the database to write, which it creates if need be. Other
// commands can inspect it meanwhile.
func (a *app) hold(command *cobra.Command, use func(*service.Service) error) error {
	db, err := control.Hold(command.Context(), a.dbPath, a.console)
	if err != nil {
		return err
	}
	drain, svc := a.console.Spool(), &service.Service{DB: db}
	stop := control.Answer(svc, nameOf(command), a.console)
	err = use(svc)
	stop()
	return cmp.Or(err, db.Close(), drain())
}

// holdAndClose creates or upgrades the database, and fails if another process holds it.
func (a *app) holdAndClose(ctx context.Context) error {
	db, err := control.Hold(ctx, a.dbPath, a.console)
	if err != nil {
		return err
	}
	return db.Close()
}

func nameOf(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), "tiptoe ")
}

// fetch gives use a client that can fetch: a server's if one holds the database, and else its own.
func (a *app) fetch(command *cobra.Command, config crawler.Config, use func(service.Client) error) error {
	drain := a.console.Spool()
	err := control.Fetch(command.Context(), a.dbPath, control.Options{Command: nameOf(command), Config: config, Log: a.console}, use)
	return cmp.Or(err, drain())
}

// fetchFeeds is fetch for the work on feeds, which a server does with its own settings.
func (a *app) fetchFeeds(command *cobra.Command, network *networkFlags, use func(service.Client) error) error {
	config, err := network.config()
	if err != nil {
		return err
	}
	return a.fetch(command, config, func(c service.Client) error {
		if names := network.given(); len(names) > 0 && isServer(c) {
			a.console.Warn("the server that holds %s fetches with its own settings, not with %s", a.dbPath, strings.Join(names, ", "))
		}
		return use(c)
	})
}

// isServer reports whether a client that can fetch is another process's.
func isServer(c service.Client) bool {
	_, own := c.(*service.Service)
	return !own
}

// withCrawler gives use a crawler, on a database that may be nil.
func withCrawler(db *storage.DB, config crawler.Config, use func(*crawler.Crawler) error) error {
	c, err := crawler.New(db, config)
	if err != nil {
		return err
	}
	return cmp.Or(use(c), c.Close())
}

// orUnknownFeed adds the next step to the error of a feed that is not found.
func (a *app) orUnknownFeed(err error) error {
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%w; `%s` lists the feeds", err, a.suggest("feeds"))
	}
	return err
}
