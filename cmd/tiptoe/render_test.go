//go:build unix

package main

import (
	"compress/gzip"
	"io"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

const emptyShell = `<!doctype html><title>App</title><script defer src="/app.js"></script><div id="root"></div>`

func newShellSite(t *testing.T) *testweb.Site {
	return testweb.New(t, testweb.Routes{
		"/":       testweb.Body("text/html", emptyShell),
		"/app.js": testweb.Body("text/javascript", `fetch('/data').then(r => r.text()).then(text => root.innerHTML = '<p>' + text + ' at ' + location.hash + '<a href=#/guide></a>')`),
		"/data":   testweb.Text("Quinces"),
	})
}

func TestRenderIsSuggestedAndItsFlagsAreChecked(t *testing.T) {
	t.Parallel()
	l, site := newLab(t), newShellSite(t)
	wantText(t, l.exits(exitUsage, "crawl", site.URL, "--render", "--browser", filepath.Join(t.TempDir(), "none")).stderr, "Chromium")
	wantText(t, l.exits(exitUsage, "crawl", "--render", "always", site.URL).stderr, "--render=always")
	wantText(t, l.exits(exitUsage, "check", "saved.html", "--render").stderr, "saved file")
	wantEqual(t, "requests", len(site.Hits()), 0)
	wantText(t, l.run("crawl", site.URL, "--delay", "0").stderr, "needs scripts", "--render")
	wantText(t, l.run("check", site.URL, "--delay", "0").stdout, "needs scripts", "--render")
	wantText(t, l.exits(exitFailed, "add", site.URL, "--delay", "0").stderr, "needs scripts", "--render")
	wantText(t, l.exits(exitFailed, "show", site.URL, "--rendered").stderr, "not rendered")
}

func TestRenderInAClusterAndShowBothForms(t *testing.T) {
	t.Parallel()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("NOTICE: skipped, because there is no chromium on PATH")
	}
	l, site, broker := newLab(t), newShellSite(t), startClusterBroker(t)
	coordinator := broker.tiptoe("crawl", site.URL, "--db", l.db, "--delay", "0", "--render", "--browser", browser)
	coordinator.await("on the coordinator")
	broker.worker()
	coordinator.exits(exitDone)

	guide := site.At("/#/guide")
	wantText(t, l.run("show", guide, "--markdown").stdout, "Quinces at")
	wantText(t, l.run("show", guide, "--rendered").stdout, "<p>Quinces at #/guide")
	wantEqual(t, "the bytes as served", l.run("show", guide, "--raw").stdout, emptyShell)
	pages := rows[report.Page](l, "pages")
	if len(pages) != 2 || !pages[1].Rendered || *pages[1].Size != int64(len(emptyShell)) {
		t.Errorf("the pages are %+v", pages)
	}
	archive, err := gzip.NewReader(strings.NewReader(l.run("export", "warc").stdout))
	if err != nil {
		t.Fatal(err)
	}
	if records, err := io.ReadAll(archive); err != nil || strings.Count(string(records), emptyShell) != 2 || strings.Contains(string(records), "guide") {
		t.Errorf("the archive holds %s (%v)", records, err)
	}
}
