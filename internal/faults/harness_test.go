//go:build linux

package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

const binaryVariable = "FAULTS_BINARY"

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "tiptoe-faults")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder) //nolint:errcheck // It is only a temporary folder.
	binary := filepath.Join(folder, "tiptoe")
	if said, err := exec.Command("go", "build", "-o", binary, "../../cmd/tiptoe").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, said))
	}
	// One test runs it as another user.
	if err := errors.Join(os.Chmod(folder, 0o755), os.Setenv(binaryVariable, binary)); err != nil {
		panic(err)
	}
	m.Run()
}

// A place is a folder in which the binary runs, on the database lab.db.
type place struct {
	t   *testing.T
	dir string
	env []string
}

func newPlace(t *testing.T) *place {
	// go test would reuse a cached result, unless it sees the binary's sources being read.
	for _, pattern := range []string{"../../[a-z]*", "../../[a-z]*/*", "../../[a-z]*/*/*"} {
		_, _ = filepath.Glob(pattern + "/*.go") // The pattern is valid.
	}
	return &place{t, t.TempDir(), []string{"TIPTOE_DB=lab.db", "TIPTOE_DELAY=0", "TIPTOE_RETRY_WAIT=1ms"}}
}

func (p *place) path(name string) string { return filepath.Join(p.dir, name) }

// A process is one run of the binary, which ends with the test at the latest.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func (p *place) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Hour)
	p.t.Cleanup(cancel)
	c := &process{Cmd: exec.CommandContext(ctx, os.Getenv(binaryVariable), args...)}
	c.Dir, c.Env, c.Stdout, c.Stderr = p.dir, p.env, &c.stdout, &c.stderr
	return c
}

func (p *place) start(args ...string) *process {
	p.t.Helper()
	c := p.command(args...)
	if err := c.Start(); err != nil {
		p.t.Fatal(err)
	}
	return c
}

// run runs a command that must succeed, and returns its output.
func (p *place) run(args ...string) string {
	p.t.Helper()
	c := p.command(args...)
	if err := c.Run(); err != nil {
		p.t.Fatalf("tiptoe %q: %v\n%s%s", args, err, &c.stdout, &c.stderr)
	}
	return c.stdout.String()
}

// wantFailure runs a process that must end with status 1, and say these things.
func (c *process) wantFailure(t *testing.T, parts ...string) {
	t.Helper()
	_ = c.Run()
	for _, part := range parts {
		if c.ProcessState.ExitCode() != 1 || !strings.Contains(c.stderr.String(), part) {
			t.Errorf("want status 1 and %q, got %v:\n%s", part, c.ProcessState, &c.stderr)
		}
	}
}

// A record has the fields of any command's JSON that do not depend on the time.
type record struct {
	From, To                   string
	URL, State, Reason, SHA256 string
	Feed, ID, Title, Text      string
	Revision, Items, New       int
}

// records reads the whole lines of an output.
func records(t *testing.T, output string) (all []record) {
	t.Helper()
	for line := range strings.Lines(output[:strings.LastIndex(output, "\n")+1]) {
		var r record
		if err := json.Unmarshal([]byte(line), &r); err != nil {
			t.Fatalf("%v in %q", err, line)
		}
		all = append(all, r)
	}
	return all
}

// contents returns all that the database holds, in a form that does not depend
// on the order in which it came.
func (p *place) contents() []string {
	var lines []string
	for _, listing := range []string{"urls", "pages", "feeds", "items", "links"} {
		for _, r := range records(p.t, p.run(listing, "--json")) {
			lines = append(lines, fmt.Sprint(listing, r))
		}
	}
	slices.Sort(lines)
	return lines
}

// hosts starts sites on loopback addresses of their own, so that each is a host.
func hosts(t *testing.T, count int, routes web.Routes) (sites []*web.Site, seeds []string) {
	for i := range count {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.79.0.%d:0", i+1))
		if err != nil {
			t.Fatal(err)
		}
		site := web.NewUnstarted(t, routes)
		site.Listener.Close()
		site.Listener = listener
		site.Start()
		sites, seeds = append(sites, site), append(seeds, site.At("/1"))
	}
	return sites, seeds
}

// tree serves /1 to /last, each linked from one parent alone, so that a lost link loses pages.
func tree(last int, text func(n int) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(r.URL.Path[1:])
		body := "<article>" + text(n) + "</article>"
		for child := 2 * n; child <= min(2*n+1, last); child++ {
			body += fmt.Sprintf(`<a href="/%d">child</a>`, child)
		}
		web.HTML("<title>"+r.Host+r.URL.Path+"</title>", body)(w, r)
	}
}

// anonymousMemory returns a live process's memory in bytes, less the files that it maps.
func (c *process) anonymousMemory() int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", c.Process.Pid))
	_, field, _ := strings.Cut(string(status), "RssAnon:")
	var kib int
	_, _ = fmt.Sscan(field, &kib) // Zero once it has ended.
	return kib << 10
}

// watch calls look now and then until the process ends, and returns its error.
func (c *process) watch(every time.Duration, look func()) error {
	ended := make(chan error, 1)
	go func() { ended <- c.Wait() }()
	for ticks := time.Tick(every); ; {
		select {
		case err := <-ended:
			return err
		case <-ticks:
			look()
		}
	}
}
