package crawl

import (
	"cmp"
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// refreshCursor holds, under each seed whose refresh is unfinished, the ID of that refresh.
const refreshCursor = "refresh"

// A refresh is one pass over the known URLs, which may take several runs.
type refresh struct {
	// id is that of the run that began it, or zero if this run is part of none.
	id uint64
	// hosts, if set, limits it to those of the seeds that it began with.
	hosts map[string]bool
	// resumed says that an earlier run began it.
	resumed  bool
	revisits *revisits
}

func (r refresh) wants(u storage.URL) bool {
	return r.id != 0 && u.Refresh != r.id && (r.hosts == nil || r.hosts[filters.Host(u.URL)]) || r.revisits.due(u)
}

// beginRefresh goes on with the refresh that an earlier run left. Failing that, it begins one if asked.
func beginRefresh(db *storage.DB, seeds []*scope.Seed, runID uint64, asked bool) (refresh, error) {
	left, err := db.Cursor(refreshCursor)
	if err != nil {
		return refresh{}, err
	}
	var id uint64
	for _, seed := range seeds {
		id = max(id, left.Parts[seed.Stored.URL])
	}
	covered := slices.DeleteFunc(slices.Clone(seeds), func(seed *scope.Seed) bool { return left.Parts[seed.Stored.URL] != id })
	switch {
	case id != 0 && len(covered) == len(seeds):
		return refresh{id: id, resumed: true}, nil
	case asked:
		return refresh{id: runID}, saveRefresh(db, seeds, runID)
	case id == 0:
		return refresh{}, nil
	}
	hosts := map[string]bool{}
	for _, seed := range covered {
		for _, url := range seed.Path {
			hosts[filters.Host(url)] = true
		}
	}
	return refresh{id: id, hosts: hosts, resumed: true}, nil
}

// isComplete reports whether a run that ended by itself leaves no refresh cut
// short. One that waits for only some of its sites counts as over, or a dead
// site would keep the others from ever being refreshed again.
func (r refresh) isComplete(seeds []*scope.Seed, ending storage.Ending, isHeld func(url string) bool) bool {
	someFree := slices.ContainsFunc(seeds, func(seed *scope.Seed) bool { return !isHeld(seed.URL()) })
	return r.id == 0 || ending == storage.EndDone || ending == storage.EndWaiting && someFree
}

// endRefresh removes the pages that are gone, and then lets the next refresh start afresh.
func (c *Crawl) endRefresh(ctx context.Context) error {
	if err := cmp.Or(c.removeMissing(ctx), c.env.Writer.Flush(ctx)); err != nil || c.refresh.id == 0 {
		return err
	}
	c.logs.Lock() // Other crawls change the same cursor.
	defer c.logs.Unlock()
	return saveRefresh(c.env.DB, c.scope.Seeds(), 0)
}

func saveRefresh(db *storage.DB, seeds []*scope.Seed, id uint64) error {
	cursor, err := db.Cursor(refreshCursor)
	if err != nil {
		return err
	}
	if cursor.Parts == nil {
		cursor.Parts = map[string]uint64{}
	}
	for _, seed := range seeds {
		cursor.Parts[seed.Stored.URL] = id // A zero is not stored.
	}
	return db.SaveCursor(refreshCursor, cursor)
}
