// Package console writes for people: tables, messages and live progress, with
// fetched text made safe for a terminal.
package console

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

const (
	redrawEvery = 150 * time.Millisecond
	// Where there is no terminal, progress is a plain line this often.
	plainEvery = 15 * time.Second
)

// A Console is a command's standard output and standard error. It keeps the
// progress display from mixing with what else is written.
type Console struct {
	// Quiet leaves only errors on standard error.
	Quiet bool

	stdout, stderr           *stream
	live, colour, onTerminal bool

	mu sync.Mutex
	// shown is how many lines of progress are on the screen.
	shown int
}

// New returns a Console. Once ctx has ended, it gives up on an output that
// nobody reads. getenv is asked for NO_COLOR and TERM.
func New(ctx context.Context, stdout, stderr io.Writer, getenv func(string) string) *Console {
	live := IsTerminal(stderr) && getenv("TERM") != "dumb"
	return &Console{
		stdout: &stream{ctx: ctx, out: stdout}, stderr: &stream{ctx: ctx, out: stderr},
		onTerminal: IsTerminal(stdout), live: live, colour: live && getenv("NO_COLOR") == "",
	}
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal[Stream any](stream Stream) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// OnTerminal reports whether standard output is a terminal.
func (c *Console) OnTerminal() bool { return c.onTerminal }

// Width returns the width of the terminal on standard output, or zero if there is none.
func (c *Console) Width() int { return widthOf(c.stdout.out) }

func widthOf(out io.Writer) int {
	if !IsTerminal(out) {
		return 0
	}
	width, _, err := term.GetSize(int(out.(*os.File).Fd()))
	if err != nil || width < 2 {
		return 80
	}
	return width
}

// Write writes to standard output.
func (c *Console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	return c.stdout.Write(p)
}

// Note writes a message to standard error, unless the console is quiet.
func (c *Console) Note(format string, args ...any) { c.say(!c.Quiet, "", "", format, args) }

// Heading is a Note that stands out.
func (c *Console) Heading(format string, args ...any) { c.say(!c.Quiet, "1", "", format, args) }

// Warn is a Note of something that went wrong but stopped nothing.
func (c *Console) Warn(format string, args ...any) { c.say(!c.Quiet, "33", "warning: ", format, args) }

// Error writes the message of a failed command.
func (c *Console) Error(format string, args ...any) { c.say(true, "31", "tiptoe: ", format, args) }

// NoteTable is a Note with a table under it. With no rows, it writes nothing.
func (c *Console) NoteTable(heading string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	c.Note("%s", heading)
	table := NewTable(noteWriter{c})
	for _, row := range rows {
		_ = table.Row(row...) // Notes never fail.
	}
	_ = table.Flush()
}

type noteWriter struct{ console *Console }

func (w noteWriter) Width() int { return widthOf(w.console.stderr.out) }

func (w noteWriter) Write(line []byte) (int, error) {
	w.console.Note("%s", strings.TrimSuffix(string(line), "\n"))
	return len(line), nil
}

func (c *Console) say(aloud bool, style, prefix, format string, args []any) {
	if !aloud {
		return
	}
	message := prefix + WithoutLogins(Text(fmt.Sprintf(format, args...)))
	if c.colour && style != "" {
		message = "\x1b[" + style + "m" + message + "\x1b[0m"
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	fmt.Fprintln(c.stderr, message)
}

// Progress shows the lines that status returns, until stop is called: live on
// a terminal, and else now and then.
func (c *Console) Progress(status func() []string) (stop func()) {
	if c.Quiet {
		return func() {}
	}
	every := plainEvery
	if c.live {
		every = redrawEvery
	}
	ticker, stopping, stopped := time.NewTicker(every), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-ticker.C:
				c.draw(status())
			case <-stopping:
				return
			}
		}
	}()
	return sync.OnceFunc(func() {
		ticker.Stop()
		close(stopping)
		<-stopped
		c.draw(nil)
	})
}

func (c *Console) draw(lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.live {
		if len(lines) > 0 {
			fmt.Fprintln(c.stderr, Line(strings.Join(lines, "; ")))
		}
		return
	}
	width := widthOf(c.stderr.out)
	// One write, so that the display does not flicker. A line that wrapped could not be erased.
	frame := c.eraser()
	for _, line := range lines {
		frame += Shorten(line, width-1) + "\n"
	}
	c.shown = len(lines)
	fmt.Fprint(c.stderr, frame)
}

func (c *Console) erase() {
	if c.shown > 0 {
		fmt.Fprint(c.stderr, c.eraser())
		c.shown = 0
	}
}

func (c *Console) eraser() string {
	if c.shown == 0 {
		return ""
	}
	return fmt.Sprintf("\r\x1b[%dA\x1b[J", c.shown)
}

// Bar draws how much of a total is done.
func Bar(done, total int) string {
	const width = 24
	filled := min(width*done/max(total, 1), width)
	return fmt.Sprintf("[%s%s] %s of %s", strings.Repeat("=", filled), strings.Repeat(" ", width-filled), Number(done), Number(total))
}
