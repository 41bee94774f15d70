package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/render"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Browsers holds a crawler's browsers, one for each program that a run has
// named. Its zero value is ready, and safe for concurrent use.
type Browsers struct {
	mu     sync.Mutex
	byPath map[string]*render.Browser
	closed bool
}

// get returns the browser for a program, which may be empty for the one that is installed.
func (b *Browsers) get(program string) (*render.Browser, error) {
	path, err := render.Find(program)
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case err != nil:
		return nil, err
	case b.closed:
		return nil, errors.New("the crawler is closed")
	case b.byPath == nil:
		b.byPath = map[string]*render.Browser{}
	}
	if b.byPath[path] == nil {
		b.byPath[path] = render.New(path, render.DefaultLimits())
	}
	return b.byPath[path], nil
}

// Close stops the browsers.
func (b *Browsers) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	for _, browser := range b.byPath {
		browser.Close()
	}
}

// WithScriptCache returns an Env for one run, whose rendered pages share what
// their scripts ask for. Without one, each page asks anew.
func (e *Env) WithScriptCache() *Env {
	env := *e
	env.assets = &assets{}
	return &env
}

// Rendering returns an Env that renders pages in some way, or with the zero value none.
func (e *Env) Rendering(how storage.Rendering) *Env {
	env, rules := *e, *e.Rules
	rules.Settings.Render = how
	env.Rules = &rules
	return &env
}

// Render runs the page that a task gave, if the worker kept it for that, and
// returns the result as if the rendered document had been served. If the page
// cannot be rendered, it returns the served page, with a Detail that says why.
//
// The task's lease must have ended, since the scripts' requests need the same
// host. The only error is the end of ctx.
func (e *Env) Render(ctx context.Context, task frontier.Task, served *frontier.Result) (*frontier.Result, error) {
	if served.Page == nil || served.Page.ToRender == nil {
		return served, nil
	}
	s := newScripts(e, task)
	document, err := s.run(ctx, served)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	outage := s.outage.Load()
	if outage != nil && !outage.Until.IsZero() { // The page waits, as its request does.
		return &frontier.Result{Outcome: fetch.Outcome{Reason: outage.Reason, Detail: outage.Detail}, Until: outage.Until}, nil
	}
	result := *served
	if err != nil {
		result.Page = new(*served.Page)
		result.Page.ToRender, result.Page.Incomplete, result.Detail = nil, true, "not rendered: "+err.Error()
		return &result, nil //nolint:nilerr // It costs only the rendering.
	}
	body := document.HTML
	if served.Page.Charset != "utf-8" {
		body = append([]byte("\ufeff"), body...) // The mark outranks the charset in the header.
	}
	visit := &fetch.Visit{Request: task.Request, Settings: task.Rules.Settings, Rendered: true}
	result.Page, result.Reason, result.Detail = nil, "", ""
	if e.Fetcher.Route(ctx, visit, &result.Outcome, body); result.Page == nil {
		return &result, context.Cause(ctx)
	}
	p := result.Page
	p.Charset, p.Rendered, p.Served, p.Incomplete = served.Page.Charset, true, served.Page.Body, outage != nil
	// A query in the address may be the answer to a bot check that we do not know.
	if document.Forward != "" && !strings.Contains(document.Forward, "?") {
		p.Links = append(p.Links, page.Link{URL: document.Forward})
	}
	if result.Detail == "" && document.Detail != "" {
		result.Detail = "rendered without " + document.Detail
	}
	return &result, nil
}

// renderAnswer is Render for [Env.Get], whose callers keep a page's validators and compare its versions.
func (e *Env) renderAnswer(ctx context.Context, task frontier.Task, served *frontier.Result) (*frontier.Result, error) {
	result, err := e.Render(ctx, task, served)
	if err != nil || result == served || result.Page == nil {
		return result, err
	}
	// They are the shell's, and say nothing of its data.
	result.Header.Del("ETag")
	result.Header.Del("Last-Modified")
	if p := result.Page; task.KeepBody && p.Incomplete && (!p.Rendered || p.TextSize < littleText) {
		result.Reason, result.Page, result.Bytes = filters.Network, nil, nil
	}
	return result, nil
}

// littleText is less than a page has once its data has come.
const littleText = 200

// scripts runs those of one page, and makes their requests.
type scripts struct {
	env  Env
	page frontier.Task
	// outage is set if the page's own host failed to answer, for now.
	outage atomic.Pointer[frontier.Result]
}

func newScripts(e *Env, page frontier.Task) *scripts {
	// A script's requests keep the page's rules. They are outside its run's limit,
	// which may be waiting for this very page.
	s := &scripts{env: *e, page: page}
	s.env.Rules = new(*page.Rules)
	s.env.Rules.Limit = nil
	s.env.assets = cmp.Or(e.assets, &assets{})
	return s
}

func (s *scripts) run(ctx context.Context, served *frontier.Result) (*render.Result, error) {
	browser, err := s.env.Browsers.get(s.env.Browser)
	if err != nil {
		return nil, err
	}
	settings := s.env.Rules.Settings
	return browser.Render(ctx, render.Page{
		URL: s.page.URL, ContentType: served.Header.Get("Content-Type"), Body: served.Page.ToRender,
		UserAgent: settings.UserAgent, AllowPost: settings.Render.Post, Fetch: s.fetch,
	})
}

func (s *scripts) fetch(ctx context.Context, request render.Request) (*render.Response, error) {
	return s.env.assets.get(ctx, request, func() (*render.Response, error) {
		if request.Asset && s.env.DB != nil {
			return s.revalidate(ctx, request)
		}
		return s.get(ctx, request, storage.Script{})
	})
}

// get makes a request through the frontier, with the validators of a stored copy if there is one.
func (s *scripts) get(ctx context.Context, request render.Request, stored storage.Script) (*render.Response, error) {
	task := Task(request.URL, fetch.AsBytes, "")
	task.Script = &fetch.Script{Header: request.Header, Post: request.Method == http.MethodPost, Body: request.Body}
	task.ETag, task.LastModified = stored.Header.Get("ETag"), stored.Header.Get("Last-Modified")
	task.Untrusted = s.page.Untrusted || filters.Origin(request.URL) != filters.Origin(s.page.URL)
	env := s.env
	if task.Script.Post { // It may not be safe to repeat.
		env.Rules = new(*env.Rules)
		env.Rules.Attempts = 1
	}
	a, err := env.Get(ctx, task, Address{s.page.URL, s.page.Login})
	switch {
	case err != nil:
		return nil, err
	case a.Transient() && filters.Host(request.URL) == filters.Host(s.page.URL):
		s.outage.Store(a.Result)
		fallthrough
	case a.Transient():
		return nil, temporary{errors.New(a.Detail)}
	case a.Reason != "" && a.Reason != filters.HTTPStatus:
		return nil, fmt.Errorf("%s (%s)", a.Reason, a.Detail)
	}
	return &render.Response{URL: a.URL, Status: a.Status, Header: a.Header, Body: a.Bytes}, nil
}
