package document_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/crawler/document"
)

// prose returns paragraphs that differ, and that each hold a word.
func prose(word string, paragraphs int) string {
	var markup strings.Builder
	for i := range paragraphs {
		fmt.Fprintf(&markup, "<p>The %s were counted on day %d, when the tide went out, and the boats lay on the mud until the water came back in the evening.</p>", word, i)
	}
	return markup.String()
}

// framed puts content between a site's menu, sidebar and footer, which all say "frame".
func framed(content string) string {
	return `<!doctype html><title>Tides | Harbour News</title><body><header class=site-header><a href=/>Frame news</a>
		<nav><ul><li><a href=/a>Frame one</a><li><a href=/b>Frame two</a></ul></nav></header><main>` + content + `</main>
		<aside class=sidebar><h2>Frame posts</h2><ul><li><a href=/c>Another frame story of this week</a></ul></aside>
		<footer><p>Copyright frame. All rights reserved.</p></footer>`
}

func TestMainContent(t *testing.T) {
	const commentForm = `<div id=comments><div id=respond><h2>Leave a frame</h2><form><p>Your frame address will not be published, and the fields that you must fill in are marked with a star.</p><textarea></textarea></form></div></div>`
	var reference, thread strings.Builder
	for i := range 600 {
		fmt.Fprintf(&reference, "<dt><code>--flag%d</code></dt><dd>%s</dd>", i, prose(fmt.Sprint("flags", i), 1))
	}
	for i := range 5 {
		fmt.Fprintf(&thread, "<div class=post><div class=author><a href=/u>user%d</a></div><div class=message-body>%s</div></div>", i, prose(fmt.Sprint("reply", i), 2))
	}
	for _, c := range []struct {
		name, markup string
		want         []string
	}{
		{"an article", framed("<article><h1>Tides</h1>" + prose("gulls", 6) + "</article>"), []string{"# Tides", "day 0", "day 5"}},
		{
			"a short post",
			framed("<article><h1>Tides</h1><div class=entry-content><p>Closed today.</p></div></article>" + commentForm + "<div class=more-posts>" + prose("frame", 8) + "</div>"),
			[]string{"Closed today."},
		},
		{
			"a short post in a theme of blocks",
			`<title>Tides | Frame Harbour News</title><h1 class=site-title><a href=/>Frame Harbour News</a></h1><main><h1>Tides</h1><div class="flow entry-content"><p>Closed today.</div>` +
				`<div class="flow"><div class=post-comments>` + prose("frame", 9) + `</div></div></main>`,
			[]string{"# Tides\n\nClosed today."},
		},
		{"a short page", framed("<h1>Tides</h1><p>High at six.</p><ul><li><a href=/t>Table</a></ul>" + commentForm), []string{"# Tides", "High at six.", "[Table]"}},
		{
			"sections between adverts",
			framed("<article><h1>Tides</h1><div><div>" + prose("gulls", 1) + "</div></div><div class=ad-slot><a href=/ad>Frame advertisement</a></div><div><div>" + prose("terns", 12) + "</div></div></article>"),
			[]string{"gulls", "terns"},
		},
		{
			"comments",
			framed("<h1>Tides</h1><div class=article-text>" + prose("gulls", 4) + "<div class=comments>" + prose("frame", 12) + "</div></div>"),
			[]string{"gulls"},
		},
		{"an article in an aside", "<div id=consent><p>This frame keeps cookies to count visits, and you agree to them.</div><aside><h1>Tides</h1><p>High at six.</aside>", []string{"High at six."}},
		{"a reference page", framed("<h1>Tides</h1>" + prose("gulls", 1) + "<dl>" + reference.String() + "</dl>"), []string{"--flag0", "--flag300", "flags450", "--flag599", "flags599"}},
		{"a forum", framed("<h1>Tides</h1>" + thread.String()), []string{"reply0", "reply4"}},
		{
			"structure",
			framed("<article><h1>Tides</h1>" + prose("gulls", 3) + "<h2>Sums</h2><pre><code><b>if</b><span> </span>x:\n  y</code></pre><p><img alt=Mud src=m.jpg></p>" + prose("terns", 2) +
				"<table><tr><th>Hour<th><th>Height<tr><td>6<td><td>4 m</table><figure><img src=n.jpg><figcaption>Low water</figcaption></figure>" + prose("crabs", 2) + "</article>"),
			[]string{"## Sums", "if x:\n  y", "![Mud](https://shop.test/fruit/m.jpg)", "| 6 |  | 4 m |", "n.jpg"},
		},
		{
			"inserts of few words",
			framed("<article><h1>Tides</h1>" + prose("gulls", 3) + `<figure><video src=v.webm></video></figure><p class=math>\[h_t\]</p><aside class=warning>Mind the mud.</aside>` +
				"<div>" + strings.Repeat("<figure><img src=g.jpg><figcaption>Mud</figcaption></figure>", 3) + "</div>" + prose("terns", 3) + "</article>"),
			[]string{"v.webm", "$$h_t$$", "> Mind the mud.", "g.jpg"},
		},
		{
			"footnotes",
			framed("<article><h1>Tides</h1>" + prose("gulls", 6) + `<p>They keep to the mud at all times of the year.<sup><a href=#n1>1</a></sup></p></article><div><ol><li id=n1>Mostly.</ol></div>`),
			[]string{"[^1]: Mostly."},
		},
		{
			"a script without spaces",
			framed("<div><h1>潮汐</h1>" + strings.Repeat("<p>潮が引くと、船は夕方に水が戻るまで泥の上に横たわり、かもめは岸辺で静かに餌を探していました。</p>", 2) + "<p>" + strings.Repeat("翌朝、漁師たちは網を直し、次の満潮を待ちました。", 12) + "</p></div>"),
			[]string{"かもめ", "漁師"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := parse(t, c.markup).Main().Markdown()
			for _, want := range c.want {
				if !strings.Contains(got, want) {
					t.Errorf("%q is missing from:\n%.600s", want, got)
				}
			}
			if strings.Contains(strings.ToLower(got), "frame") {
				t.Errorf("the frame is in:\n%.600s", got)
			}
		})
	}
}

func TestMainContentIsNeverNothing(t *testing.T) {
	for markup, want := range map[string]string{
		"<footer>words</footer>":            "words",
		"<nav><a href=/>contents</a></nav>": "contents",
		"<main></main><p>text":              "text",
		"<p>…":                              "…",
		"<html></html>":                     "",
	} {
		if got := parse(t, markup).Main().Text(); got != want {
			t.Errorf("%s gives %q", markup, got)
		}
	}
}

func TestTextLayout(t *testing.T) {
	for markup, want := range map[string]string{
		"<p>un<b>break</b>able <a href=/x>link</a>,\n  one&nbsp;line</p>":          "unbreakable link, one line",
		"<h2>Ebb</h2>loose text<blockquote>quoted</blockquote>after":               "Ebb\n\nloose text\n\nquoted\n\nafter",
		"<p>one<br>two</p><ul><li>three<li>four</ul>":                              "one\ntwo\n\nthree\nfour",
		"<pre>\n  if x {\n\n\t<b>y</b>\n  }\n</pre>":                               "  if x {\n\n\ty\n  }",
		"<table><thead><tr><th>a<th>b</thead><tr><td>c<td>d</table>":               "a\tb\nc\td",
		"<p>seen<script>x()</script><span hidden>a<span>b</span>c</span> text</p>": "seen text",
	} {
		if got := parse(t, markup).All().Text(); got != want {
			t.Errorf("the text of %q is %q", markup, got)
		}
		if got := document.PlainText(markup); got != want {
			t.Errorf("PlainText(%q) is %q", markup, got)
		}
	}
	if got := document.Fragment("10<sup>3</sup>", "").Text(); got != "10^3" {
		t.Errorf("an exponent gives %q", got)
	}
}

func TestSelection(t *testing.T) {
	d := parse(t, `<base href=/b/><nav>menu</nav><main><p>one <a href=x>link</a> <i class=ad>ad</i></p><div class=more hidden><p>two</div><table><tr><td>a<td>b</table></main>`)
	for selection, want := range map[document.Selection]string{
		{All: true, Drop: "table, a"}:          "menu\n\none *ad*",
		{Drop: ".ad, table"}:                   "one [link](https://shop.test/b/x)",
		{Select: "main > p, .more", Drop: "i"}: "one [link](https://shop.test/b/x)\n\ntwo",
		{Select: "td"}:                         "a\n\nb",
		{Select: "td", Drop: ":first-child"}:   "b",
		{Select: "nav, nav *"}:                 "menu",
		{Select: "html", Drop: "main"}:         "menu",
		{Drop: "body"}:                         "",
	} {
		if content, err := d.Content(selection); err != nil || content.Markdown() != want || content.Warning() != "" {
			t.Errorf("%+v gives %q, %v", selection, content.Markdown(), err)
		}
	}
	if content, _ := d.Content(document.Selection{Select: "video"}); content.Text() != "" || !strings.Contains(content.Warning(), "video") {
		t.Errorf("a selector that matches nothing gives %q, and warns %q", content.Text(), content.Warning())
	}
	_, err := d.Content(document.Selection{Select: "p", Drop: "a["})
	if wrong, ok := errors.AsType[*document.SelectorError](err); !ok || wrong.Selector != "a[" {
		t.Errorf("a wrong selector gives %v", err)
	}
}

func TestUnwieldyMarkupGivesItsText(t *testing.T) {
	for name, markup := range map[string]string{
		"too deep": strings.Repeat("<div>", 5000) + "words",
		"too long": strings.Repeat("<p></p>", 400_000) + "words",
	} {
		if content := parse(t, markup).Main(); content.Text() != "words" || content.Markdown() != "words" || content.Warning() == "" {
			t.Errorf("%s: got %.40q, with the warning %q", name, content.Text(), content.Warning())
		}
	}
}

func TestNestedTabPanels(t *testing.T) {
	if got := parse(t, strings.Repeat("<div class='tabs tab-content'>", 100)+"words").Main().Text(); got != "words" {
		t.Errorf("got %q", got)
	}
}

func TestMarkdownDocument(t *testing.T) {
	const source = "\ufeff---\r\ntitle: Guide\r\n---\r\n## Menu\r\n\r\n- [Home](../)\r\n\r\n```go\r\nx := 1\r\n```\r\n"
	d, err := document.Parse(t.Context(), []byte(source), "https://shop.test/a/guide.md", "text/plain")
	if err != nil {
		t.Fatal(err)
	}
	if got := d.Main().Markdown(); d.Title() != "Guide" || got != "## Menu\n\n- [Home](https://shop.test/)\n\n```go\nx := 1\n```" {
		t.Errorf("got %q, titled %q", got, d.Title())
	}
}

func FuzzDocument(f *testing.F) {
	f.Add(framed("<h1>Tides</h1>"+prose("gulls", 2)), "text/html")
	f.Add("<table><tr><td><pre>a<td><a href=#n><sup>1</sup></a></table><p id=n>b<br><br><img src=i>", "")
	f.Add("# Title\n\n- [a](b)\n", "text/markdown")
	f.Fuzz(func(t *testing.T, body, contentType string) {
		d, err := document.Parse(t.Context(), []byte(body), "https://shop.test/", contentType)
		if err != nil {
			return
		}
		main := d.Main()
		if main.Warning() != d.Warning() || !utf8.ValidString(main.Text()+main.Markdown()) {
			t.Fatalf("got %q, with the warning %q", main.Text(), main.Warning())
		}
		if main.Text() == "" && d.All().Text() != "" {
			t.Fatalf("no main content in %q", d.All().Text())
		}
	})
}

func BenchmarkMain(b *testing.B) {
	markup := framed("<article><h1>Tides</h1>" + prose("gulls", 100) + "</article>")
	for b.Loop() {
		parse(b, markup).Main().Text()
	}
}
