package deliver

import (
	"bufio"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

// A Command is a shell command that is given new items on its input: --exec.
// Each command line has a cursor of its own.
type Command struct {
	Line           string
	Stdout, Stderr io.Writer
	// Encode writes one item to the command's input.
	Encode func(io.Writer, storage.Item) error
}

func (c Command) cursorName(kind string) string {
	return fmt.Sprintf("%s/%x", kind, sha256.Sum256([]byte(c.Line)))
}

// Start makes a command that is new to the database begin after the item with this seq.
func (c Command) Start(db Cursors, lastItem uint64) error {
	if cursor, err := db.Cursor(c.cursorName("command")); err != nil || cursor.Started {
		return err
	}
	// Format 1 kept the seq of the first item that was still owed, or zero.
	owed, err := db.Cursor(c.cursorName("exec"))
	if err != nil {
		return err
	}
	if owed.All != 0 {
		lastItem = owed.All - 1
	}
	if err := Start(db, c.cursorName("command"), lastItem); !errors.Is(err, ErrBusy) {
		return err
	}
	return nil // Another process is starting it.
}

// Run runs the command once, if source has items that it has not had. They are
// all read before it starts, so source need not keep the database open for it.
func (c Command) Run(ctx context.Context, db Cursors, source ItemSource) error {
	return Run(db, c.cursorName("command"), func(batch *Batch) error {
		input, err := os.CreateTemp("", "tiptoe-items-*")
		if err != nil {
			return err
		}
		defer os.Remove(input.Name()) //nolint:errcheck // It is only a temporary file.
		defer input.Close()           //nolint:errcheck // Likewise.
		if err := c.write(input, batch.Items(ctx, source, storage.ItemQuery{})); err != nil || !batch.moved {
			return err
		}
		if _, err := input.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return c.execute(ctx, input)
	})
}

func (c Command) write(file io.Writer, items iter.Seq2[storage.Item, error]) error {
	out := bufio.NewWriter(file)
	for item, err := range items {
		if err != nil {
			return err
		}
		if err := c.Encode(out, item); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (c Command) execute(ctx context.Context, input *os.File) error {
	shell := exec.CommandContext(ctx, "sh", "-c", c.Line)
	if runtime.GOOS == "windows" {
		shell = exec.CommandContext(ctx, "cmd", "/C", c.Line)
	}
	shell.Stdin, shell.Stdout, shell.Stderr, shell.WaitDelay = input, c.Stdout, c.Stderr, time.Second
	// A command may leave a child in the background, with our pipes still open.
	if err := shell.Run(); err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("the --exec command failed (%w); the next poll offers it these items again", err)
	}
	return nil
}
