package trap

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/filters"
)

// A kind is the way in which the addresses of a shape can go on without end.
type kind uint8

const (
	// closed addresses are names that somebody wrote, such as /docs/install.html.
	closed kind = iota
	// dated ones hold a date: /events/2026/07.
	dated
	// tokened ones hold a hash or a random id: /tree/main.c?id=9fceb02d0a.
	tokened
	// combined ones have several parameters: /shop?colour=red&size=9.
	combined
	// nested ones are a long list of names: /shop/red/large/cotton, or /shop?tags=red+large+cotton.
	nested
	// counted ones hold a number, or have one parameter: /news?page=7.
	counted
)

// A shape is what a host's addresses have in common when one program makes them.
type shape struct {
	// pattern is the host, path and query, with * for what varies and ** for the rest of a path.
	pattern string
	kind    kind
	// turnsPage says that the address is that of a list's second or later page.
	turnsPage bool
	// slug is the title at the end of the path, less its figures, if there is one.
	slug string
}

var (
	dateParameters   = []string{"year", "month", "week", "day", "date", "yr", "mo", "ym", "startdate", "eventdate", "tribe-bar-date"}
	pagingParameters = []string{"page", "p", "pg", "paged", "start", "offset", "ofs", "skip", "from", "cursor", "after"}
)

// nestedNames is the length from which an address may be a list of filters.
const nestedNames = 4

func shapeOf(url string) shape {
	target := filters.RequestTarget(strings.Replace(url, "#", "/", 1)) // A route can be endless as a path can.
	folders, query, _ := strings.Cut(target, "?")
	if query == "" && !hasDigit(folders) && strings.Count(folders, "/") < nestedNames && !strings.ContainsAny(folders, "+,") {
		return shape{}
	}
	segments := splitPath(folders)
	names, values := splitQuery(query)
	s := shape{kind: kindOf(target, segments, names, values)}
	if s.kind == closed {
		return s
	}
	if len(names) == 0 && len(segments) > 0 {
		s.slug = slugOf(segments[len(segments)-1])
	}
	for i, name := range names {
		s.turnsPage = s.turnsPage || slices.Contains(pagingParameters, name) && values[i] != "0" && values[i] != "1"
	}
	_, host, _ := strings.Cut(filters.Origin(url), "://")
	s.pattern = host + pathPattern(segments, s.kind) + queryPattern(names, s.kind)
	return s
}

func splitPath(folders string) []string {
	return strings.FieldsFunc(folders, func(r rune) bool { return r == '/' })
}

func splitQuery(query string) (names, values []string) {
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		name, value, named := strings.Cut(parameter, "=")
		if !named {
			name, value = "", name
		}
		names, values = append(names, strings.ToLower(name)), append(values, value)
	}
	return names, values
}

func kindOf(target string, segments, names, values []string) kind {
	switch {
	case slices.ContainsFunc(segments, isToken) || slices.ContainsFunc(values, isToken):
		return tokened
	case hasDate(target) || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(dateParameters, name) }):
		return dated
	case len(names) > 1 || len(values) == 1 && (strings.ContainsAny(values[0], ",|") || strings.Contains(values[0], "%2C")):
		return combined
	case isNested(target, values):
		return nested
	case len(names) == 1 || hasDigit(target):
		return counted
	}
	return closed
}

// splitNames splits a path and query at the marks that sites put between filters.
func splitNames(target string) []string {
	return strings.FieldsFunc(strings.ReplaceAll(target, "%2B", "+"), func(r rune) bool { return strings.ContainsRune("/+,=", r) })
}

func isNested(target string, values []string) bool {
	if len(values) == 1 {
		return len(splitNames(values[0])) >= nestedNames-1
	}
	names := splitNames(target)
	return len(names) >= nestedNames && !isNumber(names[len(names)-1])
}

// pathPattern keeps up to two leading names.
func pathPattern(segments []string, k kind) string {
	if k == nested && len(segments) > 1 {
		return "/" + segments[0] + "/**"
	}
	pattern, varies := "", false
	for i, segment := range segments {
		if i == 2 && (k == tokened || k == combined) {
			return pattern + "/**"
		}
		if varies = varies || i >= 2 || hasDigit(segment); varies {
			segment = "*"
		}
		pattern += "/" + segment
	}
	if pattern == "" {
		return "/"
	}
	return pattern
}

// queryPattern merges all combinations of parameters, since filters have too
// many to judge one by one. Those that turn a list's pages stand apart.
func queryPattern(names []string, k kind) string {
	switch {
	case len(names) == 0:
		return ""
	case len(names) == 1 && k == combined:
		return "?*=*,*"
	case len(names) == 1:
		return "?" + names[0] + "=*"
	}
	for _, name := range names {
		if slices.Contains(pagingParameters, name) {
			return "?*=*&" + name + "=*"
		}
	}
	return "?*=*&*=*"
}

// slugOf returns the words of a segment that is a title, as "how-to-prune-pears" is, or "".
func slugOf(segment string) string {
	const fewestWords = 3
	words := slices.DeleteFunc(strings.Split(segment, "-"), func(word string) bool { return word == "" || hasDigit(word) })
	if len(words) < fewestWords || strings.ContainsAny(segment, "+,") {
		return ""
	}
	return strings.Join(words, "-")
}

// RepeatsItself reports whether an address's query has a word twice, or an
// address within an address within it. A query that grows without end does.
func RepeatsItself(url string) bool {
	_, query, _ := strings.Cut(url, "?")
	words := slices.DeleteFunc(strings.FieldsFunc(query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '%' }), isNumber)
	slices.Sort(words)
	return len(slices.Compact(words)) < len(words) || strings.Contains(query, "%25")
}

// hasLongNumber reports whether an address holds a timestamp or a random number, rather than a count of pages.
func hasLongNumber(url string) bool {
	const shortest = 7
	for number, rest := cutNumber(filters.RequestTarget(url)); number != ""; number, rest = cutNumber(rest) {
		if len(number) >= shortest {
			return true
		}
	}
	return false
}

// isToken reports whether a value is a hash, a UUID, or a long mix of letters and digits.
func isToken(value string) bool {
	const shortestHash, shortestMix = 7, 16
	hexadecimal := strings.Trim(value, "0123456789abcdef-") == ""
	if !hasDigit(value) || strings.Trim(value, "0123456789-") == "" {
		return false
	}
	return hexadecimal && len(value) >= shortestHash || len(value) >= shortestMix && !strings.ContainsAny(value, "-_.%+,")
}

// hasDate reports whether a year is followed by a month, as in "2026/07" and "2026-7".
func hasDate(target string) bool {
	for rest := target; rest != ""; {
		var year string
		if year, rest = cutNumber(rest); len(year) != len("2006") || year[0] > '2' || len(rest) < 2 || rest[0] != '/' && rest[0] != '-' || !hasDigit(rest[1:2]) {
			continue
		}
		written, _ := cutNumber(rest)
		if month, _ := strconv.Atoi(written); len(written) <= 2 && month >= 1 && month <= 12 {
			return true
		}
	}
	return false
}

// cutNumber returns the first run of digits, and what follows it.
func cutNumber(s string) (number, rest string) {
	s = strings.TrimLeftFunc(s, func(r rune) bool { return r < '0' || r > '9' })
	rest = strings.TrimLeft(s, digits)
	return s[:len(s)-len(rest)], rest
}

const digits = "0123456789"

func hasDigit(s string) bool { return strings.ContainsAny(s, digits) }

func isNumber(s string) bool { return strings.Trim(s, digits) == "" }
