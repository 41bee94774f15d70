package search

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/storage"
)

func TestWhatIsIndexed(t *testing.T) {
	l := newLab(t)
	l.putPage(1, "Manual", "text/html", `<style>styled</style><script>scripted</script><p class="classy">visible &amp; <b>bo</b>ld`)
	l.putPage(2, "Old", "text/html; charset=windows-1251", "<p>\xec\xe8\xf0")
	entry := post("Headline", `<a href="https://linked.example/">content</a>`)
	entry.Summary = "<i>summary</i>"
	l.ingest(labFeed, entry)
	l.finds(Query{Text: "manual visible bold"}, "Manual")
	l.finds(Query{Text: "мир"}, "Old")
	l.finds(Query{Text: "headline summary content"}, "Headline")
	for _, unseen := range []string{"styled", "scripted", "classy", "amp", "linked", "article"} {
		l.finds(Query{Text: unseen})
	}
	l.change(func(tx *storage.Tx) { tx.PutArticle(1, storage.Article{Text: "the whole article"}) })
	l.finds(Query{Text: "article summary"}, "Headline")
}

func TestRanking(t *testing.T) {
	l, filler := newLab(t), strings.Repeat("other words ", 50)
	l.ingest(labFeed, post("long", "pears "+filler+filler+filler), post("often", strings.Repeat("pears ", 20)+filler),
		post("Pears", filler), post("short", "pears "+filler), post("none", filler))
	want := []string{"Pears", "often", "short", "long"}
	if got := titlesOf(l.search(Query{Text: "pear"})); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	l.ingest(labFeed, post("common", "pears pears quince"), post("rare", "pears quince quince"))
	if got := titlesOf(l.search(Query{Text: "pear quince"})); !slices.Equal(got, []string{"rare", "common"}) {
		t.Errorf("the rarer word should weigh more: %q", got)
	}
}

func TestPagesOfEqualHitsNeitherSkipNorRepeat(t *testing.T) {
	l := newLab(t)
	var entries []storage.Entry
	for i := range 45 {
		entries = append(entries, post(fmt.Sprint(i), "same"))
	}
	l.ingest(labFeed, entries...)
	var paged []string
	for _, offset := range []int{0, DefaultLimit, 2 * DefaultLimit, math.MaxInt} {
		paged = append(paged, titlesOf(l.search(Query{Text: "same", Offset: offset}))...)
	}
	if all := titlesOf(l.search(Query{Text: "same", Limit: math.MaxInt})); len(all) != 45 || !slices.Equal(paged, all) {
		t.Errorf("in pages %q, at once %q", paged, all)
	}
}

func TestFiltersFollowTheFeeds(t *testing.T) {
	const other, moved = "https://other.example/feed", "https://new.example/feed"
	l, linked := newLab(t), post("linked", "word")
	linked.Link = "https://docs.example:8443/post"
	l.ingest(labFeed, linked)
	l.ingest(other, post("other", "word"))
	l.putPage(1, "page", "text/html", "word")
	l.finds(Query{Text: "word", Kind: Pages}, "page")
	l.finds(Query{Text: "word", Kind: Items}, "linked", "other")
	l.finds(Query{Text: "word", Host: "Docs.Example"}, "linked", "page")
	l.finds(Query{Text: "word", Host: "docs.example", Feed: other})
	l.finds(Query{Text: "word", Tag: "go"})

	l.editFeed(other, func(tx *storage.Tx, feed storage.Feed) {
		feed.Tags, feed.Hidden = []string{"Go"}, true
		tx.MoveFeed(feed, moved)
	})
	l.finds(Query{Text: "word", Tag: "go"}, "other")
	l.finds(Query{Text: "word", SkipHidden: true}, "linked", "page")
	l.finds(Query{Text: "word", SkipHidden: true, Kind: Items}, "linked")
	l.finds(Query{Text: "word", Feed: other}, "other")
	l.finds(Query{Text: "word", Feed: moved}, "other")

	l.editFeed(labFeed, func(tx *storage.Tx, feed storage.Feed) { tx.MoveFeed(feed, moved) })
	l.finds(Query{Text: "word", Feed: other}, "linked", "other")
	if _, err := l.index.Search(t.Context(), Query{Text: "word", Feed: "https://none.example/"}); !errors.Is(err, storage.ErrNotFound) {
		t.Errorf("an unknown feed gave %v", err)
	}
}

func TestBadQueriesNameTheirFault(t *testing.T) {
	l := newLab(t)
	for q, fault := range map[Query]string{
		{}:                                  "no word",
		{Text: ` ?! - "" `}:                 "no word",
		{Text: `a "b c`}:                    `"b c has no closing quote`,
		{Text: `-a -"b c"`}:                 "only excludes",
		{Text: "a OR -b"}:                   "OR cannot",
		{Text: "\xff"}:                      "UTF-8",
		{Text: strings.Repeat("a", 501)}:    "longer than 500",
		{Text: "a", Kind: "feed"}:           `"feed"`,
		{Text: "a", Kind: Pages, Tag: "go"}: "selects items",
		{Text: "a", Offset: -1}:             "negative",
	} {
		if _, err := l.index.Search(t.Context(), q); !errors.Is(err, ErrBadQuery) || !strings.Contains(err.Error(), fault) {
			t.Errorf("%+v gave %v, want %q", q, err, fault)
		}
	}
}

// Search and Matcher must agree with a plain scan, over many segments and after edits.
func TestSearchAgreesWithAScan(t *testing.T) {
	l, random := newLab(t), rand.New(rand.NewPCG(1, 2))
	words := func(most int) string {
		picked := make([]string, 1+random.IntN(most))
		for i := range picked {
			picked[i] = fmt.Sprint("w", random.IntN(1+random.IntN(12)))
		}
		return strings.Join(picked, " ")
	}
	stored := map[string]storage.Entry{}
	for range 6 {
		var entries []storage.Entry
		for _, id := range random.Perm(150)[:40] {
			entry := post(fmt.Sprint("id", id, " ", words(3)), words(20))
			entry.ID = fmt.Sprint(id)
			entries, stored[entry.ID] = append(entries, entry), entry
		}
		l.ingest(labFeed, entries...)
		for range 25 {
			first, second, other, excluded := words(3), words(1), words(1), words(2)
			var want []string
			for _, entry := range stored {
				has := func(phrase string) bool {
					return strings.Contains(" "+entry.Title+" | "+entry.Content+" ", " "+phrase+" ")
				}
				if has(first) && (has(second) || strings.Contains(entry.Title+" ", " "+other+" ")) && !has(excluded) {
					want = append(want, entry.Title)
				}
			}
			query := fmt.Sprintf("%q %s OR title:%s -%q", first, second, other, excluded)
			l.finds(Query{Text: query, Limit: len(stored)}, want...)
			l.matches(query, want...)
		}
	}
}

func TestSnippets(t *testing.T) {
	filler := strings.Repeat("filler ", 60)
	for _, c := range []struct{ text, query, want string }{
		{"Two\n\nlines\x1b of <text>", "line -two", "Two [lines] of <text>"},
		{"a red fox, a red hen", `"red hens"`, "a red fox, a [red hen]"},
		{"抓取订阅源的三道防线", "订阅源 线", "抓取[订阅源]的三道防[线]"},
		{"pears " + filler + "pears and plums " + filler, "plum pear", "filler [pears] and [plums] filler"},
		{filler + "last", "last", "…filler filler"},
		{filler, "absent", "filler filler…"},
	} {
		query, err := parseText(c.query)
		if got := marked(snippet(newTokenizer(), c.text, query.phrases())); err != nil || !strings.Contains(got, c.want) || len(got) > 2*snippetLength {
			t.Errorf("%q gave %q, %v; want %q in it", c.query, got, err, c.want)
		}
	}
}

// Any text that is a query finds itself, and makes a sound snippet.
func FuzzTextFindsItself(f *testing.F) {
	for _, seed := range []string{"os.path C++ it's", "ﾃﾞｰﾀ 订阅，源", "Notepad++.x", "get.notepad++", strings.Repeat("长", 300), "a\n\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if query, err := (Query{Text: text}).parse(); err == nil {
			if got := marked(snippet(newTokenizer(), text, query.phrases())); !utf8.ValidString(got) || strings.Contains(got, "\n") {
				t.Errorf("the snippet of %q is %q", text, got)
			}
		}
		line := strings.Join(strings.Fields(text), " ")
		if tokens := phraseOf(newTokenizer(), text); len(tokens) > 0 && len(findSpans(newTokenizer(), line, []phrase{tokens})) == 0 {
			t.Errorf("%q does not find itself", line)
		}
	})
}

func TestORTitleAndMixedScripts(t *testing.T) {
	l := newLab(t)
	l.ingest(labFeed, post("pear", "jam"), post("plum", "jam or pear"), post("fig tree", "用Python写爬虫"), post("第2章", "Python 第3章 2"))
	for query, want := range map[string][]string{
		"plum OR fig":                   {"plum", "fig tree"},
		"jam plum OR fig":               {"plum"},
		`"fig tree" OR plum OR none`:    {"plum", "fig tree"},
		"pear or":                       {"plum"},
		"jam OR":                        {"plum"},
		`jam "OR" pear`:                 {"plum"},
		"title:pear":                    {"pear"},
		"Title: pears":                  {"pear"},
		"jam -title:pear":               {"plum"},
		`title:"fig tree" OR title:第2章`: {"fig tree", "第2章"},
		"title:jam":                     nil,
		"Python爬虫":                      {"fig tree"},
		`"Python爬虫"`:                    nil,
		"python -Python爬虫":              {"第2章"},
		"第2章 -title:第2章":                nil,
	} {
		l.finds(Query{Text: query}, want...)
		l.matches(query, want...)
	}
	l.matches("-jam", "fig tree", "第2章")
}

// matches is finds for a Matcher.
func (l *lab) matches(query string, want ...string) {
	l.t.Helper()
	matcher, err := NewMatcher(query)
	l.must(err)
	var got []string
	for item, err := range l.db.Items(l.t.Context(), storage.ItemQuery{}) {
		if l.must(err); matcher.Matches(item) {
			got = append(got, item.Title)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		l.t.Errorf("%q matches %q, want %q", query, got, want)
	}
}
