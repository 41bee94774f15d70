// Package web is the server and its guards. It puts together the reader, the
// crawl view, the JSON API and the metrics. Pages are rendered on the server,
// and work without their script.
package web

import (
	"cmp"
	"context"
	"errors"
	"log"
	"maps"
	"net"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/internal/mcp"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/api"
	"github.com/tiptoe/tiptoe/internal/web/crawlview"
	"github.com/tiptoe/tiptoe/internal/web/greader"
	"github.com/tiptoe/tiptoe/internal/web/reader"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// Config says what a Site shows, and to whom.
type Config struct {
	Service service.Client
	// Crawling makes the site read-only, and opens it on the crawl view.
	Crawling bool
	Log      service.Log

	Title  string
	Access Access
	// AgentWrites is nil unless agents may add and crawl.
	AgentWrites *mcp.Writes
}

const mcpPath = "/mcp"

// A Site is the handler of every route.
type Site struct {
	Config
	view    *view.View
	guesses *guessLimit
	fetches request.FetchLimit
	mux     *http.ServeMux
	handler http.Handler
}

// New returns a Site.
func New(config Config) (*Site, error) {
	config.Title = cmp.Or(config.Title, "tiptoe")
	config.Access.ReadOnly = config.Access.ReadOnly || config.Crawling
	if config.Access.ReadOnly {
		config.AgentWrites = nil
	}
	pages := view.Config{Service: config.Service, Title: config.Title, ReadOnly: config.Access.ReadOnly, Crawling: config.Crawling}
	v, err := view.New(pages, reader.Templates, crawlview.Templates)
	if err != nil {
		return nil, err
	}
	s := &Site{Config: config, view: v, guesses: &guessLimit{}, fetches: request.NewFetchLimit()}
	s.mux = s.routes()
	s.handler = s.guard(s.withAppsAndAgents(withCleanPath(s.mux)))
	return s, nil
}

func (s *Site) routes() *http.ServeMux {
	routes := request.Routes{
		"GET /healthz":       s.health,
		"GET /static/{name}": s.view.ServeAsset,
		"GET /robots.txt":    keepRobotsOut,
		"GET /":              nothingHere,
		// Left to itself, the mux would redirect these to a path with no base.
		"GET /t": nothingHere,
		"GET /f": nothingHere,
	}
	maps.Copy(routes, reader.Routes(s.view, s.fetches))
	maps.Copy(routes, crawlview.Routes(s.view))
	maps.Copy(routes, api.Routes(s.Service))
	if s.Crawling {
		routes["GET /{$}"] = routes["GET /crawl"]
	}
	mux := http.NewServeMux()
	for pattern, handle := range routes {
		mux.Handle(pattern, s.adapt(handle))
	}
	mux.Handle("GET /metrics", s.metrics())
	return mux
}

// adapt shows a handler's error as a page, or as JSON in the API.
func (s *Site) adapt(handle request.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, raw *http.Request) {
		r := request.New(raw)
		if err := handle(w, r); err != nil {
			if p := request.ProblemOf(err, raw, s.Log); request.IsAPI(raw) || s.view.RenderProblem(w, r, p) != nil {
				p.SendBare(w, raw)
			}
		}
	})
}

// withAppsAndAgents sends the paths of those two APIs to their handlers, and the rest to pages.
func (s *Site) withAppsAndAgents(pages http.Handler) http.Handler {
	agents := mcp.Handler(mcp.Config{Service: s.Service, ReadOnly: s.Access.ReadOnly, Writes: s.AgentWrites})
	apps := greader.New(greader.Config{Service: s.Service, Log: s.Log, Fetches: s.fetches, Password: s.Access.Password, ReadOnly: s.Access.ReadOnly, CheckSecret: s.checkSecret})
	// These go by the path as the guard saw it, before any cleaning.
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case greader.Handles(r.URL.Path):
			apps.ServeHTTP(w, r)
		case r.URL.Path == mcpPath:
			agents.ServeHTTP(w, r)
		default:
			pages.ServeHTTP(w, r)
		}
	})
}

// withCleanPath drops the doubled slashes and dots of a path, for which the
// mux would redirect to a path with no base.
func withCleanPath(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r = r.Clone(r.Context())
		r.URL = r.URL.JoinPath()
		next.ServeHTTP(w, r)
	})
}

// ServeHTTP implements [http.Handler].
func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) { s.handler.ServeHTTP(w, r) }

// EndCrawl makes the crawl view show that its crawl has ended. If a browser is
// following the crawl, it waits a moment for that to fetch the final figures.
func (s *Site) EndCrawl(ctx context.Context) {
	if s.Crawling {
		s.view.EndCrawl(ctx)
	}
}

// Serve answers on listener until ctx ends, and closes it.
func (s *Site) Serve(ctx context.Context, listener net.Listener) error {
	const grace = 2 * time.Second
	server := &http.Server{
		Handler:           s,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       time.Minute,
		WriteTimeout:      request.FetchWait + time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          log.New(warnings{s.Log}, "", 0),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}
	ending, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = server.Shutdown(ending) // Whatever outlasts the grace is cut off.
	_ = server.Close()
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// warnings passes the HTTP server's own complaints to a Log.
type warnings struct{ log service.Log }

func (w warnings) Write(line []byte) (int, error) {
	w.log.Warn("%s", line[:max(len(line)-1, 0)])
	return len(line), nil
}

func (s *Site) health(w http.ResponseWriter, r *request.Request) error {
	if _, err := service.Get(r.Context(), s.Service, service.Stats{}); err != nil {
		return err
	}
	return request.SendText(w, "ok\n")
}

func keepRobotsOut(w http.ResponseWriter, _ *request.Request) error {
	return request.SendText(w, "User-agent: *\nDisallow: /\n")
}

func nothingHere(_ http.ResponseWriter, r *request.Request) error {
	return request.NotFound("There is nothing at %s.", r.URL.Path)
}
