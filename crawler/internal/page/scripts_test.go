package page

import (
	"slices"
	"strings"
	"testing"
)

func TestNeedsScripts(t *testing.T) {
	const script, sentence = "<script src=/app.js></script>", "<p>Pear trees are pruned in late winter, while the buds are shut.</p>"
	for markup, want := range map[string]bool{
		script + "<title>A long title, which is not the text of the page</title><div id=root></div>":         true,
		script + "<noscript>" + sentence + "</noscript><my-app></my-app>":                                    true,
		script + "<nav><a href=/>Home</a></nav><main><div><img src=s.gif>Loading…</div></main>" + sentence:   true,
		script + "<header><a href=/>Home</a></header><div id=shop></div><footer>" + sentence + "</footer>":   true,
		script + "<a href=#m>Skip</a><my-app></my-app>":                                                      true,
		script + "<div id=root><h1>Loading…</h1><p>Please wait while we fetch all that you asked for.</div>": true,
		script + "<main>" + sentence + "<div id=root></div></main>":                                          true,
		script + "<nav><a href=/a>Pears</a></nav>":                                                           false,
		script + "<main><h1>Loading docks</h1></main>":                                                       false,
		script + "<header><h1>Pears</h1></header><img src=p.jpg><div id=comments></div>":                     false,
		script + "<header><h1>Pears</h1></header><p>Sold out.</p><div id=banner></div>":                      false,
		"<div id=root></div>": false,
		`<script type="application/ld+json">{}</script><div id=root></div>`: false,
		script + "<div id=root><div></div>" + sentence + "</div>":           false,
		script + "<main><h1>Closed</h1></main>":                             false,
		script + "<img src=comic.png><a href=/2>Next</a>":                   false,
		script + "<div id=app></div>" + strings.Repeat(sentence, 30):        false,
	} {
		p := Parse([]byte(markup), "https://example.test/", "tiptoe")
		if got := NeedsScripts(&p, []byte(markup)); got != want {
			t.Errorf("%.150s: got %v", markup, got)
		}
	}
}

func TestRoutes(t *testing.T) {
	const markup = `<base href=/docs/><a href="#/a" rel=nofollow></a><a href="#/a?id=x"></a><a href="../#!b" rel=nofollow></a><a href="#c"></a><a href="#/"></a><a href="mailto:x#/y"></a>`
	want := []Link{{URL: "https://example.test/docs/#/a"}, {URL: "https://example.test/#!b", NoFollow: true}}
	if got := Routes([]byte(markup), "https://example.test/#/here"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func FuzzScripts(f *testing.F) {
	f.Add(`<script></script><base href=/a/><main><a href="#/b">c</a></main>`)
	f.Fuzz(func(t *testing.T, markup string) {
		NeedsScripts(&Page{}, []byte(markup))
		for _, link := range Routes([]byte(markup), "https://example.test/") {
			if !strings.HasPrefix(link.URL, "http") || strings.Count(link.URL, "#") != 1 {
				t.Errorf("got %q", link.URL)
			}
		}
	})
}
