package document

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/andybalholm/cascadia"
	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
	"github.com/tiptoe/tiptoe/crawler/document/internal/plaintext"
)

// A SelectorError names a CSS selector that cannot be read.
type SelectorError struct {
	Selector string
	Err      error
}

func (e *SelectorError) Error() string {
	return fmt.Sprintf("%q is not a CSS selector: %v", e.Selector, e.Err)
}

func (e *SelectorError) Unwrap() error { return e.Err }

func compile(css string) (cascadia.Matcher, error) {
	group, err := cascadia.ParseGroup(css)
	if err != nil {
		return nil, &SelectorError{css, err}
	}
	return group, nil
}

// An Element is one element of a document, as the server sent it.
type Element struct {
	document *Document
	node     *html.Node
}

// Find returns the elements that match a CSS selector, in the document's
// order. Its error is a [*SelectorError].
func (d *Document) Find(css string) ([]Element, error) { return Element{d, d.root}.Find(css) }

// Find returns the elements inside e that match a CSS selector.
func (e Element) Find(css string) ([]Element, error) {
	matcher, err := compile(css)
	if err != nil {
		return nil, err
	}
	var found []Element
	for _, n := range cascadia.QueryAll(e.node, matcher) {
		found = append(found, Element{e.document, n})
	}
	return found, nil
}

// Text returns the text in the element.
func (e Element) Text() string { return plaintext.FromTree(e.node) }

// addressAttributes hold one address each.
var addressAttributes = []string{
	"href", "src", "action", "formaction", "poster", "cite", "data",
	"data-src", "data-href", "data-url", "data-lazy-src", "data-original",
}

// Attr returns the value of an attribute, and whether the element has it. An
// address, such as that in href or src, is made absolute.
func (e Element) Attr(name string) (value string, ok bool) {
	for _, a := range e.node.Attr {
		if !strings.EqualFold(a.Key, name) {
			continue
		}
		if slices.Contains(addressAttributes, a.Key) {
			return e.document.resolve(a.Val), true
		}
		if strings.HasSuffix(a.Key, "srcset") {
			var candidates []string
			for address, descriptor := range normalize.Candidates(a.Val) {
				candidates = append(candidates, strings.TrimSpace(e.document.resolve(address)+" "+descriptor))
			}
			return strings.Join(candidates, ", "), true
		}
		return a.Val, true
	}
	return "", false
}

// A Field says where a value is in a page: in the text of the elements that
// match a selector, or in one of their attributes. Make one with [ParseField].
type Field struct {
	matcher   cascadia.Matcher
	attribute string
}

// ParseField reads a field written as CSS or CSS@ATTRIBUTE, such as ".price" or
// "img.hero@src". Its error is a [*SelectorError].
func ParseField(text string) (Field, error) {
	css, attribute := text, ""
	// An @ may also stand in a selector: a[href$="@example.org"], or .\@md.
	if at := strings.LastIndexByte(text, '@'); at > 0 && text[at-1] != '\\' {
		if name := strings.TrimSpace(text[at+1:]); name != "" && !strings.ContainsAny(name, `"']) `) {
			css, attribute = text[:at], name
		}
	}
	matcher, err := compile(css)
	return Field{matcher, attribute}, err
}

// Values returns a field's value in each element that has it.
func (d *Document) Values(field Field) []string { return slices.Collect(d.values(field)) }

// Value returns the first value of a field that is not empty, and whether any element has the field.
func (d *Document) Value(field Field) (value string, ok bool) {
	for value = range d.values(field) {
		if ok = true; value != "" {
			break
		}
	}
	return value, ok
}

func (d *Document) values(field Field) iter.Seq[string] {
	return func(yield func(string) bool) {
		for n := range d.root.Descendants() {
			if field.matcher == nil || !field.matcher.Match(n) {
				continue
			}
			value, ok := Element{d, n}.Attr(field.attribute)
			if field.attribute == "" {
				value, ok = Element{d, n}.Text(), true
			}
			if ok && !yield(value) {
				return
			}
		}
	}
}
