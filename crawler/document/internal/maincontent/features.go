package maincontent

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// A Table holds the features of a page's blocks: a named column for each
// feature, with a value for each block.
type Table struct {
	Names   []string
	Columns [][]float32
	rows    int
	spare   []float32 // for further columns
}

const columnsAtOnce = 30

func (t *Table) add(name string, value func(i int) float32) {
	if len(t.spare) < t.rows {
		t.spare = make([]float32, t.rows*columnsAtOnce)
	}
	column := t.spare[:t.rows]
	t.spare = t.spare[t.rows:]
	for i := range column {
		column[i] = value(i)
	}
	t.Names, t.Columns = append(t.Names, name), append(t.Columns, column)
}

func (t *Table) addConstant(name string, value float32) {
	t.add(name, func(int) float32 { return value })
}

func ratio[N int | float32](part, whole N) float32 {
	if whole == 0 {
		return 0
	}
	return float32(part) / float32(whole)
}

// upTo caps a distance or a size. Long pages often have labels for their start
// alone, from which the model would learn to cut such pages short.
func upTo(most, value int) float32 { return float32(min(value, most)) }

func flag(is bool) float32 {
	if is {
		return 1
	}
	return 0
}

// Features describes each block by its text, its markup and its place in the page.
func (p *Page) Features(v Vocabulary) *Table {
	t := &Table{rows: len(p.Blocks)}
	p.addText(t)
	p.addMarkup(t)
	p.addVocabulary(t, v)
	p.addPosition(t)
	p.addContainers(t)
	p.addRepeats(t)
	p.addPage(t)
	return t
}

func (p *Page) addText(t *Table) {
	add := func(name string, value func(*Block) float32) {
		t.add(name, func(i int) float32 { return value(&p.Blocks[i]) })
	}
	add("words", func(b *Block) float32 { return float32(b.words) })
	add("linked", func(b *Block) float32 { return ratio(b.linked, b.words) })
	add("jumps", func(b *Block) float32 { return ratio(b.jumps, b.words) })
	add("bold", func(b *Block) float32 { return ratio(b.bold, b.words) })
	add("digits", func(b *Block) float32 { return ratio(b.digits, b.digits+b.letters) })
	add("capitals", func(b *Block) float32 { return ratio(b.capitals, b.letters) })
	add("commas", func(b *Block) float32 { return ratio(b.commas, b.words) })
	add("stops", func(b *Block) float32 { return ratio(b.stops, b.words) })
	add("price", func(b *Block) float32 { return float32(b.prices) })
	add("ends-sentence", func(b *Block) float32 { return flag(isStop(b.last) || b.last == ':') })
	add("ends-cut", func(b *Block) float32 { return flag(isCut(b)) })
	add("in-title", func(b *Block) float32 { return shareIn(b.Words, p.hints.title) })
	add("in-description", func(b *Block) float32 { return shareIn(b.Words, p.hints.description) })
}

// isCut is true of a teaser that ends in an ellipsis.
func isCut(b *Block) bool {
	text := strings.TrimRight(b.texts[len(b.texts)-1].Data, " \t\n]")
	return strings.HasSuffix(text, "…") || strings.HasSuffix(text, "...")
}

func shareIn(words []string, set map[string]bool) float32 {
	found := 0
	for _, word := range words {
		if set[word] {
			found++
		}
	}
	return ratio(found, len(words))
}

func headingLevel(tag atom.Atom) int {
	if name := tag.String(); len(name) == 2 && name[0] == 'h' && name[1] <= '6' {
		return int(name[1] - '0')
	}
	return 0
}

func (p *Page) addMarkup(t *Table) {
	t.add("heading", func(i int) float32 { return float32(headingLevel(p.tag(i))) })
	for _, tag := range []atom.Atom{atom.P, atom.Div, atom.Li} {
		t.add("is-"+tag.String(), func(i int) float32 { return flag(p.tag(i) == tag) })
	}
	for _, r := range []struct {
		name   string
		region region
	}{
		{"main", inMain}, {"article", inArticle}, {"nav", inNav}, {"header", inHeader}, {"footer", inFooter},
		{"aside", inAside}, {"form", inForm | inDialog}, {"item", inItem}, {"table", inTable}, {"figure", inFigure},
		{"quote", inQuote}, {"code", inCode},
	} {
		t.add("in-"+r.name, func(i int) float32 { return flag(p.elements[p.Blocks[i].owner].inside&r.region != 0) })
	}
}

func (p *Page) addVocabulary(t *Table, v Vocabulary) {
	names := p.nameScores(v.Names)
	t.add("names", func(i int) float32 { return names[p.Blocks[i].owner].sum })
	t.add("names-near", func(i int) float32 { return names[p.Blocks[i].owner].near })
	t.add("names-lowest", func(i int) float32 { return names[p.Blocks[i].owner].lowest })
	t.add("names-highest", func(i int) float32 { return names[p.Blocks[i].owner].highest })
	typical := p.meansOf(func(i int) float32 { return names[p.Blocks[i].owner].sum }).between(0, len(p.Blocks))
	t.add("names-above-page", func(i int) float32 { return names[p.Blocks[i].owner].sum - typical })

	text, known := p.textScores(v.Text)
	means, headings := p.meansOf(func(i int) float32 { return text[i] }), p.headings()
	t.addConstant("text-known", known)
	t.add("text", func(i int) float32 { return text[i] })
	t.add("text-around", func(i int) float32 { return means.between(i-3, i+4) })
	t.add("text-of-box", func(i int) float32 { return means.within(p.around(i, 60)) })
	t.add("text-of-heading", func(i int) float32 {
		if headings[i] < 0 {
			return 0
		}
		return text[headings[i]]
	})
	t.add("since-heading", func(i int) float32 { return float32(i - headings[i]) })
}

// headings returns the last heading at or before each block, or -1.
func (p *Page) headings() []int {
	headings, last := make([]int, len(p.Blocks)), -1
	for i := range headings {
		if headingLevel(p.tag(i)) > 0 {
			last = i
		}
		headings[i] = last
	}
	return headings
}

// findHeadline returns the heading that is most like the page's title, or -1.
func (p *Page) findHeadline() int {
	best, highest := -1, float32(0.5)
	for i, b := range p.Blocks {
		level := headingLevel(p.tag(i))
		if level == 0 || p.elements[p.elements[b.owner].block].isNamed("site", "logo", "brand") {
			continue
		}
		share := shareIn(b.Words, p.hints.title)
		score := share*min(float32(b.words), 6)/6 + share/4 + 0.7*flag(level == 1) - 0.15*flag(b.IsLink())
		if score > highest {
			best, highest = i, score
		}
	}
	return best
}

func (p *Page) addPosition(t *Table) {
	all, headline := p.within(0), p.headline
	t.add("position", func(i int) float32 { return ratio(p.totals[i].words, all.words) })
	t.add("prose-before", func(i int) float32 { return ratio(p.totals[i].prose, all.prose) })
	t.add("prose-after", func(i int) float32 { return upTo(600, all.prose-p.totals[i+1].prose) })
	t.add("words-from-headline", func(i int) float32 { return upTo(1500, p.totals[i].words-p.totals[max(headline, 0)].words) })
	t.add("with-headline", func(i int) float32 {
		if headline < 0 {
			return -1
		}
		return ratio(p.within(p.commonAncestor(p.Blocks[i].owner, p.Blocks[headline].owner)).words, all.words)
	})
	for _, side := range []struct {
		name     string
		from, to int
	}{{"previous", -1, 0}, {"next", 1, 2}, {"earlier", -6, 0}, {"later", 1, 7}} {
		t.add(side.name+"-words", func(i int) float32 { return float32(p.between(i+side.from, i+side.to).words) })
		t.add(side.name+"-linked", func(i int) float32 {
			c := p.between(i+side.from, i+side.to)
			return ratio(c.linked, c.words)
		})
	}
}

// around returns the innermost element around block i that has another block
// and at least so many words, or else the root.
func (p *Page) around(i, words int) int {
	e := p.Blocks[i].owner
	for e > 0 && (p.elements[e].end-p.elements[e].first < 2 || p.within(e).words < words) {
		e = p.elements[e].parent
	}
	return e
}

// A level is one size of container: the element of that size around each block.
type level struct {
	name     string
	elements []int
}

// findLevels returns each block's parent, the next larger element, and one that is
// large enough to be a part of the page.
func (p *Page) findLevels() []level {
	levels := []level{{name: "parent"}, {name: "box"}, {name: "part"}}
	for i := range p.Blocks {
		least := 0
		for l, floor := range []int{0, 40, 200} {
			e := p.around(i, max(least, floor))
			levels[l].elements = append(levels[l].elements, e)
			least = p.within(e).words*5/4 + 1
		}
	}
	return levels
}

func (p *Page) addContainers(t *Table) {
	all := p.within(0)
	for _, l := range p.levels {
		add := func(name string, value func(*element, counts) float32) {
			t.add(l.name+"-"+name, func(i int) float32 { return value(&p.elements[l.elements[i]], p.within(l.elements[i])) })
		}
		add("words", func(_ *element, c counts) float32 { return upTo(2500, c.words) })
		add("linked", func(_ *element, c counts) float32 { return ratio(c.linked, c.words) })
		add("prose-share", func(_ *element, c counts) float32 { return ratio(c.prose, all.prose) })
		add("block-size", func(e *element, c counts) float32 { return ratio(c.words, e.end-e.first) })
		add("images", func(e *element, c counts) float32 { return ratio(e.images, c.words) })
		add("controls", func(e *element, c counts) float32 { return ratio(e.controls, c.words) })
	}
	// The body is the element whose children hold the most prose.
	scores, body := make([]float32, len(p.elements)), 0
	for i, b := range p.Blocks {
		share := float32(b.prose)
		for e := p.around(i, 0); e >= 0 && share >= 1; e, share = p.elements[e].parent, share/2 {
			if scores[e] += share; scores[e] > scores[body] {
				body = e
			}
		}
	}
	t.addConstant("body-prose-share", ratio(p.within(body).prose, all.prose))
	t.add("words-from-body", func(i int) float32 { return p.wordsFrom(body, i) })
	t.add("depth-below-body", func(i int) float32 {
		return float32(p.elements[p.elements[p.Blocks[i].owner].block].depth - p.elements[body].depth)
	})
}

// wordsFrom says how far block i is before an element (negative) or after it.
func (p *Page) wordsFrom(element, i int) float32 {
	switch e := &p.elements[element]; {
	case i < e.first:
		return -1 - float32(p.between(i+1, e.first).words)
	case i >= e.end:
		return 1 + upTo(500, p.between(e.end, i).words)
	}
	return 0
}

func (p *Page) shape(i int) uint32 { return p.elements[p.elements[p.Blocks[i].owner].block].shape }

// addRepeats compares a block with those that have its text, or its markup.
func (p *Page) addRepeats(t *Table) {
	type group struct{ blocks, words, linked, prose int }
	shapes, copies := map[uint32]group{}, map[uint32]int{}
	keys, earlier := make([]uint32, len(p.Blocks)), make([]int, len(p.Blocks))
	for i, b := range p.Blocks {
		g := shapes[p.shape(i)]
		shapes[p.shape(i)] = group{g.blocks + 1, g.words + b.words, g.linked + b.linked, g.prose + b.prose}
		for _, word := range b.Words {
			keys[i] = hash(keys[i]+uint32(len(word)), word)
		}
		earlier[i] = copies[keys[i]]
		copies[keys[i]]++
	}
	t.add("copies", func(i int) float32 { return float32(copies[keys[i]]) })
	t.add("earlier-copies", func(i int) float32 { return float32(earlier[i]) })
	t.add("alike", func(i int) float32 { return float32(shapes[p.shape(i)].blocks) })
	t.add("alike-size", func(i int) float32 { return ratio(shapes[p.shape(i)].words, shapes[p.shape(i)].blocks) })
	t.add("alike-linked", func(i int) float32 { return ratio(shapes[p.shape(i)].linked, shapes[p.shape(i)].words) })
	t.add("alike-share", func(i int) float32 { return ratio(shapes[p.shape(i)].words, p.within(0).words) })
	t.add("alike-prose-share", func(i int) float32 { return ratio(shapes[p.shape(i)].prose, p.within(0).prose) })
}

func (p *Page) addPage(t *Table) {
	all := p.within(0)
	share := func(r region) float32 {
		return p.meansOf(func(i int) float32 { return flag(p.elements[p.Blocks[i].owner].inside&r != 0) }).between(0, len(p.Blocks))
	}
	t.addConstant("page-prose", upTo(2500, all.prose))
	t.addConstant("page-prose-share", ratio(all.prose, all.words))
	t.addConstant("page-prices", ratio(all.prices, len(p.Blocks)))
	t.addConstant("page-in-main", share(inMain))
	t.addConstant("page-in-article", share(inArticle))
	t.addConstant("page-is-article", flag(p.hints.article))
	t.addConstant("page-is-product", flag(p.hints.product))
	t.addConstant("page-is-discussion", flag(p.hints.discussion))
	t.addConstant("page-is-list", flag(p.hints.list))
}
