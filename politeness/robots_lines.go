package politeness

import (
	"bytes"
	"iter"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
)

// field is the kind of a robots.txt line.
type field uint8

const (
	fieldUnknown field = iota
	fieldUserAgent
	fieldAllow
	fieldDisallow
	fieldCrawlDelay
	fieldSitemap
	fieldContentSignal
	fieldContentUsage
)

// record is a line of a known kind, without its comment and padding.
type record struct {
	field  field
	value  []byte
	number int
}

// records yields the lines of body that mean something. A line ends with CR, LF
// or both (RFC 9309 section 2.2).
func records(body []byte) iter.Seq[record] {
	return func(yield func(record) bool) {
		rest := wholeLines(body)
		for number := 1; len(rest) > 0; number++ {
			var line []byte
			line, rest = cutLine(rest)
			if field, value := splitRecord(line); field != fieldUnknown && !yield(record{field, value, number}) {
				return
			}
		}
	}
}

// wholeLines returns the text within the size limit, without a byte order mark.
// Half a rule says something else than the whole, so a cut line is dropped. A
// body of exactly the limit may have been cut by the caller.
func wholeLines(body []byte) []byte {
	cut := len(body) >= MaxRobotsSize
	body = body[:min(len(body), MaxRobotsSize)]
	if bytes.HasPrefix(body, []byte("\xff\xfe")) || bytes.HasPrefix(body, []byte("\xfe\xff")) {
		// The RFC asks for UTF-8, but an owner who saved UTF-16 meant the rules.
		body, _ = filters.DecodeText(body, "")
	}
	if cut {
		body = body[:bytes.LastIndexAny(body, "\r\n")+1]
	}
	return bytes.TrimPrefix(body, []byte("\xef\xbb\xbf"))
}

func cutLine(text []byte) (line, rest []byte) {
	end := bytes.IndexAny(text, "\r\n")
	switch {
	case end < 0:
		return text, nil
	case bytes.HasPrefix(text[end:], []byte("\r\n")):
		return text[:end], text[end+2:]
	}
	return text[:end], text[end+1:]
}

// splitRecord reads "name: value". It forgives a missing colon when the line
// has just two words, so that prose is not taken for a rule.
func splitRecord(line []byte) (field, []byte) {
	const space = " \t"
	line, _, _ = bytes.Cut(line, []byte("#"))
	line = bytes.Trim(line, space)
	if name, value, ok := bytes.Cut(line, []byte(":")); ok {
		if field := fieldNamed(bytes.TrimRight(name, space)); field != fieldUnknown {
			return field, bytes.TrimLeft(value, space)
		}
	}
	if end := bytes.IndexAny(line, space); end > 0 {
		if value := bytes.TrimLeft(line[end:], space); !bytes.ContainsAny(value, space) {
			return fieldNamed(line[:end]), value
		}
	}
	return fieldUnknown, nil
}

// fieldNamed also knows the usual misspellings, as section 2.2.4 permits.
func fieldNamed(name []byte) field {
	if len(name) > len("content-signal") {
		return fieldUnknown
	}
	switch strings.ToLower(string(name)) {
	case "user-agent", "useragent", "user agent":
		return fieldUserAgent
	case "allow":
		return fieldAllow
	case "disallow", "dissallow", "disalow", "dissalow":
		return fieldDisallow
	case "crawl-delay", "crawldelay", "crawl delay":
		return fieldCrawlDelay
	case "sitemap", "site-map":
		return fieldSitemap
	case "content-signal":
		return fieldContentSignal
	case "content-usage":
		return fieldContentUsage
	}
	return fieldUnknown
}
