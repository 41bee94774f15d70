package main

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/internal/report"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func storyPage(text string) http.HandlerFunc {
	return web.HTML(`<meta name=author content="The Editors"><meta name=robots content=noai><meta property=og:type content=article>`,
		`<nav><a href=/>Menu</a></nav><main><h1>Pruning</h1><p>`+text+`</p><h2>Method</h2><p class=price>=4 €</p><img class=hero src=pear.jpg></main>`)
}

func TestContentCanBeChosen(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/": storyPage("Cut in winter.")})
	url := site.At("/")
	l.run("crawl", url)
	shown := rows[report.ShownPage](l, "show", url)[0]
	wantEqual(t, "text", *shown.Text, "Pruning\n\nCut in winter.\n\nMethod\n\n=4 €")
	wantEqual(t, "metadata", *shown.Headline+shown.Authors[0]+shown.Metadata.OpenGraph["og:type"], "PruningThe Editorsarticle")
	wantEqual(t, "check's Markdown", *rows[report.Check](l, "check", url)[0].Markdown, *shown.Markdown)
	wantText(t, l.run("show", url, "--text", "--all").stdout, "Menu")
	for _, command := range [][]string{{"show", url, "--text"}, {"check", url}, {"export", "markdown"}} {
		got := l.run(append(command, "--select", "p", "--drop", ".price")...).stdout
		if !strings.Contains(got, "Cut in winter.") || strings.Contains(got, "Method") || strings.Contains(got, "€") {
			t.Errorf("%s gives %s", command[0], got)
		}
		wantText(t, l.run(append(command, "--select", "video")...).stderr, `nothing matches "video"`)
		wantText(t, l.exits(exitUsage, append(command, "--drop", "p[")...).stderr, `"p["`)
	}
}

func TestExtract(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{"/": web.Page("/a", "/deep"), "/a": storyPage(""), "/deep": web.HTML("", strings.Repeat("<div class=price>4", 1000))})
	l.run("crawl", site.At("/"))
	extract := func(more ...string) outcome {
		return l.run(append([]string{"extract", "--field", "price=.price, .cost", "--field", "picture=img.hero@src"}, more...)...)
	}
	got := extract("--json")
	wantText(t, got.stdout, `/","price":null,"picture":null}`, `/a","price":"=4 €","picture":"`+site.At("/pear.jpg"), `/deep","price":null`)
	wantText(t, got.stderr, "/deep: selectors cannot be used")
	wantText(t, extract().stdout, "PRICE", "=4 €")
	wantText(t, extract("--csv", "--new").stdout, "\ufeffurl,price,picture,change\n", "/,,,added\n", "/a,'=4 €,")
	wantEqual(t, "second read", extract("--csv", "--new").stdout, "\ufeffurl,price,picture,change\n")
	for _, field := range []string{".price", "a[href=x]", "url=p", "price=p["} {
		l.exits(exitUsage, "extract", "--field", field)
	}
	wantText(t, l.run("pages", "--csv").stdout, "url,title,status,", ",200,", "noai")
	wantText(t, l.run("urls", "--csv").stdout, "url,state,reason,", "/a,page,,")
	l.exits(exitUsage, "pages", "--csv", "--json")
}

func TestFullTextFollowsItsItem(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{})
	publish := func(summary string, story http.HandlerFunc) {
		site.Set(web.Routes{"/feed": web.Feed(web.Item{GUID: "1", Link: "/story", Description: summary}), "/story": story})
	}
	text := func() string { return *rows[report.Item](l, "items")[0].Text }
	publish("First", storyPage("Cut in winter."))
	l.run("add", site.At("/feed"), "--full-text", "--drop", ".price")
	wantEqual(t, "text", text(), "Cut in winter.\n\nMethod")
	folder := filepath.Join(l.dir, "md")
	l.run("export", "markdown", "--items", "-o", folder)
	files, _ := filepath.Glob(filepath.Join(folder, "*", "1-story.md"))
	wantEqual(t, "files", len(files), 1)
	exported, _ := os.ReadFile(files[0])
	wantText(t, string(exported), "## Method", "/pear.jpg)", "noai")
	s := serveInLab(l, "serve", "--no-thumbnails")
	s.shows("/i/1", "<h2>Method</h2>")
	s.interrupt()
	<-s.status
	other := newLab(t)
	other.run("add", "--no-fetch", "-i", other.file("feeds.opml", l.run("export", "opml").stdout))
	wantText(t, other.run("feeds", "--json").stdout, `"full_text_drop":".price"`)

	publish("Second", storyPage("Cut in spring."))
	l.run("poll", "--force")
	wantEqual(t, "text after a revision", text(), "Cut in spring.\n\nMethod")
	l.run("add", site.At("/feed"), "--full-text", "--select", "h2")
	l.run("poll", "--refetch")
	wantEqual(t, "text under another selector", text(), "Method")
	publish("Third", web.Status(http.StatusNotFound))
	l.run("poll", "--force")
	wantEqual(t, "text after a failed fetch", text(), "Method")
	l.run("add", site.At("/feed"), "--full-text", "--select", "")
	wantText(t, l.run("feeds", "--json").stdout, `"full_text_select":null`)
}

func TestOtherDocumentsOnlyWhenAsked(t *testing.T) {
	l := newLab(t)
	site := web.New(t, web.Routes{
		"/":           web.Page("/llms.txt", "/broken.pdf", "/notes.md", "/data"),
		"/llms.txt":   web.Text("# Orchard\n\n- [Guide](/guide)\n"),
		"/guide":      web.Body("text/markdown", "# *Guide*\n\nQuinces need *sun*.\n"),
		"/notes.md":   web.Body("text/markdown", "<p align=center>Notes</p>\n\n# Notes"),
		"/data":       web.Body("application/json", "{}"),
		"/broken.pdf": web.Body("application/pdf", "%PDF-1.4 no"),
	})
	wantText(t, l.run("crawl", site.At("/")).stderr, "--documents pdf,text")
	wantEqual(t, "pages without the flag", len(rows[report.Page](l, "pages")), 1)
	l.run("crawl", site.At("/"), "--documents", "text")
	wantEqual(t, "pages with it", len(rows[report.Page](l, "pages")), 4)
	wantEqual(t, "requests for what is no document", len(site.Hits("/data", "/broken.pdf")), 1)
	wantText(t, l.run("search", "quinces").stdout, "/guide")
	l.run("crawl", site.At("/"), "--refresh")
	wantText(t, l.run("show", site.At("/guide"), "--markdown").stdout, `title: "Guide"`, "Quinces need *sun*.")
	wantText(t, l.run("links", "--from", site.At("/llms.txt")).stdout, "/guide")
	deeper := newLab(t)
	deeper.run("crawl", site.At("/llms.txt"), "--documents", "text", "--depth", "0")
	deeper.run("crawl", "--depth", "1")
	wantEqual(t, "pages from llms.txt", len(rows[report.Page](deeper, "pages")), 2)
	wantText(t, l.exits(exitUsage, "crawl", "--documents", "docx").stderr, `"docx"`)

	if _, err := exec.LookPath("pdftotext"); err != nil {
		t.Skip("pdftotext is not installed")
	}
	l.run("crawl", "--documents", "text,pdf")
	wantText(t, l.run("why", site.At("/broken.pdf")).stdout, "the PDF is broken")
}
