package metadata

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A thing is an object in JSON-LD. Any of its values may be text, a thing, a
// reference to a thing, or a list of these.
type thing map[string]any

// linkedData is all the JSON-LD of a page.
type linkedData struct {
	blocks []json.RawMessage
	works  []thing // the things that may be the page: articles first, then web pages
	pages  int     // how many of the works are web pages
	byID   map[string]thing
	sites  []string // the names of the site and its owner
}

func (d *linkedData) add(source string) {
	// Sites leave raw newlines in strings, and wrap the block for XHTML.
	source = strings.Join(strings.FieldsFunc(source, func(r rune) bool { return r < ' ' }), " ")
	start, end := strings.IndexAny(strings.Replace(source, "<![CDATA[", "         ", 1), "{["), strings.LastIndexAny(strings.Replace(source, "]]>", "   ", 1), "}]")
	if start < 0 || end < start {
		return
	}
	var block bytes.Buffer
	var value any
	if json.Compact(&block, []byte(source[start:end+1])) != nil || json.Unmarshal(block.Bytes(), &value) != nil {
		return
	}
	d.blocks = append(d.blocks, block.Bytes())
	d.index(value)
}

func (d *linkedData) index(value any) {
	for _, item := range listOf(value) {
		t, ok := item.(map[string]any)
		if !ok {
			continue
		}
		if id, _ := t["@id"].(string); id != "" && len(t) > 1 {
			if d.byID == nil {
				d.byID = map[string]thing{}
			}
			d.byID[id] = t
		}
		const mostWorks = 100
		switch t := thing(t); {
		case len(d.works) == mostWorks:
		case t.is("Article", "Posting", "Report", "Recipe", "Review", "HowTo", "Question", "Episode"):
			d.works = slices.Insert(d.works, len(d.works)-d.pages, t)
		case t.is("Page", "CreativeWork", "Product"):
			d.works = append(d.works, t)
			d.pages++
		case t.is("WebSite", "Organization"):
			d.sites = append(d.sites, t.text("name"))
		}
		d.index(t["@graph"])
		if !thing(t).is("FAQPage") {
			d.index(t["mainEntity"])
		}
	}
}

func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// is reports whether a thing's type ends in any of some words, as NewsArticle does in Article.
func (t thing) is(kinds ...string) bool {
	for _, value := range listOf(t["@type"]) {
		name, _ := value.(string)
		if slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasSuffix(name, kind) }) {
			return true
		}
	}
	return false
}

func (t thing) text(key string) string {
	for _, value := range listOf(t[key]) {
		if object, ok := value.(map[string]any); ok {
			value = object["@value"]
		}
		if text, ok := value.(string); ok {
			return plain(text)
		}
	}
	return ""
}

// text returns a property of the first work that has it.
func (d *linkedData) text(key string) string {
	for _, work := range d.works {
		if text := work.text(key); text != "" {
			return text
		}
	}
	return ""
}

// values returns a property of the first work that has it. For a value that is
// a thing, it returns what field gives.
func (d *linkedData) values(key string, field func(thing) string) (values []string) {
	for _, work := range d.works {
		for _, value := range listOf(work[key]) {
			text, _ := value.(string)
			if t, ok := value.(map[string]any); ok {
				text = cmp.Or(field(t), field(d.byID[thing(t).text("@id")]))
			}
			if text = plain(text); text != "" {
				values = append(values, text)
			}
		}
		if values != nil {
			break
		}
	}
	return values
}

func (t thing) name() string {
	return cmp.Or(t.text("name"), strings.TrimSpace(t.text("givenName")+" "+t.text("familyName")))
}

func (t thing) address() string { return cmp.Or(t.text("url"), t.text("contentUrl")) }
