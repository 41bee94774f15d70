package run

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tiptoe/tiptoe/crawler/internal/render"
)

func TestWhatServesAnotherPage(t *testing.T) {
	noStore := &render.Response{Header: http.Header{"Cache-Control": {"no-store"}}}
	for name, c := range map[string]struct {
		request  render.Request
		response *render.Response
		err      error
		fetches  int
	}{
		"data":            {render.Request{Method: http.MethodGet}, &render.Response{}, nil, 1},
		"no-store data":   {render.Request{Method: http.MethodGet}, noStore, nil, 2},
		"no-store script": {render.Request{Method: http.MethodGet, Asset: true}, noStore, nil, 1},
		"a POST":          {render.Request{Method: http.MethodPost}, &render.Response{}, nil, 2},
		"a refusal":       {render.Request{Method: http.MethodGet}, nil, errors.New("robots"), 1},
		"an outage":       {render.Request{Method: http.MethodGet}, nil, temporary{errors.New("timeout")}, 2},
	} {
		var cache assets
		fetches := 0
		for _, page := range []string{"/a", "/b"} {
			c.request.Header = http.Header{"Referer": {page}}
			response, err := cache.get(t.Context(), c.request, func() (*render.Response, error) {
				fetches++
				return c.response, c.err
			})
			if response != c.response || !errors.Is(err, c.err) {
				t.Errorf("%s: got %v, %v", name, response, err)
			}
		}
		if fetches != c.fetches {
			t.Errorf("%s was fetched %d times, want %d", name, fetches, c.fetches)
		}
	}
}

func TestTheCacheIsBounded(t *testing.T) {
	var cache assets
	large := &render.Response{Body: make([]byte, maxCached/3)}
	for _, url := range []string{"script", "a", "b", "c"} {
		request := render.Request{URL: url, Method: http.MethodGet, Asset: url == "script"}
		if _, err := cache.get(t.Context(), request, func() (*render.Response, error) { return large, nil }); err != nil {
			t.Fatal(err)
		}
	}
	if cache.size > maxCached || cache.entries[cacheKey(render.Request{URL: "script", Asset: true})] == nil {
		t.Errorf("it holds %d bytes in %v", cache.size, cache.entries)
	}
}
