package web

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// titles follows a listing's Link headers to its end.
func (g *rig) titles(path string) (titles []string) {
	g.t.Helper()
	for path != "" {
		answer := g.get(path).is(http.StatusOK)
		var records []struct{ Title string }
		must(g.t, json.Unmarshal([]byte(answer.body), &records))
		for _, record := range records {
			titles = append(titles, record.Title)
		}
		path, _, _ = strings.Cut(strings.TrimPrefix(answer.header.Get("Link"), "<"), ">")
	}
	return titles
}

func TestAPIFiltersAndPages(t *testing.T) {
	g := library(t, rigOptions{})
	edited := entries("Winter release")
	edited[0].Title = "Spring release"
	g.store(storage.Feed{URL: "https://code.example/feed", Title: "Code", Tags: []string{"tech"}}, edited...)
	for path, want := range map[string][]string{
		"/api/v1/items?limit=1":                          {"Heron at dawn", "Spring release", "Winter chatter", "Winter wren"},
		"/api/v1/items?tag=tech&limit=1":                 {"Spring release", "Winter chatter"},
		"/api/v1/items?since=90m&tag=nature":             {"Heron at dawn"},
		"/api/v1/items?after=3":                          {"Winter chatter"},
		"/api/v1/items?feed=code.example/feed&revisions": {"Spring release", "Winter release"},
		"/api/v1/search?query=winter&limit=1":            {"Winter chatter", "Winter wren"},
		"/api/v1/search?query=winter&tag=nature":         {"Winter wren"},
		"/api/v1/feeds?tag=tech&limit=1":                 {"", "Code"},
		"/api/v1/feeds?status=failed":                    nil,
	} {
		if got := slices.Sorted(slices.Values(g.titles(path))); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
	g.get("/api/v1/pages").is(http.StatusOK, "[]")
	g.get("/api/v1/stats").is(http.StatusOK, `"items":4`, `"subscribed":3`, `"workers":[]`)
	g.get("/api/v1/items?feed="+url.QueryEscape("https://none.example/")).is(http.StatusNotFound, `{"error":`)
	g.get("/api/v1/nothing").is(http.StatusNotFound, `{"error":`)
	g.get("/metrics").is(http.StatusOK, `tiptoe_subscriptions{status="ok"} 3`, "tiptoe_items 4", "go_goroutines")
}

func TestWorkersAreShown(t *testing.T) {
	progress := crawler.Progress{Workers: []crawler.Worker{{Name: "north", Busy: 2, Concurrency: 8, Visits: 1200}, {Name: "south", Problem: "its clock is wrong"}}}
	site, err := New(Config{Service: withProgress{newRig(t, rigOptions{}).Service, progress}, Log: strictLog{t}})
	must(t, err)
	server := httptest.NewServer(site)
	defer server.Close()
	g := &rig{t: t, url: server.URL}
	g.get("/metrics").is(http.StatusOK, "tiptoe_workers 2", `tiptoe_worker_visits_total{worker="north"} 1200`, `tiptoe_worker_usable{worker="south"} 0`)
	g.get("/crawl").is(http.StatusOK, "2 of 8", "its clock is wrong")
}

// withProgress is a service whose crawler reports a given progress.
type withProgress struct {
	*service.Service
	progress crawler.Progress
}

func (s withProgress) Do(ctx context.Context, call service.Call) error {
	if progress, ok := call.Result.(*crawler.Progress); ok {
		*progress = s.progress
		return nil
	}
	return s.Service.Do(ctx, call)
}
