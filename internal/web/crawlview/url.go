package crawlview

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

// maxSteps is how many links of a path are drawn. Paging can make thousands.
const maxSteps = 200

type whyPage struct {
	view.Frame
	// Fault says what is wrong with Asked.
	Asked, Fault string
	// Steps has the seed first. Omitted counts those left out after it.
	Steps   []storage.URL
	Omitted int
	Last    storage.URL
	Stored  bool
	Why     service.Explanation
}

func (s *site) why(w http.ResponseWriter, r *request.Request) (err error) {
	asked := r.Address("url")
	p := &whyPage{Asked: cmp.Or(request.Clean(asked), r.Typed("url")), Fault: r.TakeProblem()}
	if p.Frame, err = s.crawlFrame(w, r, "Why"); err != nil {
		return err
	}
	if p.Fault != "" {
		p.Status = http.StatusBadRequest
	}
	if asked == "" {
		return s.Render(w, "why", p)
	}
	switch p.Why, err = service.Get(r.Context(), s.Service, service.Why{URL: asked, Links: rowsPerPage}); {
	case errors.Is(err, storage.ErrNotFound):
		p.Status = http.StatusNotFound
	case err != nil:
		return err
	default:
		p.Steps, p.Last = p.Why.Path, p.Why.Path[len(p.Why.Path)-1]
		p.Asked, p.Stored = p.Last.URL, p.Last.State == storage.StatePage && p.Last.ID != 0
		if p.Omitted = max(len(p.Steps)-maxSteps, 0); p.Omitted > 0 {
			p.Steps = append(p.Steps[:1], p.Steps[1+p.Omitted:]...)
		}
	}
	return s.Render(w, "why", p)
}

// storedPage shows a page as text alone. Its markup is never served as this site's own.
func (s *site) storedPage(w http.ResponseWriter, r *request.Request) error {
	asked := r.RequiredAddress("url")
	f, err := s.crawlFrame(w, r, "")
	if err != nil {
		return err
	}
	shown, err := service.Get(r.Context(), s.Service, service.Show{URL: asked})
	if shown.Page == nil {
		return request.OrNotFound(cmp.Or(err, storage.ErrNotFound), "No page is stored for %s. The crawl view's Why box says why.", request.Clean(asked))
	} else if err != nil {
		return err
	}
	stored := *shown.Page
	text := "" // If it cannot be read, the page says that there is none.
	if doc, err := export.Parse(r.Context(), stored, shown.Body); err == nil {
		text = doc.Main().Text()
	}
	f.Title = view.Shorten(cmp.Or(stored.Title, stored.URL), 300)
	return s.Render(w, "page", &struct {
		view.Frame
		Page       storage.Page
		Paragraphs []string
	}{f, stored, view.Paragraphs(text)})
}
