package filters

import (
	"strings"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// maxReference bounds the work spent on one address. It is well above the
// length of a trap, so that an overlong link is still reported as one.
const maxReference = 16 << 10

// Clean returns the clean form of an absolute URL: what a browser would
// request, with a lower-case punycode host and no default port, less its
// login, fragment, tracking parameters and session ids. The rest of the query
// keeps its order and its escapes. Clean reports false unless the URL is a
// valid http or https URL of at most 16 KiB.
func Clean(absolute string) (string, bool) {
	if len(absolute) > maxReference {
		return "", false
	}
	written, _, _ := strings.Cut(absolute, "#")
	if plain, ok := plainAbsolute(written); ok {
		return stripTracking(plain)
	}
	return cleanParsed(whatwg.Parse(absolute))
}

// cleanParsed turns a result of the WHATWG parser into a clean URL.
func cleanParsed(u *whatwg.Url, err error) (string, bool) {
	if err != nil || !isWebScheme(u.Scheme()) || u.Hostname() == "" {
		return "", false
	}
	u.SetUsername("")
	u.SetPassword("")
	return stripTracking(u.Href(true))
}

func isWebScheme(scheme string) bool {
	return strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https")
}

// cutScheme splits a reference after its scheme, if it starts with one.
func cutScheme(ref string) (scheme, rest string, ok bool) {
	for i := range len(ref) {
		switch c := ref[i]; {
		case isLetter(c):
		case i > 0 && (isDigit(c) || c == '+' || c == '-' || c == '.'):
		case i > 0 && c == ':':
			return ref[:i], ref[i+1:], true
		default:
			return "", ref, false
		}
	}
	return "", ref, false
}

// Origin returns the scheme://host[:port] of a clean URL.
func Origin(clean string) string {
	_, end := authorityBounds(clean)
	return clean[:end]
}

// Host returns the host name of a clean URL, without port or brackets.
func Host(clean string) string {
	host, _ := splitPort(authority(clean))
	return strings.TrimSuffix(strings.TrimPrefix(host, "["), "]")
}

// RequestTarget returns the path and query of a clean URL, without any [Route].
func RequestTarget(clean string) string {
	_, end := authorityBounds(clean)
	target, _, _ := strings.Cut(clean[end:], "#")
	return target
}

// authority returns the host[:port] of a clean URL.
func authority(clean string) string {
	start, end := authorityBounds(clean)
	return clean[start:end]
}

// authorityBounds locates host[:port]. Both bounds are zero if there is none.
func authorityBounds(clean string) (start, end int) {
	colon := strings.IndexByte(clean, ':')
	if colon < 0 || !strings.HasPrefix(clean[colon:], "://") {
		return 0, 0
	}
	start = colon + len("://")
	for end = start; end < len(clean) && clean[end] != '/' && clean[end] != '?'; {
		end++
	}
	return start, end
}

// splitPort splits host[:port]. The port keeps its colon.
func splitPort(authority string) (host, port string) {
	colon := strings.LastIndexByte(authority, ':')
	if colon < 0 || strings.HasSuffix(authority, "]") {
		return authority, ""
	}
	return authority[:colon], authority[colon:]
}

func pathOf(clean string) string {
	path, _, _ := strings.Cut(RequestTarget(clean), "?")
	return path
}

// folderOf returns the path of a clean URL up to and with its last slash.
func folderOf(clean string) string {
	path := pathOf(clean)
	return path[:strings.LastIndexByte(path, '/')+1]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
