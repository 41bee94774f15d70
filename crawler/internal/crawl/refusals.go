package crawl

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// refusals holds the URLs that the link gate has refused in this run, and why.
// A broad crawl refuses most of what it meets, so each takes one byte.
type refusals struct {
	// byLog holds a code for each place of a log: zero, or one more than an index in reasons.
	byLog   map[uint32][]uint8
	reasons []filters.Reason
}

// set notes why a URL is refused or, with no reason, that it no longer is.
func (r *refusals) set(id storage.URLID, reason filters.Reason) {
	codes, place := r.byLog[id.Log()], int(id.Place())
	if reason == "" {
		if place < len(codes) {
			codes[place] = 0
		}
		return
	}
	if !slices.Contains(r.reasons, reason) {
		r.reasons = append(r.reasons, reason)
	}
	if r.byLog == nil {
		r.byLog = map[uint32][]uint8{}
	}
	if place >= len(codes) {
		codes = append(codes, make([]uint8, place+1-len(codes))...)
		r.byLog[id.Log()] = codes
	}
	codes[place] = uint8(slices.Index(r.reasons, reason) + 1)
}

// all yields the refused URLs in order, each with the index of its reason.
func (r *refusals) all() iter.Seq2[storage.URLID, int] {
	return func(yield func(storage.URLID, int) bool) {
		for _, log := range slices.Sorted(maps.Keys(r.byLog)) {
			for place, code := range r.byLog[log] {
				if code != 0 && !yield(storage.NewURLID(log, uint32(place)), int(code-1)) {
					return
				}
			}
		}
	}
}

func (r *refusals) ids() (ids []storage.URLID) {
	for id := range r.all() {
		ids = append(ids, id)
	}
	return ids
}

// reportRefused counts the URLs that no link has admitted, and gives them to
// the OnURL hook. Without one, it reads only an example of each reason.
func (c *Crawl) reportRefused() error {
	refused := &c.links.refused
	if c.options.Hooks.OnURL != nil {
		for ids := range slices.Chunk(refused.ids(), maxUnreported) {
			records, err := c.env.DB.LogIndex().Records(ids...)
			if err != nil {
				return err
			}
			c.output.submit(batch{final: slices.DeleteFunc(records, func(u storage.URL) bool { return !scope.Refused(u) })})
			c.output.awaitBacklog(maxUnreported)
		}
		return nil
	}
	counts, examples := make([]int64, len(refused.reasons)), make([]storage.URLID, len(refused.reasons))
	for id, reason := range refused.all() {
		counts[reason]++
		examples[reason] = cmp.Or(examples[reason], id)
	}
	var b batch
	for i, id := range examples {
		if id == 0 {
			continue
		}
		u, err := c.env.DB.URL(id)
		if err != nil {
			return err
		}
		tally := storage.Tally{Outcome: string(storage.StateSkipped), Reason: refused.reasons[i], Count: counts[i], Example: u.URL, Detail: u.Detail}
		b.write(func(tx *storage.Tx) { c.output.log.Count(tx, tally) })
	}
	c.output.submit(b)
	return nil
}
