package reader

import (
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/storage"
)

func FuzzSanitizer(f *testing.F) {
	for _, markup := range hostileMarkup(f) {
		f.Add(markup, true)
		f.Add(markup, false)
	}
	s := newSanitizer()
	f.Fuzz(func(t *testing.T, markup string, withPictures bool) {
		safe, _ := s.clean(markup, withPictures)
		nodes, err := html.ParseFragment(strings.NewReader(string(safe)), &html.Node{Type: html.ElementNode, Data: "section", DataAtom: atom.Section})
		if err != nil {
			return // Too deep for this parser, which says nothing of its safety.
		}
		active := strings.Fields("script style svg math iframe object embed form button input meta base link video audio plaintext main section")
		for _, top := range nodes {
			for _, node := range append(slices.Collect(top.Descendants()), top) {
				if node.Type == html.ElementNode && (slices.Contains(active, node.Data) || node.Data == "img" && !withPictures) {
					t.Fatalf("<%s> is in %s", node.Data, safe)
				}
				for _, a := range node.Attr {
					scheme, _, _ := strings.Cut(a.Val, ":")
					inert := slices.Contains(strings.Fields("alt title rel target dir start colspan rowspan"), a.Key) || a.Key == "class" && a.Val == "embed"
					if !inert && (a.Key != "href" && a.Key != "src" || !slices.Contains([]string{"http", "https", "mailto"}, scheme)) {
						t.Fatalf("%s=%q is in %s", a.Key, a.Val, safe)
					}
				}
			}
		}
	})
}

func TestSanitizerKeepsAnArticle(t *testing.T) {
	for markup, want := range map[string]string{
		`<h2>Head</h2><pre><code>a &lt; b</code></pre><ul><li><em>one`:             `<h2>Head</h2><pre><code>a &lt; b</code></pre><ul><li><em>one</em></li></ul>`,
		`<a href="https://a.example/"><img src="https://www.b.example/i.png"></a>`: `<span class="embed">Image: b.example</span></a>`,
		`<video title="Talk"><source src="https://a.example/v.mp4"></video>`:       `href="https://a.example/v.mp4" rel="noreferrer noopener" target="_blank">Media: Talk</a>`,
		`<p>a<img src="https://a.example/count.gif" width="1" height="1">b</p>`:    `<p>ab</p>`,
		strings.Repeat("<div>", 2000) + "too deep to parse &lt;b&gt;":              `<p>too deep to parse &lt;b&gt;</p>`,
	} {
		if got, _ := newSanitizer().clean(markup, false); !strings.Contains(string(got), want) {
			t.Errorf("%.80s\n got %s\nwant %s", markup, got, want)
		}
	}
}

func TestEditsRebuildBothTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	pieces := []string{"tea", "pot", " ", " ", "\n\n", ".", "茶", "壶", "é"}
	text := func() (text string) {
		for range random.IntN(contextTokens) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 2000 {
		before, after := text(), text()
		var old, now string
		for _, e := range compare(before, after) {
			old, now = old+e.Same+e.Removed, now+e.Same+e.Added
		}
		if before != after && (old != before || now != after) {
			t.Fatalf("%q to %q came out as %q to %q", before, after, old, now)
		}
	}
}

func TestLongUnchangedTextIsLeftOut(t *testing.T) {
	filler := strings.Repeat("word ", 1000)
	shown := ""
	for _, e := range compare(filler+"old "+filler, filler+"new "+filler) {
		if shown += e.Same + e.Removed + e.Added; e.Gap {
			shown += "…"
		}
	}
	if !strings.HasPrefix(shown, "…word") || !strings.Contains(shown, "word oldnew word") || !strings.HasSuffix(shown, "…") || len(shown) > 400 {
		t.Errorf("got %q", shown)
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
