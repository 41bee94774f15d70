package trap

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/storage"
)

const origin = "http://a.test"

func TestShapes(t *testing.T) {
	for target, want := range map[string]struct {
		pattern string
		kind    kind
	}{
		"/docs/install.html":                 {},
		"/a/b/c/d/e.html":                    {"/a/**", nested},
		"/shop/all/red+large":                {"/shop/**", nested},
		"/shop?tags=red+large+wool":          {"/shop?tags=*", nested},
		"/events/2026/07/":                   {"/events/*/*", dated},
		"/cal?month=2026-12":                 {"/cal?month=*", dated},
		"/index.php?view=cal&year=2026&m=1":  {"/index.php?*=*&*=*", dated},
		"/r/tree/src/main.c?id=9fceb02d0ae5": {"/r/tree/**?id=*", tokened},
		"/shop?colour=red&size=9":            {"/shop?*=*&*=*", combined},
		"/shop?colour=red&page=2":            {"/shop?*=*&page=*", combined},
		"/shop?tags=red,large":               {"/shop?*=*,*", combined},
		"/shop/red/size-9/cotton":            {"/shop/**", nested},
		"/news/page/7/":                      {"/news/page/*", counted},
		"/?p=201005":                         {"/?p=*", counted},
	} {
		got := shapeOf(origin + target)
		if got.pattern = strings.TrimPrefix(got.pattern, "a.test"); got.pattern != want.pattern || got.kind != want.kind {
			t.Errorf("%s: got %v; want %v", target, got, want)
		}
	}
}

func FuzzShape(f *testing.F) {
	f.Add("a/2026-?b=1,2&c")
	f.Fuzz(func(t *testing.T, target string) {
		if s := shapeOf(origin + "/" + target); (s.kind == closed) != (s.pattern == "") {
			t.Errorf("got %v", s)
		}
	})
}

// walk crawls a site, given as a function from a path to its markup, and returns how many pages that took.
func walk(j *Judge, start string, limit int, site func(target string) string) (pages int) {
	var copies Copies
	queue, seen := []storage.URL{{URL: origin + start}}, map[string]bool{origin + start: true}
	for ; len(queue) > 0 && pages < limit; queue = queue[1:] {
		u := queue[0]
		if verdict, _ := j.Link(u); verdict == Cut {
			j.CountCut(u.URL)
			continue
		}
		pages++
		p := page.ParseFrom([]byte(site(strings.TrimPrefix(u.URL, origin))), page.Source{URL: u.URL, Lines: Watches(u.URL)})
		repeated, _ := copies.Page(u.URL, &p)
		lowYield, _ := j.Page(u, &p, repeated)
		for _, link := range p.Links {
			if !seen[link.URL] {
				seen[link.URL] = true
				queue = append(queue, storage.URL{URL: link.URL, Depth: u.Depth + 1, LowYieldShape: lowYield})
			}
		}
	}
	return pages
}

func link(target, text string) string { return fmt.Sprintf(`<a href="%s">%s</a>`, target, text) }

func number(target string) (n int) {
	written, _ := cutNumber(target)
	_, _ = fmt.Sscan(written, &n)
	return n
}

func words(seed, count int) string {
	random, vocabulary := rand.New(rand.NewPCG(uint64(seed), 1)), strings.Fields("apple pear frost graft root bud canker mulch press barrel")
	text := "<p>"
	for range count {
		text += vocabulary[random.IntN(len(vocabulary))] + " "
	}
	return text
}

func calendar(target string) string {
	month, _ := time.Parse("/cal/2006/01", target)
	text := "<h1>" + month.Format("January 2006") + "</h1>No events.<table><tr>"
	for day := month; day.Month() == month.Month(); day = day.AddDate(0, 0, 1) {
		text += map[bool]string{true: "<tr>"}[day.Weekday() == time.Monday] + fmt.Sprint("<td>", day.Day())
	}
	for _, other := range []time.Time{month.AddDate(0, -1, 0), month.AddDate(0, 1, 0)} {
		text += link(other.Format("/cal/2006/01"), other.Format("January 2006"))
	}
	return text + fmt.Sprintf("<p>Made in 0.%d s, with 9 queries", month.Unix())
}

func TestEndlessSitesEnd(t *testing.T) {
	for name, c := range map[string]struct {
		start string
		most  int
		site  func(string) string
	}{
		"a calendar": {"/cal/2026/07", 1200, calendar},
		"weeks by timestamp": {"/week?t=1783296000", 2500, func(target string) (text string) {
			const week = 7 * 86400
			for day := range 7 {
				text += "<li>" + time.Unix(int64(number(target)+day*86400), 0).UTC().Format("Mon 2 January 2006")
			}
			return text + link(fmt.Sprint("?t=", int64(number(target))+week), "Next")
		}},
		"pages past the end": {"/news?page=1", 550, func(target string) string {
			return fmt.Sprintf("<h1>Page %d</h1>Nothing here.", number(target)) + link(fmt.Sprint("?page=", number(target)+1), "Next")
		}},
		"a calendar under a title": {"/cal/2026/07/all-day-events", 550, func(target string) string {
			month, _ := time.Parse("/cal/2006/01/all-day-events", target)
			return link(month.AddDate(0, 1, 0).Format("/cal/2006/01/all-day-events"), "Next")
		}},
		"dates that the address does not show": {"/week?n=0", 800, func(target string) (text string) {
			for day := range 7 {
				text += time.Date(2026, 1, 7*number(target)+day, 0, 0, 0, 0, time.UTC).Format("<li>2 January 2006<li>2006-01-02<li>20060102<li>1/2/2006")
			}
			return text + fmt.Sprintf(`<img src="/captcha?id=%d">`, number(target)) + link(fmt.Sprint("?n=", number(target)+1), "Next")
		}},
		"a row of page numbers": {"/news?page=1", 550, func(target string) (text string) {
			n := number(target)
			for other := max(n-4, 1); other <= n+4; other++ {
				text += link(fmt.Sprint("?page=", other), fmt.Sprint(other))
			}
			return text + fmt.Sprintf("<p>Showing %d to %d of 95", 20*n+1, 20*n+20)
		}},
		"a new session in each link": {"/a?s=1", 550, func(target string) string {
			return link(fmt.Sprint("?s=", 2*number(target)), "One") + link(fmt.Sprint("?s=", 2*number(target)+1), "Two")
		}},
		"random numbers": {"/item/1", 550, func(target string) string {
			return link(fmt.Sprint("/item/", hash(target)), "One") + link(fmt.Sprint("/item/", hash(target+"2")), "Two")
		}},
		"one page that names its path": {"/", 500, func(target string) (text string) {
			for _, name := range strings.Fields("shop news about help jobs") {
				text += link(name+"/index.html", name)
			}
			return "<h1>" + target + "</h1>" + text
		}},
		"filters": {"/shop", 900, func(target string) (text string) {
			_, query, _ := strings.Cut(target, "?")
			for _, product := range rand.New(rand.NewPCG(hash(target), 1)).Perm(30)[:10] {
				text += words(product, 5)
			}
			for choice := range 40 {
				chosen, _ := url.ParseQuery(query)
				chosen.Set(string(rune('a'+choice/5)), fmt.Sprint(choice%5))
				text += link("?"+chosen.Encode(), "filter")
			}
			return text + "<p>You chose" + words(int(hash(query)%1e9), 6)
		}},
		"filters in the path": {"/shop", 1500, func(target string) (text string) {
			for _, name := range strings.Fields("red blue large small wool silk new sale") {
				text += link(target+"/"+name, name)
			}
			return "<h1>" + target + "</h1>" + text
		}},
	} {
		j := New(nil)
		if pages := walk(j, c.start, c.most, c.site); pages == c.most || len(j.Cuts()) == 0 {
			t.Errorf("%s: %d pages, and the cuts are %v", name, pages, j.Cuts())
		}
	}
}

func TestLargeRealSitesAreNeverCut(t *testing.T) {
	const size = 1500
	next := func(format string, n int) string {
		if n >= size {
			return ""
		}
		return link(fmt.Sprintf(format, n+1), "Next")
	}
	menu := ""
	for n := range 2 * maxSeriesLinks {
		menu += link(fmt.Sprintf("?id=%d&album=a", n+1), "")
	}
	list := func(entry func(n int) (label, text string)) func(string) string {
		return func(target string) string {
			n := number(target)
			if strings.HasPrefix(target, "/item") {
				_, text := entry(n)
				return text
			}
			text := next("/list?page=%d&sort=new", n)
			for item := 10000 + 3*n; item < 10003+3*n; item++ {
				label, _ := entry(item)
				text += link(fmt.Sprintf("/item?id=%d&lang=en", item), label)
			}
			return text
		}
	}
	for name, c := range map[string]struct {
		start string
		want  int
		site  func(string) string
	}{
		"posts in few words": {"/post/1", size, func(target string) string { return words(number(target), 20) + next("/post/%d", number(target)) }},
		"a short line a page": {"/log?page=1&lang=en", size, func(target string) string {
			return words(number(target), 8) + next("/log?page=%d&lang=en", number(target))
		}},
		"a comic": {"/strip/1", size, func(target string) string {
			return `<img src="` + target + `.png">` + next("/strip/%d", number(target))
		}},
		"a short line under two parameters": {"/word?id=1&lang=en", size, func(target string) string {
			return words(number(target), 8) + next("/word?id=%d&lang=en", number(target))
		}},
		"a gallery with thumbnails": {"/photo?id=1&album=a", size, func(target string) string {
			return fmt.Sprintf(`<img src="/%d.jpg">`, number(target)) + menu + next("/photo?id=%d&album=a", number(target))
		}},
		"a book in Chinese": {"/read?id=1&album=a", size, func(target string) string {
			return strings.Repeat(string(rune(0x4e00+number(target))), 40) + menu + next("/read?id=%d&album=a", number(target))
		}},
		"tables of figures": {"/rain/1", size, func(target string) string {
			random := rand.New(rand.NewPCG(hash(target), 1))
			return fmt.Sprint("<tr><td>", random.Perm(40)[:8]) + next("/rain/%d", number(target))
		}},
		"one figure for each day": {"/rain?station=a&n=1", size, func(target string) (text string) {
			for day := range 5 {
				text += fmt.Sprintf("<tr><td>%d May<td>%d.%d", day+1, number(target), day)
			}
			return text + next("/rain?station=a&n=%d", number(target))
		}},
		"an archive with a long gap": {"/issue/1", size, func(target string) string {
			n := number(target)
			return words(n, map[bool]int{true: 20}[n < 100 || n > 500]) + next("/issue/%d", n)
		}},
		"parts that differ by number": {"/list?page=1&sort=new", 4 * size, list(func(n int) (string, string) { return fmt.Sprint("Part ", n), "In stock" })},
		"a list that only says More":  {"/list?page=1&sort=new", 4 * size, list(func(n int) (string, string) { return "More", words(n, 20) })},
		"a wide tree of bare pages": {"/t/1", size, func(target string) string {
			return next("/t/%d", 2*number(target)-1) + next("/t/%d", 2*number(target))
		}},
	} {
		if got := walk(New(nil), c.start, 10*size, c.site); got != c.want {
			t.Errorf("%s: %d pages; want %d", name, got, c.want)
		}
	}
}

func TestShortRunsAddUp(t *testing.T) {
	saved, month := map[string]uint64{}, time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for range 10 {
		j := New(saved)
		walk(j, month.Format("/cal/2006/01"), 100, func(string) string {
			month = month.AddDate(0, 1, 0)
			return "No events." + link(month.Format("/cal/2006/01"), "Next")
		})
		if j.Save(saved); len(j.Cuts()) > 0 {
			return
		}
	}
	t.Errorf("ten runs of 100 pages cut nothing: %v", saved)
}

func TestCopies(t *testing.T) {
	long := words(1, 60)
	for name, c := range map[string]struct {
		markup, paths, want string
	}{
		"relative links":       {link("shop/", "a") + link("a/b.html", "b"), "/ /shop/ /a/b.html /index.html", "/shop/ /a/b.html"},
		"dead links":           {long, "/a /b /c / /a/", "/b /c"},
		"variants":             {long + link("next/", "a"), "/guide /guide/ /guide.html /guide/index.html /guide?a /v1/guide /v2/guide", ""},
		"a product's names":    {long + `<link rel=canonical href=/p/7>`, "/a /b /c /d", ""},
		"a plain home page":    {words(1, 10), "/ /a", "/a"},
		"a scripted home page": {words(1, 10) + "<script></script>", "/ /a", ""},
		"a shell":              {"Loading", "/a /b /c /d", ""},
		"a versioned manual":   {long + link("install.html", "a") + link("api/", "b"), "/latest/ /5.2/", ""},
	} {
		var copies Copies
		got := slices.DeleteFunc(strings.Fields(c.paths), func(target string) bool {
			p := page.Parse([]byte(c.markup), origin+target, "")
			if test := copies.TestFor(origin+target, &p); test != "" && name != "a versioned manual" {
				copies.Tested(test, &p)
			}
			_, catchAll := copies.Page(origin+target, &p)
			return catchAll == ""
		})
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q; want %q", name, got, c.want)
		}
	}
}
