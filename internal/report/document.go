package report

import (
	"encoding/json"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/storage"
)

// Reading holds the fields of `check` and `show` that come from reading a page.
type Reading struct {
	Text        *string   `json:"text"`
	Markdown    *string   `json:"markdown"`
	Headline    *string   `json:"headline"`
	Authors     []string  `json:"authors"`
	Published   *string   `json:"published"`
	Description *string   `json:"description"`
	Image       *string   `json:"image"`
	Metadata    *Metadata `json:"metadata"`
	// Warning says why the text is not what was asked for.
	Warning *string `json:"warning"`
}

// Metadata is the structured data that a page carries.
type Metadata struct {
	JSONLD    []json.RawMessage `json:"json_ld"`
	OpenGraph map[string]string `json:"open_graph"`
}

// OfReading returns the fields of a document and its content. They are null if doc is nil.
func OfReading(doc *document.Document, content *document.Content) Reading {
	if doc == nil {
		return Reading{Authors: []string{}}
	}
	m := doc.Metadata()
	if m.OpenGraph == nil {
		m.OpenGraph = map[string]string{}
	}
	return Reading{
		Text: Null(content.Text()), Markdown: Null(content.Markdown()), Warning: Null(content.Warning()),
		Headline: Null(m.Headline), Authors: List(m.Authors), Published: Null(m.Published), Description: Null(m.Description), Image: Null(m.Image),
		Metadata: &Metadata{append([]json.RawMessage{}, m.JSONLD...), m.OpenGraph},
	}
}

// ShownPage is the record of `show`, for a page.
type ShownPage struct {
	Page
	Reading
}

// OfShownPage returns the record of a page with its content.
func OfShownPage(p storage.Page, doc *document.Document, content *document.Content) ShownPage {
	return ShownPage{OfPage(p), OfReading(doc, content)}
}
