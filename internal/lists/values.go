package lists

import (
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/filters"
)

// parseAddress reads a word or cell that is one address and nothing else.
func parseAddress(s string) (Entry, bool) {
	s = unwrap(strings.TrimFunc(s, isBlank))
	if strings.ContainsFunc(s, isBlank) || (!hasScheme(s) && !isBareAddress(s)) {
		return Entry{}, false
	}
	clean, login, err := filters.ParseAddress(s)
	return Entry{URL: clean, Login: login}, err == nil
}

// unwrap removes the quotes or brackets around an address, and the separator
// after it.
func unwrap(s string) string {
	s = strings.TrimRight(s, ",;")
	for _, pair := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"<", ">"}, {"(", ")"}, {"“", "”"}, {"`", "`"}} {
		if inner, ok := strings.CutPrefix(s, pair[0]); ok {
			return strings.TrimSuffix(inner, pair[1])
		}
	}
	return s
}

// hasScheme reports whether s starts as a URL of any scheme does.
func hasScheme(s string) bool {
	scheme, _, ok := strings.Cut(unwrap(s), "://")
	return ok && scheme != "" && !strings.ContainsFunc(scheme, func(r rune) bool {
		return r != ':' && (r > unicode.MaxASCII || !unicode.IsLetter(r))
	})
}

// isBareAddress tells "example.org/feed" from a word, a number, a date or an
// e-mail address, all of which a URL parser would take for a host.
func isBareAddress(s string) bool {
	host := strings.TrimPrefix(s, "//")
	end := strings.IndexAny(host, "/?#")
	if end >= 0 {
		host = host[:end]
	}
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		if end < 0 {
			return false
		}
		host = host[at+1:]
	}
	if strings.HasPrefix(host, "[") {
		inner, _, _ := strings.Cut(host[1:], "]")
		_, err := netip.ParseAddr(inner)
		return err == nil
	}
	host, port, _ := strings.Cut(host, ":")
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	if host == "" || strings.ContainsFunc(host, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune(".-_", r)
	}) {
		return false
	}
	dot := strings.LastIndexByte(host, '.')
	if dot < 0 { // A machine on the local network, as in "nas:8080/feed".
		return port != "" && end >= 0 && strings.ContainsFunc(host, unicode.IsLetter)
	}
	top := host[dot+1:]
	return dot > 0 && len(top) >= 2 && (strings.HasPrefix(top, "xn--") || !strings.ContainsAny(top, "0123456789-_"))
}

// isBlank also covers the invisible characters that come with pasted text.
func isBlank(r rune) bool {
	return unicode.IsSpace(r) || unicode.IsControl(r) || strings.ContainsRune("\u200b\u200e\u200f\u2060\u202a\u202c", r)
}

// collapseSpace makes a name or tag one line with single spaces.
func collapseSpace(s string) string {
	return strings.Join(strings.FieldsFunc(s, isBlank), " ")
}

// IsColor accepts only what is safe to put in a style sheet as it is.
func IsColor(s string) bool {
	if s = strings.ToLower(s); s == "" {
		return false
	}
	if digits, ok := strings.CutPrefix(s, "#"); ok {
		n := len(digits)
		return (n == 3 || n == 4 || n == 6 || n == 8) && strings.Trim(digits, "0123456789abcdef") == ""
	}
	if function, arguments, ok := strings.Cut(s, "("); ok {
		arguments, closed := strings.CutSuffix(arguments, ")")
		return closed && slices.Contains([]string{"rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch"}, function) &&
			strings.Trim(arguments, "0123456789abcdefghijklmnopqrstuvwxyz.,%/ -") == ""
	}
	return slices.Contains(strings.Fields(colorNames), s)
}

// colorNames are the named colours of CSS.
const colorNames = `aliceblue antiquewhite aqua aquamarine azure beige bisque black blanchedalmond blue
blueviolet brown burlywood cadetblue chartreuse chocolate coral cornflowerblue cornsilk crimson currentcolor cyan
darkblue darkcyan darkgoldenrod darkgray darkgreen darkgrey darkkhaki darkmagenta darkolivegreen
darkorange darkorchid darkred darksalmon darkseagreen darkslateblue darkslategray darkslategrey
darkturquoise darkviolet deeppink deepskyblue dimgray dimgrey dodgerblue firebrick floralwhite
forestgreen fuchsia gainsboro ghostwhite gold goldenrod gray green greenyellow grey honeydew hotpink
indianred indigo ivory khaki lavender lavenderblush lawngreen lemonchiffon lightblue lightcoral
lightcyan lightgoldenrodyellow lightgray lightgreen lightgrey lightpink lightsalmon lightseagreen
lightskyblue lightslategray lightslategrey lightsteelblue lightyellow lime limegreen linen magenta
maroon mediumaquamarine mediumblue mediumorchid mediumpurple mediumseagreen mediumslateblue
mediumspringgreen mediumturquoise mediumvioletred midnightblue mintcream mistyrose moccasin
navajowhite navy oldlace olive olivedrab orange orangered orchid palegoldenrod palegreen
paleturquoise palevioletred papayawhip peachpuff peru pink plum powderblue purple rebeccapurple red
rosybrown royalblue saddlebrown salmon sandybrown seagreen seashell sienna silver skyblue slateblue
slategray slategrey snow springgreen steelblue tan teal thistle tomato transparent turquoise violet wheat white
whitesmoke yellow yellowgreen`
