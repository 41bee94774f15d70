package crawl

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// directiveHeaders replace the stored ones when a 304 has them (RFC 9111, section 3.2).
var directiveHeaders = []string{"X-Robots-Tag", "Content-Signal", "Content-Usage", "Tdm-Reservation"}

// revisitStored returns the new description of a stored page that was asked for
// again, or nil if it stands. A 304 may bring new signals, or make the result a
// refusal for noindex. A page from an older release gets its fingerprint, so
// that a new body can be compared with it. It may parse, and needs no lock.
func (c *Crawl) revisitStored(r *request, rules *frontier.Rules, result *frontier.Result) (*storage.Page, error) {
	if !r.conditional || !result.NotModified() && result.Page == nil {
		return nil, nil
	}
	stored, err := c.env.DB.Page(r.record.ID)
	if errors.Is(err, storage.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	current := stored.Fingerprint != 0
	if result.NotModified() {
		header := http.Header{}
		maps.Copy(header, stored.Header)
		for _, name := range directiveHeaders {
			if values := result.Header[name]; values != nil {
				current, header[name] = current && slices.Equal(values, header[name]), values
			}
		}
		directives := politeness.ReadDirectives(header, nil, politeness.ProductToken(rules.Settings.UserAgent))
		if directives.NoIndex {
			result.Reason, result.Detail = filters.NoIndex, "noindex, by X-Robots-Tag: "+strings.Join(header["X-Robots-Tag"], ", ")
			return nil, nil
		}
		stored.Header, current = header, current && slices.Equal(signalsOf(stored.URL, directives, result), stored.Signals)
	}
	if current {
		return nil, nil
	}
	body, err := c.env.DB.Body(stored.SHA256)
	if err != nil {
		return nil, nil //nolint:nilerr // A damaged copy must not keep its page from being fetched again.
	}
	outcome := fetch.Outcome{Kind: filters.Page, Header: stored.Header}
	c.env.Fetcher.Route(r.host.Context(), &fetch.Visit{Request: fetch.Request{URL: stored.URL}, Settings: rules.Settings}, &outcome, body)
	if outcome.Page == nil {
		return nil, nil
	}
	stored.Fingerprint, stored.TextSize = outcome.Page.Fingerprint, outcome.Page.TextSize
	stored.Signals = signalsOf(stored.URL, outcome.Page.Directives, result)
	return &stored, nil
}

// signalsOf joins a page's own signals with those that robots.txt gives it.
func signalsOf(url string, own politeness.Directives, result *frontier.Result) []string {
	signals := slices.Clone(own.Signals)
	if result.Robots != nil {
		signals = append(signals, result.Robots.Signals(filters.RequestTarget(url))...)
	}
	slices.Sort(signals)
	return slices.Compact(signals)
}

// done takes in a request's result.
func (c *Crawl) done(r *request, rules *frontier.Rules, result *frontier.Result) {
	revised, err := c.revisitStored(r, rules, result)
	c.step(func(b *batch) {
		if c.links.fail(err) || result.Page != nil && c.full() { // Pages that were rendered together can pass the limit.
			return
		}
		if revised != nil {
			b.write(func(tx *storage.Tx) { tx.UpdatePage(*revised) })
		}
		if !c.testForCatchAll(b, r, rules, result) {
			c.recordResult(b, r, result)
		}
	})
}
