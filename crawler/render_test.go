package crawler

import (
	"errors"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	shellMarkup = `<!doctype html><title>App</title><script defer src="/app.js"></script><div id="root"></div>`
	// loadData fills a page from /data and its path or route.
	loadData = `fetch('/data' + (location.hash.slice(1) || location.pathname)).then(r => r.text()).then(html => root.innerHTML = html);`
)

// newRenderRig returns a rig that renders, and a site whose every unknown path is one shell.
func newRenderRig(t *testing.T, script string, routes web.Routes) (*rig, *web.Site) {
	r := newRig(t)
	if r.config.Render.Mode = storage.RenderAuto; r.config.Validate() != nil {
		t.Skip("NOTICE: skipped, because there is no chromium on PATH")
	}
	site := r.site("a", web.Routes{
		"/robots.txt": web.Text("User-agent: *\nDisallow: /private"),
		"/app.js":     web.Cached(`"1"`, web.Body("text/javascript", script)),
		"*":           web.Cached(`"1"`, web.Body("text/html; charset=windows-1252", shellMarkup)),
	})
	site.Set(routes)
	return r, site
}

// document returns a page, and the text of its body.
func (r *rig) document(url string) (storage.Page, string) {
	r.t.Helper()
	page, err := r.db.PageAt(url)
	body, bodyErr := r.db.Body(page.SHA256)
	if err = errors.Join(err, bodyErr); err != nil {
		r.t.Fatalf("%s: %v", url, err)
	}
	text, _ := filters.DecodeText(body, page.Header.Get("Content-Type"))
	return page, string(text)
}

func (r *rig) wantText(url, want string) {
	r.t.Helper()
	if _, text := r.document(url); !strings.Contains(text, want) {
		r.t.Errorf("%s has no %q in %s", url, want, text)
	}
}

func statusesOf(site *web.Site, path string) (statuses []int) {
	for _, hit := range site.Hits(path) {
		statuses = append(statuses, hit.Status)
	}
	return statuses
}

func TestRenderingIsAsPoliteAsCrawling(t *testing.T) {
	unnamed := web.New(t, web.Routes{"*": web.Text("secret")})
	r, site := newRenderRig(t, loadData+`fetch('/private/x'); fetch('/moved'); fetch('/track', {method: 'POST'}); fetch('`+unnamed.URL+`/x')`, web.Routes{
		"/data/":       web.Text(`<a href=/guide>Guide</a><a href=/hidden>Hidden</a><a href=/static>Static</a><img src=/big.png>`),
		"/data/guide":  web.Text(`<p>Pâté of quinces`),
		"/data/hidden": web.Text(`<meta name=robots content=noindex>`),
		"/static":      web.HTML(`<script src="/other.js"></script>`, strings.Repeat("<p>Pears need sun.", 9)),
		"/moved":       web.Redirect(http.StatusFound, "/private/y"),
	})
	r.config.Delay, r.config.AllowPrivate = 100*time.Millisecond, false
	r.crawl(CrawlOptions{}, site.URL)

	paths := slices.DeleteFunc(site.Paths(), func(path string) bool { return strings.Contains(path, "sitemap") })
	slices.Sort(paths)
	wantEqual(t, "requests", strings.Join(paths, " "), "/ /app.js /data/ /data/guide /data/hidden /guide /hidden /moved /static")
	wantEqual(t, "requests to a private address that was not named", len(unnamed.Hits()), 0)
	hits := site.Hits()
	for i, hit := range hits[1:] {
		if wait := hit.Start.Sub(hits[i].End); wait < r.config.Delay || hit.Header.Get("User-Agent") != r.config.UserAgent {
			t.Errorf("%s came after %v, from %s", hit.Path, wait, hit.Header.Get("User-Agent"))
		}
	}
	r.wantText(site.At("/guide"), "Pâté of quinces")
	guide, _ := r.document(site.At("/guide"))
	raw, _ := r.db.Body(guide.Raw().SHA256)
	wantEqual(t, "the bytes as served", string(raw), shellMarkup)
	wantEqual(t, "duplicate of", guide.DuplicateOf, "")
	wantEqual(t, "a directive that a script set", r.record(site.At("/hidden")).Reason, filters.NoIndex)
	if static, _ := r.document(site.At("/static")); static.Rendered() {
		t.Error("an ordinary page was rendered")
	}
	if detail := r.record(site.At("/guide")).Detail; !strings.Contains(detail, "POST was refused") {
		t.Errorf("detail is %q", detail)
	}
}

func TestRoutesAndRefreshes(t *testing.T) {
	r, site := newRenderRig(t, loadData, web.Routes{
		"/data/":      web.Text(`<a href="#/guide">Guide</a><a href="#/guide?id=soil">Soil</a><a href="#/">Home</a>`),
		"/data/guide": web.Text("<p>Quinces need sun, and a wall to their north."),
	})
	r.config.Render = storage.Rendering{}
	wantEqual(t, "pages that need scripts", r.crawl(CrawlOptions{}, "http://a.test/").NeedScripts, 1)
	wantEqual(t, "requests for the script", len(site.Hits("/app.js")), 0)

	r.config.Render.Mode = storage.RenderAuto
	r.crawl(CrawlOptions{}, "http://a.test/")
	wantEqual(t, "pages", r.pages(), "a/ a/#/guide")
	r.wantText("http://a.test/#/guide", "Quinces")
	wantEqual(t, "answers for the shell", statusesOf(site, "/"), []int{200, 304})

	site.Set(web.Routes{"/data/guide": web.Text("<p>Medlars need frost, and a shelf to lie on.")})
	wantEqual(t, "unchanged", r.crawl(CrawlOptions{Refresh: true}, "http://a.test/").Unchanged, 1)
	r.wantText("http://a.test/#/guide", "Medlars")
	wantEqual(t, "answers for the script", statusesOf(site, "/app.js"), []int{200, 304})

	site.Set(web.Routes{"/data/guide": web.Status(http.StatusBadGateway)})
	r.crawl(CrawlOptions{Refresh: true}, "http://a.test/")
	r.wantText("http://a.test/#/guide", "Medlars")
	wantEqual(t, "state after an outage", r.record("http://a.test/#/guide").State, storage.StateFailed)
}

func TestRenderingKeepsThePageLimit(t *testing.T) {
	r, site := newRenderRig(t, `root.innerHTML = location + [1, 2, 3, 4, 5].map(n => '<a href=/' + n + '>Page</a><a href=#/' + n + '>Route</a>')`, nil)
	r.crawl(CrawlOptions{MaxPages: 3}, "http://a.test/")
	wantEqual(t, "pages", len(strings.Fields(r.pages())), 3)
	if asked := len(site.Hits("/1", "/2", "/3", "/4", "/5")); asked > 2 {
		t.Errorf("%d shells were fetched", asked)
	}
}

func TestARenderedListIsPolledForItsData(t *testing.T) {
	entries := func(names ...string) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if query, _ := io.ReadAll(r.Body); r.Method == http.MethodPost && string(query) == "all" {
				for _, name := range names {
					io.WriteString(w, "<li><a href=/posts/"+name+">All about "+name+"</a>")
				}
			}
		}
	}
	r, site := newRenderRig(t, `fetch('/query', {method: 'POST', body: 'all'}).then(r => r.text()).then(html => root.innerHTML = html)`, web.Routes{"/query": entries("pears", "plums")})
	r.config.Render = storage.Rendering{} // The subscription keeps its own.
	list := Subscription{URL: "http://a.test/news", Follow: storage.Follow{Mode: storage.FollowList, Select: "li"}}
	var detail string
	r.add(AddOptions{Subscriptions: []Subscription{list}, OnFeed: func(result PollResult) { detail = result.Feed.Detail }})
	if !strings.Contains(detail, "--render") {
		t.Errorf("with no rendering, detail is %q", detail)
	}
	list.Render = &storage.Rendering{Mode: storage.RenderAuto, Post: true}
	r.add(AddOptions{Subscriptions: []Subscription{list}})
	site.Set(web.Routes{"/query": entries("figs", "pears", "plums")})
	wantEqual(t, "poll", r.force(), "ok 1")
}

func TestAPageThatCannotBeRenderedIsKeptAsServed(t *testing.T) {
	broken, err := exec.LookPath("false")
	if err != nil {
		t.Skip(err)
	}
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Body("text/html", shellMarkup)})
	r.config.Render.Mode, r.config.Browser = storage.RenderAlways, broken
	r.crawl(CrawlOptions{}, "http://a.test/")
	page, text := r.document("http://a.test/")
	if detail := r.record(page.URL).Detail; page.Rendered() || text != shellMarkup || !strings.HasPrefix(detail, "not rendered: ") {
		t.Errorf("got %q, with the detail %q", text, detail)
	}
	r.config.Browser = filepath.Join(t.TempDir(), "none")
	if _, err := New(r.db, r.config); err == nil {
		t.Error("a browser that is not there was accepted")
	}
}
