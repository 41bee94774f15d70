package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/filters"
)

// checkHeader applies the gates that need no body, and reports whether the body is wanted.
func (o *Outcome) checkHeader(v *Visit, response *http.Response) bool {
	o.Status, o.Header, o.Cookies = response.StatusCode, response.Header, response.Header["Set-Cookie"]
	delete(o.Header, "Set-Cookie")
	switch o.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		o.readLocation(v.URL)
		return false
	case http.StatusNotModified:
		if v.ETag != "" || v.LastModified != "" {
			return false
		}
	}
	// Any success gives a robots.txt (RFC 9309, section 2.3.1.1).
	if succeeded := v.Purpose == AsPrefix && o.Status/100 == 2; !succeeded && o.refuse(filters.CheckStatus(o.Status)) {
		return false
	}
	if v.routed() && v.Expect == "" && o.refuse(filters.CheckType(o.Header.Get("Content-Type"))) {
		return false
	}
	if v.Purpose != AsPrefix && response.ContentLength > v.limit() {
		o.refuse(filters.TooLarge, fmt.Sprintf("%d bytes declared, over the limit of %d", response.ContentLength, v.limit()))
		return false
	}
	return true
}

func (o *Outcome) readLocation(from string) {
	location := o.Header.Get("Location")
	if base, ok := filters.NewBase(from); ok && location != "" {
		o.Location, _ = base.Resolve(escapeStrayBytes(location))
	}
	if o.Location == "" {
		o.refuse(filters.HTTPStatus, fmt.Sprintf("HTTP %d with no http(s) address to go to: %.200q", o.Status, location))
	}
}

// escapeStrayBytes keeps the bytes of an address in a legacy charset, as browsers do.
func escapeStrayBytes(address string) string {
	if utf8.ValidString(address) {
		return address
	}
	var escaped []byte
	for _, b := range []byte(address) {
		if b < utf8.RuneSelf {
			escaped = append(escaped, b)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
	}
	return string(escaped)
}

func (v *Visit) routed() bool { return v.Purpose != AsBytes && v.Purpose != AsPrefix }

func (v *Visit) limit() int64 { return cmp.Or(v.MaxBody, v.Settings.MaxBody) }

// readBody decodes the body, and applies the size and sniff gates as it comes.
func (o *Outcome) readBody(ctx context.Context, v *Visit, response *http.Response, body *buffer) (complete bool, err error) {
	source, closeDecoders, err := decode(response.Body, o.Header.Get("Content-Encoding"), body.peeker)
	if err != nil {
		return false, err
	}
	defer closeDecoders()
	if v.routed() {
		if err := body.fill(ctx, source, min(filters.SniffLen, v.limit()+1)); err != nil {
			return false, err
		}
		if int64(len(body.data)) <= v.limit() && !o.Sniff(v, body.data) {
			return false, nil
		}
	}
	if v.Purpose == AsPrefix {
		err := body.fill(ctx, source, v.limit())
		return err == nil, err
	}
	most := v.limit()
	if source == io.Reader(body.peeker) && response.ContentLength > 0 {
		most = response.ContentLength // Not compressed, so it need reserve no more than this.
	}
	if err := body.fill(ctx, source, most+1); err != nil {
		return false, err
	}
	return o.CheckSize(v, body.data), nil
}

// CheckSize reports whether a body is within the visit's limit.
func (o *Outcome) CheckSize(v *Visit, body []byte) bool {
	if int64(len(body)) > v.limit() {
		o.refuse(filters.TooLarge, fmt.Sprintf("over the limit of %d bytes", v.limit()))
		return false
	}
	return true
}

// Sniff chooses the route from the start of a body, and reports whether there is one.
func (o *Outcome) Sniff(v *Visit, head []byte) bool {
	o.Kind, _ = filters.Sniff(head)
	start := bytes.TrimLeft(head[:min(len(head), 512)], "\ufeff \t\r\n")
	if o.Kind == "" && v.Expect == filters.Sitemap && bytes.HasPrefix(start, []byte("http")) {
		o.Kind = filters.Sitemap // The protocol's plain-text form.
	}
	if o.Kind != "" {
		return true
	}
	detail := "the body is empty"
	if len(start) > 0 {
		detail = fmt.Sprintf("no HTML, feed or sitemap root; the body starts %.40q", start)
	}
	if v.Expect == filters.Feed {
		o.refuse(filters.NotAFeed, detail)
	} else {
		o.refuse(filters.NotADocument, detail)
	}
	return false
}
