// Package redirect follows redirects, for pages, feeds and robots.txt alike. It
// decides where the next request goes, with which cookies, and when to stop.
package redirect

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
)

// MaxHops is the most redirects that are followed from a page or a feed.
const MaxHops = 20

// A Chain is a series of redirects. Cookies are kept nowhere else.
type Chain struct {
	hops    []hop
	maxHops int
	jar     *cookiejar.Jar
}

// A hop is a request of a chain, with the cookies that it carried.
type hop struct{ url, cookie string }

// unknownCookie stands for the cookies of a hop of an earlier run. It equals no others.
const unknownCookie = "?"

// NewChain returns a chain that starts at a URL, and follows up to maxHops redirects.
func NewChain(start string, maxHops int) *Chain {
	return &Chain{hops: []hop{{url: start}}, maxHops: maxHops}
}

// Prepend adds a URL that redirected to the chain's start in an earlier run.
func (c *Chain) Prepend(url string) { c.hops = slices.Insert(c.hops, 0, hop{url, unknownCookie}) }

// Follow adds the redirect that answered the last hop, and reports whether it
// returns to a URL of the chain with new cookies. The error describes a loop.
func (c *Chain) Follow(redirect *fetch.Outcome) (returns bool, err error) {
	c.keepCookies(redirect.Cookies)
	next := hop{redirect.Location, c.cookiesFor(redirect.Location)}
	visits := 0
	for _, earlier := range c.hops {
		if earlier.url == next.url {
			visits++
		}
	}
	switch {
	case visits > 1 || slices.Contains(c.hops, next):
		return false, Loop(next.url)
	case len(c.hops) > c.maxHops:
		return false, fmt.Errorf("more than %d redirects from %s", c.maxHops, c.hops[0].url)
	}
	c.hops = append(c.hops, next)
	return visits > 0, nil
}

// Loop returns the error of a chain that leads back to a URL.
func Loop(url string) error { return fmt.Errorf("redirects back to %s", url) }

// Next returns the URL to request next, and its Cookie header.
func (c *Chain) Next() (url, cookie string) {
	last := c.hops[len(c.hops)-1]
	return last.url, last.cookie
}

// LeftHost reports whether any hop is on another host than the first.
func (c *Chain) LeftHost() bool {
	first := filters.Host(c.hops[0].url)
	return slices.ContainsFunc(c.hops, func(h hop) bool { return filters.Host(h.url) != first })
}

func (c *Chain) keepCookies(lines []string) {
	from := cookieURL(c.hops[len(c.hops)-1].url)
	for _, line := range lines {
		cookie, err := http.ParseSetCookie(line)
		if err != nil {
			continue
		}
		if c.jar == nil {
			c.jar, _ = cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List}) // It never fails.
		}
		c.jar.SetCookies(from, []*http.Cookie{cookie})
	}
}

func (c *Chain) cookiesFor(address string) string {
	if c.jar == nil {
		return ""
	}
	var pairs []string
	for _, cookie := range c.jar.Cookies(cookieURL(address)) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

// cookieURL gives the jar a clean URL's parts, some of which url.Parse would refuse.
func cookieURL(address string) *url.URL {
	scheme, host, _ := strings.Cut(filters.Origin(address), "://")
	path, _, _ := strings.Cut(filters.RequestTarget(address), "?")
	return &url.URL{Scheme: scheme, Host: host, Path: path}
}

// IsPermanent reports whether a redirect's status says that the address has moved for good.
func IsPermanent(status int) bool {
	return status == http.StatusMovedPermanently || status == http.StatusPermanentRedirect
}
