package textdiff

import (
	"html"
	"regexp"
	"strings"
)

// contextWords is how many words and spaces are shown on each side of a change.
const contextWords = 60

// HTML shows edits as paragraphs with del and ins elements. Unchanged text
// that is far from any change is left out. All text is escaped.
func HTML(edits []Edit) string {
	var w htmlWriter
	for i, e := range edits {
		head, tail := contextWords, contextWords
		if i == 0 {
			head = 0
		}
		if i == len(edits)-1 {
			tail = 0
		}
		if same := words(e.Same); len(same) > head+tail+contextWords {
			w.write("", join(same[:head]))
			w.write("span", " ⋯ ")
			e.Same = join(same[len(same)-tail:])
		}
		w.write("", e.Same)
		w.write("del", e.Removed)
		w.write("ins", e.Added)
	}
	w.write("", "\n")
	return w.String()
}

// Sides returns what HTML wrote, without its insertions and without its deletions.
func Sides(marked string) (before, after string) {
	without := func(element string) string {
		return regexp.MustCompile("<"+element+">[^<]*</"+element+">").ReplaceAllString(marked, "")
	}
	return without("ins"), without("del")
}

type htmlWriter struct {
	strings.Builder
	inParagraph bool
}

// write adds text inside an element, if one is named, and ends a paragraph at each line feed.
func (w *htmlWriter) write(element, text string) {
	for line := range strings.Lines(text) {
		line, ends := strings.CutSuffix(line, "\n")
		if line != "" {
			if !w.inParagraph {
				w.WriteString("<p>")
				w.inParagraph = true
			}
			line = html.EscapeString(line)
			if element != "" {
				line = "<" + element + ">" + line + "</" + element + ">"
			}
			w.WriteString(line)
		}
		if ends && w.inParagraph {
			w.WriteString("</p>\n")
			w.inParagraph = false
		}
	}
}
