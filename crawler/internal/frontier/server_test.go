package frontier

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

func homes(format string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprintf(format, i))
	}
	return urls
}

func (w *world) shareAnAddress() {
	w.config.Lookup = func(context.Context, string) []netip.Addr { return []netip.Addr{netip.MustParseAddr("192.0.2.1")} }
}

func TestDomainOf(t *testing.T) {
	for name, want := range map[string]string{
		"a.b.example.org.": "example.org", "ann.github.io": "github.io", "github.io": "github.io", "www.bbc.co.uk": "bbc.co.uk",
		"b.s3.amazonaws.com": "amazonaws.com", "a.site.localhost": "site.localhost", "intranet": "intranet", "co.uk": "co.uk",
	} {
		if got := domainOf(name); got != want {
			t.Errorf("%s: got %s; want %s", name, got, want)
		}
	}
}

func TestAServerGetsTenRequestsInADelay(t *testing.T) {
	for _, format := range []string{"http://site%d.example/", "http://u%d.github.io/"} {
		simulate(t, func(w *world) {
			if !strings.Contains(format, "github") {
				w.shareAnAddress()
			}
			w.run(homes(format, 50)...)
			for i, v := range w.visits {
				if want := time.Duration(i) * time.Second / 10; v.start != want {
					t.Fatalf("%s: request %d at %s; want %s", format, i, v.start, want)
				}
			}
		})
	}
}

func TestRefusalsFromAFewHostsPauseTheirDomain(t *testing.T) {
	simulate(t, func(w *world) {
		w.shareAnAddress()
		w.answer = func(url string) *fetch.Outcome {
			if strings.Contains(url, "github.io") {
				return status(429, "Retry-After", "86400")
			}
			return nil
		}
		w.run(append(homes("http://u%d.github.io/", 30), "http://neighbour.example/")...)
		if len(w.visits) != 3+2 {
			t.Errorf("%d requests; want 3, and the neighbour's 2", len(w.visits))
		}
		w.wantReason("http://neighbour.example/", "", "")

		w.run("http://new.github.io/")
		w.wantLog("")
		w.wantReason("http://new.github.io/", filters.HostPaused, "refusals from 3 hosts of github.io")
		time.Sleep(maxDomainPause)
		if w.run("http://new.github.io/"); len(w.visits) != 1 {
			t.Errorf("%d requests after the pause", len(w.visits))
		}
	})
}

func TestFailuresAndNeighboursPauseNoOtherHost(t *testing.T) {
	simulate(t, func(w *world) {
		w.shareAnAddress()
		w.answer = func(url string) *fetch.Outcome {
			switch {
			case strings.Contains(url, "//down"):
				return status(500)
			case strings.Contains(url, "//busy"):
				return status(429, "Retry-After", "3600")
			}
			return nil
		}
		sound := numbered("http://sound.github.io/", 20)
		w.run(slices.Concat(homes("http://down%d.github.io/", 5), homes("http://busy%d.example/", 5), sound)...)
		for _, url := range sound {
			w.wantReason(url, "", "")
		}
	})
}

func TestASiteAndItsTwinShareOnePace(t *testing.T) {
	simulate(t, func(w *world) {
		w.took = 100 * time.Millisecond
		w.serve(map[string]*fetch.Outcome{
			"http://a.test/robots.txt": rules("User-agent: *\nCrawl-delay: 5"), "http://www.a.test/busy": status(429, "Retry-After", "3600"),
		})
		w.run("http://a.test/1", "http://www.a.test/1", "http://a.test/2", "http://www.a.test/2")
		for i := 2; i < len(w.visits); i++ {
			if gap := w.visits[i].start - w.visits[i-1].end; gap != 5*time.Second {
				t.Errorf("%s came after %s", w.visits[i].URL, gap)
			}
		}
		w.run("http://www.a.test/busy")
		w.run("http://a.test/3")
		w.wantReason("http://a.test/3", filters.HostPaused, "Retry-After")
	})
}

func TestFailedProbesUseNoAttempts(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.MaxWait = 24 * time.Hour
		w.answer = func(url string) *fetch.Outcome {
			if !strings.HasSuffix(url, ".txt") && time.Since(w.began) < time.Hour {
				return status(503)
			}
			return nil
		}
		w.run(numbered("http://a/", 3)...)
		for url := range w.results {
			w.wantReason(url, "", "")
		}
	})
}

func TestARunOfChallengesPausesTheHost(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.MaxWait = time.Second
		w.robots["http://a"] = storage.Robots{Body: []byte("User-agent: *\nDisallow: /no"), FetchedAt: time.Now().Add(-2 * robotsLife)}
		w.answer = func(string) *fetch.Outcome { return &fetch.Outcome{Status: 200, Reason: filters.Challenge} }
		w.run("http://a/no", "http://a/1", "http://a/2", "http://a/3", "http://a/4")
		w.wantLog("a/robots.txt@0s a/1@1s a/2@2s a/3@3s")
		w.wantReason("http://a/no", filters.RobotsDisallow, "")
		w.wantReason("http://a/4", filters.HostPaused, "challenges")
	})
}

func TestWhatIsNotTheHostsFailure(t *testing.T) {
	for attempts, outcome := range map[int]*fetch.Outcome{
		3:             {Reason: filters.Network, ByProxy: true},
		3 + maxLosses: {Reason: filters.Network, Unprocessed: true},
	} {
		simulate(t, func(w *world) {
			w.robots["http://a"] = storage.Robots{FetchedAt: time.Now()}
			w.answer = func(string) *fetch.Outcome { return new(*outcome) }
			w.run(numbered("http://a/", 5)...)
			if host := w.hosts["a"]; host.Failures != 0 || !host.PausedUntil.IsZero() || w.results["http://a/0"].Attempts != attempts {
				t.Errorf("the host is %+v after %d attempts", host, w.results["http://a/0"].Attempts)
			}
		})
	}
}

func TestALargeRobotsFileIsObeyedAfterItHasLeftMemory(t *testing.T) {
	simulate(t, func(w *world) {
		file := "User-agent: *\nCrawl-delay: 5\nDisallow: /no\nSitemap: /s.xml\n" + strings.Repeat("# "+strings.Repeat("x", 1000)+"\n", 490)
		w.answer = func(url string) *fetch.Outcome {
			if strings.HasSuffix(url, "/robots.txt") {
				return rules(file)
			}
			return nil
		}
		const hosts = 2 * parsedRobots / 500_000
		w.run(slices.Concat(homes("http://h%d/yes", hosts), homes("http://h%d/no", hosts))...)
		for _, v := range w.visits {
			if strings.HasSuffix(v.URL, "/no") || strings.HasSuffix(v.URL, "/yes") && v.start != 5*time.Second {
				t.Errorf("%s at %s", v.URL, v.start)
			}
		}
		w.wantReason("http://h0/no", filters.RobotsDisallow, "line 3")
		if got := w.results["http://h0/yes"].Robots; len(got.Sitemaps()) != 1 || !got.Check("/no").Allowed {
			t.Errorf("a result holds %+v, and not just the summary", got)
		}
		w.run("http://h0/no", "http://h0/2")
		w.wantLog("h0/2@10s")
	})
}

func TestWithdrawAndPostpone(t *testing.T) {
	simulate(t, func(w *world) {
		w.robots["http://a"] = storage.Robots{FetchedAt: time.Now()}
		f, ctx := New(w.config), w.t.Context()
		defer f.Close()
		for _, url := range numbered("http://a/", 3) {
			f.Add(ctx, Task{Rules: &w.rules, Request: fetch.Request{URL: url}})
		}
		f.Postpone(ctx, "a", func(url string) bool { return url == "http://a/0" })
		withdrawn := f.Withdraw(ctx, "a", func(url string) bool { return url == "http://a/1" })
		if v, _ := f.Lease(ctx); v.URL != "http://a/2" || len(withdrawn) != 1 {
			t.Errorf("the first is %s, after withdrawing %v", v.URL, withdrawn)
		}
	})
}

func TestVisitsThatAreMadeLateStillKeepToTheRate(t *testing.T) {
	simulate(t, func(w *world) {
		f := New(w.config)
		defer f.Close()
		for _, url := range homes("http://u%d.github.io/", 30) {
			f.Add(w.t.Context(), Task{Rules: &w.rules, Request: fetch.Request{URL: url}, IgnoreRobots: true, Done: func(*Result) {}})
		}
		var held []fetch.Visit
		var made []time.Time
		for len(made) < 30 {
			v, _ := f.Lease(w.t.Context())
			if held = append(held, v); len(made) == 0 && len(held) < maxPerServer {
				continue // The first workers join late.
			}
			for ; len(held) > 0; held = held[1:] {
				made = append(made, time.Now())
				_ = f.Report(w.t.Context(), fetch.Outcome{Fence: held[0].Fence, Status: 200})
			}
		}
		for i := range made[startsPerDelay:] {
			if span := made[i+startsPerDelay].Sub(made[i]); span < w.rules.Delay {
				t.Errorf("eleven requests in %s, from request %d on", span, i)
			}
		}
	})
}
