// Package fetch is the worker's side of the crawler: it makes one request,
// takes the answer through the gates, and parses it. It keeps no state between
// visits and never touches the database.
package fetch

import (
	"context"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// A Queue is the interface between the frontier and its workers. Visits and
// outcomes are plain values, so the two may be on different machines.
type Queue interface {
	// Lease waits for a visit that may be made at once. Its host is given to
	// nobody else until the outcome is reported.
	Lease(ctx context.Context) (Visit, error)
	// Report ends a lease. An outcome whose lease has ended already is dropped.
	Report(ctx context.Context, outcome Outcome) error
}

// A Purpose says what is wanted of a body.
type Purpose uint8

// These are the purposes of a request.
const (
	// ToStore routes the body, and packs a page for storage.
	ToStore Purpose = iota
	// ToFindFeeds routes the body, and looks through a page for feeds.
	ToFindFeeds
	// ToRead routes the body, and returns a page's body too.
	ToRead
	// AsBytes returns the body as it is, whatever its type.
	AsBytes
	// AsPrefix is like AsBytes, but cuts the body at MaxBody and does not refuse it.
	AsPrefix
	// ToCheck wants only the status, and reads no body.
	ToCheck
)

// A Request is what the crawler wants of one URL.
type Request struct {
	URL     string
	Purpose Purpose
	// Expect is set if the address is known to be a feed or a sitemap.
	Expect filters.Kind
	// Seed says that the user gave the address, which may be a sitemap in any of its forms.
	Seed bool
	// Lines asks for a page's Lines.
	Lines bool
	// Documents names the groups of formats that are taken as pages.
	Documents []string
	// MaxBody overrides the one in Settings.
	MaxBody int64
	// KeepBody also returns a page's body as it is.
	KeepBody bool

	ETag, LastModified string
	// Digest is that of a feed which need not be parsed again.
	Digest []byte

	Cookie string
	// Login is "user:password", for basic authentication.
	Login string
	// Script is set if a page's script made the request.
	Script *Script
}

// Settings are the same for every visit of a run.
type Settings struct {
	UserAgent string
	Timeout   time.Duration
	MaxBody   int64
	Strict    bool
	Render    storage.Rendering
}

// A Visit is one request that the frontier has cleared for a worker.
type Visit struct {
	Request
	Settings Settings
	// Fence tells this lease from every other.
	Fence uint64
	// Deadline, if set, is when the lease lapses. No part of the request may be
	// made after it.
	Deadline time.Time
	// Losses counts the earlier leases of this request that a worker lost.
	Losses int
	// Header holds the user's extra headers.
	Header http.Header
	// AllowPrivate lets the request reach a private address.
	AllowPrivate bool
	// Rendered says that the body to route is the document that a page's scripts built.
	Rendered bool
}

// An Outcome is what came of a visit.
type Outcome struct {
	Fence uint64
	// Lost says that the visit was abandoned, through no fault of the host.
	Lost bool
	// Unsent adds that the request was certainly never made.
	Unsent bool
	// ByProxy says that a proxy turned the request away, and Unprocessed that an
	// HTTP/2 server did so before it had read it. Neither is the host's failure.
	ByProxy, Unprocessed bool
	// Took is the time from the request's start to the response's end, and
	// Since the time from then to the report.
	Took, Since time.Duration

	// Reason is the gate that refused the response, and Detail the cause.
	Reason filters.Reason
	Detail string

	Status int
	// Header is the response's, with the Set-Cookie lines moved to Cookies.
	Header  http.Header
	Cookies []string
	// Location is the clean target of a redirect.
	Location string

	// Kind is the route that the body took. Its field is set, unless the feed
	// is Unchanged or a gate refused it. A noindex or soft-404 page is refused, but set.
	Kind    filters.Kind
	Page    *Page
	Feed    *feed.Feed
	Sitemap *sitemap.Sitemap
	// Digest identifies a feed's body, and Unchanged says that it is the request's.
	Digest    []byte
	Unchanged bool
	// Bytes is the body of a request made AsBytes or AsPrefix, or with KeepBody.
	Bytes []byte
}

// Failed reports whether the outcome is one that a retry may mend. A bot check is not asked again.
func (o *Outcome) Failed() bool {
	return o.Reason == filters.Timeout || o.Reason == filters.Network || politeness.IsFailure(o.Status) && o.Reason != filters.Challenge
}

// NotModified reports whether the server confirmed the request's validators.
func (o *Outcome) NotModified() bool { return o.Status == http.StatusNotModified && o.Reason == "" }

func (o *Outcome) refuse(reason filters.Reason, detail string) bool {
	o.Reason, o.Detail = reason, detail
	return reason != ""
}

// A Page is a parsed HTML page.
type Page struct {
	page.Page
	Charset    string
	Directives politeness.Directives
	// NotFound says that it is a "not found" notice, even if it was refused as noindex.
	NotFound bool
	// Body is set ToStore, and Anchors ToFindFeeds.
	Body    storage.Body
	Anchors []page.FeedLink

	// NeedsScripts says that the page is an empty shell. ToRender holds its
	// bytes if it is to be rendered, which is not a worker's job.
	NeedsScripts bool
	ToRender     []byte
	// Rendered says that the rest describes the rendered document. Served is then
	// the Body of what the site sent.
	Rendered bool
	Served   storage.Body
	// Incomplete says that rendering failed, or lacked an answer that may yet come.
	Incomplete bool
}
