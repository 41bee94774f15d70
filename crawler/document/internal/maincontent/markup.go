package maincontent

import (
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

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
	for i := inside + 1; i < len(p.elements); i++ {
		e := &p.elements[i]
		opens := e.inside &^ p.elements[e.parent].inside
		marked := opens&(inNav|inFooter|inAside|inForm|inDialog) != 0 || e.inside&inCode == 0 && e.isNamed(frameNames...)
		// What holds the headline is content, even an aside, or a post of the class "tag-cookies".
		holdsContent := e.first <= p.headline && p.headline < e.end || p.isWrapper(i)
		elements[i] = elements[e.parent] || marked && !holdsContent || opens&inHeader != 0 && e.inside&(inMain|inArticle) == 0
	}
	for i, b := range p.Blocks {
		blocks[i] = elements[b.owner]
	}
	return blocks
}

// postBody returns the element that a page marks as the text of its one post, or -1.
func (p *Page) postBody() int {
	const farthest = 40 // words after the headline
	if p.headline < 0 || p.hints.product || p.hints.discussion {
		return -1
	}
	body := -1
	for i := range p.elements {
		e := &p.elements[i]
		switch {
		case e.first <= p.headline || body >= 0 && e.end <= p.elements[body].end:
		case !dom.HasClass(e.node, bodyClasses...) && dom.Attr(e.node, "itemprop") != "articleBody":
		case body < 0:
			body = i
		case e.shape == p.elements[body].shape:
			return -1 // It is a list of posts.
		}
	}
	if body < 0 || p.within(body).words+p.elements[body].images == 0 || p.between(p.headline+1, p.elements[body].first).words > farthest {
		return -1
	}
	return body
}

// keepPost believes the markup of a blog post, and reports whether there is
// one. The model goes by size, so a short post loses to the comments under it.
func (p *Page) keepPost(kept []bool) bool {
	const short, mostElsewhere = 200, 240 // words
	body := p.postBody()
	if body < 0 {
		return false
	}
	e, elsewhere, framed := &p.elements[body], 0, p.framed(0)
	for i, b := range p.Blocks {
		if kept[i] && !framed[i] && (i < e.first || i >= e.end) {
			elsewhere += b.prose
		}
	}
	switch {
	case elsewhere > mostElsewhere:
		return false // It is only the opening.
	case p.within(body).words > short:
		if elsewhere == 0 && slices.Contains(kept[e.first:e.end], true) {
			clear(kept[e.end:])
		}
		return false
	}
	framed = p.framed(body)
	for i := range kept {
		kept[i] = i == p.headline || i >= e.first && i < e.end && !framed[i]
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

// keepManual keeps all of a reference page that is mostly kept. Its terms, cells
// and lists of links look like menus, and a reader may be looking for any one of them.
func (p *Page) keepManual(kept []bool) {
	const (
		leastCode    = 10  // elements of code, and terms
		wordsPerCode = 100 // at most
		nearlyAll    = 0.95
		half         = 0.5
	)
	if h := p.hints; h.article || h.product || h.discussion || h.list {
		return
	}
	words, headline, body := p.keptWords(kept), p.headline, 0
	for i, e := range p.elements {
		if words.sum(e.first, e.end) >= nearlyAll*words.sum(0, len(kept)) && (headline < 0 || e.first <= headline && headline < e.end) {
			body = i
		}
	}
	code := 0
	for n := range p.elements[body].node.Descendants() {
		if n.DataAtom == atom.Code || n.DataAtom == atom.Pre || n.DataAtom == atom.Dt {
			code++
		}
	}
	if code < leastCode || code*wordsPerCode < p.within(body).words || words.within(body) < half {
		return
	}
	for i, framed := range p.framed(body)[:p.elements[body].end] {
		kept[i] = kept[i] || !framed && i >= max(headline, p.elements[body].first)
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
