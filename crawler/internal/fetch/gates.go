package fetch

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/recognize"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
)

// checkHeader applies the gates that need no body, and reports whether the body is wanted.
func (o *Outcome) checkHeader(v *Visit, response *http.Response) bool {
	o.Status, o.Header, o.Cookies = response.StatusCode, response.Header, response.Header["Set-Cookie"]
	delete(o.Header, "Set-Cookie")
	if o.refuseChallenge(recognize.ChallengeHeader(o.Status, o.Header)) {
		return false
	}
	switch o.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		o.readLocation(v.URL)
		return false
	case http.StatusNotModified:
		if v.ETag != "" || v.LastModified != "" {
			return false
		}
	}
	if v.Purpose == ToCheck && o.Status/100 == 2 {
		return false
	}
	// Any success gives a robots.txt (RFC 9309, section 2.3.1.1).
	if succeeded := v.Purpose == AsPrefix && o.Status/100 == 2; !succeeded && o.refuse(filters.CheckStatus(o.Status)) {
		return false
	}
	contentType := o.Header.Get("Content-Type")
	mayBeSitemap := v.Seed && (strings.Contains(contentType, "gzip") || strings.Contains(contentType, "gunzip"))
	if v.routed() && v.Expect == "" && !mayBeSitemap && !v.wantsType(contentType) && o.refuse(filters.CheckType(contentType)) {
		return false
	}
	kind := v.Expect
	if v.Seed && !strings.Contains(contentType, "html") {
		kind = filters.Sitemap
	}
	return v.Purpose == AsPrefix || o.checkDeclaredSize(response, v.limit(kind))
}

func (o *Outcome) checkDeclaredSize(response *http.Response, limit int64) bool {
	if response.ContentLength > limit {
		o.refuse(filters.TooLarge, fmt.Sprintf("%d bytes declared, over the limit of %d", response.ContentLength, limit))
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

// DefaultMaxBody is the usual [Settings.MaxBody].
const DefaultMaxBody = 32 << 20

// limit returns the largest body of a kind. A sitemap may be as large as its
// protocol allows, unless the user has lowered the limit.
func (v *Visit) limit(kind filters.Kind) int64 {
	limit := cmp.Or(v.MaxBody, v.Settings.MaxBody)
	if kind == filters.Sitemap && limit >= DefaultMaxBody {
		return max(limit, sitemap.MaxSize)
	}
	return limit
}

// readBody decodes the body, and applies the size and sniff gates as it comes.
func (o *Outcome) readBody(ctx context.Context, v *Visit, response *http.Response, body *buffer) (complete bool, err error) {
	source, closeDecoders, err := decode(response.Body, o.Header.Get("Content-Encoding"), body.peeker)
	if err != nil {
		return false, err
	}
	defer closeDecoders()
	if v.routed() {
		if err := body.fill(ctx, source, min(filters.SniffLen, v.limit("")+1)); err != nil {
			return false, err
		}
		if int64(len(body.data)) <= v.limit("") && (!o.Sniff(v, body.data) || !o.checkDeclaredSize(response, v.limit(o.Kind))) {
			return false, nil
		}
	}
	if v.Purpose == AsPrefix {
		err := body.fill(ctx, source, v.limit(""))
		return err == nil, err
	}
	most := v.limit(o.Kind)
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
	if limit := v.limit(o.Kind); int64(len(body)) > limit {
		o.refuse(filters.TooLarge, fmt.Sprintf("over the limit of %d bytes", limit))
		return false
	}
	return true
}

// mayForward reports whether a body with no root is a refresh, which needs no more than its header or its tag.
func (o *Outcome) mayForward(start []byte) bool {
	start = bytes.ToLower(start)
	return o.Header.Get("Refresh") != "" || bytes.HasPrefix(start, []byte("<meta")) && bytes.Contains(start, []byte("refresh"))
}

// Sniff chooses the route from the start of a body, and reports whether there is one.
func (o *Outcome) Sniff(v *Visit, head []byte) bool {
	o.Kind, _ = filters.Sniff(head)
	start := bytes.TrimLeft(head[:min(len(head), 512)], "\ufeff \t\r\n")
	if o.Kind == "" && (v.Expect == filters.Sitemap || v.Seed) && sitemap.StartsAsText(head) {
		o.Kind = filters.Sitemap
	}
	if o.Kind == filters.Page && v.Settings.Strict && !page.HasRoot(head) {
		o.Kind = ""
	}
	if _, isDocument := v.documentFormat(o, head); isDocument && o.Kind == "" {
		o.Kind = filters.Page
	}
	if o.Kind == "" && (v.Purpose == ToFindFeeds || v.Purpose == ToRead) && o.mayForward(start) {
		o.Kind = filters.Page
	}
	if o.Kind != "" {
		return true
	}
	if len(start) > 0 && strings.Contains(o.Header.Get("Content-Type"), "html") {
		if o.checkChallenge(v, head); o.Reason == filters.Challenge { // Some are only a script.
			return false
		}
	}
	detail := "the body is empty"
	if len(start) > 0 {
		detail = fmt.Sprintf("no HTML, feed or sitemap root; the body starts %.40q", start)
	}
	if v.Expect == filters.Feed {
		o.refuse(filters.NotAFeed, detail)
	} else {
		o.refuse(filters.NotADocument, detail+v.documentHint(o, head))
	}
	return false
}
