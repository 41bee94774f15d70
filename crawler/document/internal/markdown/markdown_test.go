package markdown

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

const address = "https://example.test/docs/page"

type conversion struct{ name, markup, want string }

func parse(t testing.TB, markup string) *html.Node {
	t.Helper()
	root, err := html.ParseWithOptions(strings.NewReader(markup), html.ParseOptionEnableScripting(false))
	if err != nil {
		t.Fatal(err)
	}
	normalize.Tree(root, address)
	return root
}

func convert(t testing.TB, markup string) string {
	t.Helper()
	text, err := Render(parse(t, markup))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// check reads each ´ in what is wanted as a backtick.
func check(t *testing.T, cases []conversion) {
	t.Helper()
	for _, c := range cases {
		if got, want := convert(t, c.markup), strings.ReplaceAll(c.want, "´", "`"); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", c.name, got, want)
		}
	}
}

func TestCode(t *testing.T) {
	check(t, []conversion{
		{"exact", "<pre><code class=language-go>if a &lt; b {\n\n\n\t<b>go</b>()\n}\n</code></pre>", "´´´go\nif a < b {\n\n\n\tgo()\n}\n´´´"},
		{"Sphinx", "<div class='highlight-python3 x'><div class=highlight><pre><span class=linenos>1</span>pass</pre></div></div>", "´´´python3\npass\n´´´"},
		{"a fence inside", "<pre class='language-`x'>```</pre>", "´´´´\n´´´\n´´´´"},
		{"lines as blocks", "<pre><div>a</div><div>b<br></div>c</pre>", "´´´\na\nb\nc\n´´´"},
		{"quoted", "<blockquote><p>see<ul><li><pre>a\n b</pre></ul></blockquote>", "> see\n>\n> - ´´´\n>   a\n>    b\n>   ´´´"},
		{"gutter", "<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\nb</pre></table>", "´´´\na\nb\n´´´"},
		{"signature", "<dl><dt class=sig>f(<em>*a</em>)<a href=#f>¶</a><dd>Runs.<dt>term<dd>Means.</dl>", "´f(*a)´\n\nRuns.\n\n**term**\n\nMeans."},
		{"parameter", "<p>Give <em><code>n</code></em>.", "Give *´n´*."},
		{"power", "2<sup>31</sup>", "2<sup>31</sup>"},
	})
}

func TestFormulaCannotBecomeMarkup(t *testing.T) {
	check(t, []conversion{
		{"tag, link and code", "<span class=math>$&lt;img src=x&gt; [a](b) `$</span>", "$< img src=x> [a] (b) ‘$"},
		{"forged mark", "<span data-tex>[a](b)</span>", `\[a](b)`},
	})
}

func TestPartOfATree(t *testing.T) {
	root := parse(t, "<table><tr><td><pre>a\nb</pre><p>c<sup><a href=#n>1</a></sup></table><ol><li id=n>note</ol>")
	before := dom.Text(root)
	for element, want := range map[atom.Atom]string{atom.Td: "```\na\nb\n```\n\nc<sup>\\[1]</sup>", atom.Ol: "1. note"} {
		if got, err := Render(dom.First(root, dom.Is(element))); got != want || err != nil {
			t.Errorf("%s: got %q (%v), want %q", element, got, err, want)
		}
	}
	if dom.Text(root) != before {
		t.Error("the tree was changed")
	}
}

func TestTables(t *testing.T) {
	check(t, []conversion{
		{"plain", "<table><caption>Flags</caption><tr><th>a<th>b<tr><td>1<td>2</table>", "Flags\n\n| a | b |\n| --- | --- |\n| 1 | 2 |"},
		{"aligned", "<table><tr><th align=center>a<th style='text-align: right'>b</table>", "| a | b |\n| :-: | --: |"},
		{"no header", "<table><tr><td>1<td>2</table>", "|  |  |\n| --- | --- |\n| 1 | 2 |"},
		{"spans", "<table><tr><th colspan=2>a<th>b<tr><td rowspan=2>1<td>2<td>3<tr><td>4</table>", "| a |  | b |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 4 |  |"},
		{"vast span", "<table><tr><th>a<tr><td colspan=999999999 rowspan=999999999>1</table>", "| a |\n| --- |\n| 1 |"},
		{"pipes", "<table><tr><th>a|b<tr><td><code>x || y</code></table>", "| a\\|b |\n| --- |\n| ´x \\|\\| y´ |"},
		{"blocks", "<table><tr><th>a<tr><td><p>p<ul><li>i</ul><pre>x\n\ny</pre></table>", "| a |\n| --- |\n| p<br>- i<br>´x´<br>´y´ |"},
		{"layout", "<table><tr><td>side<td><h1>T</h1><table><tr><th>a<tr><td>1</table></table>", "side\n\n# T\n\n| a |\n| --- |\n| 1 |"},
	})
}

func TestLinks(t *testing.T) {
	check(t, []conversion{
		{"relative", "<a href='../a b(1)?q=x+y/z#top'>l</a>", "[l](https://example.test/a%20b%281%29?q=x+y/z#top)"},
		{"base", "<base href=/other/><a href=x>l</a>", "[l](https://example.test/other/x)"},
		{"image", "<a href=/><img src=i.png alt='a]b'></a>", "[![a\\]b](https://example.test/docs/i.png)](https://example.test/)"},
		{"late image", "<img src=data:, data-src=/i.png>", "![](https://example.test/i.png)"},
		{"script", "<a href='javascript:go()'>l</a> <img src=data:, alt=dot>", "l dot"},
		{"mail", "<a href=mailto:a@example.test>l</a>", "[l](mailto:a@example.test)"},
		{"login", "<a href=https://me:secret@example.test/>l</a>", "[l](https://example.test/)"},
		{"after a bang", "Go!<a href=/>l</a>", "Go\\![l](https://example.test/)"},
		{"permalink", "<h2>T<a href=#t>¶</a></h2>", "## T"},
		{"card", "<a href=/c><h2>T</h2><p>more</p></a>", "## T\n\nmore\n\n<https://example.test/c>"},
	})
}

// Whatever a page's text holds, another Markdown parser reads back that text and no markup.
func TestTextStaysText(t *testing.T) {
	pieces := strings.Fields("a 1. * ** _ ` ``` [ ] ( ) [x](y) ! < > <b> & &lt; &#35; # - + = | \\ ~ ~~ ---")
	pieces = append(pieces, " ", " ", "\n", "\x1b", "\a", "\uf002")
	frames := []string{"<p>%s</p>", "<ul><li>%s</ul>", "<blockquote>%s</blockquote>", "<p><a href=/>x%s</a></p>", "<pre>x%s</pre>", "<table><tr><th>x<tr><td>%s</table>"}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	visible := func(markup string) string {
		document, err := html.Parse(strings.NewReader(markup))
		if err != nil || dom.Holds(document, dom.Is(atom.B, atom.Img)) {
			t.Errorf("markup came to life in %q (%v)", markup, err)
		}
		return strings.Join(strings.Fields(printable(dom.Text(document))), "")
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 6000 {
		var text, rendered strings.Builder
		for range 1 + random.IntN(6) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		markup := fmt.Sprintf(frames[i%len(frames)], html.EscapeString(text.String()))
		got := convert(t, markup)
		if err := parser.Convert([]byte(got), &rendered); err != nil {
			t.Fatal(err)
		}
		if visible(rendered.String()) != visible(markup) || strings.ContainsFunc(got, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("%q became %q, which reads %q", markup, got, rendered.String())
		}
	}
}

func BenchmarkRender(b *testing.B) {
	markup := "<main>" + strings.Repeat("<h2>Title</h2><p>Some <a href=/x>linked</a> and <code>coded</code> text.<pre>a\nb</pre><table><tr><th>a<td>b</table>", 200)
	b.SetBytes(int64(len(markup)))
	for b.Loop() {
		convert(b, markup)
	}
}
