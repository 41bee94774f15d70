package crawler

import (
	"net/http"
	"strings"
	"testing"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func sitemapOf(urls ...string) http.HandlerFunc { return web.Body("text/xml", urlset(urls...)) }

// followedSite adds a site whose home page redirects into a folder, and which has no feed.
func followedSite(r *rig) *web.Site {
	site := r.site("a", web.Routes{
		"/robots.txt": web.Text("Sitemap: /map"), "/map": sitemapOf(home + "1"),
		"/": web.Redirect(302, "/en/"), "/en/": web.Page(), "/1": web.Page(), "/2": web.Page(),
	})
	r.add(AddOptions{}, home)
	wantEqual(r.t, "items", r.items(), "a/1")
	return site
}

func TestASitemapThatFailsIsNeverNothingNew(t *testing.T) {
	r := newRig(t)
	site := followedSite(r)
	for want, reply := range map[string]http.HandlerFunc{
		"failed malformed-feed 0": web.Body("text/xml", strings.TrimSuffix(urlset(home+"2"), "</urlset>")),
		"failed http-status 0":    web.Body("text/xml", "<sitemapindex><sitemap><loc>/missing</loc></sitemap></sitemapindex>"),
		"failed out-of-scope 0":   sitemapOf("http://b.test/1", "http://b.test/2"),
	} {
		site.Set(web.Routes{"/map": reply})
		wantEqual(t, "the poll", r.force(), want)
	}
}

func TestPagesOfASitemapThatLookAlikeAreEachAnItem(t *testing.T) {
	r := newRig(t)
	site := followedSite(r)
	listed := ""
	for _, path := range []string{"/7", "/8"} {
		listed += "<url><loc>" + home + path[1:] + "</loc><lastmod>2020-07-06</lastmod></url>"
		site.Set(web.Routes{
			"/map": web.Body("text/xml", "<urlset>"+listed+"</urlset>"),
			path:   web.HTML(`<title>Orchard</title><meta name="description" content="All about our fruit.">`, "<p>Page "+path),
		})
		wantEqual(t, path, r.force(), "ok 1")
	}
}

func TestASiteThatMovesRepeatsNoPage(t *testing.T) {
	r := newRig(t)
	followedSite(r).Set(web.Routes{"/map": web.Redirect(301, "http://b.test/map")})
	r.site("b", web.Routes{"/map": sitemapOf("http://b.test/1", "http://b.test/2"), "*": web.Page()})
	wantEqual(t, "the polls", []string{r.force(), r.force()}, []string{"ok 1", "ok 0"})
}

func TestAVanishedSitemapIsReplaced(t *testing.T) {
	for name, routes := range map[string]web.Routes{
		"by the usual one": {"/sitemap.xml": sitemapOf(home+"1", home+"2")},
		"by a feed":        {"/feed": rss("<title>/en/</title>", "2")},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			routes["/map"] = web.Status(404)
			followedSite(r).Set(routes)
			wantEqual(t, "the polls", []string{r.force(), r.force(), r.force(), r.force()}, []string{"failed http-status 0", "failed http-status 0", "ok 1", "ok 0"})
		})
	}
}
