package reader

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

func FuzzSanitizer(f *testing.F) {
	for _, markup := range hostileMarkup(f) {
		f.Add(markup, true)
		f.Add(markup, false)
	}
	s := newSanitizer()
	f.Fuzz(func(t *testing.T, markup string, withPictures bool) {
		safe, _ := s.clean(markup, "https://blog.example/post/", withPictures)
		nodes, err := html.ParseFragment(strings.NewReader(string(safe)), &html.Node{Type: html.ElementNode, Data: "section", DataAtom: atom.Section})
		if err != nil {
			return // Too deep for this parser, which says nothing of its safety.
		}
		active := strings.Fields("script style svg iframe object embed form button input meta base link video audio plaintext main section")
		for _, top := range nodes {
			for _, node := range append(slices.Collect(top.Descendants()), top) {
				if node.Type == html.ElementNode && (slices.Contains(active, node.Data) || node.Data == "img" && !withPictures && !isInline(attribute(node, "src"))) {
					t.Fatalf("<%s> is in %s", node.Data, safe)
				}
				for _, a := range node.Attr {
					allowed := map[string]string{"href": `(?i)^(https?://|mailto:|#note-\d+$)`, "src": `^(https?://|data:image/)`, "class": `^embed$`, "id": `^note-\d+$`}
					inert := strings.Fields(`alt title rel target dir start value type reversed width colspan rowspan
						display displaystyle mathvariant linethickness stretchy fence accent accentunder columnspan`)
					if pattern := allowed[a.Key]; !slices.Contains(inert, a.Key) && (pattern == "" || !regexp.MustCompile(pattern).MatchString(a.Val)) {
						t.Fatalf("%s=%q is in %s", a.Key, a.Val, safe)
					}
				}
			}
		}
	})
}

func TestSanitizerKeepsAnArticle(t *testing.T) {
	for markup, want := range map[string]string{
		`<h2>Head</h2><pre><code>a &lt; b</code></pre><ul><li><em>one`:                                        `<h2>Head</h2><pre><code>a &lt; b</code></pre><ul><li><em>one</em></li></ul>`,
		`<a href="https://a.example/"><img src="https://www.b.example/i.png"></a>`:                            `<span class="embed">Image: b.example</span></a>`,
		`<video title="Talk"><source src="https://a.example/v.mp4"></video>`:                                  `href="https://a.example/v.mp4" rel="noreferrer noopener" target="_blank">Media: Talk</a>`,
		`<p>a<img src="https://a.example/count.gif" width="1" height="1">b</p>`:                               `<p>ab</p>`,
		`<strike>5</strike> <span style="text-decoration: line-through">4</span>`:                             `<strike>5</strike> <span><s>4</s></span>`,
		`<math display="block"><mfrac><mi>a</mi><mn>2</mn></mfrac></math><span class="katex-html">a2</span>.`: `<math display="block"><mfrac><mi>a</mi><mn>2</mn></mfrac></math>.`,
		`<ol reversed start="-2" style="list-style-type: upper-roman"><li value="7">a`:                        `<ol reversed="" start="-2" type="I"><li value="7">a`,
		`<li><input type="checkbox" checked>done<li><input type="checkbox">open`:                              `<li>☑ done</li><li>☐ open</li>`,
		`<img src="data:image/gif;base64,R0lG" data-lazy-src="real.png">`:                                     `href="https://blog.example/post/real.png"`,
		`a <img class="katex-html" src="/formula.png">`:                                                       `href="https://blog.example/formula.png"`,
		`<img srcset="/a.png 1x,/b,c.png 2x">`:                                                                `href="https://blog.example/b,c.png"`,
		`<picture><source srcset="/a.webp"><img alt="A"></picture>`:                                           `href="https://blog.example/a.webp"`,
		"<img src=\"data:image/png;base64,iVBO\nRw==\">":                                                      `<img src="data:image/png;base64,iVBORw==`,
		`<a href="https://blog.example/post#fn:1">1</a><p id="fn:1">n<p id="main">`:                           `<a href="#note-1">1</a><p id="note-1">n</p><p></p>`,
		`<a href="https://other.example/post/#top">1</a><p id="top">`:                                         `href="https://other.example/post/#top"`,
		strings.Repeat("<div>", 2000) + "too deep to parse &lt;b&gt;":                                         `<p>too deep to parse &lt;b&gt;</p>`,
	} {
		if got, _ := newSanitizer().clean(markup, "https://blog.example/post/", false); !strings.Contains(string(got), want) {
			t.Errorf("%.80s\n got %s\nwant %s", markup, got, want)
		}
	}
}

func TestExcerpts(t *testing.T) {
	for want, entry := range map[string]storage.Entry{
		"one two":                     {Summary: "<p>one</p>\n<p>two\u202e</p>"},
		"content":                     {Summary: `<img src="https://a.example/">`, Content: "content"},
		"after a tag":                 {Content: `<a title="` + strings.Repeat("x", 5000) + `">after a tag</a>`},
		"word word word…":             {Content: strings.Repeat("word ", 5000)},
		strings.Repeat("茶", 15) + "…": {Content: strings.Repeat("茶", 5000)},
	} {
		if got := excerptOf(storage.Item{Entry: entry}, 15); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// hostileMarkup holds what a sanitiser must not let through.
func hostileMarkup(t testing.TB) []string {
	data, err := os.ReadFile("testdata/hostile.txt")
	if err != nil {
		t.Fatal(err)
	}
	return append(strings.Split(strings.TrimSpace(string(data)), "\n"), strings.Repeat("<div>", 2000)+"deep")
}

func FuzzTags(f *testing.F) {
	f.Add(`a, "b, c" , #d #e, say ""hi"", "open`)
	f.Fuzz(func(t *testing.T, typed string) {
		tags := splitTags(typed)
		if slices.ContainsFunc(tags, func(tag string) bool { return tag != strings.TrimPrefix(view.Shorten(tag, maxLabel), "#") }) {
			return // Such as "##a", which loses one more sign at each reading.
		}
		if again := splitTags(joinTags(tags)); !slices.Equal(again, tags) {
			t.Errorf("%q was read back as %q", tags, again)
		}
	})
}
