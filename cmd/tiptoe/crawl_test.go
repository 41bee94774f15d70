package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/demo"
	"github.com/tiptoe/tiptoe/internal/report"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func TestWrongUsageIsNamedAndCreatesNothing(t *testing.T) {
	l := newLab(t)
	const url = "http://127.0.0.1:1/"
	for line, want := range map[string]string{
		"crwal":                                     "crawl",
		"crawl":                                     "give a URL",
		"crawl ftp://127.0.0.1/":                    "ftp",
		"crawl " + url + " --delay soon":            "--delay",
		"crawl " + url + " --delay 5":               "--delay",
		"crawl " + url + " --max-body lots":         "--max-body",
		"crawl " + url + " --depth -1":              "--depth",
		"crawl " + url + " --scope world":           "prefix host domain any",
		"crawl " + url + " --include (":             "(",
		"crawl " + url + " --attempts 0":            "attempts",
		"crawl " + url + " --header hunter2":        "--header",
		"crawl -i " + filepath.Join(l.dir, "none"):  "none",
		"add -i " + l.file("notes", "# nothing\n"):  "no addresses",
		"add " + l.file("list", url):                "use -i",
		"add " + url + " --sync":                    "-i",
		"urls --reason bored":                       "robots-disallow",
		"why":                                       "one URL",
		"show " + url + " --raw --text":             "raw",
		"ingest " + l.file("saved", "<rss/>"):       "feed",
		"check " + filepath.Join(l.dir, "feed.xml"): "feed.xml",
		"db":        "verify",
		"db shrink": "shrink",
	} {
		said := l.exits(exitUsage, strings.Fields(line)...).stderr
		if wantText(t, said, want, "--help"); strings.Contains(said, "hunter2") {
			t.Errorf("a header was printed: %s", said)
		}
	}
	l.env["TIPTOE_TIMEOUT"] = "never"
	wantText(t, l.exits(exitUsage, "crawl", url).stderr, "TIPTOE_TIMEOUT")
	delete(l.env, "TIPTOE_TIMEOUT")
	for _, line := range []string{"pages", "items --new", "poll", "remove " + url, "db compact", "db prune --older-than 1d"} {
		wantText(t, l.exits(exitFailed, strings.Fields(line)...).stderr, "lab.db")
	}
	if _, err := os.Stat(l.db); err == nil {
		t.Error("a database was created")
	}
}

func TestEveryCommandHasAnExample(t *testing.T) {
	l := newLab(t)
	for commands := (&app{console: console.New(t.Context(), nil, nil, l.getenv)}).rootCommand().Commands(); len(commands) > 0; commands = commands[1:] {
		wantText(t, l.run(append(strings.Fields(commands[0].CommandPath())[1:], "--help")...).stdout, "Examples:")
		commands = append(commands, commands[0].Commands()...)
	}
}

func TestTheDemoAndWhatItSuggests(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	path := filepath.Join(l.dir, "demo.db")
	said := l.run("demo", "--db", path).stderr
	wantText(t, said, "Stored 32 pages and 2 feeds with 8 new items", "robots-disallow", "content-type", "not-a-document", "no page was lost",
		"challenge", "trap", "is followed as one: 3 items")
	wantText(t, l.run("why", demo.Forbidden, "--db", path).stdout, "Disallow: /drafts/", "└ "+demo.Article)
	for line := range strings.Lines(said) {
		if command, _, _ := strings.Cut(line, "#"); strings.Contains(command, "--db") && !strings.Contains(command, "serve") {
			wantEqual(t, command+" prints something", l.run(strings.Fields(command)[1:]...).stdout != "", true)
		}
	}
	l.run("add", "--no-fetch", "example.test/feed", "--db", path)
	wantText(t, l.exits(exitFailed, "demo", "--db", path).stderr, "more than a demo")
}

func TestACrawlThatStoresNothingSaysWhy(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/robots.txt": web.Text("User-agent: *\nDisallow: /no"), "/": web.Page("/missing"), "/pdf": web.Body("application/pdf", "")})
	wantText(t, l.exits(exitFailed, "crawl", site.At("/no"), "--quiet").stderr, "Disallow: /no")
	wantText(t, l.exits(exitFailed, "crawl", site.At("/pdf"), site.At("/no")).stderr, "all 2 seeds", "application/pdf")
	wantText(t, l.exits(exitFailed, "crawl", site.At("/"), "--fail-on-error").stderr, "Stored 1 page", "HTTP 404", "tiptoe urls --reason")
	wantText(t, l.run("crawl", site.At("/")).stderr, "Stored 0 pages", "--refresh")
	wantEqual(t, "what --quiet leaves", l.run("crawl", site.At("/"), "--quiet"), outcome{})
}

func TestResumingKeepsTheStoredSettings(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/": web.Page("/1", "/2", "/old"), "/1": web.Page("/deep"), "*": web.Page()})
	l.run("crawl", site.At("/"), "--max-pages", "1", "--depth", "1", "--exclude", "old", "--user-agent", "mine/1", "--contact", "https://example.test/")
	delete(l.env, "TIPTOE_DELAY")
	l.run("crawl")
	wantEqual(t, "requests", site.Paths(), []string{"/", "/1", "/2"})
	wantEqual(t, "user agent", site.Hits("/2")[0].Header.Get("User-Agent"), "mine/1 (+https://example.test/)")
	l.run("crawl", "--depth", "2")
	wantEqual(t, "requests", site.Paths(), []string{"/", "/1", "/2", "/deep"})
}

func TestARunningCrawlAnswersAsItsFileWould(t *testing.T) {
	l := newLab(t)
	// The socket cannot stand beside a file with so long a path.
	l.env["TIPTOE_DB"] = filepath.Join(l.dir, strings.Repeat("long", 40)+".db")
	arrived := make(chan struct{})
	site := web.New(t, web.Routes{"/": web.Page("/feed", "/missing"), "/feed": web.Feed(web.Post("1")), "/slow": func(_ http.ResponseWriter, r *http.Request) {
		close(arrived)
		<-r.Context().Done()
	}})
	l.run("crawl", site.At("/"))
	lines := []string{"pages", "feeds", "items --revisions", "urls --state rejected", "why " + site.At("/missing"), "show " + site.At("/"), "show https://example.test/1"}
	closed := map[string]string{}
	for _, line := range lines {
		closed[line] = l.run(strings.Fields(line + " --json")...).stdout
	}

	ctx, interrupt := context.WithCancel(t.Context())
	status := make(chan int)
	go func() { status <- run(ctx, []string{"crawl", site.At("/slow")}, nil, io.Discard, io.Discard, l.getenv) }()
	<-arrived
	for _, line := range lines {
		wantEqual(t, line, l.run(strings.Fields(line+" --json")...).stdout, closed[line])
	}
	for _, line := range []string{"stats", "hosts", "runs", "db verify", "db backup " + filepath.Join(l.dir, "copy.db")} {
		l.run(strings.Fields(line)...)
	}
	l.exits(exitFailed, "why", site.At("/never"))
	wantEqual(t, "new items, twice", len(rows[report.Item](l, "items", "--new"))+len(rows[report.Item](l, "items", "--new")), 1)
	for _, line := range []string{"crawl " + site.At("/"), "poll", "db compact"} {
		wantText(t, l.exits(exitFailed, strings.Fields(line)...).stderr, "long.db", "tiptoe crawl", strconv.Itoa(os.Getpid()))
	}
	interrupt()
	wantEqual(t, "the crawl's status", <-status, exitInterrupted)
	wantEqual(t, "the backup", l.run("pages", "--json", "--db", filepath.Join(l.dir, "copy.db")).stdout, closed["pages"])
}

func TestFetchedTextNeverControlsTheTerminal(t *testing.T) {
	l := newLab(t)
	const nasty = "a\x1b[2Jb\u009bc\ad\u202ee"
	site := web.New(t, web.Routes{
		"/robots.txt": web.Text("User-agent: *\nDisallow: /no\x1b"),
		"/":           web.With("X-Odd", "\u009b", web.HTML("<title>"+nasty+"</title>", "<p>"+nasty+`</p><a href="/odd">x</a><a href="/no%1B">x</a>`)),
		"/odd":        web.Body("x/\u009b", ""),
		"/feed":       web.Body("application/json", `{"version":"https://jsonfeed.org/version/1","title":"\u001b[2J","items":[{"id":"\u009b","title":"\u001b[2J\u009b"}]}`),
	})
	for _, line := range []string{"crawl @/", "poll --force @/feed", "pages", "urls", "feeds", "items", "runs", "show @/", "show @/ --headers", "check @/", "check @/feed", "discover @/feed"} {
		for _, form := range []string{"", " --json"} {
			got := l.run(strings.Fields(strings.ReplaceAll(line, "@", site.URL) + form)...)
			if strings.ContainsAny(got.stdout+got.stderr, "\x1b\u009b\a") {
				t.Errorf("%s%s printed a control character: %q", line, form, got.stdout+got.stderr)
			}
		}
	}
}

func TestPagesNew(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/": web.Page("/a"), "/a": web.Page()})
	l.run("crawl", site.At("/"))
	wantEqual(t, "at first", len(rows[report.PageChange](l, "pages", "--new")), 2)
	site.Set(web.Routes{"/a": web.Status(404)})
	l.run("crawl", "--refresh")
	wantText(t, l.run("pages", "--new").stdout, "removed  "+site.At("/a"))
	wantEqual(t, "then", l.run("pages", "--new").stdout, "")
	wantEqual(t, "another cursor", len(rows[report.PageChange](l, "pages", "--new=other")), 1)
}

func TestRobotsCommand(t *testing.T) {
	l := newLab(t)
	l.stdin = "User-agent: other\nDisallow: /\n\nUser-agent: *\nDisallow: /a"
	wantEqual(t, "our rules", l.run("robots", "-", "/a/b").stdout, "no: line 5, Disallow: /a\n")
	wantEqual(t, "another's", l.run("robots", "-", "https://example.test/b", "--agent", "other", "--json").stdout, `{"allowed":false,"rule":"Disallow: /","line":2,"detail":null}`+"\n")
	for status, want := range map[int]string{404: "yes", 429: "no", 503: "no"} {
		site := web.New(t, web.Routes{"/robots.txt": web.Status(status)})
		wantText(t, l.run("robots", site.URL, site.At("/a"), "--attempts", "1").stdout, want+": ", strconv.Itoa(status))
	}
}

func TestVersionCompletionsAndManPages(t *testing.T) {
	l := newLab(t)
	wantText(t, l.run("--version").stdout, crawler.Version)
	wantText(t, l.run("completion", "bash").stdout, "__start_tiptoe")
	l.run("man", l.dir)
	page, _ := os.ReadFile(filepath.Join(l.dir, "tiptoe-db-prune.1"))
	wantText(t, string(page), "older-than", "EXAMPLE")
}
