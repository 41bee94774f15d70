//go:build linux

package faults

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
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
	return &place{t, t.TempDir(), []string{"PATH=" + os.Getenv("PATH"), "TIPTOE_DB=lab.db", "TIPTOE_DELAY=0", "TIPTOE_RETRY_WAIT=1ms", "TIPTOE_TIMEOUT=10m"}}
}

// copyOf returns a new place with the files of another, which may be nil.
func copyOf(t *testing.T, from *place) *place {
	p := newPlace(t)
	if from != nil {
		if err := os.CopyFS(p.dir, os.DirFS(from.dir)); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func (p *place) path(name string) string { return filepath.Join(p.dir, name) }

// A process is one run of the binary, which ends with the test at the latest.
type process struct {
	*exec.Cmd
	stdout, stderr output
	// ended is closed when a process that was begun has ended.
	ended chan struct{}
}

// An output may be read while its process writes.
type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (p *place) command(args ...string) *process {
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Hour)
	p.t.Cleanup(cancel)
	c := &process{Cmd: exec.CommandContext(ctx, os.Getenv(binaryVariable), args...)}
	c.Dir, c.Env, c.Stdout, c.Stderr = p.dir, p.env, &c.stdout, &c.stderr
	return c
}

// limitFiles makes the process's writes fail, as on a full disk, beyond a size of file.
func (c *process) limitFiles(size int64) *process {
	c.Path, c.Args = "/bin/sh", append([]string{"sh", "-c", fmt.Sprintf(`ulimit -f %d && exec "$@"`, size/512), "-"}, c.Args...)
	return c
}

func (c *process) begin(t *testing.T) *process {
	t.Helper()
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	c.ended = make(chan struct{})
	go func() {
		_ = c.Wait() // ProcessState has the result.
		close(c.ended)
	}()
	t.Cleanup(func() { <-c.ended })
	return c
}

// await asks done now and then, and reports whether it held before the process ended.
func (c *process) await(every time.Duration, done func() bool) bool {
	for !done() {
		select {
		case <-c.ended:
			return false
		case <-time.After(every):
		}
	}
	return true
}

// address waits until the process listens, and returns where. It is empty if the process ends first.
func (c *process) address() (url string) {
	heading := regexp.MustCompile(`Serving .* at (http://\S+/)`)
	c.await(5*time.Millisecond, func() bool {
		if match := heading.FindStringSubmatch(c.stderr.String()); match != nil {
			url = match[1]
		}
		return url != ""
	})
	return url
}

// stop ends the process as a service manager does, unless it has ended.
func (c *process) stop() {
	_ = c.Process.Signal(syscall.SIGTERM)
	<-c.ended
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
	Read, Starred              bool
}

func records(t *testing.T, output string) []record { return rows[record](t, output) }

// rows reads the whole lines of an output.
func rows[Row any](t *testing.T, output string) (all []Row) {
	t.Helper()
	for line := range strings.Lines(output[:strings.LastIndex(output, "\n")+1]) {
		var r Row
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
			r.ID, _, _ = strings.Cut(r.ID, "#changed-") // A watched page's item is named by its time.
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

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
