package main

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/report"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) {
	f()
	return len(p), nil
}

func TestASecondReaderOfACursorIsTurnedAway(t *testing.T) {
	l := newLab(t)
	l.run("ingest", l.file("saved", web.RSS("", web.Post("1"))), "--feed", "example.test")
	var second outcome
	run(t.Context(), []string{"items", "--new", "--json"}, nil, writerFunc(func() { second = l.try("items", "--new") }), io.Discard, l.getenv)
	wantEqual(t, "status", second.status, exitFailed)
	wantText(t, second.stderr, "in use by another reader")
	wantEqual(t, "items left", len(rows[report.Item](l, "items", "--new")), 0)
}

func TestRevisedItemsComeAgainOnRequest(t *testing.T) {
	l := newLab(t)
	for _, text := range []string{"First blossom", "First blossom today"} {
		l.run("ingest", l.file("saved", web.RSS("", web.Item{GUID: "1", Description: "<p>" + text + "</p>"})), "--feed", "example.test")
		wantText(t, l.run("items", "--new", "--revised").stdout, text)
		wantEqual(t, "items left", len(rows[report.Item](l, "items", "--new", "--revised")), 0)
	}
	l.exits(exitUsage, "items", "--revised")
	wantText(t, l.run("export", "csv", "--new=other", "--revised").stdout, "First blossom today")
}

func TestServeGivesExecEachNewItemWithItsText(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the command is for sh")
	}
	l := newLab(t)
	l.run("ingest", l.file("saved", web.RSS("", web.Post("old"))), "--feed", "example.test")
	site := web.New(t, web.Routes{"/feed": web.Feed(web.Item{GUID: "new", Link: "/story"}), "/story": web.HTML("", "<p>The whole story.</p>")})
	got := filepath.Join(l.dir, "got")
	s := serveInLab(l, "serve", "--no-thumbnails", "--exec", "cat >> "+got)
	defer s.interrupt()
	l.run("add", site.At("/feed"), "--full-text")
	var content []byte
	for deadline := time.Now().Add(3 * time.Minute); !strings.HasSuffix(string(content), "\n") && time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		content, _ = os.ReadFile(got)
	}
	wantEqual(t, "items", len(parseRows[report.Item](t, string(content))), 1)
	wantText(t, string(content), "The whole story.")
}
