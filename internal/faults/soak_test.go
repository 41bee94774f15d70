//go:build linux

package faults

import (
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

var (
	soak     = flag.Duration("soak", 3*time.Second, "how long to soak a crawl and a server")
	timeouts = flag.Bool("timeouts", false, "let the soak's stalled requests time out, which needs an idle machine")
)

const (
	soakHosts      = 8
	soakDelay      = 20 * time.Millisecond
	soakRetryAfter = 200 * time.Millisecond
	soakStall      = 300 * time.Millisecond
)

// unruly makes one answer in six go wrong, in a way chosen at random.
func unruly(sound http.HandlerFunc) http.HandlerFunc {
	faults := []http.HandlerFunc{
		web.Status(500),
		web.With("Retry-After", fmt.Sprint(soakRetryAfter.Seconds()), web.Status(429)),
		web.With("Content-Encoding", "gzip", web.Text("\x1f\x8b garbled")),
		web.With("Content-Length", "9999", web.Text("<html>cut short")),
		func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		func(http.ResponseWriter, *http.Request) {
			time.Sleep(soakStall)
			panic(http.ErrAbortHandler)
		},
	}
	var mu sync.Mutex
	random := rand.New(rand.NewPCG(1, 2))
	return func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		pick := random.IntN(6 * len(faults))
		mu.Unlock()
		if pick < len(faults) {
			faults[pick](w, r)
		} else {
			sound(w, r)
		}
	}
}

func TestSoakACrawl(t *testing.T) {
	t.Parallel()
	sites, seeds := hosts(t, soakHosts, web.Routes{"*": unruly(tree(math.MaxInt32, func(n int) string {
		return prose(n) + fmt.Sprintf(`<a href="http://host%d.invalid/%d">elsewhere</a>`, n%1000, n)
	}))})
	p := newSoakPlace(t)
	c := p.command(append([]string{"crawl", "--listen", "127.0.0.1:0", "--attempts", "20"}, seeds...)...).begin(t)
	soakProcess(p, c, sites, 130)
}

// TestSoakAServer has it poll feeds, lists and watched pages, keep to schedules, deliver
// to a webhook and a command, and run another command's crawl, all on the same hosts.
func TestSoakAServer(t *testing.T) {
	t.Parallel()
	var serial atomic.Int64
	changing := func(version func(n int) http.HandlerFunc) http.HandlerFunc {
		return unruly(func(w http.ResponseWriter, r *http.Request) { version(int(serial.Add(1)/50))(w, r) })
	}
	sites, seeds := hosts(t, soakHosts, web.Routes{
		"/feed":       changing(func(n int) http.HandlerFunc { return web.Feed(web.Post(fmt.Sprint(n))) }),
		"/list":       changing(func(n int) http.HandlerFunc { return listPage(n, n+4) }),
		"/watched":    changing(watchedPage),
		"/docs/":      web.Page("price"),
		"/docs/price": changing(watchedPage),
		"*":           unruly(tree(math.MaxInt32, prose)),
	})
	p := newSoakPlace(t)
	p.run(append([]string{"add", "--no-fetch"}, at(sites, "/feed")...)...)
	p.run(append([]string{"add", "--no-fetch", "--select", "li.post"}, at(sites, "/list")...)...)
	p.run(append([]string{"add", "--no-fetch", "--watch"}, at(sites, "/watched")...)...)
	p.run("rules", "add", "star", "--match", "graft", "--mark", "starred")
	var posts atomic.Int64
	var calm atomic.Bool
	hook := addWebhook(p, func(take http.HandlerFunc) http.HandlerFunc {
		return func(w http.ResponseWriter, r *http.Request) {
			if posts.Add(1)%3 == 1 && !calm.Load() {
				w.WriteHeader(http.StatusServiceUnavailable)
			} else {
				take(w, r)
			}
		}
	})

	server := p.command(append(serveArgs(), "--min-interval", "100ms", "--max-interval", "300ms", "--exec", execLine)...).begin(t)
	server.address()
	p.run(append([]string{"crawl", "--every", "1s", "--no-sitemaps"}, at(sites, "/docs/")...)...)
	beside := p.command(append([]string{"crawl", "--attempts", "20"}, seeds[:soakHosts/2]...)...).begin(t)
	if !beside.await(soakDelay, func() bool { return len(sites[0].Hits("/1")) > 0 }) {
		t.Fatalf("%v\n%s", beside.ProcessState, &beside.stderr)
	}
	soakProcess(p, server, sites, 0, beside)

	// What the stop left undelivered comes with the next poll.
	calm.Store(true)
	p.run("poll", "--exec", execLine, web.New(t, web.Routes{"/": web.Feed(web.Post("last"))}).At("/"), "--timeout", "10m")
	hook.wantAllDelivered(p)
}

func newSoakPlace(t *testing.T) *place {
	p := newPlace(t)
	p.env = append(p.env, "TIPTOE_DELAY="+soakDelay.String(), "TIPTOE_PAUSE=50ms")
	if *timeouts {
		p.env = append(p.env, "TIPTOE_TIMEOUT="+(soakStall*5/6).String())
	}
	return p
}

// A gauge is what a process holds at one moment.
type gauge struct{ goroutines, descriptors, memory int }

// soakProcess watches a process for leaks, and then stops its clients and it.
func soakProcess(p *place, c *process, sites []*web.Site, wantStatus int, clients ...*process) {
	t, address := p.t, c.address()
	c.await(soakDelay, func() bool {
		return !slices.ContainsFunc(sites, func(site *web.Site) bool { return len(site.Paths()) == 0 })
	})
	var gauges []gauge
	began := time.Now()
	lasted := c.await(100*time.Millisecond, func() bool {
		if g := measure(c, address); g.goroutines > 0 && g.memory > 0 {
			gauges = append(gauges, g)
		}
		return time.Since(began) > *soak && len(gauges) >= 8
	})
	for _, client := range clients {
		client.stop()
	}
	if c.stop(); !lasted || c.ProcessState.ExitCode() != wantStatus {
		t.Fatalf("%v\n%s", c.ProcessState, &c.stderr)
	}
	p.run("db", "verify")

	requests := 0
	for _, site := range sites {
		requests += len(site.Hits())
		// A request that timed out has no end that both sides agree on.
		if !*timeouts {
			wantNoneEarly(t, site.Hits())
		}
	}
	// A leak raises the floor. The first quarter is left to warm up, for which the heap needs longer.
	quarter := len(gauges) / 4
	early, late := floor(gauges[quarter:2*quarter]), floor(gauges[3*quarter:])
	t.Logf("%d requests; goroutines, descriptors and bytes went from %v to %v", requests, early, late)
	grew := *soak >= time.Minute && late.memory > early.memory+48<<20
	if grew || late.goroutines > early.goroutines+16*soakHosts || late.descriptors > early.descriptors+6*soakHosts {
		t.Errorf("a leak: from %+v to %+v", early, late)
	}
}

func wantNoneEarly(t *testing.T, hits []web.Hit) {
	for i, hit := range hits[:max(len(hits)-1, 0)] {
		gap := soakDelay
		if hit.Status == http.StatusTooManyRequests {
			gap = soakRetryAfter
		}
		if next := hits[i+1]; hit.Status != 0 && next.Start.Sub(hit.End) < gap {
			t.Errorf("%s came %s after HTTP %d of %s", next.Path, next.Start.Sub(hit.End), hit.Status, hit.Path)
		}
	}
}

func floor(gauges []gauge) gauge {
	least := gauges[0]
	for g := range slices.Values(gauges) {
		least = gauge{min(least.goroutines, g.goroutines), min(least.descriptors, g.descriptors), min(least.memory, g.memory)}
	}
	return least
}

func measure(c *process, address string) (g gauge) {
	response, err := (&http.Client{Timeout: 10 * time.Second}).Get(address + "metrics")
	if err != nil {
		return g
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	_, count, _ := strings.Cut(string(metrics), "\ngo_goroutines ")
	_, _ = fmt.Sscan(count, &g.goroutines) // Zero is passed over.
	descriptors, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", c.Process.Pid))
	g.descriptors, g.memory = len(descriptors), c.anonymousMemory()
	return g
}
