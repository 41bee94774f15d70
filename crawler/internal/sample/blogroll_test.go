package sample

import (
	"testing"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
)

func TestTheBlogrollIsTheSitesOwnPageWithTheSurestName(t *testing.T) {
	for markup, want := range map[string]string{
		`<a href="/links/">More</a><a href="/7">My Blogroll</a>`:                       "http://a.test/7",
		`<a href="/blogs-i-read.html">Others</a>`:                                      "http://a.test/blogs-i-read.html",
		`<a href="/f">友情链接</a>`:                                                        "http://a.test/f",
		`<a href="http://b.test/blogroll">Blogroll</a>`:                                "",
		`<a href="/2026/broken-links/">Links that break</a><a href="/links.pdf">x</a>`: "",
	} {
		if got := linksPage(page.Parse([]byte(markup), "http://a.test/", "").Links, "a.test"); got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func FuzzReadOPML(f *testing.F) {
	f.Add([]byte(`<opml><body><outline text="A & B" htmlUrl="http://a.test" xmlUrl="javascript:x"><outline xmlUrl="https://b.test/f"/>`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, e := range readOPML(body) {
			if _, ok := filters.Clean(e.site); !ok {
				t.Errorf("%q is not a web address", e.site)
			}
		}
	})
}
