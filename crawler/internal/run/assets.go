package run

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/render"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxCached bounds the bytes that one run keeps for its pages' scripts.
	maxCached = 128 << 20
	// dataLifetime is how long one page's data, such as a menu, also serves the next.
	dataLifetime = 10 * time.Minute
	// maxStoredScript is the largest script that is kept for a later run.
	maxStoredScript = 16 << 20
)

// assets holds the answers to the requests of one run's scripts. Its zero value is empty.
type assets struct {
	mu      sync.Mutex
	entries map[string]*asset
	size    int
}

// An asset is ready when done is closed.
type asset struct {
	done     chan struct{}
	response *render.Response
	err      error
	// These are set once it is in the cache for good.
	size    int
	expires time.Time // zero for a script or a style sheet
}

// A temporary error is not remembered.
type temporary struct{ error }

// get returns the answer to a request, and calls fetch if no other page has or is about to.
func (c *assets) get(ctx context.Context, request render.Request, fetch func() (*render.Response, error)) (*render.Response, error) {
	if request.Method != http.MethodGet {
		return fetch()
	}
	key := cacheKey(request)
	for {
		a, isNew := c.claim(key)
		if isNew {
			a.response, a.err = fetch()
			c.settle(key, a, request, ctx.Err() == nil)
			return a.response, a.err
		}
		select {
		case <-a.done:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if a.size > 0 {
			return a.response, a.err
		}
	}
}

// cacheKey leaves out the page that asks, but not the headers that may change the answer.
func cacheKey(request render.Request) string {
	header := request.Header.Clone()
	header.Del("Referer")
	if request.Asset {
		header = http.Header{"Origin": header["Origin"]}
	}
	return fmt.Sprint(request.URL, header)
}

func (c *assets) claim(key string) (a *asset, isNew bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if a = c.entries[key]; a != nil && (a.expires.IsZero() || time.Now().Before(a.expires)) {
		return a, false
	}
	if c.entries == nil {
		c.entries = map[string]*asset{}
	}
	c.remove(key)
	c.entries[key] = &asset{done: make(chan struct{})}
	return c.entries[key], true
}

// settle keeps an answer if it may serve another page, and wakes those that wait for it.
func (c *assets) settle(key string, a *asset, request render.Request, complete bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(a.done)
	private := a.err == nil && !request.Asset && strings.Contains(a.response.Header.Get("Cache-Control"), "no-store")
	if !complete || private || errors.As(a.err, &temporary{}) {
		c.remove(key)
		return
	}
	const overhead = 1024
	size := overhead + len(key)
	if a.err == nil {
		size += len(a.response.Body)
	}
	// Data makes room first, since scripts are what every page needs.
	for _, scriptsToo := range []bool{false, true} {
		for other, entry := range c.entries {
			if c.size+size <= maxCached {
				break
			}
			if entry.size > 0 && (scriptsToo || !entry.expires.IsZero()) {
				c.remove(other)
			}
		}
	}
	if a.size, c.size = size, c.size+size; !request.Asset {
		a.expires = time.Now().Add(dataLifetime)
	}
}

func (c *assets) remove(key string) {
	if a := c.entries[key]; a != nil {
		c.size -= a.size
		delete(c.entries, key)
	}
}

// revalidate gets a script or a style sheet, unless the copy from an earlier run is still good.
func (s *scripts) revalidate(ctx context.Context, request render.Request) (*render.Response, error) {
	stored, _ := s.env.DB.Script(request.URL) // Without it, the request is merely unconditional.
	response, err := s.get(ctx, request, stored)
	if err != nil {
		return nil, err
	}
	const day = 24 * time.Hour
	if response.Status == http.StatusNotModified && stored.URL != "" {
		response = &render.Response{URL: response.URL, Status: http.StatusOK, Header: stored.Header, Body: stored.Body}
		if time.Since(stored.UsedAt) < day {
			return response, nil
		}
	}
	header := response.Header
	if response.Status == http.StatusOK && header.Get("ETag")+header.Get("Last-Modified") != "" &&
		len(response.Body) <= maxStoredScript && !strings.Contains(header.Get("Cache-Control"), "no-store") {
		script := storage.Script{URL: request.URL, Header: header, Body: response.Body, UsedAt: time.Now().Truncate(time.Second)}
		s.env.Writer.Submit(writer.Change{Size: len(script.Body), Apply: func(tx *storage.Tx) { tx.PutScript(script) }})
	}
	return response, nil
}
