//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/testweb"
)

// clusterBenchRoutes returns a site of so many pages, each of about 30 KB with 40 links.
func clusterBenchRoutes(pages int, latency time.Duration) testweb.Routes {
	random, routes := rand.New(rand.NewPCG(1, 2)), testweb.Routes{}
	words := make([]string, 2000)
	for i := range words {
		words[i] = fmt.Sprintf("%x", random.Uint64()>>(24+random.IntN(32)))
	}
	for page := range pages {
		var body strings.Builder
		for link := range 40 {
			fmt.Fprintf(&body, `<p class="text"><a href="/%d">more</a>`, (page*8+link)%pages)
			for range 100 {
				body.WriteString(" " + words[random.IntN(1+random.IntN(len(words)))])
			}
		}
		text := body.String()
		routes[fmt.Sprint("/", page)] = func(w http.ResponseWriter, r *http.Request) {
			time.Sleep(latency)
			// The host makes each body distinct, so that each is stored.
			testweb.HTML("<title>"+r.Host+r.RequestURI+"</title>", text)(w, r)
		}
	}
	routes["/"] = routes["/0"]
	return routes
}

// clusterBroadRoutes returns a site whose pages each have 49 new links to hosts that are out of scope.
func clusterBroadRoutes(pages int) testweb.Routes {
	routes := testweb.Routes{}
	for page := range pages {
		routes[fmt.Sprint("/", page)] = func(w http.ResponseWriter, r *http.Request) {
			links := []string{fmt.Sprint("/", (2*page)%pages), fmt.Sprint("/", (2*page+1)%pages)}
			for range 49 {
				links = append(links, fmt.Sprintf("http://host%d.invalid/2024/article-%d.html", rand.IntN(20_000), rand.IntN(1e9)))
			}
			testweb.Page(links...)(w, r)
		}
	}
	routes["/"] = routes["/0"]
	return routes
}

// clusterBenchCrawl crawls fresh sites to their end. It returns the process, and
// the sites' own account of how many pages they served and over what time.
func clusterBenchCrawl(b *testing.B, hosts int, routes testweb.Routes, flags ...string) (crawl *clusterProcess, pages float64, took time.Duration) {
	sites := clusterSites(b, hosts, routes)
	if len(sites) < hosts {
		b.Skip("this system has too few loopback addresses")
	}
	args := append([]string{"crawl", "--delay", "0", "--db", filepath.Join(b.TempDir(), "bench.db")}, flags...)
	crawl = startClusterProcess(b, "tiptoe", append(args, clusterSeeds(sites)...)...)
	crawl.exits(exitDone)
	first, last := time.Now(), time.Time{}
	for _, site := range sites {
		hits := site.Hits()
		if len(site.Paths()) != len(routes) {
			b.Fatalf("%s served %d pages, want %d", site.URL, len(site.Paths()), len(routes))
		}
		if start := hits[0].Start; start.Before(first) {
			first = start
		}
		if end := hits[len(hits)-1].End; end.After(last) {
			last = end
		}
	}
	return crawl, float64(hosts * len(routes)), last.Sub(first)
}

// BenchmarkClusterCPU measures each process's processor time per page, against
// sites that answer at once. Run it with -benchtime 1x.
func BenchmarkClusterCPU(b *testing.B) {
	const hosts = 64
	routes := clusterBenchRoutes(300, 0)
	perPage := func(b *testing.B, role string, p *clusterProcess, pages float64) {
		b.ReportMetric(float64(p.cpu().Microseconds())/pages, role+"-µs/page")
	}
	b.Run("alone", func(b *testing.B) {
		for b.Loop() {
			crawl, pages, _ := clusterBenchCrawl(b, hosts, routes)
			perPage(b, "crawl", crawl, pages)
		}
	})
	for name, routes := range map[string]testweb.Routes{"cluster": routes, "broad": clusterBroadRoutes(100)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				broker := startClusterBroker(b)
				worker := broker.worker()
				coordinator, pages, took := clusterBenchCrawl(b, hosts, routes, "--nats", broker.url)
				perPage(b, "coordinator", coordinator, pages)
				perPage(b, "worker", worker, pages)
				perPage(b, "broker", broker.clusterProcess, pages)
				b.ReportMetric(pages/took.Seconds(), "pages/s")
			}
		})
	}
}

// BenchmarkClusterWorkers measures pages a second with workers of 8 slots each,
// against sites that take 100 ms a page. At best, each worker makes 80.
func BenchmarkClusterWorkers(b *testing.B) {
	routes := clusterBenchRoutes(15, 100*time.Millisecond)
	for _, workers := range []int{1, 2, 4} {
		b.Run(fmt.Sprint("workers=", workers), func(b *testing.B) {
			for b.Loop() {
				broker := startClusterBroker(b)
				for range workers {
					broker.worker("--concurrency", "8")
				}
				_, pages, took := clusterBenchCrawl(b, 64, routes, "--nats", broker.url)
				b.ReportMetric(pages/took.Seconds(), "pages/s")
			}
		})
	}
}
