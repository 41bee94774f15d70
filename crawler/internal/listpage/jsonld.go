package listpage

import (
	"cmp"
	"encoding/json"
	"html"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/dates"
	"github.com/tiptoe/tiptoe/storage"
)

// jsonLD is the selector of a list that only the page's JSON-LD gives.
const jsonLD = `script[type="application/ld+json"]`

// A thing is a schema.org object. A plain string stands for one with that text.
type thing struct {
	text          string
	Type          things `json:"@type"`
	ID            things `json:"@id"`
	URL           things
	Name          things
	Headline      things
	Title         things
	Description   things
	Image         things
	DatePublished things
	DatePosted    things
	StartDate     things
	UploadDate    things

	Graph           things `json:"@graph"`
	MainEntity      things
	ItemListElement things
	Item            things
	BlogPost        things
	HasPart         things
}

// things is a property's value, which may be one thing or several.
type things []thing

// UnmarshalJSON passes over what has another shape than it expects.
func (t *things) UnmarshalJSON(data []byte) error {
	var one thing
	switch data[0] {
	case '"':
		_ = json.Unmarshal(data, &one.text)
	case '{':
		_ = json.Unmarshal(data, &one)
	case '[':
		var several []things
		_ = json.Unmarshal(data, &several)
		*t = slices.Concat(several...)
		return nil
	}
	*t = things{one}
	return nil
}

// String returns the first value as text, or as its address.
func (t things) String() string {
	if len(t) == 0 {
		return ""
	}
	if t[0].text == "" {
		return cmp.Or(t[0].URL.String(), t[0].ID.String())
	}
	return t[0].text
}

func (t things) plain() string {
	return shorten(strings.Join(strings.Fields(html.UnescapeString(t.String())), " "))
}

// readJSONLD notes the entries that a script lists, and what kind of page it says this is.
func (p *Page) readJSONLD(script string) {
	// Each level is decoded again for the one above it.
	const largest, deepest = 1 << 20, 24
	level, most := 0, 0
	for _, r := range script {
		if r == '{' || r == '[' {
			level++
		} else if level > 0 && (r == '}' || r == ']') {
			level--
		}
		most = max(most, level)
	}
	var top things
	if len(script) <= largest && most <= deepest && json.Unmarshal([]byte(script), &top) == nil {
		p.readThings(top, false)
	}
}

func (p *Page) readThings(all things, listed bool) {
	for _, t := range all {
		kind := t.Type.String()
		if kind == "BreadcrumbList" || kind == "SiteNavigationElement" {
			continue
		}
		p.readThings(slices.Concat(t.Graph, t.MainEntity), false)
		p.readThings(slices.Concat(t.ItemListElement, t.Item, t.BlogPost, t.HasPart), true)
		link := p.resolve(cmp.Or(t.URL.String(), t.ID.String(), t.Item.String()))
		single := isSingleKind(kind)
		switch {
		case kind == "CollectionPage" || kind == "SearchResultsPage":
			p.isIndex = true
		case link == "" || link == p.address || single && !listed && strings.TrimSuffix(link, "/") == strings.TrimSuffix(p.address, "/"):
			p.isSingle = p.isSingle || single && !listed
		case (listed || single) && p.described[link] == nil:
			e := &storage.Entry{
				ID: link, IDSource: storage.FromLink, Link: link,
				Title:     cmp.Or(t.Headline.plain(), t.Title.plain(), t.Name.plain()),
				Summary:   html.EscapeString(t.Description.plain()),
				Image:     p.resolve(t.Image.String()),
				Published: dates.Parse(slices.Concat(t.DatePublished, t.DatePosted, t.UploadDate, t.StartDate).String()),
			}
			p.described[link] = e
			p.describedOrder = append(p.describedOrder, e)
		}
	}
}

// isSingleKind reports whether a schema.org type is that of one entry.
func isSingleKind(kind string) bool {
	for _, suffix := range []string{"Article", "Posting", "Product", "ProductGroup", "Recipe", "Event", "Episode", "QAPage"} {
		if strings.HasSuffix(kind, suffix) {
			return true
		}
	}
	return false
}

// describedList returns the list that the page's JSON-LD gives.
func (p *Page) describedList() List {
	list := List{Selector: jsonLD}
	for _, e := range p.describedOrder {
		if e.Title != "" && len(list.Entries) < MaxEntries {
			list.Entries = append(list.Entries, *e)
		}
	}
	return list
}
