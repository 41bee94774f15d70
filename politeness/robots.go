package politeness

import (
	"slices"
	"strings"
	"time"
)

// MaxRobotsSize is how many bytes of a robots.txt are read. RFC 9309 section
// 2.5 asks for at least 500 KiB.
const MaxRobotsSize = 512 << 10

// Robots is what one robots.txt says to one crawler. It is safe for concurrent
// use. The zero value allows everything.
type Robots struct {
	rules    []rule   // in order of precedence
	signals  []signal // longest path first
	sitemaps []string
	delay    time.Duration
}

// Verdict says whether robots.txt allows a URL, and which line decided it.
type Verdict struct {
	// Allowed reports whether the URL may be fetched.
	Allowed bool
	// Rule is the deciding rule, as in "Disallow: /secret/". It is empty if
	// none matched.
	Rule string
	// Line is the rule's line number, counted from 1, or 0 if none matched.
	Line int
}

// rule is an Allow or Disallow line.
type rule struct {
	pattern
	text  string
	line  int
	allow bool
}

// signal is a Content-Signal or Content-Usage line.
type signal struct {
	pattern
	field field
	text  string
}

// Check says whether target, a URL's path and query, may be fetched. The
// longest matching rule decides, and Allow wins a tie (RFC 9309 section 2.2.2).
func (r *Robots) Check(target string) Verdict {
	if len(r.rules) == 0 {
		return Verdict{Allowed: true}
	}
	subject := newSubject(target)
	if subject.plain == "/robots.txt" { // Implicitly allowed by section 2.2.2.
		return Verdict{Allowed: true}
	}
	for i := range r.rules {
		if rule := &r.rules[i]; rule.matches(subject) {
			return Verdict{Allowed: rule.allow, Rule: rule.text, Line: rule.line}
		}
	}
	return Verdict{Allowed: true}
}

// WithoutRules returns a copy that allows everything, and keeps the Crawl-delay,
// the sitemaps and the signals. The rules are most of a large file's memory.
func (r *Robots) WithoutRules() *Robots {
	return &Robots{signals: r.signals, sitemaps: r.sitemaps, delay: r.delay}
}

// CrawlDelay returns the longest Crawl-delay addressed to the crawler, at most
// 24 hours, or zero if there is none.
func (r *Robots) CrawlDelay() time.Duration {
	return r.delay
}

// Sitemaps returns the values of the file's Sitemap lines as written: they may
// be relative, or no URLs at all.
func (r *Robots) Sitemaps() []string {
	return slices.Clone(r.sitemaps)
}

// Signals returns the Content-Signal and Content-Usage lines that cover target,
// sorted, as in "content-signal: ai-train=no". A line may start with a path;
// among lines of one kind, those with the longest matching path apply.
func (r *Robots) Signals(target string) []string {
	if len(r.signals) == 0 {
		return nil
	}
	subject := newSubject(target)
	var found []string
	for _, kind := range [...]field{fieldContentSignal, fieldContentUsage} {
		longest := 0
		for i := range r.signals {
			if s := &r.signals[i]; s.field == kind && s.length >= longest && s.matches(subject) {
				longest = s.length
				found = append(found, s.text)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// ProductToken returns the product name in a User-Agent header, which is the name a
// robots.txt addresses (RFC 9309 section 2.2.1). It is "tiptoe" for both
// "tiptoe/1.2" and "Mozilla/5.0 (compatible; tiptoe/1.2)".
func ProductToken(userAgent string) string {
	name := productName(userAgent)
	if _, rest, ok := strings.Cut(userAgent, "compatible;"); ok && name == "Mozilla" {
		if inner := productName(rest); inner != "" {
			return inner
		}
	}
	return name
}

// productName returns the name that s starts with. The RFC allows only letters,
// "_" and "-", but MJ12bot and archive.org_bot must not pass for other names.
func productName(s string) string {
	s = strings.TrimSpace(s)
	for i := range len(s) {
		if !isUnreserved(s[i]) {
			return s[:i]
		}
	}
	return s
}
