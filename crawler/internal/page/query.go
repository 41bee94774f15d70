package page

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

// encodeQuery escapes what is not ASCII in a reference's query as bytes of the
// page's charset, as browsers do (WHATWG URL, "percent-encode after encoding").
// The path is always UTF-8.
func encodeQuery(ref, charset string) string {
	if charset == "" || strings.HasPrefix(charset, "utf-") {
		return ref
	}
	written, _, _ := strings.Cut(ref, "#")
	path, query, _ := strings.Cut(written, "?")
	if !strings.ContainsFunc(query, isBeyondASCII) {
		return ref
	}
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		return ref
	}
	encoder := encoding.NewEncoder()
	escaped := []byte(path + "?")
	for _, r := range query {
		if !isBeyondASCII(r) {
			escaped = append(escaped, byte(r))
			continue
		}
		encoded, err := encoder.String(string(r))
		if err != nil {
			escaped = fmt.Appendf(escaped, "%%26%%23%d%%3B", r) // "&#N;", for a character that the charset lacks
			continue
		}
		for _, b := range []byte(encoded) {
			if isLetter(b) || isDigit(b) {
				escaped = append(escaped, b)
			} else {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			}
		}
	}
	return string(escaped)
}

func isBeyondASCII(r rune) bool { return r >= utf8.RuneSelf }

func isDigit(c byte) bool { return c-'0' < 10 }
