package crawler

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const iconPNG = "\x89PNG\r\n\x1a\n"

// iconSite serves a blog on which every kind of icon loads.
func iconSite(t *testing.T) *testweb.Site {
	image := testweb.Body("application/octet-stream", iconPNG+strings.Repeat("x", 32<<10))
	return testweb.New(t, testweb.Routes{
		"/feed":     iconFeed("/feed.png"),
		"/blog/":    testweb.HTML(`<link rel="icon" href="link.png"><meta property="og:image" content="/og.png">`, ""),
		"/feed.png": image, "/blog/link.png": image, "/og.png": image, "/favicon.ico": image,
	})
}

func iconFeed(image string) http.HandlerFunc {
	return testweb.Body("application/rss+xml", testweb.RSS("<link>/blog/</link><image><url>"+image+"</url></image>", testweb.Post("a")))
}

// iconFinder returns a crawler, and a function that polls the site and finds its icon.
func iconFinder(t *testing.T, site *testweb.Site) (*Crawler, func(known string) storage.Icon) {
	db, err := storage.Open(filepath.Join(t.TempDir(), "icons.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	config := DefaultConfig()
	config.Delay, config.Attempts, config.Pause, config.Timeout = 0, 1, time.Millisecond, 5*time.Minute
	c, err := New(db, config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	return c, func(known string) storage.Icon {
		t.Helper()
		if _, err := c.Poll(t.Context(), PollOptions{Only: []Subscription{{URL: site.At("/feed")}}, Force: true}); err != nil {
			t.Fatal(err)
		}
		icons, err := c.FindIcons(t.Context(), IconOptions{Feeds: []IconQuery{{site.At("/feed"), known}}})
		if err != nil {
			t.Fatal(err)
		}
		return icons[0]
	}
}

func TestFindIconsFallsBack(t *testing.T) {
	t.Parallel()
	missing, down, page := testweb.Status(http.StatusNotFound), testweb.Status(http.StatusServiceUnavailable), testweb.Body("image/png", "<html>")
	for name, test := range map[string]struct {
		routes               testweb.Routes
		known, want, problem string
	}{
		"the feed's image":    {want: "/feed.png"},
		"through a redirect":  {routes: testweb.Routes{"/feed.png": testweb.Redirect(http.StatusFound, "/og.png")}, want: "/feed.png"},
		"the icon link":       {routes: testweb.Routes{"/feed.png": page}, want: "/blog/link.png", problem: "not an image"},
		"og:image":            {routes: testweb.Routes{"/feed.png": missing, "/blog/link.png": testweb.Text("")}, want: "/og.png", problem: "404"},
		"favicon.ico":         {routes: testweb.Routes{"/feed": iconFeed(""), "/blog/": missing}, want: "/favicon.ico"},
		"none":                {routes: testweb.Routes{"/feed": iconFeed(""), "/blog/": page, "/favicon.ico": page}},
		"robots.txt":          {routes: testweb.Routes{"/robots.txt": testweb.Text("User-agent: *\nDisallow: /*.png")}, want: "/favicon.ico", problem: "robots-disallow"},
		"known and down":      {routes: testweb.Routes{"/feed.png": down}, known: "/feed.png", want: "/feed.png", problem: "503"},
		"unknown and down":    {routes: testweb.Routes{"/feed.png": down}, want: "/blog/link.png", problem: "503"},
		"known and gone":      {routes: testweb.Routes{"/feed.png": missing}, known: "/feed.png", want: "/blog/link.png", problem: "404"},
		"known, its page out": {routes: testweb.Routes{"/feed": iconFeed(""), "/blog/": down}, known: "/og.png", want: "/og.png"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := iconSite(t)
			site.Set(test.routes)
			_, find := iconFinder(t, site)
			if test.known != "" {
				test.known = site.At(test.known)
			}
			icon := find(test.known)
			if strings.TrimPrefix(icon.URL, site.URL) != test.want || !strings.Contains(icon.Problem, test.problem) || (icon.Problem == "") != (test.problem == "") {
				t.Errorf("got %+v, want %q with the problem %q", icon, test.want, test.problem)
			}
		})
	}
}

func TestFindIconsLeavesUnnamedPrivateHostsAlone(t *testing.T) {
	t.Parallel()
	site, other := iconSite(t), iconSite(t)
	site.Set(testweb.Routes{"/feed": iconFeed(fmt.Sprintf("http://localhost:%d/feed.png", other.Address().Port()))})
	_, find := iconFinder(t, site)
	if icon := find(""); icon.URL != site.At("/blog/link.png") || !strings.Contains(icon.Problem, "private-address") || len(other.Hits()) > 0 {
		t.Errorf("got %+v after %d requests to the private host", icon, len(other.Hits()))
	}
}

func TestFindIconsRemembers(t *testing.T) {
	t.Parallel()
	site := iconSite(t)
	c, find := iconFinder(t, site)
	now := time.Now()
	c.env.Now = func() time.Time { return now }
	step := func(what string, after time.Duration, want string, requests int) {
		t.Helper()
		now = now.Add(after)
		if got, hits := find("").URL, len(site.Hits(want)); got != site.At(want) || hits != requests {
			t.Errorf("%s: got %s after %d requests, want %s after %d", what, got, hits, want, requests)
		}
	}
	step("at first", 0, "/feed.png", 1)
	step("days later", 7*24*time.Hour-time.Hour, "/feed.png", 1)
	site.Set(testweb.Routes{"/feed.png": testweb.InTurn(testweb.Status(http.StatusBadGateway), testweb.Text(iconPNG))})
	step("a week later, in an outage", 2*time.Hour, "/feed.png", 2)
	step("at the next poll", time.Hour, "/feed.png", 3)
	step("at the one after", time.Hour, "/feed.png", 3)
	site.Set(testweb.Routes{"/feed": iconFeed("/og.png")})
	step("once the feed names another", time.Hour, "/og.png", 1)
}
