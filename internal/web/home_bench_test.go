package web

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// BenchmarkHomePage times the home page over HTTP, with 100,000 items in 200
// feeds. While it is polling, every feed is polled without rest and has ten new
// items each time, which are also indexed.
func BenchmarkHomePage(b *testing.B) {
	const feeds, itemsEach = 200, 500
	body := "<p>" + strings.Repeat("A sentence of the kind that fills a <em>summary</em> in a feed. ", 16) + "</p>"
	var published atomic.Int64
	site := testweb.New(b, testweb.Routes{"/robots.txt": testweb.Text(""), "*": func(w http.ResponseWriter, r *http.Request) {
		items := make([]testweb.Item, 10)
		for i := range items {
			items[i] = testweb.Post(fmt.Sprint("new-", published.Add(1)))
			items[i].Description = body
		}
		testweb.Feed(items...)(w, r)
	}})
	g := newRig(b, rigOptions{allowPrivate: true})
	for feed := range feeds {
		items := entries(numbered(fmt.Sprint("Feed ", feed, " post"), itemsEach)...)
		for i := range items {
			items[i].Summary, items[i].Link = body, site.At(fmt.Sprint("/", feed, "/", i))
		}
		g.store(storage.Feed{URL: site.At(fmt.Sprint("/feed/", feed)), Tags: []string{fmt.Sprint("tag", feed%12)}, Hidden: feed%20 == 0}, items...)
	}
	<-g.Index.Refresh()

	measure := func(b *testing.B) {
		var took []time.Duration
		before := published.Load()
		for b.Loop() {
			start := time.Now()
			g.get("/").is(http.StatusOK, `rel="next"`)
			took = append(took, time.Since(start))
		}
		slices.Sort(took)
		b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
		b.ReportMetric(took[len(took)*99/100].Seconds()*1000, "p99-ms")
		b.ReportMetric(float64(published.Load()-before)/b.Elapsed().Seconds(), "polled-items/s")
	}
	b.Run("idle", measure)
	b.Run("polling", func(b *testing.B) {
		ctx, stop := context.WithCancel(b.Context())
		var polling sync.WaitGroup
		polling.Go(func() {
			for ctx.Err() == nil {
				if _, err := service.Run(ctx, g.Service, service.Poll{Options: crawler.PollOptions{Force: true}}, nil); err != nil && ctx.Err() == nil {
					b.Error(err)
					return
				}
			}
		})
		measure(b)
		stop()
		polling.Wait()
	})
}
