package maincontent

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// AppendWords appends the words of a text, in lower case. In scripts that are
// written without spaces, a few characters count as a word.
func AppendWords(words []string, text string) []string {
	const unspacedWord = 6 // bytes, which is two characters
	text = strings.ToLower(text)
	start := -1
	for i, r := range text {
		inWord := r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || r > unicode.MaxLatin1 && unicode.IsMark(r)
		if start >= 0 && (!inWord || i-start >= unspacedWord && isUnspaced(r)) {
			words, start = append(words, text[start:i]), -1
		}
		if inWord && start < 0 {
			start = i
		}
	}
	if start >= 0 {
		words = append(words, text[start:])
	}
	return words
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

func appendNew(words []string, word string) []string {
	if slices.Contains(words, word) {
		return words
	}
	return append(words, word)
}

// Hints are what a page says of itself outside its visible text.
type Hints struct {
	title, description map[string]bool // their words
	// These are what its structured data calls it.
	article, product, discussion, list bool
}

// ReadHints reads a tree that has not been normalized yet.
func ReadHints(root *html.Node) Hints {
	h := Hints{title: map[string]bool{}, description: map[string]bool{}}
	add := func(set map[string]bool, text string) {
		for _, word := range AppendWords(nil, text) {
			set[word] = true
		}
	}
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.Title && n.Namespace == "":
			add(h.title, dom.Text(n))
		case n.DataAtom == atom.Meta:
			content := dom.Attr(n, "content")
			switch strings.ToLower(dom.Attr(n, "property") + dom.Attr(n, "name")) {
			case "og:title":
				add(h.title, content)
			case "description", "og:description":
				add(h.description, content)
			case "og:type":
				h.article = h.article || content == "article"
				h.product = h.product || content == "product"
			}
		case n.DataAtom == atom.Script && n.FirstChild != nil && strings.Contains(dom.Attr(n, "type"), "ld+json"):
			h.noteTypes(n.FirstChild.Data)
		case dom.HasAttr(n, "itemtype"):
			h.noteTypes(dom.Attr(n, "itemtype") + `"`)
		}
	}
	return h
}

// IsArticle reports whether the page calls itself an article.
func (h *Hints) IsArticle() bool { return h.article }

// noteTypes looks for the names of schema.org's types, each before a quotation mark.
func (h *Hints) noteTypes(data string) {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(data, name+`"`) })
	}
	h.article = h.article || has("Article", "BlogPosting")
	h.product = h.product || has("Product", "ProductGroup")
	h.discussion = h.discussion || has("DiscussionForumPosting", "QAPage")
	h.list = h.list || has("ItemList", "CollectionPage")
}
