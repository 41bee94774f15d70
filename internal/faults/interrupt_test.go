//go:build linux

package faults

import (
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

var (
	kills = flag.Int("kills", 1, "how often to kill each operation")
	fills = flag.Int("fills", 1, "how often to fill the disk under each operation")
	seed  = flag.Uint64("seed", 9, "chooses the moments of the kills, and the sizes of the disks")
)

// An operation is something that may be cut short at any moment, and run again.
type operation struct {
	// from holds the database to start from, if any.
	from *place
	args []string
	// beside, if set, makes args those of a server, and is the work to do while it runs.
	// It returns what that work printed.
	beside func(p *place, server *process) string
	// fetchesOnce holds the sites that must not be asked again for a page that is stored.
	fetchesOnce []*web.Site
	// prepare is called before the first run in a place, halfway after a run that was cut short,
	// and check after the run that ends the work. Each may be nil.
	prepare, halfway func(p *place)
	check            func(p *place, printed string)
}

// A fault runs an operation at a point from 0 to 1 of its course. It reports whether it cut the operation short.
type fault func(p *place, point float64) (printed string, cut bool)

// TestInterrupted kills each operation, and fills the disk under it. The database must then be
// sound and hold all that was reported, and a rerun must end as an undisturbed run does.
func TestInterrupted(t *testing.T) {
	for _, c := range operations(t) {
		t.Run(c.name, func(t *testing.T) {
			op := c.build(t)
			undisturbed := op.newPlace(t)
			began := time.Now()
			printed := op.complete(undisturbed)
			took, want := time.Since(began), undisturbed.contents()
			if op.check != nil {
				op.check(undisturbed, printed)
			}
			file, err := os.Stat(undisturbed.path("lab.db"))
			if err != nil {
				t.Fatal(err)
			}
			t.Run("kill", func(t *testing.T) { op.repeat(t, *kills, op.kill(took), want) })
			t.Run("full disk", func(t *testing.T) { op.repeat(t, *fills, op.fillDisk(file.Size()), want) })
		})
	}
}

func (op operation) newPlace(t *testing.T) *place {
	p := copyOf(t, op.from)
	if op.prepare != nil {
		op.prepare(p)
	}
	return p
}

// repeat applies a fault until it has cut the operation short so many times.
func (op operation) repeat(t *testing.T, times int, apply fault, want []string) {
	random, reach := rand.New(rand.NewPCG(uint64(len(t.Name())), *seed)), 1.0
	for times > 0 && !t.Failed() {
		p := op.newPlace(t)
		printed, cut := apply(p, reach*random.Float64())
		if !cut {
			if reach *= 0.75; reach < 1e-9 {
				t.Fatal("the fault never cuts the operation short")
			}
			continue
		}
		times--
		var stored []record
		if _, err := os.Stat(p.path("lab.db")); err == nil || printed != "" {
			p.run("db", "verify")
			stored = p.wantStored(records(t, printed))
			if op.halfway != nil {
				op.halfway(p)
			}
		}
		before := requests(op.fetchesOnce)
		printed = printed[:strings.LastIndex(printed, "\n")+1] + op.complete(p)
		after := requests(op.fetchesOnce)
		for _, page := range stored {
			wantEqual(t, "requests for the stored page "+page.URL, after[page.URL], before[page.URL])
		}
		p.run("db", "verify")
		if got := p.contents(); !slices.Equal(got, want) {
			t.Fatalf("after a rerun there are %d records, want %d\nextra: %q\nlost: %q", len(got), len(want), firstMissing(got, want), firstMissing(want, got))
		}
		if op.check != nil {
			op.check(p, printed)
		}
	}
}

func (op operation) command(p *place) *process {
	return p.command(append(slices.Clone(op.args), "--json")...)
}

// finish waits until the operation's work is done, or its process has ended.
func (op operation) finish(p *place, c *process) (printed string) {
	if op.beside == nil {
		<-c.ended
		return c.stdout.String()
	}
	defer c.stop()
	if c.address() == "" {
		return ""
	}
	return op.beside(p, c)
}

func (op operation) complete(p *place) (printed string) {
	c := op.command(p).begin(p.t)
	if printed = op.finish(p, c); !c.ProcessState.Success() {
		p.t.Fatalf("%v\n%s", c.ProcessState, &c.stderr)
	}
	return printed
}

func (op operation) kill(took time.Duration) fault {
	return func(p *place, point float64) (string, bool) {
		c := op.command(p).begin(p.t)
		defer time.AfterFunc(time.Duration(point*float64(took)), func() { _ = c.Process.Kill() }).Stop()
		printed := op.finish(p, c)
		return printed, c.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL
	}
}

func (op operation) fillDisk(size int64) fault {
	return func(p *place, point float64) (string, bool) {
		c := op.command(p).limitFiles(int64(point * float64(size))).begin(p.t)
		printed := op.finish(p, c)
		if c.ProcessState.Success() {
			return printed, false
		}
		// A server's last commit may fail just as it is being stopped.
		stopped := op.beside != nil && c.ProcessState.ExitCode() == 130
		if !stopped && (c.ProcessState.ExitCode() != 1 || !strings.Contains(c.stderr.String(), "make room")) {
			p.t.Errorf("want status 1 and advice to make room, got %v:\n%s", c.ProcessState, &c.stderr)
		}
		return printed, true
	}
}

// wantStored checks what a crawl or a poll reported, and returns the stored pages.
func (p *place) wantStored(reported []record) (pages []record) {
	p.t.Helper()
	stored := map[string]int{}
	pages = records(p.t, p.run("pages", "--json"))
	for _, page := range pages {
		stored[page.URL] = 1
	}
	for _, feed := range records(p.t, p.run("feeds", "--json")) {
		stored[feed.URL] = feed.Items
	}
	for _, r := range reported {
		if r.State == "page" && stored[r.URL] == 0 || stored[r.Feed] < r.New {
			p.t.Fatalf("%+v was reported, but is not stored", r)
		}
	}
	return pages
}

// requests counts the requests for each address.
func requests(sites []*web.Site) map[string]int {
	counts := map[string]int{}
	for _, site := range sites {
		for _, path := range site.Paths() {
			counts[site.At(path)]++
		}
	}
	return counts
}

// firstMissing returns the first of some lines that a sorted list lacks.
func firstMissing(lines, sorted []string) string {
	for _, line := range lines {
		if _, found := slices.BinarySearch(sorted, line); !found {
			return line
		}
	}
	return ""
}
