package feed

import (
	"cmp"
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// A parsedURL saves parsing one base for each of its references.
type parsedURL struct {
	text string
	url  *whatwg.Url
}

// A resolver makes a document's URLs absolute.
type resolver struct {
	*source
	// fallback is the base when neither the feed's address nor xml:base gives one.
	fallback string
	// address and site are the feed's own, and its site's.
	address, site string
}

// absolute returns ref as an absolute http(s) URL without a password, or "".
func (r *resolver) absolute(base, ref string) string {
	if ref = trimURL(ref); ref == "" || isPlainURL(ref) {
		return ref
	}
	url := r.parse(r.base(base), ref)
	if url == nil || url.Scheme() != "http" && url.Scheme() != "https" {
		return ""
	}
	url.SetPassword("")
	return url.Href(false)
}

func (r *resolver) base(stated string) string {
	switch {
	case hasHTTPScheme(stated):
		return stated
	case stated == "":
		return r.fallback
	}
	return r.join(r.fallback, stated)
}

// baseInPost returns the base of a post's pictures and text. Unless xml:base
// states one, they were written for the post's page.
func (r *resolver) baseInPost(base, page string) string {
	if base == r.address && page != "" {
		return page
	}
	return base
}

// ownPage returns a post's page. That is its link, except on a link blog, where
// the link leads to another site and the id to the post.
func (r *resolver) ownPage(link, id string) string {
	host := func(url string) string {
		_, rest, _ := strings.Cut(url, "://")
		name, _, _ := strings.Cut(rest, "/")
		return strings.TrimPrefix(name, "www.")
	}
	if site := host(cmp.Or(r.site, r.address)); isPlainURL(id) && host(id) == site && host(link) != site {
		return id
	}
	return link
}

// first returns the first of refs that makes an absolute URL.
func (r *resolver) first(base string, refs []string) string {
	for _, ref := range refs {
		if url := r.absolute(base, ref); url != "" {
			return url
		}
	}
	return ""
}

// parse resolves ref as a browser would. It returns nil if that fails.
func (s *source) parse(base, ref string) *whatwg.Url {
	var url *whatwg.Url
	var err error
	switch {
	case hasScheme(ref) || base == "":
		url, err = whatwg.Parse(ref)
	case s.grow(max(len(base)-ordinaryURL, 0)):
		if s.lastBase.text != base {
			s.lastBase.text = base
			s.lastBase.url, _ = whatwg.Parse(base) // nil if it is no URL
		}
		if s.lastBase.url != nil {
			url, err = s.lastBase.url.Parse(ref)
		}
	}
	if err != nil {
		return nil
	}
	return url
}

// ordinaryURL is the length of base that any number of links may each gain.
const ordinaryURL = 200

// join resolves ref against base if it can, and otherwise returns ref.
func (s *source) join(base, ref string) string {
	if ref = trimURL(ref); !hasScheme(ref) {
		if url := s.parse(base, ref); url != nil {
			return url.Href(false)
		}
	}
	return ref
}

// rebase returns the base in force under an xml:base attribute.
func (s *source) rebase(base, attribute string) string {
	if attribute = trimURL(attribute); attribute == "" || hasScheme(attribute) && !hasHTTPScheme(attribute) {
		return base
	}
	return s.join(base, attribute)
}

// trimURL removes the padding and line breaks that a browser ignores.
func trimURL(s string) string {
	s = strings.TrimSpace(s)
	if strings.IndexByte(s, '\n') < 0 && strings.IndexByte(s, '\t') < 0 && strings.IndexByte(s, '\r') < 0 {
		return s
	}
	var b strings.Builder
	for line := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '\n' || r == '\t' || r == '\r' }) {
		b.WriteString(strings.TrimSpace(line))
	}
	return b.String()
}

// isPlainURL reports whether s is an http(s) URL that needs no closer look.
func isPlainURL(s string) bool {
	rest, ok := strings.CutPrefix(s, "https://")
	if !ok {
		if rest, ok = strings.CutPrefix(s, "http://"); !ok {
			return false
		}
	}
	i := 0
	for i < len(rest) && (isLetter(rest[i]) || isDigit(rest[i]) || rest[i] == '.' || rest[i] == '-') {
		i++
	}
	if i == 0 {
		return false
	}
	if i < len(rest) && rest[i] == ':' {
		for i++; i < len(rest) && isDigit(rest[i]); {
			i++
		}
	}
	if i < len(rest) && rest[i] != '/' && rest[i] != '?' && rest[i] != '#' {
		return false
	}
	for ; i < len(rest); i++ {
		if rest[i] < ' ' || rest[i] == 0x7F {
			return false
		}
	}
	return true
}

func hasHTTPScheme(s string) bool {
	return hasPrefixFold(s, "https://") || hasPrefixFold(s, "http://")
}

func hasScheme(s string) bool {
	for i := range len(s) {
		if c := s[i]; !isLetter(c) && (i == 0 || !isDigit(c) && c != '+' && c != '-' && c != '.') {
			return c == ':' && i > 0
		}
	}
	return false
}

func hasPrefixFold(s, prefix string) bool {
	return len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix)
}
