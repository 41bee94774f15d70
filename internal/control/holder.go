package control

import (
	"cmp"
	"context"
	"errors"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
)

// Options say how [Fetch] runs a crawler of this process's own.
type Options struct {
	// Command names this process to other commands, such as "poll".
	Command string
	Config  crawler.Config
	Log     service.Log
}

// Fetch gives use a client that can fetch. If a server holds the database, it
// is a [*Client] of that. Otherwise it is a [*service.Service] that holds the
// database, and answers other commands, until use returns.
func Fetch(ctx context.Context, path string, options Options, use func(service.Client) error) error {
	db, err := Hold(ctx, path, options.Log)
	if held, ok := errors.AsType[*HeldError](err); ok && held.Holder.Serves {
		return use(Connect(path, options.Log))
	} else if err != nil {
		return err
	}
	c, err := crawler.New(db, options.Config)
	if err == nil {
		svc := &service.Service{DB: db, Crawler: c}
		stop := Answer(svc, options.Command, options.Log)
		err = use(svc)
		stop()
		err = cmp.Or(err, c.Close())
	}
	return cmp.Or(err, db.Close())
}

// Answer is [Listen] for a command that goes on without a socket if it must.
func Answer(svc *service.Service, command string, log service.Log) (stop func()) {
	server, err := Listen(svc, command)
	if err != nil {
		log.Warn("other commands cannot inspect %s until this one ends: %v", svc.Path(), err)
		return func() {}
	}
	return server.Close
}
