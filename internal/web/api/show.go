package api

import (
	"mime"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

func (a api) why(w http.ResponseWriter, r *request.Request) error {
	asked := r.RequiredAddress("url")
	why, err := get(r, a.service, service.Why{URL: asked})
	if err != nil {
		return request.OrNotFound(err, "No page that was fetched links to %s.", request.Clean(asked))
	}
	return request.SendJSON(w, http.StatusOK, report.OfWhy(why.Path, why.LinkedFrom, why.Links))
}

func (a api) links(w http.ResponseWriter, r *request.Request) error {
	query := storage.LinkQuery{From: r.Address("from"), To: r.Address("to"), Host: r.HostParam(), Broken: r.Flag("broken")}
	return request.OrNotFound(sendList(w, r, a.service, service.Links{LinkQuery: query}, report.OfLink), "No crawl has met that address.")
}

// show answers with the page at an address, or else the item that links to it.
func (a api) show(w http.ResponseWriter, r *request.Request) error {
	asked, raw := r.RequiredAddress("url"), r.Flag("raw")
	shown, err := get(r, a.service, service.Show{URL: asked})
	switch {
	case err != nil:
		return request.OrNotFound(err, "No page or item is stored for %s; /api/v1/why says why.", request.Clean(asked))
	case raw:
		return sendInert(w, downloadName(asked), shown.Raw())
	case shown.Item != nil:
		return request.SendJSON(w, http.StatusOK, report.OfItem(*shown.Item))
	}
	doc, err := export.Parse(r.Context(), *shown.Page, shown.Body)
	if err != nil {
		record := report.OfShownPage(*shown.Page, nil, nil)
		record.Warning = new(err.Error())
		return request.SendJSON(w, http.StatusOK, record)
	}
	return request.SendJSON(w, http.StatusOK, report.OfShownPage(*shown.Page, doc, doc.Main()))
}

// sendInert sends fetched bytes in a way that no browser will render or run.
func sendInert(w http.ResponseWriter, name string, body []byte) error {
	w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	return request.Send(w, http.StatusOK, "application/octet-stream", body)
}

// downloadName names a source after its address. It ends in .txt, so that a
// double click does not run the page's scripts.
func downloadName(typed string) string {
	const longest = 60 // Characters, of up to four bytes each.
	_, address, _ := strings.Cut(request.Clean(typed), "://")
	if plain, err := url.PathUnescape(address); err == nil {
		address = plain
	}
	words := strings.FieldsFunc(address, func(r rune) bool { return r != '.' && !unicode.In(r, unicode.Letter, unicode.Digit) })
	name := []rune(strings.Join(words, "-"))
	return strings.Trim(string(name[max(len(name)-longest, 0):]), ".-") + ".txt"
}
