// Tiptoe is a polite web crawler with a speciality in feeds. Run it with
// --help, or see docs/commands.md.
package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"syscall"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

func main() {
	if os.Getenv("GOGC") == "" {
		paceCollector()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr, os.Getenv))
}

// run runs one command line, and is the one place where errors become exit statuses.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer, getenv func(string) string) int {
	a := &app{stdin: interruptible{ctx, stdin}, interactive: console.IsTerminal(stdin), stderr: stderr, getenv: getenv, console: console.New(ctx, stdout, stderr, getenv)}
	root := a.rootCommand()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	tightenBuiltins(root)
	command, err := root.ExecuteContextC(context.WithValue(ctx, consoleKey{}, a.console))
	_, misused := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		return exitInterrupted
	case misused || service.KindOf(err) == service.Invalid || !a.started:
		a.console.Error("%v\nSee `%s --help`.", err, command.CommandPath())
		return exitUsage
	}
	a.console.Error("%v%s", err, advice(err))
	return exitFailed
}

// advice returns the next step after an error that does not state its own.
func advice(err error) string {
	switch {
	case errors.Is(err, storage.ErrForeign):
		return "; it was left untouched, so choose another file with --db"
	case errors.Is(err, storage.ErrDamaged):
		return "; restore it from a backup, or choose another file with --db"
	case errors.Is(err, deliver.ErrBusy):
		return "; try again when that has ended, or take a cursor of your own with --new=NAME"
	case errors.Is(err, storage.ErrNewerFormat):
		return "; upgrade tiptoe"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return "; all that was reported is stored, so make room and run the command again"
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return "; check the permissions of the file and its folder"
	}
	return ""
}

// An interruptible reader gives up when its context ends, which a read of a terminal or a pipe does not.
type interruptible struct {
	ctx    context.Context
	source io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	var n int
	own, done := make([]byte, len(p)), make(chan error, 1)
	go func() {
		var err error
		n, err = r.source.Read(own)
		done <- err
	}()
	select {
	case err := <-done:
		return copy(p, own[:n]), err
	case <-r.ctx.Done():
		return 0, context.Cause(r.ctx)
	}
}
