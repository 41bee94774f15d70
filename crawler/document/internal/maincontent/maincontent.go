// Package maincontent tells a page's content from what surrounds it.
//
// It cuts the page into blocks of text, describes each by some features, and
// scores it with a model that package train has learned from labelled pages.
// A few rules then keep tables, lists, code and pictures whole.
package maincontent

import (
	_ "embed"
	"sync"

	"golang.org/x/net/html"
)

//go:embed model.txt
var modelText string

// model is read at its first use, since most commands have none for it.
var model = sync.OnceValues(func() (*Model, error) { return parseModel(modelText) })

// Keep removes from a normalized tree whatever is not its main content.
func Keep(root *html.Node, hints Hints) error {
	m, err := model()
	if err != nil {
		return err
	}
	if p := NewPage(root, hints); len(p.Blocks) > 0 {
		p.prune(p.Choose(m.Scores(p)))
	}
	return nil
}
