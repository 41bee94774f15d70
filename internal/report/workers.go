package report

import (
	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

// A Worker is the record of a process that fetches for a coordinator.
type Worker struct {
	Name        string  `json:"name"`
	Busy        int     `json:"busy"`
	Concurrency int     `json:"concurrency"`
	Visits      int64   `json:"visits"`
	LastSeen    *string `json:"last_seen"`
	Problem     *string `json:"problem"`
}

// OfWorkers returns the records of a coordinator's workers.
func OfWorkers(workers []crawler.Worker) []Worker {
	return each(workers, func(w crawler.Worker) Worker {
		return Worker{w.Name, w.Busy, w.Concurrency, w.Visits, Time(w.LastSeen), Null(w.Problem)}
	})
}

// LiveStats is the whole record of `stats`: a database's totals, and the workers of its holder.
type LiveStats struct {
	Stats
	Workers []Worker `json:"workers"`
}

// OfLiveStats returns the record of `stats`.
func OfLiveStats(s storage.Stats, workers []crawler.Worker) LiveStats {
	return LiveStats{OfStats(s), OfWorkers(workers)}
}
