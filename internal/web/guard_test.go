package web

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/request"
)

// readable returns a path of each kind that a library can be asked for.
func readable() []string {
	return strings.Fields(`/ /t/nature /f/1 /?query=wren /i/1 /i/1/changes /feeds /feeds/1 /feeds.opml /add /crawl /crawl/hosts /crawl/urls
		/crawl/runs /crawl/broken /discover /api/v1/links /crawl/pages /crawl/why?url=https://code.example/feed /api/v1/stats /api/v1/urls /api/v1/pages /api/v1/feeds
		/api/v1/items /api/v1/items/1 /api/v1/hosts /api/v1/runs /api/v1/search?query=wren /metrics /static/app.css /static/app.js`)
}

func TestEveryAnswerHasAPolicyAndNoLogin(t *testing.T) {
	g := library(t, rigOptions{})
	for _, path := range readable() {
		answer := g.get(path).is(http.StatusOK).lacks("hunter2")
		policy := answer.header.Get("Content-Security-Policy")
		if !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") || answer.header.Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%s has the headers %v", path, answer.header)
		}
	}
}

func TestHostHeader(t *testing.T) {
	local, exposed := Access{Hosts: []string{"rss.example"}}, Access{Exposed: true}
	for header, want := range map[string][2]bool{
		"localhost:8077": {true, true}, "LOCALHOST.": {true, true}, "127.0.0.1:1": {true, true}, "[::1]:8077": {true, true},
		"rss.example": {true, false}, "RSS.example:443": {true, false}, "192.0.2.7:8077": {false, true},
		"other.example": {}, "localhost.other.example": {}, "127.0.0.1.other.example": {}, "": {},
	} {
		if got := [2]bool{local.admits(header), exposed.admits(header)}; got != want {
			t.Errorf("%q is admitted %v, want %v", header, got, want)
		}
	}
	library(t, rigOptions{}).get("/", "Host", "other.example").is(http.StatusForbidden, "--allow-host").lacks("Birds")
}

func TestWritesFromOtherSitesAreRefused(t *testing.T) {
	g := library(t, rigOptions{})
	rename := url.Values{"name": {"Renamed"}}
	for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "https://other.example"}, {"Origin", "null"}} {
		g.post("/feeds/1", rename, header...).is(http.StatusForbidden)
	}
	g.get("/feeds/1?name=Renamed").is(http.StatusOK)
	g.get("/feeds").lacks("Renamed")
	g.post("/feeds/1", rename, "Origin", g.url).is(http.StatusSeeOther)
	g.get("/feeds").is(http.StatusOK, "Renamed")
}

func TestReadOnly(t *testing.T) {
	g := library(t, rigOptions{access: Access{ReadOnly: true}})
	for _, path := range strings.Fields("/add /subscribe /feeds/import /feeds/1 /feeds/1/poll /feeds/1/end") {
		g.post(path, nil).is(http.StatusForbidden, "read-only")
	}
	for _, path := range readable() {
		g.get(path).is(http.StatusOK).lacks(`method="post"`)
	}
}

func TestPassword(t *testing.T) {
	g := library(t, rigOptions{access: Access{Password: "sesame"}})
	for _, path := range append(readable(), "/nowhere", "/i/1/thumbnail") {
		if refusal := g.get(path).is(http.StatusUnauthorized).lacks("Birds"); refusal.header.Get("WWW-Authenticate") == "" {
			t.Errorf("%s does not ask for the password", path)
		}
	}
	g.get("/healthz").is(http.StatusOK, "ok")
	g.get("/", "Authorization", "Basic bWU6c2VzYW1l").is(http.StatusOK) // me:sesame
	g.get("/metrics", "Authorization", "Bearer sesame").is(http.StatusOK)
	g.get("/", "Authorization", "Bearer sesam").is(http.StatusUnauthorized)
	g.get("/", "Authorization", "sesame").is(http.StatusUnauthorized)
}

func TestGuessesAreLimitedByAddressAndTime(t *testing.T) {
	var limit guessLimit
	now := time.Now()
	for range guessesAllowed {
		if !limit.allow("a", true, now) || !limit.allow("a", false, now) {
			t.Fatal("refused within the limit")
		}
	}
	if limit.allow("a", true, now) || !limit.allow("b", true, now) || !limit.allow("a", true, now.Add(2*guessPeriod)) {
		t.Error("only the guesser must be kept out, and only for the period")
	}
}

func TestEveryLinkIsUnderTheBasePath(t *testing.T) {
	links := regexp.MustCompile(`(?:href|src|action)="(/[^"]*)"`)
	flagged, forwarded := library(t, rigOptions{access: Access{BasePath: "/rss"}}), library(t, rigOptions{})
	for _, path := range readable() {
		for _, answer := range []reply{flagged.get("/rss" + path), flagged.get(path), forwarded.get(path, "X-Forwarded-Prefix", "/rss/")} {
			for _, link := range links.FindAllStringSubmatch(answer.is(http.StatusOK).body, -1) {
				if !strings.HasPrefix(link[1], "/rss/") {
					t.Errorf("%s links to %s", path, link[1])
				}
			}
		}
	}
	flagged.get("/rss").is(http.StatusOK, "Heron")
	flagged.get("/rss//t/a%2Fb%20c").is(http.StatusOK, "Heron")
	flagged.get("/rss/t/a%2Fb%20c").is(http.StatusOK, "Heron")
	if to := forwarded.post("/feeds/1", nil, "X-Forwarded-Prefix", "/rss").header.Get("Location"); to != "/rss/f/1?done=saved" {
		t.Errorf("redirected to %s", to)
	}
	for _, prefix := range []string{"//other.example", "https://other.example", `/\other.example`, `/a"b`, "/a/../b"} {
		forwarded.get("/", "X-Forwarded-Prefix", prefix).is(http.StatusBadRequest, "X-Forwarded-Prefix")
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	g := library(t, rigOptions{})
	for path, name := range map[string]string{
		"/?page=0": "page", "/?page=two": "page", "/t/tech?page=99999999999999999999": "page", "/?query=wren&page=5000": "page",
		"/?view=poster": "view", "/feeds?theme=pink": "theme", "/?query=%ff": "query", "/?query=" + strings.Repeat("a", 5000): "query",
		"/i/first": "seq", "/i/1?text=all": "text", "/i/1?media=maybe": "media", "/i/1/changes?page=-1": "page",
		"/crawl?range=year": "range", "/crawl/urls?state=lost": "state", "/crawl/why?url=ftp://a.example/": "url", "/crawl/page": "url",
		"/api/v1/items?limit=0": "limit", "/api/v1/items?limit=1001": "limit", "/api/v1/items?since=soon": "since",
		"/api/v1/items?after=-1": "after", "/api/v1/items?unique=perhaps": "unique", "/api/v1/items?tags=tech": "tags",
		"/api/v1/feeds?status=fine": "status", "/api/v1/urls?reason=none": "reason", "/api/v1/pages?host=a%20b": "host",
		"/api/v1/hosts?offset=x": "offset", "/api/v1/why": "url", "/api/v1/search": "query", "/api/v1/search?query=a&kind=feed": "kind",
		"/api/v1/search?query=%22wren": "query",
	} {
		quoted := `"` + name + `"`
		if strings.HasPrefix(path, "/api/") {
			quoted = `{"error":"Parameter \"` + name + `\"`
		}
		g.get(path).is(http.StatusBadRequest, quoted)
	}
	g.get("/?query=%22wren").is(http.StatusBadRequest, "query cannot be searched")
	g.get("/?query=%zz").is(http.StatusBadRequest, "%zz")
	g.post("/feeds/1", url.Values{"color": {"red}body{display:none"}}).is(http.StatusBadRequest, `"color"`)
	g.post("/feeds/1", url.Values{"name": {strings.Repeat("n", request.MaxBody)}}).is(http.StatusRequestEntityTooLarge)
}

func TestABasePathThatIsAlsoARoute(t *testing.T) {
	g := library(t, rigOptions{access: Access{BasePath: "/feeds"}})
	for path, want := range map[string]string{"/": "<title>Timeline", "/feeds": "<title>Feeds", "/feeds/1": "<h2>Settings", "/add": "<title>Add"} {
		g.get(path).is(http.StatusOK, want)
		g.get("/feeds"+path).is(http.StatusOK, want)
	}
	g.post("/feeds/1", nil).is(http.StatusSeeOther)
	g.post("/feeds/import", nil).is(http.StatusBadRequest, `"file"`)
}
