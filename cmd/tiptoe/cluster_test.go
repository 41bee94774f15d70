//go:build unix

package main

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

func TestClusterWaitsForWorkersAndShowsThem(t *testing.T) {
	t.Parallel()
	l, broker, released := newLab(t), startClusterBroker(t), make(chan struct{})
	site := testweb.New(t, testweb.Routes{"/": func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
		case <-r.Context().Done():
		}
		testweb.Page()(w, r)
	}})
	coordinator := broker.tiptoe("crawl", site.At("/"), "--db", l.db, "--delay", "0", "--timeout", "2m", "--no-sitemaps", "--header", "X-Key: secret")
	coordinator.await("No workers: waiting for one")
	wantText(t, l.run("stats").stdout, "No workers")
	wantEqual(t, "requests with no worker", len(site.Hits()), 0)

	worker := broker.worker("--concurrency", "3")
	clusterAwait(t, "the page is asked for", func() bool { return len(site.Hits("/")) > 0 })
	wantText(t, l.run("stats").stdout, "WORKER", "1 of 3")
	if got := rows[report.LiveStats](l, "stats")[0].Workers; len(got) != 1 || got[0].Busy != 1 || got[0].Visits != 1 || got[0].Problem != nil {
		t.Errorf("the workers are %+v", got)
	}

	worker.signal(syscall.SIGTERM)
	worker.await("Finishing the visits under way")
	close(released)
	worker.exits(exitDone)
	coordinator.exits(exitDone)
	wantEqual(t, "requests for the page", len(site.Hits("/")), 1)
	wantEqual(t, "the header", site.Hits("/")[0].Header.Get("X-Key"), "secret")
	wantText(t, l.run("stats", "--json").stdout, `"pages":1`, `"workers":[]`)
}

func TestClusterProgressCountsTheUsableWorkers(t *testing.T) {
	unfit := crawler.Worker{Concurrency: 64, Problem: "its clock is wrong"}
	wantEqual(t, "with no broker", workerLines(nil), nil)
	wantEqual(t, "with none usable", workerLines([]crawler.Worker{unfit}), []string{"  waiting for workers"})
	wantEqual(t, "with two", workerLines([]crawler.Worker{{Busy: 1, Concurrency: 2}, unfit, {Busy: 3, Concurrency: 4}}), []string{"  2 workers, with 4 of 6 slots busy"})
}

func TestClusterPolls(t *testing.T) {
	t.Parallel()
	l, broker := newLab(t), startClusterBroker(t)
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Cached(`"1"`, testweb.Feed(testweb.Post("a"), testweb.Post("b")))})
	coordinator := broker.tiptoe("poll", site.At("/feed"), "--db", l.db, "--delay", "0").await("No workers: waiting for one")
	broker.worker()
	coordinator.exits(exitDone)
	wantText(t, l.run("poll", "--force", "--nats", broker.url).stdout, "not-modified")
	wantEqual(t, "items", len(clusterListing(l, "items")), 2)
}

func TestClusterServes(t *testing.T) {
	t.Parallel()
	l, broker := newLab(t), startClusterBroker(t)
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Post("a"))})
	coordinator := broker.tiptoe("serve", "--listen", "127.0.0.1:0", "--no-thumbnails", "--db", l.db, "--delay", "0")
	coordinator.await("No workers: waiting for one").await("Serving")
	broker.worker()
	l.run("add", site.At("/feed"))
	wantEqual(t, "items", len(clusterListing(l, "items")), 1)

	response, err := http.Get(regexp.MustCompile(`http://[\d.:]+`).FindString(coordinator.said()) + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	metrics, _ := io.ReadAll(response.Body)
	wantText(t, string(metrics), "tiptoe_workers 1", "tiptoe_worker_visits_total{")
}

func TestClusterWorkerKeepsItsOwnGuard(t *testing.T) {
	t.Parallel()
	broker, site := startClusterBroker(t), testweb.New(t, testweb.Routes{"/": testweb.Page()})
	broker.tiptoe("worker")
	got := newLab(t).exits(exitFailed, "crawl", site.At("/"), "--allow-private", "--nats", broker.url)
	wantText(t, got.stderr, "private-address", "start the worker")
	wantEqual(t, "requests", len(site.Hits()), 0)
}

func TestClusterMistakesAreExplainedWithoutThePassword(t *testing.T) {
	t.Parallel()
	l, broker, site := newLab(t), startClusterBroker(t), testweb.New(t, nil)
	broker.kill()
	url := strings.Replace(broker.url, "//", "//user:hunter2@", 1)
	for _, mistake := range []struct {
		status int
		args   []string
		want   string
	}{
		{exitFailed, []string{"worker", "--nats", url}, "cannot reach the broker at " + broker.url},
		{exitFailed, []string{"crawl", site.URL, "--nats", url}, "cannot reach the broker at " + broker.url},
		{exitUsage, []string{"worker"}, "--nats"},
		{exitUsage, []string{"worker", "--nats", url, "--concurrency", "0"}, "concurrency"},
		{exitUsage, []string{"worker", "--nats", url, "--tlscert", "cert.pem"}, "tlskey"},
		{exitUsage, []string{"poll", site.URL, "--nats", strings.Replace(url, "@", "/@", 1)}, "percent-encoded"},
	} {
		got := l.exits(mistake.status, mistake.args...)
		if wantText(t, got.stderr, mistake.want); strings.Contains(got.stdout+got.stderr, "hunter2") {
			t.Errorf("the password was printed: %s", got.stderr)
		}
	}
}
