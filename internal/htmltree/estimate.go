package htmltree

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	perNode, perAttribute = 112, 48 // bytes in memory
	whitespace            = " \t\n\f\r"
)

// mostCopiedPerTag returns an upper bound of [copiedPerTag] without parsing. It
// counts whatever could start a formatting tag, even in a script or a comment.
func mostCopiedPerTag(markup []byte) int {
	link, others, met, scanned := 0, 0, map[string]int{}, 0
	for rest := markup; ; {
		open := bytes.IndexByte(rest, '<')
		if open < 0 {
			return link + others
		}
		rest = rest[open+1:]
		name, element := formattingName(rest)
		if element == 0 {
			continue
		}
		length, attributes := measureTag(rest[name:])
		if scanned += length; scanned > len(markup) { // Such tags overlap, so reading them all would take too long.
			return maxCopied + 1
		}
		tag := rest[:name+length]
		size := perNode + perAttribute*attributes + len(tag)
		if element == atom.A {
			link = max(link, size)
		} else if met[string(tag)] < 3 {
			met[string(tag)]++
			others += size
		}
	}
}

// formattingName returns the length of the name with which a tag starts, and
// its element if that is a formatting one.
func formattingName(tag []byte) (length int, element atom.Atom) {
	var lower [len("strong")]byte
	for i, c := range tag {
		switch {
		case c|0x20 >= 'a' && c|0x20 <= 'z' && i < len(lower):
			lower[i] = c | 0x20
		case isAmong(c, whitespace+"/>") && isFormatting(atom.Lookup(lower[:i])):
			return i, atom.Lookup(lower[:i])
		default:
			return 0, 0
		}
	}
	return 0, 0
}

// measureTag reads a tag from after its name, as sections 13.2.5.32 to 13.2.5.40
// of the HTML standard do.
func measureTag(tag []byte) (length, attributes int) {
	skip := func(set string, while bool) {
		for length < len(tag) && isAmong(tag[length], set) == while {
			length++
		}
	}
	for {
		if skip(whitespace+"/", true); length == len(tag) || tag[length] == '>' {
			return length, attributes
		}
		length, attributes = length+1, attributes+1
		skip(whitespace+"/>=", false)
		if skip(whitespace, true); length == len(tag) || tag[length] != '=' {
			continue
		}
		length++
		if skip(whitespace, true); length == len(tag) || !isAmong(tag[length], `"'`) {
			skip(whitespace+">", false)
			continue
		}
		end := bytes.IndexByte(tag[length+1:], tag[length])
		if end < 0 {
			return len(tag), attributes
		}
		length += end + len(`""`)
	}
}

func isAmong(c byte, set string) bool { return strings.IndexByte(set, c) >= 0 }
