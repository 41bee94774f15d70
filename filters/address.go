package filters

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	whatwg "github.com/nlnwa/whatwg-url/url"
)

// ParseAddress turns what a user types or lists into a clean URL. A bare
// example.org/feed or host:port means https, and feed: addresses are
// understood. A login in the address is returned apart, and is nil if there is
// none. An error names the address and the cause, but never a password.
func ParseAddress(typed string) (clean string, login *url.Userinfo, err error) {
	typed = strings.TrimFunc(typed, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) // a pasted BOM or zero-width space
	})
	if typed == "" {
		return "", nil, errors.New("the address is empty")
	}
	clean, login, err = parseAddress(typed)
	if err != nil {
		return "", nil, fmt.Errorf("bad address %.200q: %w", redact(typed), err)
	}
	return clean, login, nil
}

func parseAddress(typed string) (string, *url.Userinfo, error) {
	if len(typed) > maxReference {
		return "", nil, fmt.Errorf("it is longer than %d bytes", maxReference)
	}
	absolute, err := withScheme(typed)
	if err != nil {
		return "", nil, err
	}
	clean, ok := Clean(absolute)
	if !ok || !isHostName(Host(clean)) {
		return "", nil, diagnose(absolute)
	}
	return clean, loginIn(absolute), nil
}

// loginIn returns the user name and password of a sound address, or nil.
func loginIn(absolute string) *url.Userinfo {
	if !strings.Contains(absolute, "@") {
		return nil // The full parser is slow.
	}
	switch u, err := whatwg.Parse(absolute); {
	case err == nil && u.Password() != "":
		return url.UserPassword(unescape(u.Username()), unescape(u.Password()))
	case err == nil && u.Username() != "":
		return url.User(unescape(u.Username()))
	}
	return nil
}

// withScheme returns the address with the http or https scheme that it means.
func withScheme(typed string) (string, error) {
	scheme, rest, ok := cutScheme(typed)
	if strings.EqualFold(scheme, "feed") && !startsWithPort(rest) {
		typed = rest
		if inner := strings.TrimPrefix(rest, "//"); strings.Contains(Origin(inner), "://") {
			typed = inner
		}
		scheme, rest, ok = cutScheme(typed)
	}
	if addr, err := netip.ParseAddr(typed); err == nil && addr.Is6() {
		return "https://[" + typed + "]", nil
	}
	switch {
	case isWebScheme(scheme):
		return typed, nil
	case strings.HasPrefix(typed, "//"):
		return "https:" + typed, nil
	case strings.IndexAny(typed, `/\.~`) == 0:
		return "", errors.New("it is a path with no host")
	case ok && !isBareAuthority(scheme, rest):
		return "", fmt.Errorf("the %.40s scheme is not supported; use http or https", strings.ToLower(scheme))
	}
	return "https://" + typed, nil
}

// isBareAuthority reports whether what reads as scheme:rest is really
// host:port or user:password@host.
func isBareAuthority(scheme, rest string) bool {
	switch strings.ToLower(scheme) {
	case "mailto", "tel", "sms", "sip", "xmpp", "acct", "javascript", "data":
		return false
	}
	first, _, _ := strings.Cut(rest, "/")
	return startsWithPort(rest) || strings.Contains(first, "@") || first != "" && strings.Contains(scheme, ".")
}

func startsWithPort(s string) bool {
	after := strings.TrimLeft(s, "0123456789")
	return after != s && (after == "" || strings.IndexAny(after, "/?#") == 0)
}

// isHostName refuses the punctuation that the URL standard lets through but
// that no resolver knows, since it is a typing mistake.
func isHostName(host string) bool {
	return !strings.ContainsAny(host, "!\"$&'()*+,;=`{}~") && !strings.HasPrefix(host, ".") && !strings.Contains(host, "..")
}

// diagnose says what is wrong with an http or https address, quoting none of it.
func diagnose(absolute string) error {
	_, rest, _ := cutScheme(absolute)
	rest = strings.TrimLeft(rest, `/\`)
	if end := strings.IndexAny(rest, `/\?#`); end >= 0 {
		rest = rest[:end]
	}
	host, port := splitPort(rest[strings.LastIndexByte(rest, '@')+1:])
	if host == "" {
		return errors.New("it has no host")
	}
	if len(port) > 1 && strings.HasPrefix(host, "[") == strings.HasSuffix(host, "]") {
		if _, err := strconv.ParseUint(port[1:], 10, 16); err != nil {
			return errors.New("the port is not a number up to 65535")
		}
	}
	return errors.New("the host is not a valid name or IP address")
}

// redact hides all that could be a login, however badly the address is formed.
func redact(typed string) string {
	at := strings.LastIndexByte(typed, '@')
	if at < 0 || !strings.Contains(typed[:at], ":") {
		return typed
	}
	if scheme, rest, ok := cutScheme(typed); ok && strings.HasPrefix(rest, "//") {
		return scheme + "://***" + typed[at:]
	}
	return "***" + typed[at:]
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}
