package crawl

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/revisit"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/crawler/internal/urlqueue"
	"github.com/tiptoe/tiptoe/storage"
)

// maxLastMods bounds the sitemap dates that one run holds. Further pages go by their own history.
const maxLastMods = 500_000

// revisits chooses the known URLs that a scheduled run asks for again, and
// checks the sitemaps' dates against what it finds. It is nil for a crawl with no schedule.
type revisits struct {
	db    *storage.DB
	scope *scope.Scope
	rule  revisit.Plan
	// scheduled is false in the crawl that sets the schedule, which only notes the dates.
	scheduled bool
	record    revisit.LastModRecord
	lastMods  map[storage.URLID]time.Time
	// asked holds the pages with a stored date that this run has queued.
	asked map[storage.URLID]bool
}

func newRevisits(env *run.Env, s *scope.Scope, options Options) (*revisits, error) {
	if !options.Scheduled && (options.Every == nil || *options.Every == 0) {
		return nil, nil
	}
	schedule, err := env.DB.Schedule(s.Seeds()[0].Stored.URL)
	return &revisits{
		db: env.DB, scope: s, scheduled: options.Scheduled,
		rule:     revisit.Plan{Every: schedule.Every, Now: env.Now().Truncate(time.Second)},
		record:   revisit.LastModRecord{Right: schedule.LastModRight, Wrong: schedule.LastModWrong},
		lastMods: map[storage.URLID]time.Time{}, asked: map[storage.URLID]bool{},
	}, err
}

// due reports whether to ask again for a URL that an earlier run fetched.
func (r *revisits) due(u storage.URL) bool {
	switch {
	case r == nil || !r.scheduled || r.isFresh(u) || !r.scope.Admits(u):
		return false
	case u.State == storage.StateSitemap, u.State == storage.StateFeed, u.Depth == 0:
		return true // New pages appear in these first.
	case u.State != storage.StatePage:
		return u.Expect != "" || r.rule.Overdue(u.FetchedAt)
	}
	history, err := r.db.PageHistory(u.ID)
	due := err != nil || r.rule.Due(u.FetchedAt, history.Since)
	if !history.LastMod.IsZero() {
		if r.record.Trusted() {
			due = r.rule.Overdue(u.FetchedAt)
		}
		r.asked[u.ID] = due
	}
	return due
}

// isFresh reports whether a URL has been fetched since the run began.
func (r *revisits) isFresh(u storage.URL) bool {
	// A time far ahead was written under a wrong clock.
	return !u.FetchedAt.Before(r.rule.Now) && u.FetchedAt.Before(r.rule.Now.Add(24*time.Hour))
}

// noteLastMod takes a page's date from a sitemap. If dates are trusted and this one is new, it queues the page.
func (l *links) noteLastMod(url string, lastMod time.Time) {
	r := l.refresh.revisits
	if r == nil || lastMod.IsZero() || len(r.lastMods) >= maxLastMods {
		return
	}
	e := l.queue.Find(url)
	if !e.Known {
		return
	}
	r.lastMods[e.ID()] = lastMod
	if asked, dated := r.asked[e.ID()]; asked || !dated || !r.record.Trusted() || e.State() != urlqueue.Done {
		return
	}
	history, err := l.db.PageHistory(e.ID())
	if !errors.Is(err, storage.ErrNotFound) && !l.fail(err) && history.LastMod.Unix() != lastMod.Unix() {
		r.asked[e.ID()] = true
		l.queue.Set(e, urlqueue.Waiting)
	}
}

// end stores the date of each page that the run fetched, and how well the dates foretold the changes.
func (r *revisits) end(ctx context.Context, env *run.Env) error {
	if r == nil || len(r.lastMods) == 0 {
		return nil
	}
	const pagesPerCommit = 2000
	for ids := range slices.Chunk(slices.Sorted(maps.Keys(r.lastMods)), pagesPerCommit) {
		if err := env.Writer.DoNow(ctx, func(tx *storage.Tx) { r.check(tx, ids) }); err != nil {
			return err
		}
	}
	if !r.scheduled {
		return nil
	}
	r.record.Fade()
	return env.Writer.DoNow(ctx, func(tx *storage.Tx) {
		tx.EditSchedule(r.scope.Seeds()[0].Stored.URL, func(s *storage.Schedule) { s.LastModRight, s.LastModWrong = r.record.Right, r.record.Wrong })
	})
}

func (r *revisits) check(tx *storage.Tx, ids []storage.URLID) {
	for _, id := range ids {
		u, _ := tx.URL(id)
		history, stored := tx.PageHistory(id)
		if !stored || u.State != storage.StatePage || u.FetchedAt.Before(r.rule.Now) {
			continue
		}
		claimed := history.LastMod.Unix() != r.lastMods[id].Unix()
		if r.asked[id] {
			r.record.Add(claimed, !history.Since.Before(r.rule.Now))
		}
		if claimed {
			tx.PutLastMod(id, r.lastMods[id])
		}
	}
}

// storeSeed stores a seed as its crawl begins, with any change to its schedule.
func storeSeed(tx *storage.Tx, seed storage.Seed, options Options, now time.Time) {
	// An untrusted seed does not replace the user's.
	if old, known := tx.Seed(seed.URL); !options.Scheduled && (!known || old.Untrusted || !seed.Untrusted) {
		tx.PutSeed(seed)
	}
	tx.EditSchedule(seed.URL, func(s *storage.Schedule) {
		s.LastRun = now
		if every := options.Every; every != nil {
			s.SetEvery(*every, now)
			s.MaxPages, s.MaxPagesPerHost = options.MaxPages, options.MaxPagesPerHost
		}
	})
}
