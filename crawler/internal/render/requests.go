package render

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"github.com/tiptoe/tiptoe/filters"
)

// pagePolicy has the browser itself refuse workers, frames, pictures, media,
// dialogs, new windows, forms and downloads.
const pagePolicy = "sandbox allow-scripts allow-same-origin; worker-src 'none'; frame-src 'none'; object-src 'none'; " +
	"img-src data: blob:; media-src 'none'; font-src 'none'; manifest-src 'none'"

// requests answers those of one page.
type requests struct {
	page    Page
	limits  Limits
	waiting atomic.Int32 // how many are with the page's Fetch

	// Only serve uses these.
	opened  bool
	fetched int

	mu      sync.Mutex
	answers map[string]*answer // by key, so that a page which polls asks once
	bytes   int64
	forward string
	notes   []string
}

// An answer is ready when done is closed.
type answer struct {
	done     chan struct{}
	response *Response // nil if there is none
}

func newRequests(p Page, limits Limits) *requests {
	return &requests{page: p, limits: limits, answers: map[string]*answer{}}
}

// serve answers each paused request, until ctx ends.
func (r *requests) serve(ctx context.Context, tab cdp.Session, paused <-chan *fetch.EventRequestPaused) {
	var replying sync.WaitGroup
	defer replying.Wait()
	room := make(chan struct{}, 2*r.limits.Requests)
	for {
		select {
		case event := <-paused:
			a := r.answer(ctx, event, &replying)
			room <- struct{}{}
			replying.Go(func() {
				<-a.done
				reply(ctx, tab, event, a.response)
				<-room
			})
		case <-ctx.Done():
			return
		}
	}
}

func ready(response *Response) *answer {
	a := &answer{done: make(chan struct{}), response: response}
	close(a.done)
	return a
}

// answer decides what a request gets, and starts to fetch it if need be.
func (r *requests) answer(ctx context.Context, event *fetch.EventRequestPaused, working *sync.WaitGroup) *answer {
	switch {
	case event.ResourceType == network.ResourceTypeDocument:
		return ready(r.navigate(event.Request))
	case event.Request.Method == http.MethodOptions:
		return ready(preflight(event.Request))
	}
	request, err := admit(r.page, event)
	if err != nil {
		if !errors.Is(err, errUnwanted) {
			r.note(event.Request.URL, err)
		}
		return ready(nil)
	}
	r.mu.Lock()
	a := r.answers[request.key()]
	isNew := a == nil && r.fetched < r.limits.Requests
	if isNew {
		a = &answer{done: make(chan struct{})}
		r.answers[request.key()] = a
	}
	r.mu.Unlock()
	switch {
	case a == nil:
		r.note("", fmt.Errorf("the requests after the first %d", r.limits.Requests))
		return ready(nil)
	case isNew:
		r.fetched++
		r.waiting.Add(1)
		working.Go(func() {
			defer r.waiting.Add(-1)
			defer close(a.done)
			a.response = r.fetch(ctx, request)
		})
	}
	return a
}

func (r Request) key() string { return r.Method + " " + r.URL + " " + string(r.Body) }

// navigate gives the browser the page, once. After that it stays there.
func (r *requests) navigate(request *network.Request) *Response {
	if !r.opened {
		r.opened = true
		// The browser gets the text as the rest of the crawler reads it.
		text, _ := filters.DecodeText(r.page.Body, r.page.ContentType)
		header := http.Header{"Content-Type": {"text/html; charset=utf-8"}, "Content-Security-Policy": {pagePolicy}}
		return &Response{Status: http.StatusOK, Header: header, Body: text}
	}
	from, _ := filters.Clean(r.page.URL)
	if to, ok := filters.Clean(request.URL); ok && to != from && request.Method == http.MethodGet {
		r.mu.Lock()
		r.forward = cmp.Or(r.forward, to)
		r.mu.Unlock()
	}
	return &Response{Status: http.StatusNoContent}
}

// preflight allows any request to another origin. That is then admitted or not
// like any other, and the browser checks its real answer.
func preflight(request *network.Request) *Response {
	asked := headerOf(request)
	return &Response{Status: http.StatusNoContent, Header: http.Header{
		"Access-Control-Allow-Origin":      {asked.Get("Origin")},
		"Access-Control-Allow-Methods":     {asked.Get("Access-Control-Request-Method")},
		"Access-Control-Allow-Headers":     {asked.Get("Access-Control-Request-Headers")},
		"Access-Control-Allow-Credentials": {"true"},
	}}
}

func (r *requests) fetch(ctx context.Context, request Request) *Response {
	tooMuch := fmt.Errorf("the answers after the first %d MiB", r.limits.Bytes>>20)
	if !r.spend(0) {
		r.note("", tooMuch)
		return nil
	}
	response, err := r.page.Fetch(ctx, request)
	switch {
	case err != nil:
		r.note(request.URL, err)
		return nil
	case !r.spend(len(response.Body)):
		r.note("", tooMuch)
		return nil
	case response.Status >= http.StatusBadRequest:
		r.note(request.URL, fmt.Errorf("HTTP %d", response.Status))
	}
	if response.URL == "" || response.URL == request.URL {
		return response
	}
	// The browser must learn where a script came from, to find what that imports.
	request.URL, request.Method, request.Body = response.URL, http.MethodGet, nil
	r.mu.Lock()
	r.answers[request.key()] = ready(response)
	r.mu.Unlock()
	return &Response{Status: http.StatusSeeOther, Header: http.Header{
		"Location":                         {response.URL},
		"Access-Control-Allow-Origin":      {cmp.Or(request.Header.Get("Origin"), "*")},
		"Access-Control-Allow-Credentials": {"true"},
	}}
}

// spend counts some bytes, and reports whether the page is still within its limit.
func (r *requests) spend(bytes int) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += int64(bytes)
	return r.bytes <= r.limits.Bytes
}

// reply ignores errors, which only mean that the page has stopped waiting.
func reply(ctx context.Context, tab cdp.Session, event *fetch.EventRequestPaused, response *Response) {
	if response == nil {
		_, _ = cdp.Call(ctx, tab, fetch.FailRequest, fetch.FailRequestParams{RequestID: event.RequestID, ErrorReason: network.ErrorReasonBlockedByClient})
		return
	}
	params := fetch.FulfillRequestParams{RequestID: event.RequestID, ResponseCode: int64(response.Status), ResponsePhrase: "-", Body: response.Body}
	for name, values := range response.Header {
		for _, value := range values {
			if !slices.Contains(transportHeaders, name) {
				params.ResponseHeaders = append(params.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
			}
		}
	}
	params.ResponseHeaders = append(params.ResponseHeaders, &fetch.HeaderEntry{Name: "Cache-Control", Value: "no-store"})
	if _, err := cdp.Call(ctx, tab, fetch.FulfillRequest, params); err != nil {
		reply(ctx, tab, event, nil) // The browser did not take a header.
	}
}

// note remembers why a request got no answer.
func (r *requests) note(address string, why error) {
	const mostNotes = 100
	note := why.Error()
	if address != "" {
		note = fmt.Sprintf("%.120s: %.200s", address, note)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.notes) < mostNotes && !slices.Contains(r.notes, note) {
		r.notes = append(r.notes, note)
	}
}

func (r *requests) summary() (forward, detail string) {
	const mostShown = 3
	r.mu.Lock()
	defer r.mu.Unlock()
	// A refused POST comes first, since the user can do something about it.
	rank := func(note string) int {
		if strings.Contains(note, errPost.Error()) {
			return 0
		}
		return 1
	}
	slices.SortFunc(r.notes, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	detail = strings.Join(r.notes[:min(len(r.notes), mostShown)], "; ")
	if more := len(r.notes) - mostShown; more > 0 {
		detail += fmt.Sprintf("; and %d more", more)
	}
	return r.forward, oneLine(detail)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
