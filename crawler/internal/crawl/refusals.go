package crawl

import (
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/scope"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// refusedIDs returns the URLs that the link gate has refused in this run.
func (l *links) refusedIDs() (ids []storage.URLID) {
	for id := range l.queue.Refusals() {
		ids = append(ids, id)
	}
	return ids
}

// reportRefused counts the URLs that no link has admitted, and gives them to
// the OnURL hook. Without one, it reads only an example of each reason.
func (c *Crawl) reportRefused() error {
	if c.options.Hooks.OnURL != nil {
		for ids := range slices.Chunk(c.links.refusedIDs(), maxUnreported) {
			records, err := c.env.DB.LogIndex().Records(ids...)
			if err != nil {
				return err
			}
			c.output.submit(batch{final: slices.DeleteFunc(records, func(u storage.URL) bool { return !scope.Refused(u) })})
			c.output.awaitBacklog(maxUnreported)
		}
		return nil
	}
	var b batch
	tallies := map[filters.Reason]*storage.Tally{}
	for id, reason := range c.queue.Refusals() {
		if tallies[reason] == nil {
			u, err := c.env.DB.URL(id)
			if err != nil {
				return err
			}
			tally := &storage.Tally{Outcome: string(storage.StateSkipped), Reason: reason, Example: u.URL, Detail: u.Detail}
			b.write(func(tx *storage.Tx) { c.output.log.Count(tx, *tally) })
			tallies[reason] = tally
		}
		tallies[reason].Count++
	}
	c.output.submit(b)
	return nil
}
