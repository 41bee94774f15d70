// Package linkcheck asks whether the links work that a crawl did not follow:
// those to other sites and to files. It reads no bodies.
package linkcheck

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A link that worked is not asked about again for so long, unless the run is a refresh.
	trustedFor = 24 * time.Hour
	// batchSize bounds the addresses that wait in memory.
	batchSize = 50_000
)

// Options say which links are checked.
type Options struct {
	// Covers reports whether a page's links are wanted, and Excludes whether an address must not be requested.
	Covers, Excludes func(url string) bool
	// From returns the address that the user named and that a request belongs to.
	From    func(url string) run.Address
	Refresh bool
}

// Counts says how far the checks have got. It is safe to read while they run.
type Counts struct{ Queued, Checked, Broken atomic.Int64 }

// Run checks the links of the stored pages, and stores the results. All that
// the crawl recorded must be on disk.
func Run(ctx context.Context, env *run.Env, options Options, counts *Counts) error {
	c := checker{env, options, counts, map[storage.URLID]bool{}}
	var batch []storage.URL
	page, covered := "", false
	for link, err := range run.LinkGraph(env.DB).Links(ctx, storage.LinkQuery{}) {
		if err != nil {
			return err
		}
		if link.From != page {
			page, covered = link.From, options.Covers(link.From)
		}
		if !covered {
			continue
		}
		target, due, err := c.dueTarget(link)
		if due {
			batch = append(batch, target)
		}
		if err == nil && len(batch) == batchSize {
			batch, err = nil, c.check(ctx, batch)
		}
		if err != nil {
			return err
		}
	}
	return c.check(ctx, batch)
}

type checker struct {
	env *run.Env
	Options
	counts *Counts
	met    map[storage.URLID]bool
}

// dueTarget returns the URL to request for a link, which is the last of any
// redirects that the crawl followed, and whether a request is due.
func (c checker) dueTarget(link storage.Link) (u storage.URL, due bool, err error) {
	checked := !link.CheckedAt.IsZero()
	unfetched := checked || link.State == storage.StateSkipped || link.State == storage.StateRedirect
	if trusted := checked && !link.Broken && !c.Refresh && time.Since(link.CheckedAt).Abs() < trustedFor; !unfetched || trusted || c.met[link.Key.To] {
		return u, false, nil
	}
	u, err = c.env.DB.URL(link.Key.To)
	for hops := 0; err == nil && !c.met[u.ID] && hops <= redirect.MaxHops; hops++ {
		c.met[u.ID] = true
		if u.State != storage.StateRedirect {
			wanted := u.Reason == filters.OutOfScope || u.Reason == filters.ContentType
			return u, u.State == storage.StateSkipped && wanted && !c.Excludes(u.URL), nil
		}
		var path []storage.URL
		if path, err = c.env.DB.Why(u.Detail); err == nil {
			u = path[len(path)-1]
		}
	}
	if errors.Is(err, storage.ErrNotFound) {
		err = nil
	}
	return u, false, err
}

func (c checker) check(ctx context.Context, targets []storage.URL) error {
	c.counts.Queued.Add(int64(len(targets)))
	err := run.Each(ctx, targets, func(u storage.URL) string { return u.URL }, func(ctx context.Context, i int) error {
		task := run.Task(targets[i].URL, fetch.ToCheck, "")
		task.Background = true
		answer, err := c.env.Get(ctx, task, c.From(task.URL))
		if err != nil {
			return err
		}
		if answer.Reason == filters.HostPaused {
			if answer.Status < http.StatusInternalServerError {
				return nil // Nothing was learnt. It counts as queued, and the next run asks again.
			}
			answer.Reason, answer.Detail = filters.CheckStatus(answer.Status) // Only its retries were put off.
		}
		c.counts.Queued.Add(-1)
		check := storage.LinkCheck{At: time.Now().Truncate(time.Second), Status: answer.Status, Reason: answer.Reason, Detail: answer.Detail}
		if answer.URL != task.URL && check.Reason != "" {
			check.Detail = "redirects to " + answer.URL + ": " + check.Detail
		}
		c.counts.Checked.Add(1)
		if storage.IsBroken(check.Reason, check.Status) {
			c.counts.Broken.Add(1)
		}
		c.env.Writer.Submit(writer.Change{Apply: func(tx *storage.Tx) { tx.PutLinkCheck(targets[i].ID, check) }})
		return nil
	})
	return cmp.Or(err, c.env.Writer.Flush(ctx))
}
