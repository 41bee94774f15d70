package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/sitemap"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// A seam returns the queue from which a worker draws a crawl's visits.
type seam func(*testing.T, *crawl) fetch.Queue

// TestContract holds both implementations of [fetch.Queue] to the same behaviour.
func TestContract(t *testing.T) {
	t.Parallel()
	seams := map[string]seam{
		"in process": func(_ *testing.T, c *crawl) fetch.Queue { return c },
		"over NATS": func(t *testing.T, c *crawl) fetch.Queue {
			broker := at(startBroker(t))
			coordinate(t, broker, c)
			return hire(t, broker)
		},
	}
	terms := map[string]func(*testing.T, seam){
		"a visit arrives whole":                    visitArrivesWhole,
		"an outcome arrives whole":                 outcomeArrivesWhole,
		"an outcome of the largest body arrives":   largestBodyArrives,
		"a host has one lease at a time":           hostHasOneLease,
		"the delay runs from the response's end":   delayIsKept,
		"a report after the lease's end is lost":   staleReportIsDropped,
		"a lost visit costs no attempt":            lossCostsNoAttempt,
		"a visit that is always lost fails":        endlessLossFails,
		"a lease ends with its context":            leaseEndsWithContext,
		"a fetcher makes each request but once":    fetcherWorks,
		"the guard refuses a host that none named": guardRefuses,
	}
	for name, open := range seams {
		for term, check := range terms {
			t.Run(name+"/"+term, func(t *testing.T) {
				t.Parallel()
				check(t, open)
			})
		}
	}
}

func visitArrivesWhole(t *testing.T, open seam) {
	c := newCrawl(t)
	request := fetch.Request{
		URL: "https://a.test/100%?q=\xff", Purpose: fetch.ToRead, Expect: filters.Feed, MaxBody: 99,
		ETag: `W/"é"`, LastModified: "yesterday", Digest: []byte{0, 1}, Cookie: "a=b", Login: "user:password",
	}
	c.rules.Named.Add(request.URL)
	c.ask(request)
	got := take(t, open(t, c))
	want := fetch.Visit{
		Request: request, Settings: testSettings(), Header: http.Header{"X-Key": {"secret"}}, AllowPrivate: true,
		Fence: got.Fence, Deadline: got.Deadline,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func outcomeArrivesWhole(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/")
	// Only the instant crosses, as only the instant is stored.
	date, farDate := time.Unix(1_700_000_000, 0), time.Date(10000, 1, 1, 4, 0, 0, 0, time.UTC).Local()
	want := fetch.Outcome{
		Fence: take(t, queue).Fence, Took: time.Second, Since: time.Millisecond, Reason: filters.NoIndex, Detail: "not UTF-8: \xff",
		Status: http.StatusOK, Header: http.Header{"X-\xfe": {"\xff", ""}}, Cookies: []string{"a=b"}, Location: "http://b.test/",
		Kind: filters.Page, Digest: []byte{1}, Unchanged: true, Bytes: []byte{0},
		Page: &fetch.Page{
			Page:    page.Page{Title: "T", Links: []page.Link{{URL: "http://a.test/x", NoFollow: true}}, Published: date},
			Charset: "utf-8", Directives: politeness.Directives{NoIndex: true, Signals: []string{"noai"}},
			Body: new(storage.Compressor).Compress([]byte("<html>")), Anchors: []page.FeedLink{{URL: "http://a.test/feed"}},
		},
		Feed:    &feed.Feed{Title: "F", TTL: time.Hour, Entries: []storage.Entry{{ID: "1", Published: date, Enclosures: []storage.Enclosure{{Length: 7}}}}},
		Sitemap: &sitemap.Sitemap{Index: true, Entries: []sitemap.Entry{{URL: "http://a.test/y", LastMod: farDate}, {URL: "http://a.test/z"}}},
	}
	must(t, queue.Report(t.Context(), want))
	got := c.result().Outcome
	if got.Fence = want.Fence; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func largestBodyArrives(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/")
	body := make([]byte, testSettings().MaxBody)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	must(t, queue.Report(t.Context(), fetch.Outcome{Fence: take(t, queue).Fence, Status: http.StatusOK, Bytes: body}))
	if got := c.result().Bytes; !bytes.Equal(got, body) {
		t.Errorf("got %d bytes that differ from the %d sent", len(got), len(body))
	}
}

func hostHasOneLease(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/1", "http://a.test/2")
	first := take(t, queue)
	c.want("http://b.test/")
	if other := take(t, queue); other.URL != "http://b.test/" {
		t.Fatalf("leased %s while %s was out", other.URL, first.URL)
	}
	takeNothing(t, queue, glance)
	answer(t, queue, first, "")
	if next := take(t, queue); first.URL != "http://a.test/1" || next.URL != "http://a.test/2" {
		t.Errorf("leased %s and then %s", first.URL, next.URL)
	}
}

func delayIsKept(t *testing.T, open seam) {
	c := newCrawl(t, func(config *frontier.Rules) { config.Delay = glance })
	queue := open(t, c)
	c.want("http://a.test/1", "http://a.test/2")
	first := take(t, queue)
	ended := time.Now()
	answer(t, queue, first, "")
	take(t, queue)
	if gap := time.Since(ended); gap < glance {
		t.Errorf("the second visit came after %s, want %s", gap, glance)
	}
}

func staleReportIsDropped(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/1", "http://a.test/2")
	first := take(t, queue)
	answer(t, queue, first, "first")
	second := take(t, queue)
	answer(t, queue, first, "repeated")
	answer(t, queue, fetch.Visit{Fence: 1 << 40}, "never leased")
	answer(t, queue, second, "second")
	if got := c.result().Detail + ", " + c.result().Detail; got != "first, second" {
		t.Errorf("the results are %s", got)
	}
}

func lossCostsNoAttempt(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/")
	for range 10 {
		must(t, queue.Report(t.Context(), unsent(take(t, queue).Fence)))
	}
	lost := take(t, queue)
	must(t, queue.Report(t.Context(), fetch.Outcome{Fence: lost.Fence, Lost: true}))
	again := take(t, queue)
	answer(t, queue, again, "")
	if result := c.result(); again.URL != lost.URL || again.Fence == lost.Fence || again.Losses != 1 || result.Attempts != 1 || result.Failed() {
		t.Errorf("leased %+v again, with the result %+v", again, result)
	}
}

func endlessLossFails(t *testing.T, open seam) {
	c := newCrawl(t)
	queue := open(t, c)
	c.want("http://a.test/poison", "http://a.test/sound")
	visit := take(t, queue)
	for ; visit.URL == "http://a.test/poison" && visit.Losses < 10; visit = take(t, queue) {
		must(t, queue.Report(t.Context(), fetch.Outcome{Fence: visit.Fence, Lost: true}))
	}
	if result := c.result(); !result.Failed() || !strings.Contains(result.Detail, "workers died") || visit.URL != "http://a.test/sound" {
		t.Errorf("the result is %+v, and the next visit %s", result, visit.URL)
	}
}

func leaseEndsWithContext(t *testing.T, open seam) {
	queue := open(t, newCrawl(t))
	ctx, cancel := context.WithTimeout(t.Context(), glance)
	defer cancel()
	if _, err := queue.Lease(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}

func fetchFrom(t *testing.T, queue fetch.Queue) {
	fetcher := fetch.New(fetch.Options{})
	t.Cleanup(fetcher.Close)
	background(t, func(ctx context.Context) error { return fetcher.Work(ctx, queue, 4) })
}

func fetcherWorks(t *testing.T, open seam) {
	const pages = 50
	site, c := testweb.New(t, testweb.Routes{"*": testweb.Page("/next")}), newCrawl(t)
	c.rules.Named.Add(site.URL + "/")
	fetchFrom(t, open(t, c))
	for i := range pages {
		c.want(site.At(fmt.Sprint("/", i)))
	}
	for i := range pages {
		if p := c.result().Page; p == nil || p.Title != fmt.Sprint("/", i) || p.Links[0].URL != site.At("/next") {
			t.Fatalf("page %d is %+v", i, p)
		}
	}
	if hits := site.Hits(); len(hits) != pages || hits[0].Header.Get("X-Key") != "secret" {
		t.Errorf("the site had %d requests, the first with %v", len(hits), hits[0].Header)
	}
}

func guardRefuses(t *testing.T, open seam) {
	site, c := testweb.New(t, testweb.Routes{"*": testweb.Page()}), newCrawl(t)
	fetchFrom(t, open(t, c))
	c.want(site.At("/"))
	if result := c.result(); result.Reason != filters.PrivateAddress || len(site.Hits()) > 0 {
		t.Errorf("the result is %+v, after %d requests", result, len(site.Hits()))
	}
}
