package plaintext

import (
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"
)

// A gap is what separates two pieces of text. Where gaps meet, the widest wins.
type gap int

const (
	noGap gap = iota
	wordGap
	cellGap
	lineGap
	blockGap
)

func (g gap) String() string {
	return [...]string{"", " ", "\t", "\n", "\n\n"}[g]
}

func gapAround(element atom.Atom) gap {
	switch element {
	case atom.P, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hgroup, atom.Hr, atom.Pre,
		atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Menu, atom.Table, atom.Figure, atom.Figcaption, atom.Center,
		atom.Article, atom.Section, atom.Main, atom.Aside, atom.Nav, atom.Header, atom.Footer, atom.Address,
		atom.Details, atom.Dialog, atom.Form, atom.Fieldset:
		return blockGap
	case atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Caption, atom.Summary, atom.Legend, atom.Option:
		return lineGap
	case atom.Td, atom.Th:
		return cellGap
	case atom.Button, atom.Textarea, atom.Input:
		return wordGap
	}
	return noGap
}

// A writer lays out text and elements as plain text.
type writer struct {
	out     []byte
	pending gap // owed before the next text
	pre     int // open pre elements
}

func (w *writer) String() string {
	return strings.TrimRightFunc(string(w.out), unicode.IsSpace)
}

func (w *writer) open(element atom.Atom) {
	switch {
	case element == atom.Pre:
		w.pre++
	case element == atom.Br && w.pre > 0:
		w.write("\n")
	case element == atom.Br && w.pending >= lineGap:
		w.pending = blockGap
	case element == atom.Br:
		w.pending = lineGap
	}
	w.separate(element)
}

func (w *writer) close(element atom.Atom) {
	if element == atom.Pre {
		w.pre = max(w.pre-1, 0)
	}
	w.separate(element)
}

func (w *writer) separate(element atom.Atom) {
	g := gapAround(element)
	if w.pre > 0 && element != atom.Pre {
		g = min(g, lineGap) // highlighters wrap each line of code in a block
	}
	w.pending = max(w.pending, g)
}

func (w *writer) text(s string) {
	if w.pre > 0 {
		if w.pending >= lineGap {
			s = strings.TrimPrefix(s, "\n")
		}
		w.write(s)
		return
	}
	for s != "" {
		end := strings.IndexFunc(s, unicode.IsSpace)
		if end < 0 {
			w.write(s)
			return
		}
		w.write(s[:end])
		w.pending = max(w.pending, wordGap)
		s = strings.TrimLeftFunc(s[end:], unicode.IsSpace)
	}
}

func (w *writer) write(s string) {
	if s == "" {
		return
	}
	if w.pending >= lineGap && len(w.out) > 0 && w.out[len(w.out)-1] == '\n' {
		w.out = w.out[:len(w.out)-1] // preformatted text ended its own line
	}
	if len(w.out) > 0 {
		w.out = append(w.out, w.pending.String()...)
	}
	w.out, w.pending = append(w.out, s...), noGap
}
