package maincontent

import (
	"cmp"
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

// Choose turns scores into a decision for each block.
func (p *Page) Choose(scores []float32) []bool {
	bar := p.bar(scores)
	kept := make([]bool, len(scores))
	for i, score := range scores {
		kept[i] = score >= bar
	}
	if !p.keepPost(kept) {
		p.widenSliver(kept, scores)
	}
	p.keepManual(kept)
	p.keepWhole(kept)
	p.fillGaps(kept, scores)
	p.keepInserts(kept)
	p.dropComments(kept)
	p.dropLabels(kept)
	p.keepFootnotes(kept)
	p.keepHeadings(kept)
	return kept
}

// bar returns the score from which keeping blocks gives the best F1 that can
// be expected. It is low on a page where no block is sure, which then gives
// more, and not nothing.
func (p *Page) bar(scores []float32) (bar float32) {
	order := make([]int, len(scores))
	var expected float32
	for i := range order {
		order[i] = i
		expected += scores[i] * float32(p.Blocks[i].words)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var right, taken, best float32
	for _, i := range order {
		right += scores[i] * float32(p.Blocks[i].words)
		taken += float32(p.Blocks[i].words)
		if f1 := ratio(right, taken+expected); f1 >= best {
			best, bar = f1, scores[i]
		}
	}
	return min(bar, 0.5)
}

func (p *Page) keptWords(kept []bool) means {
	return p.meansOf(func(i int) float32 { return flag(kept[i]) })
}

func (p *Page) keepAll(kept []bool, e int) {
	for i := p.elements[e].first; i < p.elements[e].end; i++ {
		kept[i] = true
	}
}

// keepWhole leaves no holes in a table or a list that is mostly kept, nor in a row of data.
func (p *Page) keepWhole(kept []bool) {
	const (
		most       = 0.7
		longestRow = 16 // blocks; a longer one lays out the page
	)
	share, isLayout := p.keptWords(kept), make([]bool, len(p.elements))
	for i, e := range slices.Backward(p.elements) {
		tag := e.node.DataAtom
		isLayout[i] = isLayout[i] || tag == atom.Tr && e.end-e.first > longestRow || tag == atom.H1
		if e.parent >= 0 {
			isLayout[e.parent] = isLayout[e.parent] || isLayout[i]
		}
		isList := (tag == atom.Ul || tag == atom.Ol) && e.images+e.controls == 0
		if isList || tag == atom.Dl || tag == atom.Blockquote || (tag == atom.Table || tag == atom.Tr) && !isLayout[i] {
			if share.within(i) >= most {
				p.keepAll(kept, i)
			}
		}
	}
}

// fillGaps keeps the code that stands beside kept text, and a doubtful paragraph
// between two that are kept. To lose these hurts more than to keep some others.
func (p *Page) fillGaps(kept []bool, scores []float32) {
	const unlikely = 0.2
	for i := 1; i < len(kept); i++ {
		if kept[i] {
			continue
		}
		after, before := kept[i-1], i+1 < len(kept) && kept[i+1]
		kept[i] = p.tag(i) == atom.Pre && (after || before) || after && before && p.Blocks[i].prose > 0 && scores[i] >= unlikely
	}
}

// keepInserts keeps the inserts that have kept text on both sides. They have few words, so they score low.
func (p *Page) keepInserts(kept []bool) {
	const (
		most   = 0.6
		fewest = 20 // words
	)
	words, framed := p.keptWords(kept), p.framed(0)
	// around[i] is the nearest element around element i that holds other text too.
	around := make([]int, len(p.elements))
	for i, e := range p.elements {
		if e.parent < 0 || e.first == e.end {
			continue
		}
		if around[i] = e.parent; p.elements[e.parent].first == e.first && p.elements[e.parent].end == e.end {
			around[i] = around[e.parent]
		}
		text := &p.elements[around[i]]
		isAmongText := min(words.sum(text.first, e.first), words.sum(e.end, text.end)) >= fewest && words.within(around[i]) >= most
		if isAmongText && !framed[e.first] && p.isInsert(i) {
			p.keepAll(kept, i)
		}
	}
}

// isInsert is true of a player, a formula, a quotation, code, and a table or a list that is only text.
func (p *Page) isInsert(i int) bool {
	switch e := &p.elements[i]; e.node.DataAtom {
	case atom.Blockquote, atom.Pre:
		return true
	case atom.Table, atom.Ul, atom.Ol:
		return e.images+e.controls == 0 && p.within(i).linked*2 <= p.within(i).words
	default:
		return dom.HasAttr(e.node, normalize.MathAttr) || dom.HasClass(e.node, normalize.EmbedClass)
	}
}

// keepFootnotes keeps the notes to which kept text refers.
func (p *Page) keepFootnotes(kept []bool) {
	cited, share := map[string]bool{}, p.keptWords(kept)
	for i, e := range p.elements {
		if e.node.DataAtom == atom.Sup && e.end > e.first && kept[e.first] {
			cited[dom.Attr(e.node, normalize.NoteRefAttr)] = true
		}
		label := dom.Attr(e.node, normalize.NoteAttr)
		isNamed := e.node.DataAtom == atom.Li && e.isNamed("footnote") && len(cited) > 0 && e.inside&inFooter == 0
		if (label != "" && cited[label] || isNamed) && share.within(i) < 1 {
			p.keepAll(kept, i)
		}
	}
}

// keepHeadings keeps the heading of each kept section, and the page's headline.
func (p *Page) keepHeadings(kept []bool) {
	first := slices.Index(kept, true)
	if first < 0 {
		return
	}
	for i := len(kept) - 2; i >= first; i-- {
		kept[i] = kept[i] || kept[i+1] && (headingLevel(p.tag(i)) > 0 || p.tag(i) == atom.Dt)
	}
	const farthest = 150 // words before the content
	if headline := p.headline; headline >= 0 && p.between(min(headline, first), first).words <= farthest {
		kept[headline] = kept[headline] || p.tag(headline) == atom.H1 && shareIn(p.Blocks[headline].Words, p.hints.title) > 0.5 || headline == first-1
	}
}
