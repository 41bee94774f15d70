package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func TestPollTellsPeopleWhatHappened(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/feed": web.Feed(web.Post("1")), "/challenged.xml": web.HTML("<title>Just a moment</title>", "")})
	site.Set(web.Routes{"/list": web.Text(site.At("/feed") + " My_Blog #go\nno address here\n" + site.At("/missing"))})
	got := l.run("poll", "-i", site.At("/list"))
	wantText(t, got.stdout, "My Blog", "1 new", "+ Post 1", "failed", "HTTP 404")
	wantText(t, got.stderr, "line 2", "Polled 2 feeds", "Problems:", "http-status")
	wantText(t, l.run("poll").stderr, "Not due yet: 2 feeds")
	l.exits(exitFailed, "poll", "--force", "--fail-on-error")
	wantText(t, l.exits(exitFailed, "add", site.At("/challenged.xml")).stderr, "Just a moment")
	wantEqual(t, "failed feeds", len(rows[report.Feed](l, "feeds", "--status", "failed")), 1)
	wantEqual(t, "items by tag", len(rows[report.Item](l, "items", "--tag", "go", "--since", "1h")), 1)
	wantText(t, l.run("why", site.At("/missing")).stdout, "rejected", "HTTP 404")
	wantText(t, l.run("remove", site.At("/feed"), "--purge").stderr, "deleted its 1 item")
	l.exits(exitFailed, "items", "--feed", site.At("/feed"))
}

func TestJSONHasEveryField(t *testing.T) {
	l := newLab(t)
	l.stdin = web.RSS("", web.Item{Description: "Only text"})
	wantEqual(t, "the poll record", l.run("ingest", "-", "--feed", "example.test/f", "--json").stdout,
		`{"feed":"https://example.test/f","status":"ok","reason":null,"detail":null,"new":1,"updated":0,"duplicates":0,"rejected":0}`+"\n")
	wantText(t, l.run("items", "--json").stdout, `{"seq":1,"feed":"https://example.test/f","id":null,"id_source":"content","title":null,"link":null,`+
		`"summary":"Only text","content":null,"published":null,"updated":null,"authors":[],"categories":[],"enclosures":[],"image":null,"text":null,"signals":[],"first_seen":"`, `Z","revision":1,"read":false,"starred":false}`)
}

func TestAPasswordWorksAndIsNeverShown(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/feed": func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "hunter2@" {
			web.Status(401)(w, r)
			return
		}
		web.Feed(web.Item{GUID: "1", Title: "Relative", Link: "/post"})(w, r)
	}})
	secret := strings.Replace(site.URL, "//", "//me:hunter2%40@", 1)
	var said strings.Builder
	for _, line := range []string{
		"add -i " + l.file("list", secret+"/feed\nftp://me:hunter2@example.test/"), "poll --force", "poll " + secret + "/missing", "crawl " + secret + "/feed",
		"discover " + secret + "/feed", "check " + secret + "/feed", "why " + secret + "/x", "show " + secret + "/x", "remove " + secret + "/x", "add -i " + secret + "/x",
		"feeds", "items", "urls", "runs", "export opml", "export atom", "export csv",
	} {
		for _, form := range []string{"", " --json"} {
			got := l.try(strings.Fields(line + form)...)
			said.WriteString(got.stdout + got.stderr)
		}
	}
	if strings.Contains(said.String(), "hunter2") {
		t.Errorf("the password was shown:\n%s", &said)
	}
	for _, hit := range site.Hits("/feed") {
		wantEqual(t, "the feed's answer", hit.Status, http.StatusOK)
	}
}

type brokenPipe struct{}

func (brokenPipe) Write([]byte) (int, error) { return 0, errors.New("broken pipe") }

func TestACursorMovesOnlyAfterItsOutputIsWritten(t *testing.T) {
	l := newLab(t)
	l.run("ingest", l.file("saved", web.RSS("", web.Post("1"), web.Post("2"))), "--feed", "example.test")
	wantEqual(t, "status", run(t.Context(), []string{"items", "--new"}, nil, brokenPipe{}, io.Discard, l.getenv), exitFailed)
	for _, want := range []string{"1", "2"} {
		wantEqual(t, "the next item", *rows[report.Item](l, "items", "--new", "--limit", "1")[0].ID, want)
	}
}

func TestExecGetsEachItemUntilItSucceeds(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	l := newLab(t)
	site := web.New(t, web.Routes{"/feed": web.Feed(web.Post("old"))})
	l.run("add", site.At("/feed"))
	got := filepath.Join(l.dir, "got")
	poll := []string{"poll", "--force", "--exec", "cd " + l.dir + " && test -e ready && cat >> got"}
	l.run(poll...)
	site.Set(web.Routes{"/feed": web.Feed(web.Post("$(touch oops)"))})
	wantText(t, l.exits(exitFailed, poll...).stderr, "--exec")
	l.file("ready", "")
	l.run(poll...)
	l.run(poll...)
	content, _ := os.ReadFile(got)
	items := parseRows[report.Item](t, string(content))
	wantEqual(t, "items", len(items), 1)
	wantEqual(t, "the id", *items[0].ID, "$(touch oops)")
}

func TestUpkeep(t *testing.T) {
	l := newLab(t)
	other := filepath.Join(l.dir, "other.db")
	l.run("ingest", l.file("old", web.RSS("", web.Item{GUID: "old", Date: "Mon, 06 Jan 2020 09:00:00 GMT"})), "--feed", "example.test")
	l.run("ingest", l.file("new", web.RSS("", web.Post("new"))), "--feed", "example.test", "--db", other)
	wantText(t, l.run("db", "merge", other).stdout, "1 item")
	wantText(t, l.exits(exitUsage, "db", "prune", "--older-than", "30d").stderr, "1 item", "--yes")
	wantText(t, l.run("db", "prune", "--older-than", "30d", "--yes").stdout, "Deleted 1 item")
	l.run("db", "compact")
	wantEqual(t, "what is left", *rows[report.Item](l, "items")[0].ID, "new")
	wantText(t, l.run("db", "verify").stdout, "is sound")
	l.exits(exitUsage, "db", "merge", l.db)
	l.exits(exitUsage, "db", "backup", l.db)
	wantText(t, l.exits(exitFailed, "db", "merge", l.file("notes.txt", "hello")).stderr, "notes.txt", "not a tiptoe database")
}
