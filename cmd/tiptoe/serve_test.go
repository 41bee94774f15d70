package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/testweb"
)

// A served is a command with a site, running beside the test.
type served struct {
	t   *testing.T
	url string
	// interrupt is Ctrl-C, and status gets the exit status.
	interrupt func()
	status    chan int
}

func serveInLab(l *lab, args ...string) served {
	ctx, interrupt := context.WithCancel(l.t.Context())
	s := served{t: l.t, interrupt: interrupt, status: make(chan int, 1)}
	log, stderr := io.Pipe()
	go func() {
		s.status <- run(ctx, append(args, "--listen", "127.0.0.1:0"), strings.NewReader(""), io.Discard, stderr, l.getenv)
		close(s.status)
		stderr.Close()
	}()
	l.t.Cleanup(func() { <-s.status })
	said := ""
	for lines := bufio.NewScanner(log); s.url == "" && lines.Scan(); said += lines.Text() {
		if at := strings.Index(lines.Text(), "http://"); at >= 0 && strings.HasPrefix(lines.Text(), "Serving") {
			s.url = strings.TrimSuffix(lines.Text()[at:], "/")
		}
	}
	if s.url == "" {
		l.t.Fatalf("it did not start: %s", said)
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()
	return s
}

// shows waits until a page holds some text.
func (s served) shows(path, text string) {
	s.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(20 * time.Millisecond) {
		response, err := http.Get(s.url + path)
		if err != nil {
			s.t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if strings.Contains(string(body), text) {
			return
		}
		if err != nil || time.Now().After(deadline) {
			s.t.Fatalf("%s never showed %q (%v):\n%s", path, text, err, body)
		}
	}
}

func TestServeBesideOtherCommands(t *testing.T) {
	t.Parallel()
	feed := func(title string) http.HandlerFunc { return testweb.Feed(testweb.Item{Title: title}) }
	site := testweb.New(t, testweb.Routes{"/listed": feed("Kettle"), "/added": feed("Teapot"), "/later": feed("Saucer"), "/edited": feed("Spoon")})
	l := newLab(t)
	list := l.file("feeds.txt", site.At("/listed")+" Listed #kitchen\n")
	s := serveInLab(l, "serve", "-i", list, "--title", "My reader", "--base-path", "rss/")
	s.shows("/t/kitchen", "Kettle")
	s.shows("/", "My reader")

	wantText(t, l.run("add", site.At("/added")).stdout, "Teapot")
	l.run("add", "--no-fetch", site.At("/later"))
	s.shows("/", "Saucer")
	l.file("feeds.txt", site.At("/listed")+" Listed #kitchen\n"+site.At("/edited")+"\n")
	s.shows("/?query=spoon", "1 result")
	wantText(t, l.run("search", "teapot").stdout, "Teapot")

	site.Set(testweb.Routes{"/added": feed("Strainer")})
	wantText(t, l.run("poll", "--force", site.At("/added")).stdout, "Strainer")
	l.run("remove", "--purge", site.At("/later"))
	s.shows("/api/v1/stats", `"subscribed":3,"items":4`)
	s.shows("/api/v1/items?limit=1", strings.TrimSpace(l.run("items", "--json", "--limit", "1").stdout))
	wantText(t, l.exits(exitFailed, "db", "compact").stderr, "tiptoe serve")

	s.interrupt()
	wantEqual(t, "status after an interrupt", <-s.status, exitDone)
	wantEqual(t, "requests for a feed that was never due again", len(site.Hits("/listed")), 1)
	l.run("db", "verify")
}

func TestServeRefusesWrongUsageBeforeCreatingAnything(t *testing.T) {
	l := newLab(t)
	for want, args := range map[string][]string{
		"--password or --read-only": {"serve", "--listen", ":8077"},
		"other machines":            {"crawl", "http://127.0.0.1:1/", "--listen", "0.0.0.0:8077"},
		"HOST:PORT":                 {"serve", "--listen", "8077"},
		"--base-path":               {"serve", "--base-path", "https://example.org/rss"},
		"--allow-host":              {"serve", "--allow-host", "a b"},
		"absent.txt":                {"serve", "-i", "absent.txt"},
		"no http(s) address":        {"serve", "-i", l.file("junk.txt", "no address here\n")},
	} {
		wantText(t, l.exits(exitUsage, args...).stderr, want)
	}
	taken := testweb.New(t, testweb.Routes{}).Address().String()
	wantText(t, l.exits(exitFailed, "serve", "--listen", taken).stderr, taken, "--listen")
	if _, err := os.Stat(l.db); err == nil {
		t.Error("the database was created")
	}
}

func TestServeCrawlViewDuringACrawl(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/slow"), "/slow": func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
			testweb.Page()(w, r)
		case <-r.Context().Done():
		}
	}})
	s := serveInLab(newLab(t), "crawl", site.At("/"))
	s.shows("/", "1 in this run")
	s.shows("/crawl/why?url="+site.At("/slow"), "waiting for its turn")
	s.shows("/metrics", "tiptoe_pages 1")
	close(release)
	wantEqual(t, "status", <-s.status, exitDone)
}

func TestACrawlBesideAServerKeepsItsOwnSettingsAndItsOwnInterrupt(t *testing.T) {
	reached, release := make(chan struct{}), make(chan struct{})
	site := testweb.New(t, testweb.Routes{"/": testweb.Page("/a", "/slow"), "*": testweb.Page(), "/slow": testweb.InTurn(func(http.ResponseWriter, *http.Request) {
		close(reached)
		<-release
	}, testweb.Page())})
	l := newLab(t)
	s := serveInLab(l, "serve", "--delay", "1h")
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		<-reached
		interrupt()
	}()
	var stdout, stderr strings.Builder
	status := run(ctx, []string{"crawl", site.At("/"), "--json", "--user-agent", "guest/1"}, strings.NewReader(""), &stdout, &stderr, l.getenv)
	close(release) // The server goes on with the request, and would hold the host until its timeout.
	wantEqual(t, "status", status, exitInterrupted)
	wantEqual(t, "records", strings.Count(stdout.String(), "\n"), 2)
	wantText(t, stderr.String(), "Stored 2 pages", "Stopped early, with 1 URL still queued")

	wantText(t, l.run("crawl").stderr, "Stored 1 page")
	s.shows("/api/v1/stats", `"pages":3`)
	for _, hit := range site.Hits() {
		wantEqual(t, "agent", hit.Header.Get("User-Agent"), "guest/1")
	}
}
