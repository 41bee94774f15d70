package api

import (
	"net/http"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
)

func (a api) why(w http.ResponseWriter, r *request.Request) error {
	asked := r.RequiredAddress("url")
	path, err := get(r, a.service, service.Why{URL: asked})
	if err != nil {
		return request.OrNotFound(err, "No page that was fetched links to %s.", request.Clean(asked))
	}
	return request.SendJSON(w, http.StatusOK, report.OfWhy(path))
}

// show answers with the page at an address, or else the item that links to it.
func (a api) show(w http.ResponseWriter, r *request.Request) error {
	asked, raw := r.RequiredAddress("url"), r.Flag("raw")
	shown, err := get(r, a.service, service.Show{URL: asked})
	switch {
	case err != nil:
		return request.OrNotFound(err, "No page or item is stored for %s; /api/v1/why says why.", request.Clean(asked))
	case raw:
		return sendInert(w, shown.Raw())
	case shown.Item != nil:
		return request.SendJSON(w, http.StatusOK, report.OfItem(*shown.Item))
	}
	text, _ := crawler.MainText(*shown.Page, shown.Body) // It is null if there is none.
	return request.SendJSON(w, http.StatusOK, report.OfShownPage(*shown.Page, text))
}

// sendInert sends fetched bytes in a way that no browser will render or run.
func sendInert(w http.ResponseWriter, body []byte) error {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	w.Header().Set("Content-Disposition", `attachment; filename="page.txt"`)
	return request.Send(w, http.StatusOK, "application/octet-stream", body)
}
