// Package control lets commands work on a database that another process holds.
//
// The holder answers on a unix socket that only its user can open. A [Client]
// tries the socket, and else opens the file and runs the same code itself.
package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// writerWait is how long to wait for a writer that has no socket, such as
	// one that is starting, or a program that embeds the crawler.
	writerWait = 5 * time.Second
	// readerWait is how long a writer waits for readers. Only a backup or a
	// verification keeps the file for long.
	readerWait = 10 * time.Minute
)

// A Client is a [service.Client] of the database at a path. It holds nothing
// between calls, so a slow command keeps no writer out, and goes on when a
// holder comes or goes.
type Client struct {
	socket *socket
	log    service.Log
	// checked says that the file has been opened for reading, and showed no damage.
	checked atomic.Bool
}

// Connect returns a Client. It touches no file. log, which may be nil, is told
// the progress of a migration, which the first change to an older file starts.
func Connect(path string, log service.Log) *Client { return &Client{socket: newSocket(path), log: log} }

// Path implements [service.Client].
func (c *Client) Path() string { return c.socket.path }

// Do implements [service.Client]. It never creates the database.
func (c *Client) Do(ctx context.Context, call service.Call) error {
	if err := Require(c.Path()); err != nil {
		return err
	}
	db, err := c.open(ctx, call.Kind == service.Writes, func() error {
		err := c.socket.call(ctx, call)
		if call.Kind == service.Reads && (errors.Is(err, errLost) || isHolderEnded(err)) {
			return errNoHolder // It is safe to repeat.
		}
		return err
	})
	if db == nil {
		return err
	}
	return cmp.Or(call.Local(ctx, &service.Service{DB: db}), db.Close())
}

// Require returns an error if there is no database at a path.
func Require(path string) error {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no database %s; `tiptoe crawl URL` or `tiptoe add URL` makes one, and --db names another", path)
	}
	return nil
}

func isHolderEnded(err error) bool {
	e, ok := errors.AsType[*service.Error](err)
	return ok && *e == *errHolderEnded
}

// A Holder is the process that holds a database.
type Holder struct {
	PID     int
	Command string
	// Serves says that it is a server, which fetches for other commands.
	Serves bool
}

// A HeldError says that another process holds a database.
type HeldError struct {
	Path   string
	Holder Holder
}

func (e *HeldError) Error() string {
	step := "wait for it to end"
	if e.Holder.Serves {
		step = "stop that server first"
	}
	return fmt.Sprintf("database %s is held by `tiptoe %s`, process %d; %s, or choose another file with --db", e.Path, e.Holder.Command, e.Holder.PID, step)
}

func (e *HeldError) Unwrap() error { return storage.ErrLocked }

// Hold opens a database for writing, and creates it if need be. If another
// tiptoe holds it, the error is a [*HeldError] at once.
func Hold(ctx context.Context, path string, log service.Log) (*storage.DB, error) {
	c := Connect(path, log)
	return c.open(ctx, true, func() error {
		holder, err := c.socket.holder(ctx)
		if err != nil {
			return err
		}
		return &HeldError{path, holder}
	})
}

// open calls askHolder and, if no holder answers, opens the file. It returns
// no database if one does. A holder has its lock a moment before it has its
// socket, so the two are tried in turn.
func (c *Client) open(ctx context.Context, write bool, askHolder func() error) (*storage.DB, error) {
	opener := c.openReadOnly
	if write {
		opener = func(ctx context.Context) (*storage.DB, error) {
			return service.Open(ctx, c.Path(), c.migrationLogger())
		}
	}
	started := time.Now()
	for writerSince := started; ctx.Err() == nil; {
		asked := askHolder()
		if asked != nil && ctx.Err() != nil {
			break
		}
		if !errors.Is(asked, errNoHolder) {
			return nil, asked
		}
		db, err := opener(ctx)
		if !errors.Is(err, storage.ErrLocked) {
			return db, err
		}
		if write && time.Since(started) < readerWait && c.onlyReaders(ctx) {
			if c.log != nil && writerSince.Equal(started) {
				c.log.Note("Waiting for another command to finish reading %s, such as a backup or a verification.", c.Path())
			}
			writerSince = time.Now()
		}
		if time.Since(writerSince) > writerWait {
			return nil, fmt.Errorf("%w, such as another version of tiptoe; try again when it has ended", err)
		}
	}
	return nil, context.Cause(ctx)
}

// openReadOnly checks the file for damage only the first time.
func (c *Client) openReadOnly(ctx context.Context) (*storage.DB, error) {
	db, err := storage.OpenContext(ctx, c.Path(), storage.OpenOptions{ReadOnly: true, SkipCheck: c.checked.Load()})
	if err == nil {
		c.checked.Store(true)
	}
	return db, err
}

// onlyReaders reports whether no writer has the file.
func (c *Client) onlyReaders(ctx context.Context) bool {
	db, err := c.openReadOnly(ctx)
	return err == nil && db.Close() == nil
}

// migrationLogger notes the end of each step of a migration, and its progress every few seconds.
func (c *Client) migrationLogger() func(storage.MigrationProgress) {
	const every = 2 * time.Second
	last := time.Now()
	return func(p storage.MigrationProgress) {
		if c.log != nil && (p.Done == p.Total || time.Since(last) > every) {
			last = time.Now()
			c.log.Note("Upgrading %s: %s, %d of %d.", c.Path(), p.Step, p.Done, p.Total)
		}
	}
}
