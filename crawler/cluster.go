package crawler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/cluster"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/storage"
)

// A Cluster says how to reach the NATS broker that joins a coordinator to its workers.
type Cluster struct {
	// URL is the broker's address, or several with commas between them. It may
	// hold a user and a password, or a token.
	URL string
	// Credentials and NKey name the files of NATS's other ways to log in.
	Credentials, NKey string
	// TLSCert, TLSKey and TLSCA name PEM files: the client's certificate, its
	// key, and the authority that signed the broker's.
	TLSCert, TLSKey, TLSCA string
	// TLSFirst starts TLS before the broker's greeting.
	TLSFirst bool
	// Notify, if set, is given a sentence when workers come, go or are missing,
	// when the broker is lost or found again, and when an earlier run's workers
	// must be waited for. Calls may overlap, and must not wait.
	Notify func(news string) `json:"-"`
}

// A Worker is a process that fetches for this one.
type Worker struct {
	Name string
	// Busy counts the visits that it holds, out of Concurrency, and Visits those that it has finished.
	Busy, Concurrency int
	Visits            int64
	LastSeen          time.Time
	// Problem, if set, says why it is given no visits.
	Problem string
}

// RunWorker makes this process a worker for every coordinator on config.Cluster's
// broker. When ctx ends, it finishes the visits under way and returns ctx's cause.
//
// Each visit brings its coordinator's rules. Of the rest of config, RunWorker takes
// only Concurrency, AllowPrivate, ConnectTo and TLS. It dials a private address
// only if both AllowPrivate and the coordinator allow it.
func RunWorker(ctx context.Context, config Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	machine, _ := os.Hostname()
	worker, err := cluster.NewWorker(cluster.WorkerConfig{
		Broker: cluster.Broker(config.Cluster), Version: Version,
		Name:        fmt.Sprintf("%s:%d", cmp.Or(machine, "worker"), os.Getpid()),
		Concurrency: config.Concurrency, AllowPrivate: config.AllowPrivate,
	})
	if err != nil {
		return err
	}
	fetcher := fetch.New(fetch.Options{ConnectTo: config.ConnectTo, TLS: config.TLS})
	defer fetcher.Close()
	return worker.Run(ctx, func(ctx context.Context, queue fetch.Queue) error {
		return fetcher.Work(ctx, queue, config.Concurrency)
	})
}

// coordinate connects to the broker, whose workers then stand in for the crawler's own.
func (c *Crawler) coordinate() (err error) {
	c.shared.coordinator, err = cluster.NewCoordinator(cluster.CoordinatorConfig{
		Broker: cluster.Broker(c.config.Cluster), Version: Version, Reserve: c.saveHorizon,
	})
	return err
}

// saveHorizon tells the next run how long to wait for this one's workers, and
// for those of the runs before it.
func (c *Crawler) saveHorizon(horizon time.Time) error {
	if c.env.Writer == nil {
		return nil
	}
	if horizon.Before(c.shared.earlierRequestsEnd) {
		horizon = c.shared.earlierRequestsEnd
	}
	return c.env.Writer.DoNow(context.WithoutCancel(c.lifetime), func(tx *storage.Tx) { tx.PutWorkerHorizon(horizon) })
}

// earlierRequestsEnd returns the latest time at which an earlier run may have a response that it did not record.
func earlierRequestsEnd(db *storage.DB, now time.Time) (time.Time, error) {
	horizon, err := db.WorkerHorizon()
	if horizon.Sub(now) > 24*time.Hour {
		horizon = now // No lease is that long, so a fast clock set it.
	}
	killed, runErr := db.HasOpenRun()
	if killed && horizon.Before(now) {
		horizon = now // It was killed, at a time that nothing records.
	}
	return horizon, cmp.Or(err, runErr)
}

// announceWait explains why no request is made at first, even by a crawler with no broker.
func (c *Crawler) announceWait() {
	if wait := time.Until(c.shared.earlierRequestsEnd).Round(time.Second); wait > 0 && c.config.Cluster.Notify != nil {
		c.config.Cluster.Notify(fmt.Sprintf("Waiting %s for the requests that an earlier run's workers may still be making.", wait))
	}
}

func (c *Crawler) remoteWorkers() []Worker {
	if c.shared.coordinator == nil {
		return nil
	}
	workers := []Worker{}
	for _, status := range c.shared.coordinator.Workers() {
		workers = append(workers, Worker(status))
	}
	return workers
}
