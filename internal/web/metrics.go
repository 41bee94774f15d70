package web

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const scrapeWait = 10 * time.Second

func (s *Site) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{s.Service})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, Timeout: scrapeWait})
}

// A collector reads the metrics from the database at each scrape, so counters
// survive a restart. No label holds a host or a feed, of which there is no end.
type collector struct{ service service.Client }

// Describe sends nothing, since the workers' metrics come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (c collector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeWait)
	defer cancel()
	m := samples(out)
	m.gauge("build_info", "The version of tiptoe, as a label.", 1, prometheus.Labels{"version": crawler.Version})
	progress, err := service.Get(ctx, c.service, service.Progress{})
	m.progress(progress)
	for _, err := range []error{err, m.totals(ctx, c.service), m.feeds(ctx, c.service), m.hosts(ctx, c.service)} {
		if err != nil {
			out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
		}
	}
}

type samples chan<- prometheus.Metric

func (m samples) send(kind prometheus.ValueType, name, help string, value int64, labels prometheus.Labels) {
	desc := prometheus.NewDesc("tiptoe_"+name, help, nil, labels)
	metric, err := prometheus.NewConstMetric(desc, kind, float64(value))
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	m <- metric
}

func (m samples) gauge(name, help string, value int64, labels prometheus.Labels) {
	m.send(prometheus.GaugeValue, name, help, value, labels)
}

func (m samples) totals(ctx context.Context, c service.Client) error {
	stats, err := service.Get(ctx, c, service.Stats{})
	if err != nil {
		return err
	}
	m.send(prometheus.CounterValue, "requests_total", "Requests made to sites.", stats.Requests, nil)
	m.send(prometheus.CounterValue, "request_failures_total", "Requests that ended in a timeout, a network error, 429 or 5xx.", stats.Failures, nil)
	m.gauge("pages", "Stored pages.", stats.Pages, nil)
	m.gauge("items", "Stored items.", stats.Items, nil)
	m.gauge("feeds", "Known feeds, subscribed or not.", stats.Feeds, nil)
	m.gauge("page_bytes", "Size of the stored pages as fetched.", stats.PageBytes, nil)
	m.gauge("database_bytes", "Size of the database.", stats.FileBytes, nil)
	for _, tally := range stats.URLs {
		m.gauge("urls", "URLs met, by state and reason.", tally.Count, prometheus.Labels{"state": tally.Outcome, "reason": string(tally.Reason)})
	}
	return nil
}

func (m samples) feeds(ctx context.Context, c service.Client) error {
	const unpolled storage.PollStatus = "unpolled"
	counts := map[storage.PollStatus]int64{
		unpolled: 0, storage.PollOK: 0, storage.PollNotModified: 0, storage.PollEmpty: 0, storage.PollFailed: 0, storage.PollDeferred: 0, storage.PollGone: 0,
	}
	var lastSuccess int64
	for feed, err := range service.Each(ctx, c, service.Feeds{}) {
		switch {
		case err != nil:
			return err
		case !feed.Subscribed:
		case feed.Status == "":
			counts[unpolled]++
		default:
			counts[feed.Status]++
			lastSuccess = max(lastSuccess, feed.LastSuccess.Unix())
		}
	}
	for status, count := range counts {
		m.gauge("subscriptions", "Subscriptions, by the status of their last poll.", count, prometheus.Labels{"status": string(status)})
	}
	m.gauge("last_poll_success_timestamp_seconds", "When any feed was last polled with success.", lastSuccess, nil)
	return nil
}

// hosts reads the pauses from the database, since the crawler knows only the hosts that it has asked.
func (m samples) hosts(ctx context.Context, c service.Client) error {
	paused, now := 0, time.Now()
	for host, err := range service.Each(ctx, c, service.Hosts{}) {
		if err != nil {
			return err
		}
		paused += view.One(host.PausedUntil.After(now))
	}
	m.gauge("hosts_paused", "Hosts that are paused now.", int64(paused), nil)
	return nil
}

func (m samples) progress(progress crawler.Progress) {
	m.gauge("crawl_queued", "URLs that the running crawl has yet to deal with.", int64(progress.Queued), nil)
	if progress.Workers == nil {
		return
	}
	m.gauge("workers", "Worker processes that have joined.", int64(len(progress.Workers)), nil)
	named := map[string]bool{}
	for _, worker := range progress.Workers {
		if named[worker.Name] {
			continue // A repeated series would fail the whole scrape.
		}
		named[worker.Name] = true
		labels := prometheus.Labels{"worker": worker.Name}
		m.gauge("worker_busy", "Visits that a worker holds.", int64(worker.Busy), labels)
		m.gauge("worker_concurrency", "Visits that a worker can hold.", int64(worker.Concurrency), labels)
		m.gauge("worker_usable", "Whether a worker is given visits.", int64(view.One(worker.Problem == "")), labels)
		m.send(prometheus.CounterValue, "worker_visits_total", "Visits that a worker has finished.", worker.Visits, labels)
	}
}
