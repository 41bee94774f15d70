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
	// A page may have a few names. At more than these, it is the answer to any path.
	maxNamesOfAPage = 3
	// A page with less text than this may be a shell that scripts fill in.
	minCatchAllText = 200
	// maxContents bounds the pages that are remembered, twice over.
	maxContents = 50_000
)

// Copies watches for one page at many addresses. Its zero value is ready.
type Copies struct{ newer, older map[uint64]content }

// A content is what is known of the addresses at which a host gave one page.
type content struct {
	// names holds the hashes of their last segments.
	names [maxNamesOfAPage]uint32
	count uint8
}

// Page takes in a fetched page. It reports whether the host has given it before,
// and describes it if it is the page that the host gives for any path.
func (c *Copies) Page(url string, p *page.Page) (repeated bool, catchAll string) {
	key := hash(filters.Origin(url)) ^ p.Fingerprint
	known, repeated := c.newer[key]
	if !repeated {
		known, repeated = c.older[key]
	}
	name := nameOf(url)
	isNew := !slices.Contains(known.names[:known.count], uint32(hash(name)))
	tooMany := isNew && known.count == maxNamesOfAPage
	if isNew && !tooMany {
		known.names[known.count] = uint32(hash(name))
		known.count++
	}
	if c.newer == nil || len(c.newer) >= maxContents {
		c.newer, c.older = map[uint64]content{}, c.newer
	}
	c.newer[key] = known

	switch {
	case name == "" || !repeated || p.Forward != "":
	case (isNew || known.count > 1) && linksBelowItself(url, p):
		return true, "status 200, but the site gives this same page for any path, and its relative links lead ever deeper"
	case tooMany && p.TextSize >= minCatchAllText && (p.Canonical == "" || p.Canonical == url || nameOf(p.Canonical) == ""):
		return true, fmt.Sprintf("status 200, but the site gave this same page for %d unrelated paths before", maxNamesOfAPage)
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
