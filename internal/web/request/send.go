package request

import (
	"bytes"
	"net/http"

	"github.com/tiptoe/tiptoe/internal/report"
)

// Send answers with a body. It returns no error, since a client that has gone cannot be told of one.
func Send(w http.ResponseWriter, status int, contentType string, body []byte) error {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body)
	return nil
}

// SendText answers with plain text.
func SendText(w http.ResponseWriter, text string) error {
	return Send(w, http.StatusOK, "text/plain; charset=utf-8", []byte(text))
}

// SendJSON answers with a record.
func SendJSON[Record any](w http.ResponseWriter, status int, record Record) error {
	var body bytes.Buffer
	if err := report.NewEncoder(&body).Encode(record); err != nil {
		return err
	}
	return Send(w, status, "application/json", body.Bytes())
}

// Redirect sends the browser on after a form, so that reloading repeats nothing.
func Redirect(w http.ResponseWriter, link string) error {
	w.Header().Set("Location", link)
	w.WriteHeader(http.StatusSeeOther)
	return nil
}

// BasePolicy lets a page use this site's own files and nothing else.
const BasePolicy = "default-src 'none'; script-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
