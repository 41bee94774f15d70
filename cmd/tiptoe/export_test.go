package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/internal/upload/uploadtest"
	"github.com/tiptoe/tiptoe/storage"
)

// exportLab has crawled three pages, and follows a feed that has a password.
func exportLab(t *testing.T) (*lab, *testweb.Site) {
	l := newLab(t)
	site := testweb.New(t, testweb.Routes{
		"/":  testweb.Page("/a", "/b"),
		"/a": testweb.HTML("<title>A</title>", "<nav>menu</nav><main><h1>First</h1><a href=b>on</a></main>"),
		"/b": testweb.Page(),
		"/f": testweb.Feed(testweb.Post("one"), testweb.Item{GUID: "2", Title: "two", Link: "/two", Description: "<b>bold</b>"}),
	})
	l.run("crawl", site.At("/"))
	l.run("add", strings.Replace(site.At("/f"), "//", "//me:hunter2@", 1), "--name", `"A&B"`, "--tag", "go")
	return l, site
}

// exportedFiles returns the content of each file under a folder, by its last name.
func exportedFiles(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[entry.Name()] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestExportIsTheSameEverywhereAndUploadedOnce(t *testing.T) {
	l, _ := exportLab(t)
	bucket := uploadtest.S3(t)
	for name, value := range bucket.Env {
		l.env[name] = value
	}
	outputs := map[string]string{}
	for _, format := range []string{"csv", "opml", "atom", "warc", "markdown"} {
		outputs[format] = l.run("export", format).stdout
		if strings.Contains(outputs[format], "hunter2") {
			t.Errorf("%s shows the password", format)
		}
		l.run("export", format, "-o", bucket.Root+format)
		if stored, _ := bucket.File(format); format != "markdown" {
			wantEqual(t, format+" as uploaded", string(stored), outputs[format])
		}
	}
	wantEqual(t, "uploads", bucket.Puts(), 4+3)

	db, err := control.Hold(t.Context(), l.db, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	server, err := control.Listen(&service.Service{DB: db}, "crawl")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	for format, want := range outputs {
		wantEqual(t, format+" from a held database", l.run("export", format).stdout, want)
		l.run("export", format, "-o", bucket.Root+format)
	}
	wantEqual(t, "uploads when nothing changed", bucket.Puts(), 4+3)
}

func TestExportReadsBack(t *testing.T) {
	l, site := exportLab(t)
	list, feed, copied := filepath.Join(l.dir, "subs.opml"), filepath.Join(l.dir, "all.xml"), filepath.Join(l.dir, "copy.db")
	l.run("export", "opml", "-o", list)
	l.run("add", "--no-fetch", "-i", list, "--db", copied)
	got := rows[report.Feed](l, "feeds", "--db", copied)[0]
	wantEqual(t, "subscription", append(got.Tags, got.URL, *got.Name), []string{"go", site.At("/f"), `"A&B"`})
	wantText(t, l.run("export", "opml", "--tag", "other").stderr, "0 subscriptions")

	l.run("export", "atom", "--tag", "go", "--title", "Planet", "-o", feed)
	check := rows[report.Check](l, "check", feed, "--strict")[0]
	wantEqual(t, "title", *check.Title, "Planet")
	wantEqual(t, "entries", len(check.Items), 2)
}

type exportFullDisk struct{}

func (exportFullDisk) Write([]byte) (int, error) { return 0, errors.New("the disk is full") }

func TestExportMovesItsCursorOnlyOnSuccess(t *testing.T) {
	l, _ := exportLab(t)
	blocked := filepath.Join(l.file("plain", ""), "out")
	for format, noun := range map[string]string{"csv": "2 items", "atom": "2 items", "warc": "3 pages", "markdown": "3 pages"} {
		args := []string{"export", format, "--new=" + format}
		l.exits(exitFailed, append(args, "-o", blocked)...)
		wantEqual(t, "status", run(t.Context(), args, nil, exportFullDisk{}, io.Discard, l.getenv), exitFailed)
		wantText(t, l.run(args...).stderr, "Exported "+noun)
		wantText(t, l.run(args...).stderr, "Exported 0")
	}
}

func TestExportThatFailsLeavesThePreviousOutput(t *testing.T) {
	l, _ := exportLab(t)
	out := l.file("out.csv", "previous")
	l.exits(exitFailed, "export", "csv", "--feed", "https://unknown.test/", "-o", out)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantEqual(t, "status", run(ctx, []string{"export", "warc", "-o", out}, nil, io.Discard, io.Discard, l.getenv), exitInterrupted)
	wantEqual(t, "content", exportedFiles(t, l.dir)["out.csv"], "previous")
}

func TestExportMarkdownFollowsChanges(t *testing.T) {
	l, site := exportLab(t)
	folder := filepath.Join(l.dir, "md")
	wantText(t, l.run("export", "markdown", "--new", "-o", folder).stderr, "3 files written")
	l.run("export", "markdown", "--new=stream")
	plain := filepath.Join(l.dir, "plain")
	l.run("export", "markdown", "-o", plain)
	before := exportedFiles(t, folder)
	wantEqual(t, "file", before["a.md"], l.run("show", "--markdown", site.At("/a")).stdout)

	exportRefetchLater(t, l, site.At("/a"))
	wantText(t, l.run("export", "markdown", "-o", folder).stderr, "0 files written, 3 unchanged")
	wantEqual(t, "files after a later fetch", exportedFiles(t, folder), before)

	site.Set(testweb.Routes{"/a": testweb.HTML("", "Second"), "/b": testweb.Status(http.StatusGone)})
	l.run("crawl", "--refresh")
	wantText(t, l.run("export", "markdown", "--new", "-o", folder).stderr, "1 file written, 0 unchanged, 1 removed")
	after := exportedFiles(t, folder)
	wantText(t, after["a.md"], "Second")
	wantEqual(t, "files", len(after), 2)
	wantText(t, l.run("export", "markdown", "--new=stream").stdout, "Second", "removed: true")
	l.run("export", "markdown", "--new=late", "-o", plain)
	wantEqual(t, "a folder that began without a cursor", exportedFiles(t, plain), after)
}

// exportRefetchLater stores a page as a refresh would that found it unchanged an hour later.
func exportRefetchLater(t *testing.T, l *lab, address string) {
	db, err := storage.Open(l.db)
	if err != nil {
		t.Fatal(err)
	}
	page, findErr := db.PageAt(address)
	body, readErr := db.Body(page.SHA256)
	page.FetchedAt = page.FetchedAt.Add(time.Hour)
	err = db.Update(func(tx *storage.Tx) error {
		tx.PutPage(page, new(storage.Compressor).Compress(body))
		return nil
	})
	if err := errors.Join(findErr, readErr, err, db.Close()); err != nil {
		t.Fatal(err)
	}
}

func TestExportWrongUsage(t *testing.T) {
	l, _ := exportLab(t)
	alias := filepath.Join(l.dir, "alias")
	if err := os.Link(l.db, alias); err != nil {
		t.Fatal(err)
	}
	for message, args := range map[string][]string{
		"takes one format":                   {},
		"unknown format":                     {"pdf"},
		"--host does not apply to csv":       {"csv", "--host", "a.test"},
		"--new does not apply to opml":       {"--new", "opml"},
		"--limit does not apply to markdown": {"markdown", "--limit", "1"},
		"is the database itself":             {"csv", "-o", alias},
		"unknown kind of destination":        {"csv", "-o", "ftp://a.test/x"},
	} {
		wantText(t, l.exits(exitUsage, append([]string{"export"}, args...)...).stderr, message)
	}
	l.env["TIPTOE_TAG"] = "meant for another command"
	wantText(t, l.run("export", "warc", "--host", "127.0.0.1").stderr, "3 pages")
}

func TestExportToATerminalDropsControls(t *testing.T) {
	var screen bytes.Buffer
	out := &exportOutput{stdout: &screen, terminal: true}
	err := out.write(t.Context(), func(w io.Writer) error {
		for _, b := range []byte("я\u009b\u202e\x1b风\n") {
			if _, err := w.Write([]byte{b}); err != nil {
				return err
			}
		}
		return nil
	})
	wantEqual(t, "error", err, nil)
	wantEqual(t, "screen", screen.String(), "я风\n")
}

func TestShowMarkdown(t *testing.T) {
	l, site := exportLab(t)
	wantText(t, l.run("show", site.At("/a"), "--markdown").stdout, "title: \"A\"\n", "---\n\n# First\n\n[on]("+site.At("/b")+")\n")
	item := rows[struct{ Markdown string }](l, "show", site.At("/two"), "--markdown")[0]
	wantText(t, item.Markdown, "title: \"two\"\n", "---\n\n**bold**\n")
	l.exits(exitUsage, "show", site.At("/a"), "--markdown", "--raw")
}
