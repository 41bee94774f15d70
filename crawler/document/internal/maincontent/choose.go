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
	if !p.keepShortPost(kept) {
		p.widenSliver(kept, scores)
	}
	p.keepWhole(kept)
	p.fillGaps(kept, scores)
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

// bodyClasses are what blog software calls the text of a post.
var bodyClasses = []string{"entry-content", "post-content", "post-body", "e-content", "gh-content"}

// frameNames are words in the names of what surrounds content.
var frameNames = []string{
	"nav", "navbar", "navigation", "navheader", "navfooter", "menu", "breadcrumb", "breadcrumbs", "footer", "sidebar", "widget",
	"comment", "comments", "respond", "cookie", "cookies", "consent", "ad", "ads", "advert", "share", "sharedaddy", "related", "newsletter", "modal",
}

// framed says of each block whether its markup puts it outside the content.
// Only the elements inside one count.
func (p *Page) framed(inside int) []bool {
	elements, blocks := make([]bool, len(p.elements)), make([]bool, len(p.Blocks))
	headline := p.headline()
	for i := inside + 1; i < len(p.elements); i++ {
		e := &p.elements[i]
		opens := e.inside &^ p.elements[e.parent].inside
		marked := opens&(inNav|inFooter|inAside|inForm|inDialog) != 0 || e.inside&inCode == 0 && e.isNamed(frameNames...)
		// What holds the headline is content, even an aside, or a post of the class "tag-cookies".
		holdsContent := e.first <= headline && headline < e.end || p.isWrapper(i)
		elements[i] = elements[e.parent] || marked && !holdsContent || opens&inHeader != 0 && e.inside&(inMain|inArticle) == 0
	}
	for i, b := range p.Blocks {
		blocks[i] = elements[b.owner]
	}
	return blocks
}

// keepShortPost believes the markup of a post that is too short to outweigh
// its own page, and reports whether there is one.
func (p *Page) keepShortPost(kept []bool) bool {
	const longest, farthest = 120, 40 // words
	headline := p.headline()
	body := slices.IndexFunc(p.elements, func(e element) bool {
		return e.first > headline && (dom.HasWord(e.node, "class", bodyClasses...) || dom.Attr(e.node, "itemprop") == "articleBody")
	})
	if headline < 0 || body < 0 || p.hints.product || p.hints.discussion {
		return false
	}
	e := &p.elements[body]
	if e.end == e.first && e.images == 0 || p.within(body).words > longest || p.between(headline+1, e.first).words > farthest {
		return false
	}
	for i := body + 1; i < len(p.elements); i++ {
		if other := &p.elements[i]; other.first >= e.end && other.shape == e.shape {
			return false // It is a list of posts.
		}
	}
	others, framed := 0, p.framed(0)
	for i, b := range p.Blocks {
		if kept[i] && !framed[i] && (i < e.first || i >= e.end) {
			others += b.prose
		}
	}
	if others > 2*longest {
		return false // It is only the opening.
	}
	framed = p.framed(body)
	for i := range kept {
		kept[i] = i == headline || i >= e.first && i < e.end && !framed[i]
	}
	return true
}

// widenSliver keeps more where the model has found too little to be trusted.
// On a long page that is the prose which it did not rule out. On a short one it
// is all that is not marked as standing around the content.
func (p *Page) widenSliver(kept []bool, scores []float32) {
	const (
		sliver, smallPage = 25, 120 // words
		ruledOut          = 0.05
	)
	if words := int(p.keptWords(kept).sum(0, len(kept))); words < smallPage && words*10 < p.within(0).prose {
		for i, b := range p.Blocks {
			kept[i] = kept[i] || b.prose > 0 && scores[i] > ruledOut
		}
	}
	if p.keptWords(kept).sum(0, len(kept)) >= sliver && p.within(0).words > smallPage {
		return
	}
	main := max(slices.IndexFunc(p.elements, func(e element) bool { return e.inside&inMain != 0 && e.end > e.first }), 0)
	framed, wider := p.framed(main), make([]bool, len(kept))
	for i := p.elements[main].first; i < p.elements[main].end; i++ {
		wider[i] = !framed[i]
	}
	if slices.Contains(wider, true) {
		copy(kept, wider)
	}
}

// dropComments drops what is named as comments, if an article comes before it.
// On a forum, nothing does, or the page says that it is a discussion.
func (p *Page) dropComments(kept []bool) {
	const shortestArticle = 50 // words
	if p.hints.discussion {
		return
	}
	words, inArticle := p.keptWords(kept), make([]bool, len(p.elements))
	for i, e := range p.elements {
		if e.parent < 0 {
			continue
		}
		inArticle[i] = inArticle[e.parent] || e.depth > 2 && e.isNamed("article") && e.node.DataAtom != atom.Article
		isComment := e.block == i && e.isNamed("comment", "comments")
		if isComment && (p.hints.article || inArticle[i]) && words.sum(0, e.first) >= max(shortestArticle, words.sum(e.first, e.end)/8) {
			clear(kept[e.first:e.end])
		}
	}
}

// dropLabels drops the few words on an advert or on buttons for sharing, which
// the model may take for a heading when content is on both sides of them.
func (p *Page) dropLabels(kept []bool) {
	const longest = 8 // words
	names, words := []string{"ad", "ads", "advert", "advertisement", "share", "sharing", "sharedaddy"}, p.keptWords(kept)
	for i, e := range p.elements {
		isNamed := e.block == i && e.node.DataAtom == atom.Div && e.isNamed(names...)
		if isNamed && p.within(i).words <= longest && words.sum(0, e.first) > 0 && words.sum(e.end, len(kept)) > 0 {
			clear(kept[e.first:e.end])
		}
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
		kept[i] = p.tag(i) == atom.Pre && (after || before) || after && before && scores[i] >= unlikely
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
	if headline := p.headline(); headline >= 0 && p.between(min(headline, first), first).words <= farthest {
		kept[headline] = kept[headline] || p.tag(headline) == atom.H1 && shareIn(p.Blocks[headline].Words, p.hints.title) > 0.5 || headline == first-1
	}
}
