package filters

import (
	"bytes"
	"strings"
)

const (
	space   = " \t\r\n\f"
	utf8BOM = "\xef\xbb\xbf"
)

// tagName returns the name at the start of b in lower case, or "" if b ends
// before the name does.
func tagName(b []byte) string {
	end := bytes.IndexAny(b, space+"/>[")
	return strings.ToLower(string(b[:max(end, 0)]))
}

// sizeThrough returns the size of b up to and with the first end, in any case,
// or all of b if there is none. The first byte of end is no letter.
func sizeThrough(b []byte, end string) int {
	for at := 0; ; at++ {
		next := bytes.IndexByte(b[at:], end[0])
		if next < 0 {
			return len(b)
		}
		if at += next; hasPrefixFold(b[at:], end) {
			return at + len(end)
		}
	}
}

// declarationSize returns the size of the <!...> at the start of b. It stops
// where a doctype's internal subset opens, which is more declarations.
func declarationSize(b []byte) int {
	var quote byte
	for i, c := range b {
		switch {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>' || c == '[' && i > len("<!"):
			return i + 1
		}
	}
	return len(b)
}

// hasPrefixFold is bytes.HasPrefix in any ASCII case, for a lower-case prefix.
func hasPrefixFold(b []byte, prefix string) bool {
	if len(b) < len(prefix) {
		return false
	}
	for i, c := range b[:len(prefix)] {
		if isLetter(c) {
			c |= 0x20
		}
		if c != prefix[i] {
			return false
		}
	}
	return true
}

// startsWithAny reports whether the first byte past white space is in set.
func startsWithAny(b []byte, set string) bool {
	b = bytes.TrimLeft(b, space)
	return len(b) > 0 && strings.IndexByte(set, b[0]) >= 0
}
