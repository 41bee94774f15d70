package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/blogroll"
	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/daemon"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const blogrollPNG = "\x89PNG\r\n\x1a\n"

// blogrollSite serves a blog with an icon, and at /feed one post of March 2025.
func blogrollSite(t *testing.T, name, when string) *testweb.Site {
	site := testweb.New(t, testweb.Routes{
		"/":         testweb.HTML(`<link rel="icon" href="/icon.png"><link rel="alternate" type="application/rss+xml" href="/feed">`, ""),
		"/icon.png": testweb.Body("image/png", blogrollPNG),
	})
	post := testweb.Item{Title: name + " writes", Link: site.At("/post"), Date: strings.Replace(when, " ", " Mar 2025 ", 1) + " GMT"}
	feed := testweb.RSS("<title>"+name+"</title><link>"+site.At("/")+"</link>", post)
	site.Set(testweb.Routes{"/feed": testweb.Cached(`"1"`, testweb.Body("application/rss+xml", feed))})
	return site
}

func blogrollEntry(site *testweb.Site, name, published string) blogroll.Entry {
	return blogroll.Entry{BlogName: name, Title: name + " writes", Published: published, Link: site.At("/post"), Avatar: site.At("/icon.png"), Feed: site.At("/feed")}
}

// A blogrollLab runs the command on one list, into one local file.
type blogrollLab struct {
	*lab
	out       string
	databases int
}

func newBlogrollLab(t *testing.T, list ...string) *blogrollLab {
	l := &blogrollLab{lab: newLab(t)}
	l.out = filepath.Join(l.dir, "data.json")
	l.env["TIPTOE_OUTPUT"], l.env["TIPTOE_DEFAULT_AVATAR"], l.env["TIPTOE_PAUSE"] = l.out, "/default.png", "1ms"
	if len(list) > 0 {
		l.env["TIPTOE_INPUT"] = l.file("rss.txt", strings.Join(list, "\n"))
	}
	return l
}

// forget gives the next command a new database, as a CI job has.
func (l *blogrollLab) forget() {
	l.databases++
	l.env["TIPTOE_DB"] = filepath.Join(l.dir, fmt.Sprint(l.databases, ".db"))
}

func blogrollRead(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func blogrollItems(t *testing.T, text string) []blogroll.Entry {
	t.Helper()
	var document struct{ Items []blogroll.Entry }
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return document.Items
}

func (l *blogrollLab) wantItems(what string, want ...blogroll.Entry) {
	l.t.Helper()
	wantEqual(l.t, what, blogrollItems(l.t, blogrollRead(l.t, l.out)), want)
}

// mark changes the output's time stamp, and returns a check that it was not written since.
func (l *blogrollLab) mark() (untouched func(what string)) {
	marked := strings.Replace(blogrollRead(l.t, l.out), "年", "year", 1)
	l.file("data.json", marked)
	return func(what string) {
		l.t.Helper()
		wantEqual(l.t, what, blogrollRead(l.t, l.out), marked)
	}
}

func TestBlogrollKeepsItsEntries(t *testing.T) {
	t.Parallel()
	ann, bob, cat := blogrollSite(t, "Ann", "10 08:00"), blogrollSite(t, "Bob", "10 12:00"), blogrollSite(t, "Cat", "10 16:00")
	l := newBlogrollLab(t, ann.At("/feed"), bob.At("/feed"), cat.At("/feed"))
	want := []blogroll.Entry{blogrollEntry(cat, "Cat", "10 Mar 2025"), blogrollEntry(bob, "Bob", "10 Mar 2025"), blogrollEntry(ann, "Ann", "10 Mar 2025")}
	wantEqual(t, "printed entries", rows[blogroll.Entry](l.lab, "blogroll"), want)
	l.wantItems("first run", want...)
	untouched := l.mark()

	requests := len(bob.Hits())
	l.run("blogroll")
	untouched("nothing due")
	wantEqual(t, "requests with nothing due", len(bob.Hits()), requests)

	l.run("blogroll", "--force")
	untouched("304")
	wantEqual(t, "second answer", bob.Hits("/feed")[1].Status, http.StatusNotModified)

	for step, broken := range []testweb.Routes{
		{"/icon.png": testweb.Status(http.StatusServiceUnavailable)},
		{"/": testweb.Status(http.StatusBadGateway)},
		{"/feed": testweb.Text(testweb.RSS("<title>Bob</title>"))},
		{"/feed": testweb.Status(http.StatusNotFound)},
	} {
		bob.Set(broken)
		for _, fresh := range []string{l.db, ""} {
			if l.env["TIPTOE_DB"] = fresh; fresh == "" {
				l.forget()
			}
			l.run("blogroll", "--force")
			untouched(fmt.Sprint("after fault ", step, ", on ", l.env["TIPTOE_DB"]))
		}
	}
	wantText(t, l.exits(exitFailed, "blogroll", "--fail-on-error").stderr, bob.At("/feed"), "404")

	l.run("blogroll", "--db", l.db, "-o", filepath.Join(l.dir, "other.json"))
	wantEqual(t, "from the database alone", blogrollItems(t, blogrollRead(t, filepath.Join(l.dir, "other.json"))), want)

	l.file("rss.txt", ann.At("/feed"))
	l.run("blogroll")
	l.wantItems("after two left the list", want[2])
}

func TestBlogrollNamesFeedsAsTheListDoes(t *testing.T) {
	t.Parallel()
	ann, bob := blogrollSite(t, "Ann", "11 08:00"), blogrollSite(t, "Bob", "10 08:00")
	bob.Set(testweb.Routes{"/old": testweb.Redirect(http.StatusMovedPermanently, "/feed")})
	ann.Set(testweb.Routes{"/alias": testweb.Redirect(http.StatusFound, "/feed")})
	l := newBlogrollLab(t, ann.At("/"), ann.At("/feed"), ann.At("/alias"), strings.Replace(bob.At("/old"), "://", "://bob:sesame@", 1)+" Uncle_Bob")
	first, second := blogrollEntry(ann, "Ann", "Mar 11, 2025"), blogrollEntry(bob, "Bob", "Mar 10, 2025")
	first.Feed, second.Feed, second.BlogName = ann.At("/"), bob.At("/old"), "Uncle Bob"
	for _, what := range []string{"first run", "second run"} {
		got := l.run("blogroll", "--date-format", "Jan 02, 2006")
		l.wantItems(what, first, second)
		wantEqual(t, "password shown", strings.Contains(got.stdout+got.stderr, "sesame"), false)
	}
	l.forget()
	ann.Set(testweb.Routes{"/": testweb.Status(http.StatusForbidden)})
	l.run("blogroll", "--date-format", "Jan 02, 2006")
	wantEqual(t, "entries once one of a blog's lines fails", len(blogrollItems(t, blogrollRead(t, l.out))), 2)
}

func TestBlogrollOfSubscriptionsBesideAServer(t *testing.T) {
	t.Parallel()
	ann, l := blogrollSite(t, "Ann", "10 08:00"), newBlogrollLab(t)
	wantText(t, l.exits(exitFailed, "blogroll").stderr, "no list", "no database")
	l.run("add", "--no-fetch", ann.At("/feed"))

	db, err := storage.Open(l.db)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	config := crawler.DefaultConfig()
	config.Delay, config.Timeout = 0, time.Minute
	c, err := crawler.New(db, config)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	svc := &service.Service{DB: db, Crawler: c}
	svc.Index, _ = service.StartIndex(db, nil)
	defer svc.Index.Close()
	daemon.New(daemon.Config{Service: svc})
	server, err := control.Listen(svc, "serve")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	l.run("blogroll")
	l.wantItems("entries", blogrollEntry(ann, "Ann", "10 Mar 2025"))
}

func TestBlogrollAvatarMap(t *testing.T) {
	t.Parallel()
	ann, bob := blogrollSite(t, "Ann", "11 08:00"), blogrollSite(t, "Bob", "10 08:00")
	text := fmt.Sprintf(`{"items":[{"link":%q,"avatar":"/ann.png"},{"link":%q,"name":"Robert"},{"name":"Nobody"}]}`, ann.At("/about"), bob.Address())
	maps := testweb.New(t, testweb.Routes{"/map.json": testweb.InTurn(testweb.Text(text), testweb.Page())})
	l := newBlogrollLab(t, ann.At("/feed"), bob.At("/feed"))
	first, second := blogrollEntry(ann, "Ann", "11 Mar 2025"), blogrollEntry(bob, "Bob", "10 Mar 2025")
	first.Avatar, second.BlogName = "/ann.png", "Robert"

	wantText(t, l.run("blogroll", "--avatar-map", l.file("map.json", text)).stderr, "item 3")
	l.wantItems("with a file", first, second)
	wantEqual(t, "requests to a site whose avatar is overridden", ann.Paths(), []string{"/feed"})
	untouched := l.mark()
	l.run("blogroll", "--avatar-map", maps.At("/map.json"))
	untouched("with a URL")
	l.forget()
	wantText(t, l.run("blogroll", "--avatar-map", maps.At("/map.json")).stderr, "cannot read the avatar map")
	l.exits(exitFailed, "blogroll", "--avatar-map", maps.At("/map.json"), "--fail-on-error")
	untouched("with the map lost")

	l.run("blogroll")
	l.wantItems("without the map", blogrollEntry(ann, "Ann", "11 Mar 2025"), blogrollEntry(bob, "Bob", "10 Mar 2025"))
}

func TestBlogrollNeverTradesDown(t *testing.T) {
	t.Parallel()
	ann := blogrollSite(t, "Ann", "10 08:00")
	l := newBlogrollLab(t, ann.At("/feed"), ann.At("/missing"))
	l.exits(exitFailed, "blogroll", "-i", l.file("dead.txt", ann.At("/missing")))
	_, err := os.Stat(l.out)
	wantEqual(t, "no output when every feed failed", os.IsNotExist(err), true)

	const cut = `{"items": [{"blog_name": "Old`
	l.file("data.json", cut)
	wantText(t, l.exits(exitFailed, "blogroll").stderr, "not JSON", "left as it is")
	wantEqual(t, "damaged output", blogrollRead(t, l.out), cut)

	wantText(t, l.run("blogroll", "-i", l.file("sound.txt", ann.At("/feed"))).stderr, "replaced")
	l.wantItems("when no blog is lacking", blogrollEntry(ann, "Ann", "10 Mar 2025"))

	wantText(t, l.exits(exitFailed, "blogroll", "-o", l.dir).stderr, "cannot tell what the blogroll holds")
}

func TestBlogrollLog(t *testing.T) {
	t.Parallel()
	good, bare, broken := blogrollSite(t, "Good", "10 08:00"), blogrollSite(t, "Bare", "09 08:00"), blogrollSite(t, "Broken", "08 08:00")
	good.Set(testweb.Routes{"/empty": testweb.Feed()})
	bare.Set(testweb.Routes{"/": testweb.Page()})
	broken.Set(testweb.Routes{"/icon.png": testweb.Body("image/png", "<html>Not found")})
	l := newBlogrollLab(t, good.At("/feed"), good.At("/gone"), good.At("/empty"), bare.At("/feed"), broken.At("/feed"))
	l.run("blogroll", "--log-dir", filepath.Join(l.dir, "logs"))

	files, _ := filepath.Glob(filepath.Join(l.dir, "logs", "*.log"))
	if len(files) != 1 {
		t.Fatalf("got the logs %q, want one", files)
	}
	var lines []string
	for line := range strings.Lines(blogrollRead(t, files[0])) {
		stamp, text, _ := strings.Cut(strings.TrimSpace(line), "] ")
		if _, err := time.Parse("["+time.DateTime, stamp); err != nil {
			t.Error(err)
		}
		text, _, _ = strings.Cut(text, ": ")
		lines = append(lines, text)
	}
	wantEqual(t, "log", lines, []string{
		"5 feeds tried, 3 succeeded.",
		"1 feed failed:", "- " + good.At("/gone") + " (http-status",
		"1 feed empty:", "- " + good.At("/empty"),
		"1 feed with no avatar:", "- " + bare.At("/feed"),
		"1 feed with a broken avatar:", "- " + broken.At("/feed") + " (" + broken.At("/icon.png"),
		"Wrote 3 blogs to " + l.out + ".",
	})
	wantText(t, l.exits(exitFailed, "blogroll", "--log-dir", l.out).stderr, "cannot keep the log")
}

func TestBlogrollRefusesWrongUsage(t *testing.T) {
	t.Parallel()
	l := newBlogrollLab(t, testweb.New(t, nil).At("/feed"))
	for want, args := range map[string][]string{
		"no arguments":  {"rss.txt"},
		"-o DEST":       {"-o", ""},
		"no part of":    {"--date-format", "YYYY-MM-DD"},
		"--avatar-map":  {"--avatar-map", l.file("map.json", "[]")},
		"--log-dir":     {"--log-dir", "ftp://logs"},
		"whole number":  {"--log-days", "-1"},
		"GITHUB_TOKEN":  {"-o", "github://owner/repo/data.json"},
		"no addresses":  {"-i", l.file("comments.txt", "# none yet\n")},
		"TOKEN, NAME, ": {"-o", "", "--lhasa-env"},
	} {
		wantText(t, l.exits(exitUsage, append([]string{"blogroll"}, args...)...).stderr, want)
	}
	_, err := os.Stat(l.db)
	wantEqual(t, "no database was made", os.IsNotExist(err), true)
}
