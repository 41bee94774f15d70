package lists

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// OPML allows further attributes if they have a namespace.
const (
	namespace    = "https://github.com/tiptoe/tiptoe"
	attrColor    = "tiptoe:color"
	attrHidden   = "tiptoe:hidden"
	attrFullText = "tiptoe:fulltext"
	attrRender   = "tiptoe:render"
	// These two hold a [storage.Selection].
	attrArticle = "tiptoe:article"
	attrDrop    = "tiptoe:drop"
	// These three hold a [storage.Follow].
	attrFollow = "tiptoe:follow"
	attrSelect = "tiptoe:select"
	attrFound  = "tiptoe:found"
	// attrExact holds the name and tags as a URL query, where the standard
	// attributes cannot carry them: a category has no way to hold a comma.
	attrExact = "tiptoe:exact"
)

type opmlDocument struct {
	XMLName   xml.Name `xml:"opml"`
	Version   string   `xml:"version,attr"`
	Namespace string   `xml:"xmlns:tiptoe,attr"`
	Title     string   `xml:"head>title"`
	Body      struct {
		Outlines []opmlOutline `xml:"outline"`
	} `xml:"body"`
}

type opmlOutline struct {
	Type     string        `xml:"type,attr,omitempty"`
	Text     string        `xml:"text,attr"`
	Title    string        `xml:"title,attr,omitempty"`
	URL      string        `xml:"xmlUrl,attr,omitempty"`
	Category string        `xml:"category,attr,omitempty"`
	Color    string        `xml:"tiptoe:color,attr,omitempty"`
	Hidden   bool          `xml:"tiptoe:hidden,attr,omitempty"`
	FullText bool          `xml:"tiptoe:fulltext,attr,omitempty"`
	Render   string        `xml:"tiptoe:render,attr,omitempty"`
	Article  string        `xml:"tiptoe:article,attr,omitempty"`
	Drop     string        `xml:"tiptoe:drop,attr,omitempty"`
	Follow   string        `xml:"tiptoe:follow,attr,omitempty"`
	Select   string        `xml:"tiptoe:select,attr,omitempty"`
	Found    bool          `xml:"tiptoe:found,attr,omitempty"`
	Link     string        `xml:"url,attr,omitempty"`
	Crawl    string        `xml:"tiptoe:crawl,attr,omitempty"`
	Exact    string        `xml:"tiptoe:exact,attr,omitempty"`
	Outlines []opmlOutline `xml:"outline"`
}

// WriteOPML writes entries as OPML 2.0, from which Parse reads back everything
// but the logins, which are never written. Other readers mostly ignore
// categories, so each feed also goes into a folder named for its first tag.
func WriteOPML(w io.Writer, title string, entries []Entry, crawls ...Crawl) error {
	document := opmlDocument{Version: "2.0", Namespace: namespace, Title: title}
	var top []opmlOutline
	folders := map[string]int{}
	for _, entry := range entries {
		entry.Tags = distinct(entry.Tags)
		if len(entry.Tags) == 0 {
			top = append(top, newOutline(entry))
			continue
		}
		folder := entry.Tags[0]
		if _, ok := folders[folder]; !ok {
			folders[folder] = len(top)
			top = append(top, opmlOutline{Text: folder, Title: folder})
		}
		parent := &top[folders[folder]]
		parent.Outlines = append(parent.Outlines, newOutline(entry))
	}
	for _, crawl := range crawls {
		top = append(top, crawlOutline(crawl))
	}
	document.Body.Outlines = top

	text, err := xml.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	if err != nil {
		return fmt.Errorf("write OPML: %w", err)
	}
	return nil
}

func newOutline(entry Entry) opmlOutline {
	outline := opmlOutline{Type: "rss", Text: entry.Name, Title: entry.Name, URL: entry.URL + entry.Route, Color: entry.Color, Hidden: entry.Hidden}
	outline.Article, outline.Drop, outline.Render = entry.Article.Select, entry.Article.Drop, string(entry.Render)
	outline.FullText, outline.Follow, outline.Select, outline.Found = entry.FullText, string(entry.Follow.Mode), entry.Follow.Select, entry.Follow.Found
	if entry.Name == "" {
		outline.Text = outline.URL
	}
	categories := slices.DeleteFunc(slices.Clone(entry.Tags), func(tag string) bool {
		return !survivesXML(tag) || strings.Contains(tag, ",") || strings.HasPrefix(tag, "/")
	})
	outline.Category = strings.Join(categories, ",")
	if len(categories) < len(entry.Tags) || !survivesXML(entry.Name) || entry.Name == outline.URL {
		outline.Exact = url.Values{"name": {entry.Name}, "tag": entry.Tags}.Encode()
	}
	return outline
}

// survivesXML reports whether s reads back unchanged from an attribute.
func survivesXML(s string) bool {
	return s == collapseSpace(s) && utf8.ValidString(s) && !strings.ContainsAny(s, "\ufeff\ufffe\uffff")
}
