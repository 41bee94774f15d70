package crawler

import (
	"testing"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func TestAFileThatTheUserNamesIsNotUnderRobots(t *testing.T) {
	r := newRig(t)
	closed := web.Text("User-agent: *\nDisallow: /")
	r.site("a", web.Routes{"/robots.txt": closed, "/feeds.txt": web.Redirect(302, "http://raw.test/feeds.txt")})
	r.site("raw", web.Routes{"/robots.txt": closed, "/feeds.txt": web.Text("http://b.test/feed")})
	r.with(func(c *Crawler) error {
		list, err := c.Download(t.Context(), "http://a.test/feeds.txt")
		wantEqual(t, "the list", string(list), "http://b.test/feed")
		return err
	})
}
