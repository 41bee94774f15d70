package main

import (
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/testweb"
)

func TestDumpDecodesRecordsAndHidesSecrets(t *testing.T) {
	l := labWithItems(t, 1200) // More than one batch.
	site := testweb.New(t, testweb.Routes{"/": testweb.Page(), "/feed": testweb.Feed()})
	l.run("add", strings.Replace(site.At("/feed"), "://", "://user:hunter2@", 1), "--delay", "0")
	l.run("crawl", site.URL, "--delay", "0")

	type row struct {
		Bucket, Key string
		Value       struct{ Title, SHA256 string }
	}
	items := parseRows[row](t, l.run("db", "dump", "items").stdout)
	wantEqual(t, "items", len(items), 1200)
	wantEqual(t, "the first key", items[0].Bucket+" "+items[0].Key, "items 0000000000000001")
	page := parseRows[row](t, l.run("db", "dump", "pages").stdout)[0]
	wantEqual(t, "the page's title", page.Value.Title, "/")

	all := l.run("db", "dump").stdout
	wantText(t, all, `"bucket":"digests","key":"`+page.Value.SHA256, `"key_text":"tiptoe-format","value":"2"`, `"Login":"(hidden)"`)
	if strings.Contains(all, "hunter2") || strings.Contains(all, `"problem":"`) {
		t.Error("the dump has a password or a problem")
	}
	wantText(t, l.exits(exitUsage, "db", "dump", "item").stderr, `no bucket "item"`, "items")
}
