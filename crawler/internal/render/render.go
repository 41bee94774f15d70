// Package render runs a page's scripts in headless Chromium, and returns the
// document that they build.
//
// The browser only computes. It is given the page's bytes, it can reach no
// network, and each request of a script is handed to the caller to answer.
package render

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Limits bound the rendering of one page.
type Limits struct {
	Requests int   // that its scripts may make
	Bytes    int64 // in all their answers
	Document int   // characters in the rendered document
	// ScriptTime runs only while the page waits for no answer.
	ScriptTime time.Duration
	Memory     int64 // bytes, in the page's process
}

// DefaultLimits returns the limits that docs/limits.md states.
func DefaultLimits() Limits {
	return Limits{Requests: 300, Bytes: 64 << 20, Document: 16 << 20, ScriptTime: 20 * time.Second, Memory: 1 << 30}
}

// MaxTabs is how many pages are rendered at once.
const MaxTabs = 4

// A Page is a document as it was served.
type Page struct {
	URL         string // with its route, such as "#/guide", if it has one
	ContentType string
	Body        []byte
	UserAgent   string
	// AllowPost lets its scripts POST to its own site.
	AllowPost bool
	// Fetch answers its scripts' requests, several at once. An error refuses a
	// request, and says why.
	Fetch func(context.Context, Request) (*Response, error)
}

// A Request is one that a script has made, and that is worth making.
type Request struct {
	URL    string
	Method string // GET or POST
	Header http.Header
	Body   []byte
	// Asset is true of a script or a style sheet, and false of data.
	Asset bool
}

// A Response answers a request, at the end of its redirects.
type Response struct {
	URL    string
	Status int
	Header http.Header
	Body   []byte
}

// A Result is a rendered page.
type Result struct {
	// HTML is in UTF-8, has no scripts, and holds open shadow roots in place.
	HTML []byte
	// Forward is where a script tried to send the reader. The browser stays.
	Forward string
	// Detail names what the page had to do without, such as a request that was refused.
	Detail string
}

var errBrowserLost = errors.New("the browser stopped")

// Render runs a page. Unless ctx has ended, an error costs this page alone.
func (b *Browser) Render(ctx context.Context, page Page) (*Result, error) {
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	result, err := b.renderOnce(ctx, page)
	if errors.Is(err, errBrowserLost) && ctx.Err() == nil { // Another page may be to blame.
		return b.renderOnce(ctx, page)
	}
	return result, err
}

func (b *Browser) renderOnce(ctx context.Context, page Page) (*Result, error) {
	process, err := b.acquire()
	if err != nil {
		return nil, err
	}
	defer b.release()
	result, err := runTab(ctx, process, page, b.limits)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil && process.ctx.Err() != nil:
		return nil, errBrowserLost
	}
	return result, err
}
