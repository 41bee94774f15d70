package trap

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
)

const (
	// Pages with less text than this say too little to be told apart. With
	// scripts, even a longer one may be a shell that they fill in.
	minText, minScriptedText = 30, 200
	// maxContents bounds the pages that are remembered, twice over.
	maxContents = 50_000
	// maxTests bounds the made-up addresses that one origin is asked for.
	maxTests = 2
)

// Copies watches for one page at many addresses. Its zero value is ready.
type Copies struct {
	newer, older map[uint64]content
	tests        map[string]int
}

// A content is what is known of the addresses at which an origin gave one page.
type content struct {
	// name is the hash of the first one's name, and renamed says that another had a different name.
	name    uint32
	renamed bool
	// tested says that a made-up address has been asked for, and anyPath that it gave this page.
	tested, anyPath bool
}

func keyOf(url string, p *page.Page) uint64 { return hash(filters.Origin(url)) ^ p.Fingerprint }

func nameHash(name string) uint32 { return uint32(hash(name)) }

func (c *Copies) get(key uint64) (content, bool) {
	if known, ok := c.newer[key]; ok {
		return known, true
	}
	known, ok := c.older[key]
	return known, ok
}

func (c *Copies) put(key uint64, known content) {
	if c.newer == nil || len(c.newer) >= maxContents {
		c.newer, c.older = map[uint64]content{}, c.newer
	}
	c.newer[key] = known
}

// TestFor returns a made-up address to ask for before a page is judged, or "".
// Only that can tell a page with two names from the answer to any path.
func (c *Copies) TestFor(url string, p *page.Page) string {
	key, name, origin := keyOf(url, p), nameOf(url), filters.Origin(url)
	known, repeated := c.get(key)
	if !repeated || known.tested || name == "" || known.name == nameHash(name) || p.Forward != "" || c.tests[origin] == maxTests {
		return ""
	}
	explained := p.Canonical != "" && p.Canonical != url && nameOf(p.Canonical) != ""
	if explained || p.TextSize < minText || p.Scripted && p.TextSize < minScriptedText || linksBelowItself(url, p) {
		return ""
	}
	if c.tests == nil {
		c.tests = map[string]int{}
	}
	c.tests[origin]++
	known.tested = true
	c.put(key, known)
	address, _, _ := strings.Cut(url, "?")
	address = strings.TrimRight(address, "/")
	return fmt.Sprintf("%sno-such-page-%08x", address[:strings.LastIndexByte(address, '/')+1], uint32(key))
}

// Tested takes in the page that a made-up address gave.
func (c *Copies) Tested(url string, p *page.Page) {
	if known, ok := c.get(keyOf(url, p)); ok {
		known.tested, known.anyPath = true, true
		c.put(keyOf(url, p), known)
	}
}

// Page takes in a fetched page. It reports whether its origin has given it before,
// and describes it if it is the page that the origin gives for any path.
func (c *Copies) Page(url string, p *page.Page) (repeated bool, catchAll string) {
	const anyPath = "status 200, but the site gives this same page for any path"
	key, name := keyOf(url, p), nameOf(url)
	known, repeated := c.get(key)
	if !repeated {
		known.name = nameHash(name)
	}
	known.renamed = known.renamed || known.name != nameHash(name)
	c.put(key, known)
	switch {
	case name == "" || !known.renamed || p.Forward != "":
	case known.anyPath && known.name != nameHash(name):
		return true, anyPath
	case linksBelowItself(url, p):
		return true, anyPath + ", and its relative links lead ever deeper"
	}
	return repeated, ""
}

// nameOf returns the last segment of a path that is not an index, less its extension.
func nameOf(url string) string {
	folders, _, _ := strings.Cut(strings.ToLower(filters.RequestTarget(url)), "?")
	for _, segment := range slices.Backward(splitPath(folders)) {
		if name := strings.TrimSuffix(segment, path.Ext(segment)); name != "index" && name != "default" {
			return name
		}
	}
	return ""
}

// linksBelowItself reports whether the page has the very relative link that
// would have led to it, as /shop/ has "shop/".
func linksBelowItself(url string, p *page.Page) bool {
	address, _, _ := strings.Cut(url, "?")
	folder := address[:strings.LastIndexByte(address, '/')+1]
	return slices.ContainsFunc(p.Links, func(link page.Link) bool {
		rest, below := strings.CutPrefix(link.URL, folder)
		return link.Relative && below && strings.Contains(rest, "/") && strings.HasSuffix(url, "/"+rest)
	})
}
