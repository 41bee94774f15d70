package reader

import (
	"html/template"
	"net/http"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

const (
	revisionsPerPage = 10
	// maxCompared bounds the markup of one text, in bytes.
	maxCompared = 1 << 20
)

type changesPage struct {
	articleHead
	Revisions []revision
	Pager     request.Pager
}

// A revision is how an item came to differ from the one before. A part that is unchanged is empty.
type revision struct {
	Number               int
	Title, Summary, Text template.HTML
}

func (s *site) changes(w http.ResponseWriter, r *request.Request) (err error) {
	p, window := &changesPage{}, r.Page(revisionsPerPage)
	if p.articleHead, err = s.articleHead(w, r); err != nil {
		return err
	}
	history, err := service.Get(r.Context(), s.Service, service.Revisions{Of: p.Item})
	if err != nil {
		return err
	}
	history = append(history, p.Item)
	at := len(history) - 1 - window.Offset
	for ; at > 0 && len(p.Revisions) < window.Limit; at-- {
		before, after := history[at-1], history[at]
		change := revision{after.Revision, view.Diff(before.Title, after.Title), markupDiff(before.Summary, after.Summary), markupDiff(before.Content, after.Content)}
		if change.Summary == change.Text {
			change.Summary = "" // Many feeds give the same text twice.
		}
		p.Revisions = append(p.Revisions, change)
	}
	p.Pager = r.Pager(window, at > 0)
	return s.Render(w, "changes", p)
}

func markupDiff(before, after string) template.HTML {
	return view.Diff(document.PlainText(before[:min(len(before), maxCompared)]), document.PlainText(after[:min(len(after), maxCompared)]))
}
