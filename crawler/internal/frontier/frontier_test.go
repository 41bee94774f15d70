package frontier

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A world plays the workers and the web, on a fake clock.
type world struct {
	t      *testing.T
	config Config
	rules  Rules
	// answer gives the outcome of a URL. Without one, robots.txt is 404 and all else 200.
	answer   func(url string) *fetch.Outcome
	took     time.Duration
	began    time.Time
	optional bool

	mu      sync.Mutex
	hosts   map[string]storage.Host
	robots  map[string]storage.Robots
	visits  []visit
	results map[string]*Result
}

type visit struct {
	fetch.Visit
	start, end time.Duration
}

func simulate(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, began: time.Now(), hosts: map[string]storage.Host{}, robots: map[string]storage.Robots{}}
		w.answer = func(string) *fetch.Outcome { return nil }
		w.config = Config{Concurrency: 16, Memory: w, Lookup: func(context.Context, string) []netip.Addr { return nil }}
		w.rules = Rules{
			Settings: fetch.Settings{UserAgent: "tiptoe/1"}, Named: &NamedHosts{},
			Delay: time.Second, RetryWait: time.Second, Pause: 30 * time.Second, MaxWait: 2 * time.Minute, Attempts: 3,
		}
		w.rules.Named.Add("https://named/")
		test(w)
	})
}

func (w *world) Host(name string) (storage.Host, bool) {
	host, ok := w.hosts[name]
	return host, ok
}

func (w *world) Robots(origin string) (storage.Robots, bool) {
	robots, ok := w.robots[origin]
	return robots, ok
}
func (w *world) SaveHost(host storage.Host, _ bool) { w.hosts[host.Name] = host }
func (w *world) AwaitRoom()                         {}
func (w *world) SaveRobots(robots storage.Robots)   { w.robots[robots.Origin] = robots }

// run puts URLs through a new frontier, as a new process would.
func (w *world) run(urls ...string) {
	f := New(w.config)
	w.visits, w.results = nil, map[string]*Result{}
	var workers, pending sync.WaitGroup
	var tasks []Task
	for _, url := range urls {
		pending.Add(1)
		tasks = append(tasks, Task{Rules: &w.rules, Request: fetch.Request{URL: url}, Optional: w.optional, Done: func(result *Result) {
			defer pending.Done()
			w.mu.Lock()
			defer w.mu.Unlock()
			w.results[url] = result
		}})
	}
	f.Add(w.t.Context(), tasks...)
	for range w.config.Concurrency {
		workers.Go(func() { w.work(f) })
	}
	pending.Wait()
	f.Close()
	workers.Wait()
}

func (w *world) work(f *Frontier) {
	for {
		v, err := f.Lease(w.t.Context())
		if err != nil {
			return
		}
		start := time.Since(w.began)
		time.Sleep(w.took)
		w.mu.Lock()
		w.visits = append(w.visits, visit{v, start, time.Since(w.began)})
		outcome := w.answer(v.URL)
		w.mu.Unlock()
		if outcome == nil && strings.HasSuffix(v.URL, "/robots.txt") {
			outcome = status(404)
		} else if outcome == nil {
			outcome = status(200)
		}
		outcome.Fence, outcome.Took = v.Fence, w.took
		_ = f.Report(w.t.Context(), *outcome)
		_ = f.Report(w.t.Context(), *status(500)) // A stale fence changes nothing.
	}
}

func status(code int, header ...string) *fetch.Outcome {
	o := &fetch.Outcome{Status: code, Header: http.Header{}}
	o.Reason, o.Detail = filters.CheckStatus(code)
	if len(header) == 2 {
		o.Header.Set(header[0], header[1])
	}
	return o
}

func (w *world) serve(outcomes map[string]*fetch.Outcome) {
	w.answer = func(url string) *fetch.Outcome {
		if o := outcomes[url]; o != nil {
			return new(*o)
		}
		return nil
	}
}

func rules(text string) *fetch.Outcome { return &fetch.Outcome{Status: 200, Bytes: []byte(text)} }

func (w *world) wantLog(want string) {
	w.t.Helper()
	var got []string
	for _, v := range w.visits {
		got = append(got, fmt.Sprintf("%s@%s", strings.TrimPrefix(v.URL, "http://"), v.start))
	}
	if strings.Join(got, " ") != want {
		w.t.Errorf("requests:\n got %s\nwant %s", strings.Join(got, " "), want)
	}
}

func (w *world) wantReason(url string, want filters.Reason, detail string) {
	w.t.Helper()
	if got := w.results[url]; got.Reason != want || !strings.Contains(got.Detail, detail) {
		w.t.Errorf("%s: got %q (%s), want %q (%s)", url, got.Reason, got.Detail, want, detail)
	}
}

func numbered(prefix string, n int) (urls []string) {
	for i := range n {
		urls = append(urls, fmt.Sprint(prefix, i))
	}
	return urls
}

func TestRobotsComesFirstAndSetsThePace(t *testing.T) {
	simulate(t, func(w *world) {
		w.serve(map[string]*fetch.Outcome{"http://a/robots.txt": rules("User-agent: *\nCrawl-delay: 5\nDisallow: /no")})
		w.run("http://a/1", "http://a/no", "http://a/2")
		w.wantLog("a/robots.txt@0s a/1@5s a/2@10s")
		w.wantReason("http://a/no", filters.RobotsDisallow, "Disallow: /no (line 3")

		w.run("http://a/3")
		w.wantLog("a/3@15s")
		time.Sleep(24 * time.Hour)
		w.run("http://a/4")
		w.wantLog("a/robots.txt@24h0m15s a/4@24h0m20s")
	})
}

func TestALongCrawlDelayIsKeptAndDailyRunsStillGetOn(t *testing.T) {
	simulate(t, func(w *world) {
		w.serve(map[string]*fetch.Outcome{"http://a/robots.txt": rules("User-agent: *\nCrawl-delay: 600")})
		for _, want := range []string{"a/robots.txt@0s", "a/1@25h0m0s", "a/robots.txt@50h0m0s"} {
			w.run("http://a/1")
			w.wantLog(want)
			time.Sleep(25 * time.Hour)
		}
	})
}

func TestAProbeWaitsForAChoice(t *testing.T) {
	simulate(t, func(w *world) {
		w.hosts["a"], w.robots["http://a"] = storage.Host{Pause: time.Minute}, storage.Robots{FetchedAt: time.Now()}
		f := New(w.config)
		defer f.Close()
		f.Add(w.t.Context(), Task{Rules: &w.rules, Request: fetch.Request{URL: "http://a/dead"}, FailedBefore: true})
		time.AfterFunc(time.Millisecond, func() { f.Add(w.t.Context(), Task{Rules: &w.rules, Request: fetch.Request{URL: "http://a/sound"}}) })
		if probe, err := f.Lease(w.t.Context()); probe.URL != "http://a/sound" {
			t.Errorf("the probe is %q, %v", probe.URL, err)
		}
	})
}

func TestAnOptionalTaskWaitsOutNoPause(t *testing.T) {
	for _, throttled := range []string{"http://a/1", "http://a/robots.txt"} {
		simulate(t, func(w *world) {
			w.optional = true
			w.serve(map[string]*fetch.Outcome{throttled: status(429)})
			w.run("http://a/1", "http://a/2")
			w.wantReason("http://a/2", filters.HostPaused, "burst")
			if took := time.Since(w.began); took > optionalWait {
				t.Errorf("with 429 for %s, it took %s", throttled, took)
			}
		})
	}
}

func TestRetryAfterOnARedirectOrOfNoLength(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.Attempts = 1
		w.serve(map[string]*fetch.Outcome{
			"http://a/1": {Status: 302, Location: "http://a/2", Header: http.Header{"Retry-After": {"9"}}},
			"http://a/2": status(429, "Retry-After", "0"),
		})
		w.run("http://a/1", "http://a/2", "http://a/3")
		w.wantLog("a/robots.txt@0s a/1@1s a/2@10s a/3@11s")
	})
}

func TestProbesFindTheSoundEndOfAFlatSite(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.MaxWait = 24 * time.Hour
		urls := numbered("http://a/item/", 100)
		w.answer = func(url string) *fetch.Outcome {
			if at := slices.Index(urls, url); at >= 0 && at < 75 {
				return status(500)
			}
			return nil
		}
		w.run(urls...)
		if first := slices.IndexFunc(w.visits, func(v visit) bool { return slices.Index(urls, v.URL) >= 75 }); first > 7 {
			t.Errorf("the first sound page was request %d", first)
		}
	})
}

func TestASlowHostGetsALongerGap(t *testing.T) {
	simulate(t, func(w *world) {
		w.took = 3 * time.Second
		w.run("http://a/1", "http://a:81/2")
		w.wantLog("a/robots.txt@0s a:81/robots.txt@9s a/1@18s a:81/2@27s")
	})
}

func TestRobotsRedirects(t *testing.T) {
	simulate(t, func(w *world) {
		w.answer = func(url string) *fetch.Outcome {
			switch {
			case url == "http://a/robots.txt":
				return &fetch.Outcome{Status: 301, Location: "http://b/rules"}
			case url == "http://b/rules":
				return rules("User-agent: *\nDisallow: /")
			case strings.HasPrefix(url, "http://loop/robots.txt"):
				return &fetch.Outcome{Status: 302, Location: url + "x"}
			}
			return nil
		}
		w.run("http://a/1", "http://loop/1")
		w.wantReason("http://a/1", filters.RobotsDisallow, "")
		w.wantReason("http://loop/1", "", "")
		if len(w.visits) != 2+6+1 {
			t.Errorf("%d requests, want five redirects followed and no more", len(w.visits))
		}
	})
}

func TestAnUnreachableRobotsForbidsUnlessACopyStandsIn(t *testing.T) {
	simulate(t, func(w *world) {
		w.robots["http://recent"] = storage.Robots{FetchedAt: time.Now().Add(-29 * 24 * time.Hour)}
		w.robots["http://stale"] = storage.Robots{FetchedAt: time.Now().Add(-31 * 24 * time.Hour)}
		w.serve(map[string]*fetch.Outcome{"http://recent/robots.txt": status(503), "http://stale/robots.txt": status(503)})
		w.run("http://recent/", "http://stale/")
		w.wantReason("http://recent/", "", "")
		w.wantReason("http://stale/", filters.RobotsUnreachable, "503")
	})
}

func TestRetriesComeAfterUntriedURLsAndWaitLonger(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.Delay = 0
		w.serve(map[string]*fetch.Outcome{"http://a/bad": status(500)})
		w.run("http://a/bad", "http://a/good")
		v := w.visits
		if len(v) != 5 || v[2].URL != "http://a/good" || v[3].start < time.Second || v[4].start-v[3].end < 2*time.Second {
			t.Errorf("requests: %+v", v)
		}
	})
}

func TestRetryAfterBindsThisRunAndTheNext(t *testing.T) {
	simulate(t, func(w *world) {
		w.serve(map[string]*fetch.Outcome{"http://a/1": status(429, "Retry-After", "3600")})
		w.run("http://a/1", "http://a/2")
		w.wantLog("a/robots.txt@0s a/1@1s")
		w.wantReason("http://a/2", filters.HostPaused, "Retry-After: 3600")
		w.run("http://a/2")
		w.wantLog("")
		time.Sleep(59 * time.Minute)
		w.run("http://a/2")
		w.wantLog("a/2@1h0m1s")
	})
}

func TestAPausedRobotsPutsOffWhatWaitsForIt(t *testing.T) {
	simulate(t, func(w *world) {
		w.serve(map[string]*fetch.Outcome{"http://a/robots.txt": status(503, "Retry-After", "3600")})
		w.run("http://a/1")
		w.wantReason("http://a/1", filters.HostPaused, "")
	})
}

func TestAnOutageLosesNothingAndCostsFewRequests(t *testing.T) {
	simulate(t, func(w *world) {
		failures := 0
		w.answer = func(string) *fetch.Outcome {
			if since := time.Since(w.began); since > 5*time.Second && since < 3*time.Minute {
				failures++
				return status(502)
			}
			return nil
		}
		w.run(numbered("http://a/p", 40)...)
		for url := range w.results {
			w.wantReason(url, "", "")
		}
		if failures != 5 { // The burst, and the probes after 30 and 60 seconds.
			t.Errorf("%d requests during the outage, want 5", failures)
		}
	})
}

func TestABrokenSectionCostsAHealthyHostOnePause(t *testing.T) {
	simulate(t, func(w *world) {
		w.answer = func(url string) *fetch.Outcome {
			if strings.Contains(url, "/broken/") {
				return status(500)
			}
			return nil
		}
		w.run(slices.Concat(numbered("http://a/broken/1", 20), numbered("http://a/docs/", 20), numbered("http://a/broken/2", 20))...)
		for _, url := range numbered("http://a/docs/", 20) {
			if r := w.results[url]; r.Reason != "" || r.At.Sub(w.began) > time.Minute {
				t.Errorf("%s: %q after %s", url, r.Reason, r.At.Sub(w.began))
			}
		}
		w.wantReason("http://a/broken/219", filters.HTTPStatus, "500")
	})
}

func TestAtMostFourVisitsShareAnAddress(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.Delay, w.took = 0, time.Second
		w.config.Lookup = func(context.Context, string) []netip.Addr { return []netip.Addr{netip.MustParseAddr("192.0.2.1")} }
		var urls []string
		for _, origin := range numbered("http://blog", 12) {
			urls = append(urls, origin+"/")
		}
		w.run(urls...)
		starts := map[time.Duration]int{}
		for _, v := range w.visits {
			starts[v.start]++
		}
		for at, count := range starts {
			if count != maxPerServer {
				t.Errorf("%d visits at %s, want %d", count, at, maxPerServer)
			}
		}
	})
}

func TestOnlyANamedHostIsTrusted(t *testing.T) {
	simulate(t, func(w *world) {
		w.rules.Header = http.Header{"Authorization": {"secret"}}
		w.run("https://named/", "http://named/", "https://other/")
		for _, v := range w.visits {
			if v.AllowPrivate != (filters.Host(v.URL) == "named") || (v.Header != nil) != (filters.Origin(v.URL) == "https://named") {
				t.Errorf("%s: private %v, header %v", v.URL, v.AllowPrivate, v.Header)
			}
		}
	})
}

func TestAKilledRunsLastRequestIsAllowedFor(t *testing.T) {
	simulate(t, func(w *world) {
		w.config.UnsureUntil = time.Now()
		w.run("http://a/1")
		w.wantLog("a/robots.txt@1s a/1@2s")
	})
}
