package crawlview

import (
	"net/http"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// A brokenTarget is an address that does not work, with the links to it.
type brokenTarget struct {
	storage.Link
	Links []storage.Link
}

func (s *site) brokenLinks(w http.ResponseWriter, r *request.Request) (err error) {
	p := &struct {
		listPage[brokenTarget]
		Host string
	}{Host: r.HostParam()}
	window := r.Page(2 * rowsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "Broken links"); err != nil {
		return err
	}
	part, err := service.Page(r.Context(), s.Service, service.Links{LinkQuery: storage.LinkQuery{Broken: true, Host: p.Host}}, window)
	if err != nil {
		return err
	}
	for _, link := range part.Rows {
		if len(p.Rows) == 0 || p.Rows[len(p.Rows)-1].To != link.To {
			p.Rows = append(p.Rows, brokenTarget{Link: link})
		}
		last := &p.Rows[len(p.Rows)-1]
		last.Links = append(last.Links, link)
	}
	p.Pager = r.Pager(window, part.Next != "")
	return s.Render(w, "broken", p)
}
