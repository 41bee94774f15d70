package crawl

import (
	"context"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/render"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxToRender is how many fetched pages may wait for the browser before the crawl stops fetching.
	maxToRender = 2 * render.MaxTabs
	// maxShellBytes bounds the documents that are kept for their routes.
	maxShellBytes = 16 << 20
)

// A renderer stands between the frontier and a crawl's steps. It holds back the
// result of a page that is to be rendered, and hands on that of the rendered document.
type renderer struct {
	env    *run.Env
	output *output

	mu sync.Mutex
	// shells holds the documents that have routes, so that each is fetched once for them all.
	shells     map[string]*frontier.Result
	shellBytes int
}

func newRenderer(env *run.Env, o *output) *renderer {
	return &renderer{env: env.WithScriptCache(), output: o, shells: map[string]*frontier.Result{}}
}

// intercept makes a task's results go through the renderer, if its rules ask for that.
func (w *renderer) intercept(r *request, task *frontier.Task) {
	if task.Rules.Settings.Render.Mode == storage.RenderNever {
		return
	}
	asked, ctx := *task, r.host.Context()
	task.Done = func(result *frontier.Result) {
		stored, _ := w.env.DB.Page(r.record.ID) // Without it, there is merely nothing to compare with.
		served := result
		if result.NotModified() && stored.URL != "" {
			served = w.reread(ctx, asked, stored, result)
		}
		if served.Page == nil || served.Page.ToRender == nil || ctx.Err() != nil {
			asked.Done(result)
			return
		}
		// This returns at once, and so ends the lease of the host, which the scripts need.
		w.output.countRendering(1)
		go func() {
			defer w.output.countRendering(-1)
			if rendered, err := w.env.Render(ctx, asked, served); err == nil { // Else it was withdrawn.
				w.keepShell(asked.URL, served, rendered)
				asked.Done(choose(stored, result, rendered))
			}
		}()
	}
}

// reread returns the result that a page gave when it was stored. A shell that
// is not modified must run again, since its data may be.
func (w *renderer) reread(ctx context.Context, task frontier.Task, stored storage.Page, notModified *frontier.Result) *frontier.Result {
	body, err := w.env.DB.Body(stored.Raw().SHA256)
	if err != nil {
		return notModified
	}
	result := *notModified
	result.Outcome = fetch.Outcome{Kind: filters.Page, Status: stored.Status, Header: http.Header{}}
	maps.Copy(result.Header, stored.Header)
	for _, name := range directiveHeaders {
		if values := notModified.Header[name]; values != nil {
			result.Header[name] = values
		}
	}
	w.env.Fetcher.Route(ctx, &fetch.Visit{Request: task.Request, Settings: task.Rules.Settings}, &result.Outcome, body)
	return &result
}

// choose returns the result to record for a page that was fetched and then rendered.
func choose(stored storage.Page, fetched, rendered *frontier.Result) *frontier.Result {
	switch p := rendered.Page; {
	case p == nil || !stored.Rendered():
	case p.Incomplete && (!p.Rendered || p.TextSize < stored.TextSize/2):
		// As after any failure, the stored page stays, and the next run tries again.
		rendered.Page, rendered.Reason = nil, filters.Network
	case fetched.NotModified() && rendered.Reason == "" && p.Fingerprint == stored.Fingerprint:
		return fetched
	}
	return rendered
}

// keepShell keeps a document if its rendering links to routes in it.
func (w *renderer) keepShell(url string, served, rendered *frontier.Result) {
	if rendered.Page == nil {
		return
	}
	document, _, _ := strings.Cut(url, "#")
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, link := range rendered.Page.Links {
		if w.shells[document] == nil && w.shellBytes < maxShellBytes && strings.HasPrefix(link.URL, document+"#") {
			w.shells[document] = served
			w.shellBytes += len(served.Page.ToRender)
		}
	}
}

// reuseShell answers the task for a route with its document, if that is kept, and reports whether it did.
func (w *renderer) reuseShell(task frontier.Task) bool {
	document, _, isRoute := strings.Cut(task.URL, "#")
	if !isRoute || task.Rules.Settings.Render.Mode == storage.RenderNever {
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	shell := w.shells[document]
	if shell != nil {
		go task.Done(new(*shell)) // The caller holds the crawl's lock.
	}
	return shell != nil
}

// startsRendering reports whether a seed that was crawled before is now to be
// rendered in another way. Its stored pages must then be visited again.
func (c *Crawl) startsRendering(ctx context.Context) (bool, error) {
	wanted := map[string]storage.Rendering{}
	for _, seed := range c.scope.Seeds() {
		if how := seed.Stored.Network.Render; how.Mode != storage.RenderNever {
			wanted[seed.Stored.URL] = how
		}
	}
	if len(wanted) == 0 {
		return false, nil
	}
	for before, err := range c.env.DB.Seeds(ctx) {
		if how, ok := wanted[before.URL]; err != nil || ok && how != before.Network.Render {
			return true, err
		}
	}
	return false, nil
}

// addSeedRoutes queues the routes with which seeds were given.
func (c *Crawl) addSeedRoutes(b *batch) {
	for _, seed := range c.options.Seeds {
		address, err := run.ParseAddress(seed.URL)
		if route := filters.FragmentRoute(seed.URL); err == nil && route != "" && seed.Network.Render.Mode != storage.RenderNever {
			c.links.add(b, storage.URL{URL: address.URL + route}, nil)
		}
	}
}

// countRendering counts the pages that are with the renderer, against the crawl's limit.
func (o *output) countRendering(pages int) { o.update(func() { o.rendering += pages }) }

func (o *output) awaitRendering() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.rendering > 0 {
		o.changed.Wait()
	}
}

func (s *Summary) countScripts(p *fetch.Page) {
	switch {
	case p.Rendered:
		s.Rendered++
	case p.Incomplete:
		s.NotRendered++
	case p.NeedsScripts:
		s.NeedScripts++
	}
}
