package maincontent

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// A Page is a tree cut into blocks of text, each of which is kept or dropped whole.
type Page struct {
	Blocks   []Block
	elements []element // in the document's order; the first is the root
	hints    Hints
	// totals[i] adds up the blocks before block i.
	totals []counts
	// headline is the block that is most like the page's title, or -1.
	headline int
	levels   []level
}

// A Block is a run of text with no break in it: a paragraph, a heading, a cell.
type Block struct {
	// Words are in lower case.
	Words []string
	counts
	owner int // the innermost element around all of its text
	texts []*html.Node

	letters, digits, capitals, commas, stops int
	bold, jumps                              int // words that are in bold, and in links within the page
	last                                     rune
}

// IsLink reports whether most of the block is in links.
func (b *Block) IsLink() bool { return b.linked*2 > b.words }

type counts struct {
	words, linked int
	prose         int // the words, outside links, of blocks as long as a sentence
	prices        int // blocks with a currency sign
}

type element struct {
	node       *html.Node
	parent     int // -1 for the root
	block      int // the nearest element, itself included, that starts a block
	first, end int // its blocks
	depth      int
	inside     region
	names      []string // the words of its tag, class, id and role
	// shape is equal for elements of the same tag and class under like ancestors.
	shape            uint32
	images, controls int
}

func (e *element) isNamed(names ...string) bool {
	return slices.ContainsFunc(e.names, func(name string) bool { return slices.Contains(names, name) })
}

// A region is a set of the kinds of element that text can be inside.
type region uint32

const (
	inMain region = 1 << iota
	inArticle
	inNav
	inHeader
	inFooter
	inAside
	inForm
	inItem
	inTable
	inFigure
	inQuote
	inCode
	inLink
	inJump
	inBold
	inDialog
)

var regionOfRole = map[string]region{
	"main": inMain, "article": inArticle, "navigation": inNav, "menu": inNav, "search": inForm, "banner": inHeader,
	"contentinfo": inFooter, "complementary": inAside, "dialog": inDialog, "alertdialog": inDialog,
}

var regionOfTag = map[atom.Atom]region{
	atom.Main: inMain, atom.Article: inArticle, atom.Nav: inNav, atom.Header: inHeader, atom.Footer: inFooter,
	atom.Aside: inAside, atom.Form: inForm, atom.Label: inForm, atom.Li: inItem, atom.Dl: inItem, atom.Table: inTable,
	atom.Figure: inFigure, atom.Blockquote: inQuote, atom.Pre: inCode, atom.B: inBold, atom.Strong: inBold,
}

func startsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.P, atom.Div, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Hgroup, atom.Hr, atom.Pre,
		atom.Blockquote, atom.Ul, atom.Ol, atom.Dl, atom.Menu, atom.Table, atom.Figure, atom.Figcaption, atom.Center,
		atom.Article, atom.Section, atom.Main, atom.Aside, atom.Nav, atom.Header, atom.Footer, atom.Address,
		atom.Details, atom.Form, atom.Fieldset, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Caption,
		atom.Summary, atom.Legend, atom.Body:
		return true
	}
	return n.Type == html.DocumentNode
}

// NewPage cuts a normalized tree into blocks.
func NewPage(root *html.Node, hints Hints) *Page {
	elements := 1
	for n := range root.Descendants() {
		if n.Type != html.TextNode {
			elements++
		}
	}
	c := cutter{Page: &Page{hints: hints, elements: make([]element, 0, elements), Blocks: make([]Block, 0, elements/3)}, names: map[naming][]string{}}
	c.element(root, -1)
	c.endBlock()
	c.totals = make([]counts, len(c.Blocks)+1)
	for i := range c.Blocks {
		sum, b := c.totals[i], c.Blocks[i].counts
		c.totals[i+1] = counts{sum.words + b.words, sum.linked + b.linked, sum.prose + b.prose, sum.prices + b.prices}
	}
	c.headline, c.levels = c.findHeadline(), c.findLevels()
	return c.Page
}

// between adds up the blocks from first to before end.
func (p *Page) between(first, end int) counts {
	a, b := p.totals[max(first, 0)], p.totals[min(end, len(p.Blocks))]
	return counts{b.words - a.words, b.linked - a.linked, b.prose - a.prose, b.prices - a.prices}
}

func (p *Page) within(e int) counts { return p.between(p.elements[e].first, p.elements[e].end) }

// tag returns the kind of the element that starts block i.
func (p *Page) tag(i int) atom.Atom {
	return p.elements[p.elements[p.Blocks[i].owner].block].node.DataAtom
}

// A cutter builds a Page in one walk.
type cutter struct {
	*Page
	open   bool // the last block may still grow
	breaks int  // br elements since the last text
	names  map[naming][]string
}

// A naming holds an element's tag, class, id, role and itemprop.
type naming [5]string

func (c *cutter) element(n *html.Node, parent int) {
	index := len(c.elements)
	e := element{node: n, parent: parent, block: index, first: -1, inside: regionOfTag[n.DataAtom] | regionOfRole[dom.Attr(n, "role")]}
	if href := dom.Attr(n, "href"); n.DataAtom == atom.A && href != "" {
		if e.inside |= inLink; strings.Contains(href, "#") {
			e.inside |= inJump
		}
	}
	class := dom.Attr(n, "class")
	e.names = c.namesOf(naming{n.Data, class, dom.Attr(n, "id"), dom.Attr(n, "role"), dom.Attr(n, "itemprop")})
	firstClass, _, _ := strings.Cut(class, " ")
	e.shape = hash(hash(0, n.Data), firstClass)
	isBlock := startsBlock(n)
	if parent >= 0 {
		above := &c.elements[parent]
		e.inside, e.depth, e.shape = e.inside|above.inside, above.depth+1, e.shape+above.shape*31
		if !isBlock || above.inside&inCode != 0 {
			e.block, isBlock = above.block, false
		}
	}
	switch n.DataAtom {
	case atom.Img:
		e.images = 1
	case atom.Button, atom.Select, atom.Textarea:
		e.controls = 1
	case atom.Br:
		c.breaks++
	}
	if isBlock || c.breaks > 1 && e.inside&inCode == 0 {
		c.endBlock()
	}
	c.elements = append(c.elements, e)
	for child := range n.ChildNodes() {
		if child.Type == html.TextNode {
			c.text(child, index)
		} else {
			c.element(child, index)
		}
	}
	if isBlock {
		c.endBlock()
	}
	c.closeElement(index)
}

func (c *cutter) closeElement(index int) {
	e := &c.elements[index]
	if e.first < 0 {
		e.first, e.end = len(c.Blocks), len(c.Blocks)
	}
	if e.parent < 0 {
		return
	}
	above := &c.elements[e.parent]
	above.images += e.images
	above.controls += e.controls
	if e.end > e.first {
		above.cover(e.first, e.end)
	}
}

func (e *element) cover(first, end int) {
	if e.first < 0 {
		e.first = first
	}
	e.end = end
}

func (c *cutter) text(n *html.Node, parent int) {
	text := strings.TrimSpace(n.Data)
	if text == "" {
		return
	}
	if !c.open {
		c.Blocks, c.open = append(c.Blocks, Block{owner: parent}), true
	}
	c.breaks = 0
	b, e := &c.Blocks[len(c.Blocks)-1], &c.elements[parent]
	e.cover(len(c.Blocks)-1, len(c.Blocks))
	b.owner, b.texts = c.commonAncestor(b.owner, parent), append(b.texts, n)
	before := len(b.Words)
	b.Words = AppendWords(b.Words, text)
	added := len(b.Words) - before
	if e.inside&inLink != 0 {
		b.linked += added
	}
	if e.inside&inJump != 0 {
		b.jumps += added
	}
	if e.inside&inBold != 0 {
		b.bold += added
	}
	b.countCharacters(text)
}

func (b *Block) countCharacters(text string) {
	for _, r := range text {
		switch {
		case r == ' ':
		case unicode.IsLetter(r):
			b.letters++
			if unicode.IsUpper(r) {
				b.capitals++
			}
		case unicode.IsDigit(r):
			b.digits++
		case strings.ContainsRune(",;，、،", r):
			b.commas++
		case isStop(r):
			b.stops++
		case unicode.Is(unicode.Sc, r):
			b.prices = 1
		}
	}
	b.last, _ = utf8.DecodeLastRuneInString(text)
}

func isStop(r rune) bool { return unicode.Is(unicode.Sentence_Terminal, r) }

func (c *cutter) endBlock() {
	if !c.open {
		return
	}
	const sentence = 10
	b := &c.Blocks[len(c.Blocks)-1]
	b.words, c.open = len(b.Words), false
	if b.words-b.linked >= sentence {
		b.prose = b.words - b.linked
	}
}

func (p *Page) commonAncestor(a, b int) int {
	for a != b {
		if a > b {
			a = p.elements[a].parent
		} else {
			b = p.elements[b].parent
		}
	}
	return a
}

// namesOf splits names such as "ArticleText post-body" into words.
func (c *cutter) namesOf(key naming) []string {
	names, ok := c.names[key]
	if ok {
		return names
	}
	const most = 24
	text, start := strings.Join(key[:], " "), 0
	names = make([]string, 0, min(len(text)/4, most))
	for i := 0; i <= len(text) && len(names) < most; i++ {
		letter := i < len(text) && text[i]|0x20 >= 'a' && text[i]|0x20 <= 'z'
		if letter && (i == start || text[i] >= 'a' || text[i-1] < 'a') {
			continue
		}
		if i-start > 1 {
			names = appendNew(names, strings.ToLower(text[start:i]))
		}
		if start = i; !letter {
			start++
		}
	}
	c.names[key] = names
	return names
}

// hash is FNV-1a, less digits, which number the copies of one template.
func hash(sum uint32, text string) uint32 {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			sum = (sum ^ uint32(text[i])) * 16777619
		}
	}
	return sum
}
