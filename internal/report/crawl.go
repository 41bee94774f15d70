package report

import (
	"encoding/hex"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// URL is the record of `crawl` and `urls`.
type URL struct {
	URL       string          `json:"url"`
	State     storage.State   `json:"state"`
	Reason    *filters.Reason `json:"reason"`
	Detail    *string         `json:"detail"`
	Status    *int            `json:"status"`
	Depth     int             `json:"depth"`
	Referrer  *string         `json:"referrer"`
	Attempts  int             `json:"attempts"`
	FetchedAt *string         `json:"fetched_at"`
}

// OfURL returns a URL's record.
func OfURL(u storage.URL) URL {
	return URL{u.URL, u.State, Null(u.Reason), Null(u.Detail), Null(u.Status), u.Depth, Null(u.Referrer), u.Attempts, Time(u.FetchedAt)}
}

// Why is the record of `why`.
type Why struct {
	URL
	Path []string `json:"path"`
	// LinkedFrom counts the pages that link to it, and LinkedBy names the first few.
	LinkedFrom int      `json:"linked_from"`
	LinkedBy   []string `json:"linked_by"`
}

// OfWhy returns the record of the last URL of a path.
func OfWhy(path []storage.URL, linkedFrom int, first []storage.Link) Why {
	return Why{OfURL(path[len(path)-1]), each(path, func(u storage.URL) string { return u.URL }), linkedFrom, each(first, func(l storage.Link) string { return l.From })}
}

// Page is the record of `pages`.
type Page struct {
	URL         string   `json:"url"`
	Title       *string  `json:"title"`
	Status      *int     `json:"status"`
	ContentType *string  `json:"content_type"`
	Charset     *string  `json:"charset"`
	Language    *string  `json:"language"`
	Canonical   *string  `json:"canonical"`
	Size        *int64   `json:"size"`
	SHA256      *string  `json:"sha256"`
	FetchedAt   *string  `json:"fetched_at"`
	Signals     []string `json:"signals"`
	DuplicateOf *string  `json:"duplicate_of"`
	Rendered    bool     `json:"rendered"`
}

// OfPage returns a page's record.
func OfPage(p storage.Page) Page {
	raw := p.Raw()
	record := Page{
		URL: p.URL, Title: Null(p.Title), Status: Null(p.Status), ContentType: Null(p.Header.Get("Content-Type")),
		Charset: Null(p.Charset), Language: Null(p.Language), Canonical: Null(p.Canonical),
		Size: Null(raw.Size), Rendered: p.Rendered(), FetchedAt: Time(p.FetchedAt), Signals: List(p.Signals), DuplicateOf: Null(p.DuplicateOf),
	}
	if p.Size > 0 {
		record.SHA256 = new(hex.EncodeToString(raw.SHA256[:]))
	}
	return record
}

// PageChange is the record of `pages --new`.
type PageChange struct {
	Page
	Change storage.ChangeKind `json:"change"`
}

// OfPageChange returns a change's record.
func OfPageChange(c storage.PageChange) PageChange { return PageChange{OfPage(c.Page), c.Change} }

// Host is the record of `hosts`.
type Host struct {
	Host     string `json:"host"`
	Requests int64  `json:"requests"`
	Failures int64  `json:"failures"`
	// CrawlDelay is in seconds.
	CrawlDelay  *float64 `json:"crawl_delay"`
	PausedUntil *string  `json:"paused_until"`
	PauseCause  *string  `json:"pause_cause"`
}

// OfHost returns a host's record. A pause that has ended by now is not shown.
func OfHost(h storage.Host, now time.Time) Host {
	record := Host{Host: h.Name, Requests: h.Requests, Failures: h.Failures, CrawlDelay: Null(h.CrawlDelay.Seconds())}
	if h.PausedUntil.After(now) {
		record.PausedUntil, record.PauseCause = Time(h.PausedUntil), Null(h.PauseCause)
	}
	return record
}

// Run is the record of `runs`.
type Run struct {
	ID      uint64          `json:"id"`
	Command string          `json:"command"`
	Started *string         `json:"started"`
	Ended   *string         `json:"ended"`
	Ending  *storage.Ending `json:"ending"`
	// Counts holds the URLs by state, or the feeds by status.
	Counts   map[string]int64 `json:"counts"`
	NewItems int              `json:"new_items"`
	Problems []Problem        `json:"problems"`
}

// A Problem counts the URLs or feeds of a run that one reason stopped, and shows the first.
type Problem struct {
	Outcome string         `json:"outcome"`
	Reason  filters.Reason `json:"reason"`
	Count   int64          `json:"count"`
	Example *string        `json:"example"`
	Detail  *string        `json:"detail"`
}

// OfRun returns a run's record.
func OfRun(r storage.Run) Run {
	record := Run{r.ID, r.Command, Time(r.Started), Time(r.Ended), Null(r.Ending), map[string]int64{}, r.Items, []Problem{}}
	for _, t := range r.Tallies {
		if record.Counts[t.Outcome] += t.Count; t.Reason != "" {
			record.Problems = append(record.Problems, Problem{t.Outcome, t.Reason, t.Count, Null(t.Example), Null(t.Detail)})
		}
	}
	return record
}

// Stats is the record of `stats`.
type Stats struct {
	FormatVersion int                      `json:"format_version"`
	URLs          int64                    `json:"urls"`
	States        map[string]int64         `json:"states"`
	Reasons       map[filters.Reason]int64 `json:"reasons"`
	Pages         int64                    `json:"pages"`
	Bodies        int64                    `json:"bodies"`
	Feeds         int64                    `json:"feeds"`
	Subscribed    int64                    `json:"subscribed"`
	Items         int64                    `json:"items"`
	Requests      int64                    `json:"requests"`
	Failures      int64                    `json:"failures"`
	PageBytes     int64                    `json:"page_bytes"`
	StoredBytes   int64                    `json:"stored_bytes"`
	FileBytes     int64                    `json:"file_bytes"`
}

// OfStats returns the record of a database's totals.
func OfStats(s storage.Stats) Stats {
	record := Stats{
		FormatVersion: s.FormatVersion, States: map[string]int64{}, Reasons: map[filters.Reason]int64{},
		Pages: s.Pages, Bodies: s.Bodies, Feeds: s.Feeds, Subscribed: s.Subscribed, Items: s.Items,
		Requests: s.Requests, Failures: s.Failures, PageBytes: s.PageBytes, StoredBytes: s.StoredBytes, FileBytes: s.FileBytes,
	}
	for _, t := range s.URLs {
		record.URLs += t.Count
		if record.States[t.Outcome] += t.Count; t.Reason != "" {
			record.Reasons[t.Reason] += t.Count
		}
	}
	return record
}
