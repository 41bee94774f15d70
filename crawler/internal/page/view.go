package page

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// A view gathers what a reader sees of a page, during the scan for its links.
// It only copies text, so that a crawl hardly pays for it.
type view struct {
	// text is as written, with its character references and white space.
	text []byte
	// media holds the addresses of the pictures and the like, a line each.
	media []byte
	// headingStart and headingEnd bound the first h1 in text, or are -1.
	headingStart, headingEnd int

	wantsLines bool
	breaks     []textBreak
}

var views = sync.Pool{New: func() any { return new(view) }}

func newView(wantsLines bool) *view {
	v := views.Get().(*view)
	*v = view{text: v.text[:0], media: v.media[:0], breaks: v.breaks[:0], headingStart: -1, headingEnd: -1, wantsLines: wantsLines}
	return v
}

func (v *view) release() {
	const worthKeeping = 1 << 20
	if cap(v.text)+cap(v.media) <= worthKeeping {
		views.Put(v)
	}
}

func (v *view) startHeading() {
	if v.headingStart < 0 {
		v.headingStart = len(v.text)
	}
}

func (v *view) endHeading() {
	if v.headingStart >= 0 && v.headingEnd < 0 {
		v.headingEnd = len(v.text)
	}
}

func (v *view) heading() string {
	if v.headingEnd < 0 {
		return ""
	}
	return titleText(v.text[v.headingStart:v.headingEnd])
}

// addRaw takes the content of an element that holds no markup, unless it is a style sheet.
func (v *view) addRaw(t *tag) {
	if isStyle := t.source[1]|0x20 == 's'; !isStyle {
		v.text = append(v.text, t.content...)
	}
}

// addMedia takes a picture or the like. One that is only for browsers without scripts often counts visits, by its query.
func (v *view) addMedia(t *tag, noscript bool) {
	for _, a := range [...]attribute{srcAttr, dataAttr, srcsetAttr} {
		if !t.has(a) {
			continue
		}
		path, query, _ := bytes.Cut(t.values[a], []byte("?"))
		if bytes.Contains(path, []byte("aptcha")) {
			continue // It is drawn anew for each visit.
		}
		v.media = append(v.media, path...)
		for parameter := range bytes.SplitSeq(query, []byte("&")) {
			if parameter = bytes.TrimPrefix(parameter, []byte("amp;")); !noscript && !isVolatile(parameter) {
				v.media = append(append(v.media, '?'), parameter...)
			}
		}
		v.media = append(v.media, '\n')
	}
}

// isVolatile reports whether a parameter of a picture's address is one that
// defeats caches or signs the request, and so does not choose the picture.
func isVolatile(parameter []byte) bool {
	written, value, named := bytes.Cut(parameter, []byte("="))
	if !named {
		const shortestTimestamp = 10
		return len(written) == 0 || len(written) >= shortestTimestamp
	}
	name := strings.ToLower(string(written))
	if name == "v" {
		return len(bytes.Trim(value, "0123456789abcdef.")) == 0 // It also names videos.
	}
	if name == "t" || name == "r" || name == "sid" {
		const longestID = 4 // A small number may choose the picture.
		return len(value) > longestID
	}
	return slices.Contains([]string{"_", "ts", "cb", "rnd", "rand", "random", "ver", "version", "time", "timestamp", "sig", "policy"}, name) ||
		containsAny(name, "nonce", "token", "signature", "expires", "cache", "sess", "x-amz-", "x-goog-")
}

// fingerprint returns [Page.Fingerprint] and [Page.TextSize]. It ends the gathering.
func (v *view) fingerprint(title string, refs []Link) (sum uint64, textSize int) {
	seen := collapseSpace(v.text)
	textSize = len(seen)
	seen = append(append(append(append(seen, 0), title...), 0), v.media...)
	for _, ref := range refs {
		if path := pathOnly(ref.URL); path != "" { // Queries hold tokens, and the way back to this very address.
			seen = append(append(seen, path...), '\n')
		}
	}
	v.text = seen
	return max(xxhash.Sum64(seen), 1), textSize
}

// pathOnly also drops the endings by which the addresses of one page differ, since a page may link to itself.
func pathOnly(ref string) string {
	ref, _, _ = strings.Cut(ref, "?")
	ref, _, _ = strings.Cut(ref, ";")
	return strings.TrimSuffix(strings.TrimSuffix(ref, "index.html"), "/")
}

// collapseSpace trims text, and makes each run of white space in it one space,
// in place. Its loop has no branch, since word lengths cannot be predicted.
func collapseSpace(text []byte) []byte {
	n, afterWord := 0, 0
	for _, c := range text {
		inWord := int(uint32(' '-int32(c)) >> 31)
		text[n] = max(c, ' ')
		n += inWord | afterWord
		afterWord = inWord
	}
	return bytes.TrimSuffix(text[:n], []byte(" "))
}
