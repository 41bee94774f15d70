package crawler

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func essay(topic string) string {
	return strings.Repeat("<p>The "+topic+" stand in the top row, where the soil drains well, and are pruned late in winter.", 4)
}

func botCheck(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(status)
		fmt.Fprint(w, `<html><meta name=robots content=noindex><script id="anubis_challenge"></script>`)
	}
}

func (r *rig) stored(url string) storage.Page {
	r.t.Helper()
	page, err := r.db.PageAt(url)
	if err != nil {
		r.t.Fatalf("%s: %v", url, err)
	}
	return page
}

func TestABotCheckKeepsTheStoredCopy(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/a"), "/a": web.Page(), "/feed": botCheck(200)})
	r.crawl(CrawlOptions{}, home)
	site.Set(web.Routes{"/": botCheck(200), "/a": botCheck(503)})
	r.crawl(CrawlOptions{Refresh: true}, home)
	r.wantWhy(home, "failed challenge")
	r.wantWhy(home+"a", "failed challenge")
	wantEqual(t, "the title", r.stored(home).Title, "/")
	wantEqual(t, "requests", len(site.Hits("/a")), 2)
	wantEqual(t, "a feed", r.force(home+"feed"), "failed challenge 0")
}

func TestANotFoundPageGivesOnlyItsAbsoluteLinks(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/x/gone"), "/help": web.Page(), "*": web.HTML("<title>Page not found</title>", `<a href=more>a</a><a href=/help>b</a>`)})
	r.crawl(CrawlOptions{}, home)
	r.wantWhy(home+"x/gone", "rejected soft-404")
	wantEqual(t, "pages", r.pages(), "a/ a/help")
	if _, err := r.db.Why(home + "x/more"); err == nil {
		t.Error("the relative link was taken")
	}
}

func TestOnePageForAnyPath(t *testing.T) {
	r := newRig(t)
	same := web.HTML("", essay("pears")+`<a href=/one>a</a><a href=/two>b</a>`)
	anyPath, named := r.site("a", web.Routes{"*": same}), r.site("b", web.Routes{"/": same, "/one": same, "/two": same})
	r.site("c", web.Routes{"*": web.HTML("", `<a href=shop/>a</a><a href=news/>b</a>`)})
	r.crawl(CrawlOptions{}, home, "http://b.test/", "http://c.test/")
	wantEqual(t, "pages", r.pages(), "a/ b/ b/one b/two c/")
	r.wantWhy(home+"one", "rejected soft-404")
	wantEqual(t, "requests, with one test each", []int{len(anyPath.Paths()), len(named.Paths())}, []int{4, 4})
	wantEqual(t, "the original", r.stored("http://b.test/two").DuplicateOf, "http://b.test/")
}

func TestCopiesLeadToTheirCanonicalAddress(t *testing.T) {
	r := newRig(t)
	turn := 0
	guide := func(w http.ResponseWriter, request *http.Request) {
		turn++
		web.HTML(`<link rel=canonical href=/guide>`, fmt.Sprintf("%s<input type=hidden value=%d>", essay("pears"), turn))(w, request)
	}
	r.site("a", web.Routes{"/": web.Page("/g?from=menu", "/g/"), "/g?from=menu": guide, "/g/": guide, "/guide": guide})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "distinct pages", listed(r, r.db.Pages(t.Context(), storage.PageQuery{Distinct: true}), func(p storage.Page) string { return p.URL }), "a/ a/guide")
}

func TestAPageOfAnOlderReleaseIsNotChangedByANonce(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Body("text/html", "<html>Pears<script>2</script>")})
	id := storage.NewURLID(1, 1)
	err := r.db.Update(func(tx *storage.Tx) error {
		tx.PutURL(storage.URL{ID: id, URL: home, State: storage.StatePage, FetchedAt: time.Now()})
		tx.PutPage(storage.Page{ID: id, URL: home}, new(storage.Compressor).Compress([]byte("<html>Pears<script>1</script>")))
		return nil
	})
	before := r.stored(home)
	r.crawl(CrawlOptions{Refresh: true}, home)
	changes := listed(r, r.db.PageChanges(t.Context(), storage.PageQuery{}, storage.Cursor{All: 1}), func(c storage.PageChange) string { return string(c.Change) })
	if err != nil || changes != "" || r.stored(home).SHA256 == before.SHA256 {
		t.Errorf("%v; the changes are %q", err, changes)
	}
}

func TestWhenMostPagesAnswer404(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page(numbered("/", 20)...), "*": web.Page()})
	r.crawl(CrawlOptions{}, home)
	refresh := func(options CrawlOptions, routes web.Routes) string {
		site.Set(routes)
		summary := r.crawl(options, home)
		return fmt.Sprint(len(strings.Fields(r.pages())), " ", summary.Removed, " ", summary.KeptMissing)
	}
	wantEqual(t, "one", refresh(CrawlOptions{Refresh: true}, web.Routes{"/0": web.Status(404)}), "20 1 []")
	wantEqual(t, "cut short", refresh(CrawlOptions{Refresh: true, MaxPages: 2}, web.Routes{"*": web.Status(404), "/9": web.Page(), "/19": web.Status(410)}), "20 0 []")
	wantEqual(t, "most", refresh(CrawlOptions{}, nil), "19 1 [{a.test 17 19}]")
	wantEqual(t, "confirmed", refresh(CrawlOptions{ConfirmRemovals: true}, nil), "2 17 []")
}

func TestA304BringsDirectives(t *testing.T) {
	r := newRig(t)
	page := web.Cached(`"1"`, web.HTML(`<meta name=robots content=noarchive>`, ""))
	site := r.site("a", web.Routes{"/": web.Page("/a", "/b"), "/a": page, "/b": page})
	r.crawl(CrawlOptions{}, home)
	site.Set(web.Routes{"/a": web.With("X-Robots-Tag", "noindex", page), "/b": web.With("X-Robots-Tag", "noai", page)})
	r.crawl(CrawlOptions{Refresh: true}, home)
	wantEqual(t, "pages", r.pages(), "a/ a/b")
	wantEqual(t, "signals", r.stored(home+"b").Signals, []string{"noai", "noarchive"})
}

func TestASeedThatForwardsTakesItsScopeAlong(t *testing.T) {
	for _, forward := range []http.HandlerFunc{
		web.HTML(`<meta name=robots content=none><meta http-equiv=refresh content="0;url=/v2/">`, ""), web.With("Refresh", "0;url=/v2/", web.Page()),
	} {
		t.Run("", func(t *testing.T) {
			r := newRig(t)
			r.site("a", web.Routes{"/latest/": forward, "/v2/": web.Page("a", "/shop"), "/v2/a": web.Page()})
			r.crawl(CrawlOptions{MaxPages: 1}, home+"latest/")
			r.crawl(CrawlOptions{}, home+"latest/")
			wantEqual(t, "pages", r.pages(), "a/v2/ a/v2/a")
		})
	}
}

func TestStrictWantsAnHTMLTag(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"*": web.Body("text/html", "<title>Pears</title><p>Ripe")})
	r.crawl(CrawlOptions{}, home)
	r.config.Strict = true
	r.crawl(CrawlOptions{}, home+"strict")
	r.wantWhy(home, "page")
	r.wantWhy(home+"strict", "rejected not-a-document")
}

func TestSitemapsInEveryForm(t *testing.T) {
	r := newRig(t)
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	fmt.Fprint(zipper, strings.Replace(urlset("http://a.test/1"), "<url>", strings.Repeat(" ", 40<<20)+"<url>", 1))
	zipper.Close()
	r.config.Timeout = 5 * time.Minute
	r.site("a", web.Routes{"/s.xml.gz": web.Body("application/gzip", zipped.String()), "/1": web.Page()})
	r.site("b", web.Routes{"/s.txt": web.Text("\ufeff# Pages\r\nhttp://b.test/1\r\n"), "/1": web.Page()})
	r.site("c", web.Routes{"/robots.txt": web.Text("Sitemap: /f"), "/f": web.Feed(web.Item{GUID: "1", Link: "http://c.test/1"}), "*": web.Page()})
	r.site("d", web.Routes{"/sitemap.xml": web.Body("text/xml", urlset("http://d.test/1")), "*": web.Page()})
	linked := r.site("e", web.Routes{"/": web.Page("/1"), "/1": web.Page()})
	r.site("f", web.Routes{"/": web.Page()})
	summary := r.crawl(CrawlOptions{}, home+"s.xml.gz", "http://b.test/s.txt", "http://c.test/", "http://d.test/", "http://e.test/", "http://f.test/")
	wantEqual(t, "pages", r.pages(), "a/1 b/1 c/ c/1 d/ d/1 e/ e/1 f/")
	wantEqual(t, "requests where the seed has links", linked.Paths(), []string{"/", "/1"})
	wantEqual(t, "a wrong guess is no refusal", summary.Count(string(storage.StateRejected)), 0)
}

// shop has a list with filters that add up, and no products.
func shop(w http.ResponseWriter, request *http.Request) {
	var links []string
	for choice := range 24 {
		query := request.URL.Query()
		query.Set(string(rune('a'+choice/4)), fmt.Sprint(choice%4))
		links = append(links, "/shop?"+query.Encode())
	}
	web.Page(links...)(w, request)
}

func TestATrapIsCutAndStaysCut(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"*": shop})
	summary := r.crawl(CrawlOptions{MaxPages: 1000}, home+"shop")
	requests := len(site.Paths())
	if summary.Ending != storage.EndDone || requests > 200 || len(summary.Traps) != 1 || summary.Traps[0].Shape != "a.test/shop?*=*&*=*" {
		t.Fatalf("%s after %d requests, having cut %v", summary.Ending, requests, summary.Traps)
	}
	var cut []storage.URL
	for u, err := range r.db.URLs(t.Context(), storage.URLQuery{Reason: filters.Trap}) {
		if err != nil {
			t.Fatal(err)
		}
		cut = append(cut, u)
	}
	if len(cut) != summary.Traps[0].Links || !strings.Contains(cut[0].Detail, "in a row of the shape a.test/shop?*=*&*=* had nothing new") {
		t.Errorf("%d records for %v; the first says %q", len(cut), summary.Traps, cut[0].Detail)
	}

	r.crawl(CrawlOptions{}, home+"shop")
	wantEqual(t, "requests of the next run", len(site.Paths()), requests)

	wanted := strings.TrimPrefix(cut[0].URL, "http://a.test")
	site.Set(web.Routes{"/news": web.Page(wanted)})
	r.crawl(CrawlOptions{}, home+"news")
	wantEqual(t, "a cut URL that a new page links to", slices.Contains(site.Paths(), wanted), true)

	summary = r.crawl(CrawlOptions{MaxPages: 100, Seeds: []storage.Seed{{URL: home + "shop", NoTraps: true}}})
	wantEqual(t, "pages with NoTraps", summary.Count(string(storage.StatePage)), 100)
}

func TestALongerQueryIsATrapOnlyIfItRepeatsItself(t *testing.T) {
	r := newRig(t)
	growing := func(more func(query string) string) web.Routes {
		return web.Routes{"*": func(w http.ResponseWriter, request *http.Request) {
			query := request.URL.RawQuery
			web.HTML("", essay(strings.Repeat("z", len(query)))+`<a href="?`+query+more(query)+`">Next</a>`)(w, request)
		}}
	}
	folders := r.site("a", growing(func(query string) string {
		if depth := strings.Count(query, "/"); depth < 6 {
			return fmt.Sprint("/f", depth)
		}
		return ""
	}))
	endless := r.site("b", growing(func(string) string { return "&x=1" }))
	r.crawl(CrawlOptions{}, home+"?dir=a", "http://b.test/?x=1")
	wantEqual(t, "requests", []int{len(folders.Paths()), len(endless.Paths())}, []int{7, 4})
}

func TestBotChecksBehindRedirectsPauseTheHost(t *testing.T) {
	r := newRig(t)
	r.config.Pause, r.config.MaxWait = time.Hour, time.Minute
	site := r.site("a", web.Routes{"/": web.Page(numbered("/p", 40)...), "*": func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/check" {
			web.Body("text/html", "<script>window._cf_chl_opt={}</script>")(w, request)
		} else {
			web.Redirect(http.StatusFound, "/check?for="+request.URL.Path)(w, request)
		}
	}})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "requests", len(site.Paths()), 7)
}

func TestLinksToAHostThatIsPausedAreNotTakenForSound(t *testing.T) {
	r := newRig(t)
	r.config.Pause, r.config.MaxWait, r.config.AllowPrivate = time.Hour, time.Minute, true
	r.site("a", web.Routes{"/": web.Page(numbered("http://b.test/", 8)...)})
	r.site("b", web.Routes{"*": web.Status(http.StatusInternalServerError)})
	summary := r.crawl(CrawlOptions{CheckLinks: true}, home)
	if summary.LinksBroken == 0 || summary.LinksBroken+summary.Queued != 8 || summary.Ending != storage.EndWaiting {
		t.Errorf("%s, with %d broken and %d queued", summary.Ending, summary.LinksBroken, summary.Queued)
	}
}
