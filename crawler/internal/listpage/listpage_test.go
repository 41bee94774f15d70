package listpage

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/htmltree"
)

const address = "https://town.example/news/"

func parse(t testing.TB, markup string) *Page {
	t.Helper()
	root, err := htmltree.Parse([]byte(markup))
	if err != nil {
		t.Skip(err)
	}
	p, err := New(root, address)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// repeat fills in a card's markup for each of count entries: $n is its number, and $t its title.
func repeat(count int, card string) (markup string) {
	for n := 1; n <= count; n++ {
		markup += strings.NewReplacer("$n", fmt.Sprint(n), "$t", fmt.Sprintf("The council meets for time %d", n)).Replace(card)
	}
	return markup
}

// framed puts a menu, a sidebar and a footer around a page's own markup. Each has more links than the list.
func framed(markup string) string {
	return `<nav>` + repeat(12, `<a href="/section/$n">All about the section with number $n</a>`) + `</nav>` + markup +
		`<div class="sidebar"><ul>` + repeat(9, `<li class="card"><h3><a href="/popular/$n">A story that many have read, number $n</a></h3><time>1 May 2020</time></li>`) + `</ul></div>` +
		`<footer>` + repeat(8, `<p><a href="/legal/$n">The terms that nobody reads, part $n</a></p>`) + `</footer>`
}

var paragraph = "<p>" + strings.Repeat("The orchard needs pruning before the buds swell. ", 8) + "</p>"

func TestFind(t *testing.T) {
	for _, c := range []struct{ name, markup, date string }{
		{"cards", repeat(4, `<li class="card"><a href="/tag/town">town</a><h2><a href="/news/$n">$t</a></h2><time datetime="2026-07-0$n">today</time><a href="/news/$n">Read more</a></li>`), "2026-07-02"},
		{"bare links", `<ul>` + repeat(4, `<li><a href="/news/$n">$t</a></li>`) + `</ul>`, ""},
		{"a link around the card", repeat(4, `<a href="/news/$n"><span>Town</span><div>$t</div><div>July $n, 2026</div></a>`), "2026-07-02"},
		{"an unlinked heading and a button", repeat(4, `<div><h3>$t</h3><p>What was said, in brief.</p><a href="/news/$n">Read more</a></div>`), ""},
		{"an empty link over the card", repeat(4, `<div><h3>$t</h3><a href="/news/$n"></a></div>`), ""},
		{"headings and paragraphs", repeat(4, `<h2><a href="/news/$n">$t</a></h2><p>$n. Juli 2026</p><p>What was said.</p>`), "2026-07-02"},
		{"a table", `<table>` + repeat(4, `<tr><td>2026-07-0$n</td><td><a href="/news/$n">$t</a></td><td><a href="/author/$n">Ann</a></td></tr>`) + `</table>`, "2026-07-02"},
		{"two rows each", `<table>` + repeat(4, `<tr class="story"><td><a href="/news/$n">$t</a></td></tr><tr><td><span title="2026-07-0$nT09:00:00">long ago</span></td></tr>`) + `</table>`, "2026-07-02"},
		{"dates as terms", `<dl>` + repeat(4, `<dt>2026年7月$n日</dt><dd><a href="/news/$n">$t</a></dd>`) + `</dl>`, "2026-07-02"},
		{"lines", `<p>` + repeat(4, `$n Jul 2026: <a href="/news/$n">$t</a><br>`) + `</p>`, "2026-07-02"},
		{"under a day's heading", `<h2>Monday, 6 July 2026</h2><ul>` + repeat(4, `<li><a href="/news/$n">$t</a></li>`) + `</ul>`, "2026-07-06"},
		{"microformats", repeat(4, `<div class="h-entry"><span class="p-name">$t</span> <a class="u-url" href="/news/$n"><time class="dt-published" datetime="2026-07-0$n">#</time></a></div>`), "2026-07-02"},
		{"whole posts", repeat(4, `<article><h2><a href="/news/$n">$t</a></h2>`+paragraph+paragraph+`<p>Thanks to <a href="/friend/$n">a friend</a>.</p></article>`), ""},
		{"a lead story", `<div class="lead"><h2><a href="/news/1">The council meets for time 1</a></h2><p>What was said, in brief.</p></div><ul>` +
			strings.SplitN(repeat(4, `<li><h3><a href="/news/$n">$t</a></h3><p>What was said, in brief.</p></li>`), "</li>", 2)[1] + `</ul>`, ""},
		{"only JSON-LD", `<script type="application/ld+json">{"@type":"ItemList","itemListElement":[` +
			repeat(4, `{"@type":"ListItem","position":$n,"item":{"@type":"NewsArticle","url":"/news/$n","headline":"$t","datePublished":"2026-07-0$n"}},`) + `null]}</script>`, "2026-07-02"},
		{"a section's name in the heading", repeat(4, `<div><a href="/news/$n"></a><h3><div>Town</div><span>$t</span></h3></div>`), ""},
		{"a last link to the rest", repeat(4, `<p><a href="/news/$n">$t</a></p>`) + `<p><a href="/news/all">More articles</a></p>`, ""},
		{"a wrapper named for its sidebar", `<div class="content-sidebar-wrap"><main>` + repeat(4, `<p><a href="/news/$n">$t</a></p>`) + `</main></div>`, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			list, ok := parse(t, framed("<div>"+c.markup+"</div>")).Find()
			if !ok || len(list.Entries) != 4 {
				t.Fatalf("found %+v", list)
			}
			for i, e := range list.Entries {
				if e.Link != fmt.Sprint(address, i+1) || e.Title != fmt.Sprint("The council meets for time ", i+1) {
					t.Errorf("entry %d is %q at %s", i+1, e.Title, e.Link)
				}
			}
			if got := day(list.Entries[1].Published); got != c.date {
				t.Errorf("the date is %q, want %q", got, c.date)
			}
		})
	}
}

func TestFindPlainLists(t *testing.T) {
	for markup, want := range map[string]int{
		`<main>` + repeat(6, `<p><a href="/posts/$n">On pears, part $n</a></p>`) + `</main>`:       6,
		`<main>` + repeat(6, `<p><a href="/section-$n">On pears, part $n</a></p>`) + `</main>`:     0,
		repeat(2, `<div class="h-entry"><a class="p-name u-url" href="/$n">On pears $n</a></div>`): 2,
		"<pre><a href='?C=M'>Last modified</a><hr><a href='../'>Parent Directory</a>\n" +
			repeat(6, "<a href='tool-1.$n.tar.gz'>tool-1.$n.tar.gz</a>  2026-07-0$n 10:00  1M\n"): 6,
	} {
		if list, _ := parse(t, markup).Find(); len(list.Entries) != want {
			t.Errorf("%.80s: found %d entries, want %d", markup, len(list.Entries), want)
		}
	}
}

func day(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format(time.DateOnly)
}

func TestPagesWithNoList(t *testing.T) {
	for name, markup := range map[string]string{
		"only the frame":      `<p>We have a new look.</p>`,
		"related articles":    `<h1>Pruning</h1>` + strings.Repeat(paragraph, 5) + `<div>` + repeat(3, `<div><h3><a href="/news/$n">$t</a></h3><time>1 May 2026</time></div>`) + `</div>`,
		"a manual's sections": repeat(8, `<section><h2>Step number $n of the method</h2>`+paragraph+`<p>There is more to be read about this in <a href="/step/$n">the page on step $n</a>.</p></section>`),
		"a thread":            repeat(8, `<div id="p$n"><h3><a href="/view?p=$n#p$n">Pruning in winter, part $n</a></h3><time>1 May 2026</time>`+paragraph+`</div>`),
		"tags":                repeat(20, `<a href="/tag/$n">The tag with number $n</a> `),
		"page numbers":        repeat(20, `<a href="/news/page/$n">$n</a> `),
		"breadcrumbs":         `<script type="application/ld+json">{"@type":"BreadcrumbList","itemListElement":[{"name":"Home","item":"/"},{"name":"Town","item":"/town"}]}</script>`,
	} {
		if list, ok := parse(t, framed("<main>"+markup+"</main>")).Find(); ok {
			t.Errorf("%s: found %s", name, list.Selector)
		}
	}
}

func TestDates(t *testing.T) {
	for shown, want := range map[string]string{
		`<span>Posted on July 5th, 2026 by Ann</span>`:                          "2026-07-05",
		`<div><b>Jul</b><b>5</b><b>2026</b></div>`:                              "2026-07-05",
		`<span>5 de julio de 2026</span>`:                                       "2026-07-05",
		`<span>05.07.2026</span>`:                                               "2026-07-05",
		`<span>Dec 20 – Jan 7, 2026</span>`:                                     "2025-12-20",
		`<time class="updated">9 July 2026</time><time>5 July 2026</time>`:      "2026-07-05",
		`<span>05/07/2026</span>`:                                               "",
		`<span>5 July</span>`:                                                   "",
		`<span>3 days ago</span>`:                                               "",
		`<p>The bridge that fell on 5 July 2026 is to be built again soon.</p>`: "",
	} {
		list, _ := parse(t, `<li><a href="/news/1">A title from 1 May 2020</a>`+shown).Select("li")
		if got := day(list.Entries[0].Published); got != want {
			t.Errorf("%s: got %q, want %q", shown, got, want)
		}
	}
	list, _ := parse(t, `<li><a href="/1">One</a> <i>05/07/2026</i><li><a href="/2">Two</a> <i>25/06/2026</i>`+
		`<li><a href="/2026/06/20/three">Three</a> <i>2 weeks ago</i><li><a href="/2026/06/01/four">Four</a>`).Select("li")
	for i, want := range []string{"2026-07-05", "2026-06-25", "2026-06-20", ""} {
		if got := day(list.Entries[i].Published); got != want {
			t.Errorf("entry %d: got %q, want %q", i+1, got, want)
		}
	}
}

func TestSelect(t *testing.T) {
	p := parse(t, `<base href="/town/"><ul>`+repeat(3, `<li><img src="data:," data-src="$n.jpg"><h2><a href="$n?utm_source=x">$t</a></h2><time>$n July 2026</time><p>Fish &amp; chips &lt;were&gt; served.</p></li>`)+`</ul>`)
	for _, selector := range []string{"li", "h2", "h2 a", "li, li h2"} {
		list, err := p.Select(selector)
		if err != nil || len(list.Entries) != 3 {
			t.Fatalf("%s: %v, %v", selector, list, err)
		}
		e := list.Entries[1]
		if e.Link != "https://town.example/town/2" || e.Image != "https://town.example/town/2.jpg" || day(e.Published) != "2026-07-02" || e.Summary != "Fish &amp; chips &lt;were&gt; served." {
			t.Errorf("%s: %+v", selector, e)
		}
	}
	if _, err := p.Select("li["); err == nil {
		t.Error("a wrong selector was accepted")
	}
}

func TestAgainKeepsToItsList(t *testing.T) {
	cards := func(count int) string {
		return `<ul>` + repeat(count, `<li class="card post-$n"><h2><a href="/news/$n">$t</a></h2></li>`) + `</ul>`
	}
	list, _ := parse(t, framed("<main>"+cards(3)+"</main>")).Find()
	jobs := `<ol>` + repeat(20, `<li><h2><a href="/jobs/$n">A job that needs doing, number $n</a></h2><time>1 May 2026</time></li>`) + `</ol>`
	for markup, want := range map[string]int{cards(1): 1, jobs + "<div>" + cards(5) + "</div>": 5, jobs: 0, "<aside>" + cards(3) + "</aside>": 0} {
		if later, err := parse(t, framed("<main>"+markup+"</main>")).Again(list.Selector); err != nil || len(later.Entries) != want {
			t.Errorf("%s gave %d entries, want %d: %v", list.Selector, len(later.Entries), want, err)
		}
	}
}

func TestAgainLosesNoNewEntry(t *testing.T) {
	card := func(attributes, link, title string) string {
		return `<li ` + attributes + `><h2><a href="` + link + `">` + title + `</a></h2><time>9 July 2026</time></li>`
	}
	old := repeat(4, `<li class="card"><h2><a href="/news/$n">$t</a></h2><time>$n July 2026</time></li>`)
	list, _ := parse(t, framed("<main><ul>"+old+"</ul></main>")).Find()
	for added, want := range map[string]int{
		card(`class="card trending"`, "/news/9", "A new bridge"):          5,
		card(`class="card" id="spring-menu"`, "/news/9", "A spring menu"): 5,
		card(`class="featured"`, "/news/9", "A new bridge"):               5,
		card(`class="card"`, "/news/9", "More news soon"):                 5,
		card(`class="card"`, "/news/1", "The council meets again"):        5,
		card(`class="advert"`, "https://shop.example/9", "Buy a ladder"):  4,
		`<li class="pager"><a href="/news/page/2">Older</a></li>`:         4,
		old: 4,
	} {
		if later, err := parse(t, framed("<main><ul>"+added+old+"</ul></main>")).Again(list.Selector); err != nil || len(later.Entries) != want {
			t.Errorf("with %s: %d entries, want %d: %v", added, len(later.Entries), want, err)
		}
	}
}

func TestALeadStoryAloneIsNoList(t *testing.T) {
	list, err := parse(t, `<div class="lead"><h2><a href="/news/1">The lead story</a></h2></div>`).Again("ul > li, div.lead")
	if err != nil || len(list.Entries) > 0 {
		t.Errorf("got %+v, %v", list, err)
	}
}

func TestOlder(t *testing.T) {
	for markup, want := range map[string]string{
		`<a href="?page=1">Newer</a> <a href="?page=3">« Older</a>`:                   address + "?page=3",
		`<link rel="next" href="page/2/">`:                                            address + "page/2/",
		`<a class="next page-numbers" href="page/2/"><svg></svg></a>`:                 address + "page/2/",
		`<a href="?p=1">1</a> <b>2</b> <a href="?p=3">3</a> <a href="?p=4">4</a>`:     address + "?p=3",
		`<a href="/next-steps">Next steps</a> <a href="/news/9">More pears grown</a>`: "",
		`<a rel="next" href="https://ring.example/">Next</a>`:                         "",
	} {
		if got := parse(t, markup).Older(); got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add(framed(repeat(3, `<h2><a href="/news/$n">$t</a></h2><p>1/2/2026 – 3 May 2026`)))
	f.Add(`<script type="application/ld+json">[{"@graph":[1,{"hasPart":{"url":["/a"],"name":{}}}]}]</script><x:y><a href=/b>`)
	f.Fuzz(func(t *testing.T, markup string) {
		p := parse(t, markup)
		list, _ := p.Find()
		for _, e := range list.Entries {
			if e.Title == "" || !strings.HasPrefix(e.Link, "http") {
				t.Errorf("found %+v", e)
			}
		}
		p.Older()
		if _, err := p.Select("a, h2, html"); err != nil {
			t.Error(err)
		}
	})
}

func BenchmarkFind(b *testing.B) {
	for name, markup := range map[string]string{
		"usual":  framed(repeat(30, `<article><h2><a href="/news/$n">$t</a></h2><time>1 May 2026</time>`+paragraph+`</article>`)),
		"long":   repeat(4000, `<p><a href="/news/$n">$t</a> 1 May 2026</p>`),
		"nested": strings.Repeat(repeat(400, `<div class="a b c d"><h2><a href="/news/$n">$t</a></h2>`)+strings.Repeat("</div>", 400), 10),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				parse(b, markup).Find()
			}
		})
	}
}
