package main

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// An execHook is poll's --exec. What the command is owed is kept in the
// database, so that it still gets the items of a poll that was killed, or on
// which it failed.
type execHook struct {
	command string
}

// cursorName names a cursor that is zero if nothing is owed, and else holds
// the seq of the first item that is.
func (h execHook) cursorName() string {
	return fmt.Sprintf("exec/%x", sha256.Sum256([]byte(h.command)))
}

// prepare notes, before the poll, where its new items will begin.
func (h execHook) prepare(ctx context.Context, c service.Client) error {
	if h.command == "" {
		return nil
	}
	owed, err := service.Get(ctx, c, service.Cursor{Name: h.cursorName()})
	if err != nil || owed.All != 0 {
		return err
	}
	stats, err := service.Get(ctx, c, service.Stats{})
	if err != nil {
		return err
	}
	_, err = service.Apply(ctx, c, service.SaveCursor{Name: h.cursorName(), Cursor: storage.Cursor{All: stats.LastItem + 1}})
	return err
}

// run gives the command what it is owed. The database is closed by then, so
// the command may run tiptoe itself.
func (h execHook) run(ctx context.Context, a *app) error {
	if h.command == "" {
		return nil
	}
	input, err := os.CreateTemp("", "tiptoe-items-*")
	if err != nil {
		return err
	}
	defer os.Remove(input.Name()) //nolint:errcheck // It is only a temporary file.
	defer input.Close()           //nolint:errcheck // Likewise.

	items, err := h.writeOwed(ctx, a.client(), input)
	if err == nil && items > 0 {
		err = h.execute(ctx, a, input)
	}
	if err != nil {
		return err
	}
	_, err = service.Apply(context.WithoutCancel(ctx), a.client(), service.SaveCursor{Name: h.cursorName()})
	return err
}

func (h execHook) writeOwed(ctx context.Context, c service.Client, file *os.File) (items int, err error) {
	owed, err := service.Get(ctx, c, service.Cursor{Name: h.cursorName()})
	if err != nil || owed.All == 0 {
		return 0, err
	}
	out := bufio.NewWriter(file)
	encoder := report.NewEncoder(out)
	for item, err := range service.Each(ctx, c, service.Items{ItemQuery: storage.ItemQuery{After: &storage.Cursor{All: owed.All - 1}}}) {
		if err = cmp.Or(err, encoder.Encode(report.OfItem(item))); err != nil {
			return 0, err
		}
		items++
	}
	return items, out.Flush()
}

func (h execHook) execute(ctx context.Context, a *app, input *os.File) error {
	if _, err := input.Seek(0, io.SeekStart); err != nil {
		return err
	}
	shell := exec.CommandContext(ctx, "sh", "-c", h.command)
	if runtime.GOOS == "windows" {
		shell = exec.CommandContext(ctx, "cmd", "/C", h.command)
	}
	shell.Stdin, shell.Stdout, shell.Stderr, shell.WaitDelay = input, a.console, a.stderr, time.Second
	if a.json {
		shell.Stdout = a.stderr // Standard output holds records only.
	}
	// A command may leave a child in the background, with our pipes still open.
	if err := shell.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the --exec command failed (%w); the next poll offers it these items again", err)
	}
	return nil
}
