package maincontent

import "slices"

// means gives the mean of a value over any run of blocks, by their words.
type means struct {
	page *Page
	sums []float64 // sums[i] adds up the blocks before block i
}

func (p *Page) meansOf(value func(i int) float32) means {
	sums := make([]float64, len(p.Blocks)+1)
	for i := range p.Blocks {
		sums[i+1] = sums[i] + float64(value(i))*float64(p.Blocks[i].words)
	}
	return means{p, sums}
}

func (m means) sum(first, end int) float32 {
	return float32(m.sums[min(end, len(m.sums)-1)] - m.sums[max(first, 0)])
}

func (m means) between(first, end int) float32 {
	return ratio(m.sum(first, end), float32(m.page.between(first, end).words))
}

func (m means) within(e int) float32 {
	return m.between(m.page.elements[e].first, m.page.elements[e].end)
}

// WithContext returns t with more features: what the first scores say of the
// blocks around each block.
func (p *Page) WithContext(t *Table, first []float32) *Table {
	t = &Table{Names: slices.Clone(t.Names), Columns: slices.Clone(t.Columns), rows: t.rows}
	m, blocks := p.meansOf(func(i int) float32 { return first[i] }), len(p.Blocks)
	total := m.sum(0, blocks)
	t.add("score", func(i int) float32 { return first[i] })
	t.add("score-previous", func(i int) float32 { return m.between(i-1, i) })
	t.add("score-next", func(i int) float32 { return m.between(i+1, i+2) })
	t.add("score-earlier", func(i int) float32 { return m.between(i-5, i) })
	t.add("score-later", func(i int) float32 { return m.between(i+1, i+6) })
	t.add("score-both-sides", func(i int) float32 { return min(m.between(i-3, i), m.between(i+1, i+4)) })
	t.add("score-around", func(i int) float32 { return m.between(i-15, i+16) })
	t.add("content-before", func(i int) float32 { return ratio(m.sum(0, i), total) })
	t.add("content-after", func(i int) float32 { return ratio(m.sum(i+1, blocks), total) })
	t.addConstant("content-words", upTo(2000, int(total)))
	typical := ratio(p.meansOf(func(i int) float32 { return first[i] * first[i] }).sum(0, blocks), total)
	t.addConstant("score-typical", typical)
	t.add("score-to-typical", func(i int) float32 { return ratio(first[i], typical) })
	for _, l := range p.levels {
		t.add("score-of-"+l.name, func(i int) float32 { return m.within(l.elements[i]) })
		t.add("content-in-"+l.name, func(i int) float32 {
			e := &p.elements[l.elements[i]]
			return ratio(m.sum(e.first, e.end), total)
		})
	}

	sums, words := map[uint32]float32{}, map[uint32]float32{}
	for i, b := range p.Blocks {
		sums[p.shape(i)] += first[i] * float32(b.words)
		words[p.shape(i)] += float32(b.words)
	}
	t.add("score-of-alike", func(i int) float32 { return ratio(sums[p.shape(i)], words[p.shape(i)]) })
	t.add("content-in-alike", func(i int) float32 { return ratio(sums[p.shape(i)], total) })

	headings, ends := p.headings(), map[int]int{}
	for i, heading := range headings {
		ends[heading] = i + 1
	}
	t.add("score-of-section", func(i int) float32 { return m.between(headings[i], ends[headings[i]]) })
	t.add("score-of-heading", func(i int) float32 { return m.between(headings[i], headings[i]+1) })

	core := p.core(m, typical*0.6)
	t.addConstant("content-in-core", ratio(m.sum(p.elements[core].first, p.elements[core].end), total))
	t.addConstant("score-of-core", m.within(core))
	t.add("words-from-core", func(i int) float32 { return p.wordsFrom(core, i) })
	return t
}

// core returns the element in which scores above a bar most outweigh those below.
func (p *Page) core(m means, bar float32) (core int) {
	var best float32
	for i, e := range p.elements {
		if gain := m.sum(e.first, e.end) - bar*float32(p.within(i).words); gain >= best && e.end > e.first {
			core, best = i, gain
		}
	}
	return core
}
