package fetch

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// NeedsScripts is the Detail of an empty shell that is not rendered.
const NeedsScripts = "the page needs scripts; --render runs them"

// A Script holds what a page's script added to its request.
type Script struct {
	Header http.Header
	Post   bool
	Body   []byte
}

// Redirected returns what is left of a request after a redirect. Nothing that
// a script sends goes on to another origin. A nil Script stays nil.
func (s *Script) Redirected(status int, from, to string) *Script {
	switch {
	case s == nil:
		return nil
	case filters.Origin(from) != filters.Origin(to):
		return &Script{Header: http.Header{"Origin": s.Header["Origin"]}}
	case status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect:
		return s
	}
	return &Script{Header: s.Header}
}

func (s *Script) addTo(request *http.Request) {
	if s == nil {
		return
	}
	maps.Copy(request.Header, s.Header)
	if s.Post {
		request.Method = http.MethodPost
	}
	if s.Post && len(s.Body) > 0 {
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(s.Body)), int64(len(s.Body))
	}
}

// checkScripts marks a page that needs its scripts, and keeps the bytes of one that is to be rendered.
func (o *Outcome) checkScripts(v *Visit, text, body []byte) {
	p := o.Page
	if v.Rendered {
		p.Links = append(p.Links, page.Routes(text, v.URL)...)
		return
	}
	// To follow a page, as KeepBody does, is not to index it.
	if _, isDocument := v.documentFormat(o, body); isDocument || p.Directives.NoIndex && !v.KeepBody || p.Forward != "" || v.Expect == filters.Sitemap {
		return
	}
	p.NeedsScripts = page.NeedsScripts(&p.Page, text)
	switch mode := v.Settings.Render.Mode; {
	case mode == storage.RenderNever:
		if p.NeedsScripts {
			o.Detail = cmp.Or(o.Detail, NeedsScripts)
		}
	case mode == storage.RenderAlways, p.NeedsScripts, strings.Contains(v.URL, "#"):
		p.ToRender = bytes.Clone(body)
	}
}
