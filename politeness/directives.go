package politeness

import (
	"net/http"
	"slices"
	"strings"
	"unicode"
)

// Signals are stored with every page, so a server may not make them large.
const (
	maxSignals      = 32
	maxSignalLength = 256
)

// Directives is what a response asks of the crawler that fetched it.
type Directives struct {
	// NoIndex asks that the page not be stored.
	NoIndex bool
	// NoFollow asks that the page's links not be followed.
	NoFollow bool
	// Signals are preferences about the content's later use, sorted and unique: for
	// example "noai", "noarchive", "content-signal: ai-train=no" and
	// "tdm-reservation: 1".
	Signals []string
}

// ReadDirectives combines a response's headers with the content values of its
// meta tags named "robots" or token. The strictest directive wins. An
// X-Robots-Tag counts if it is addressed to token or to nobody in particular.
func ReadDirectives(header http.Header, metaContents []string, token string) Directives {
	var d Directives
	// The keys are in canonical form, which spares Header.Values' work.
	for _, value := range header["X-Robots-Tag"] {
		d.addList(value, token, true)
	}
	for _, content := range metaContents {
		d.addList(content, token, false)
	}
	for _, key := range [...]string{"Content-Signal", "Content-Usage", "Tdm-Reservation"} {
		for _, value := range header[key] {
			if text, ok := formatSignal(strings.ToLower(key), value); ok {
				d.addSignal(text)
			}
		}
	}
	slices.Sort(d.Signals)
	return d
}

// addList reads a list such as "noarchive, otherbot: noindex, nofollow". Where
// the list is scoped, a crawler's name holds until the next name.
func (d *Directives) addList(list, token string, scoped bool) {
	ours := true
	for item := range strings.FieldsFuncSeq(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ';' }) {
		if name, rest, ok := strings.Cut(item, ":"); ok && scoped && isCrawlerName(strings.TrimSpace(name)) {
			name = strings.TrimSpace(name)
			ours = name == "*" || name == "robots" || strings.EqualFold(productName(name), token)
			item = rest
		}
		if ours {
			d.addWords(item)
		}
	}
}

// addWords reads directives that spaces separate, as people often write them.
func (d *Directives) addWords(item string) {
	isValue := false // The "none" in "max-image-preview: none" is no directive.
	for word := range strings.FieldsSeq(item) {
		if strings.Contains(word, ":") {
			isValue = strings.HasSuffix(word, ":")
			continue
		}
		if isValue && word == "none" {
			continue
		}
		switch word {
		case "none":
			d.NoIndex, d.NoFollow = true, true
		case "noindex":
			d.NoIndex = true
		case "nofollow":
			d.NoFollow = true
		case "noai", "noimageai", "noarchive", "nocache", "nosnippet", "noimageindex":
			d.addSignal(strings.Clone(word))
		}
	}
}

func (d *Directives) addSignal(text string) {
	if len(d.Signals) < maxSignals && !slices.Contains(d.Signals, text) {
		d.Signals = append(d.Signals, text)
	}
}

// isCrawlerName tells whether the text before a colon names a crawler, rather
// than a directive that takes a value or the part of a date before its minutes.
func isCrawlerName(name string) bool {
	if name == "" || name == "unavailable_after" || name == "unavailable-after" || strings.HasPrefix(name, "max-") {
		return false
	}
	return !strings.ContainsFunc(name, unicode.IsSpace)
}

// formatSignal returns "name: value" in lower case with single spaces, unless
// the value is empty, overlong or not printable ASCII.
func formatSignal(name, value string) (string, bool) {
	if len(value) > maxSignalLength {
		return "", false
	}
	value = strings.Join(strings.Fields(value), " ")
	if value == "" || strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", false
	}
	return name + ": " + strings.ToLower(value), true
}
