package frontier

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// start runs a frontier with its workers until the function that it returns is called.
func (w *world) start() (*Frontier, func()) {
	f := New(w.config)
	w.results = map[string]*Result{}
	var workers sync.WaitGroup
	for range w.config.Concurrency {
		workers.Go(func() { w.work(f) })
	}
	return f, func() {
		f.Close()
		workers.Wait()
	}
}

func (w *world) tasks(rules *Rules, background bool, urls ...string) (tasks []Task) {
	for _, url := range urls {
		tasks = append(tasks, Task{Request: fetch.Request{URL: url}, Rules: rules, Background: background, Done: func(result *Result) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.results[url] = result
		}})
	}
	return tasks
}

func TestTheStricterPaceHoldsWhileItsRunLasts(t *testing.T) {
	simulate(t, func(w *world) {
		w.robots["http://a"] = storage.Robots{FetchedAt: time.Now()}
		f, stop := w.start()
		slow := w.rules
		slow.Delay = 10 * time.Second
		slowRun, end := context.WithCancel(w.t.Context())
		f.Add(slowRun, w.tasks(&slow, false, "http://a/slow")...)
		f.Add(w.t.Context(), w.tasks(&w.rules, false, numbered("http://a/", 4)...)...)
		time.Sleep(15 * time.Second)
		end()
		time.Sleep(time.Minute)
		stop()
		w.wantLog("a/slow@0s a/0@10s a/1@20s a/2@21s a/3@22s")
	})
}

func TestTheStricterPaceHoldsForATwinToo(t *testing.T) {
	simulate(t, func(w *world) {
		for _, origin := range []string{"http://a.test", "http://www.a.test"} {
			w.robots[origin] = storage.Robots{FetchedAt: time.Now()}
		}
		f, stop := w.start()
		slow := w.rules
		slow.Delay = 10 * time.Second
		f.Add(w.t.Context(), w.tasks(&slow, false, "http://www.a.test/slow")...)
		time.Sleep(time.Second / 2)
		f.Add(w.t.Context(), w.tasks(&w.rules, false, "http://a.test/")...)
		time.Sleep(time.Minute)
		stop()
		w.wantLog("www.a.test/slow@0s a.test/@10s")
	})
}

func TestALimitHoldsUpOnlyItsRun(t *testing.T) {
	simulate(t, func(w *world) {
		w.took, w.rules.Delay = time.Second, 0
		for _, origin := range []string{"http://a", "http://b"} {
			w.robots[origin] = storage.Robots{FetchedAt: time.Now()}
		}
		f, stop := w.start()
		limited := w.rules
		limited.Limit = f.NewLimit(0)
		f.Add(w.t.Context(), w.tasks(&limited, true, "http://a/1", "http://b/1")...)
		time.Sleep(time.Second)
		f.Add(w.t.Context(), w.tasks(&w.rules, true, "http://a/other")...)
		time.Sleep(9 * time.Second)
		limited.Limit.Set(1)
		time.Sleep(time.Minute)
		stop()
		if v := w.visits; len(v) != 3 || v[0].start != time.Second || v[1].start != 10*time.Second || v[2].start != 11*time.Second {
			t.Errorf("requests: %+v", v)
		}
	})
}

func TestAPollGoesAheadOfACrawl(t *testing.T) {
	simulate(t, func(w *world) {
		f, stop := w.start()
		f.Add(w.t.Context(), w.tasks(&w.rules, true, numbered("http://a/", 3)...)...)
		time.Sleep(1500 * time.Millisecond)
		f.Add(w.t.Context(), w.tasks(&w.rules, false, "http://a/feed")...)
		time.Sleep(time.Minute)
		stop()
		w.wantLog("a/robots.txt@0s a/0@1s a/feed@2s a/1@3s a/2@4s")
	})
}

func TestEachRunHasItsOwnAgentAndPatience(t *testing.T) {
	simulate(t, func(w *world) {
		w.robots["http://a"] = storage.Robots{FetchedAt: time.Now(), Body: []byte("User-agent: guest\nDisallow: /no")}
		w.hosts["a"] = storage.Host{PausedUntil: time.Now().Add(time.Minute)}
		f, stop := w.start()
		guest := w.rules
		guest.Settings.UserAgent, guest.MaxWait = "guest/1", time.Second
		f.Add(w.t.Context(), append(w.tasks(&w.rules, false, "http://a/no/1"), w.tasks(&guest, false, "http://a/no/2", "http://a/yes")...)...)
		time.Sleep(time.Hour)
		stop()
		w.wantLog("a/no/1@1m0s")
		w.wantReason("http://a/no/2", filters.RobotsDisallow, "")
		w.wantReason("http://a/yes", filters.HostPaused, "")
	})
}
