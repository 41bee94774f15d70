package report

import (
	"cmp"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Seed is the record of `seeds`.
type Seed struct {
	URL   string         `json:"url"`
	Scope filters.Extent `json:"scope"`
	// Every is in seconds.
	Every   *float64 `json:"every"`
	LastRun *string  `json:"last_run"`
	NextRun *string  `json:"next_run"`
	Pages   int64    `json:"pages"`
}

// OfSeed returns a seed's record.
func OfSeed(seed storage.Seed, s storage.Schedule, pages int64) Seed {
	return Seed{seed.URL, cmp.Or(seed.Scope, filters.Prefix), Null(s.Every.Seconds()), Time(s.LastRun), Time(s.NextRun), pages}
}

// Diff is the record of `show --diff`. Its times are those of a page's two versions.
type Diff struct {
	URL               string  `json:"url"`
	FetchedAt         *string `json:"fetched_at"`
	PreviousFetchedAt *string `json:"previous_fetched_at"`
	Diff              *string `json:"diff"`
}
