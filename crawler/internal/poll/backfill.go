package poll

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A backfill stops at whichever of these comes first.
const (
	maxArchivePages = 2000
	maxArchiveBytes = 256 << 20
)

// An archive is a feed's older pages, newest first.
type archive struct {
	pages [][]storage.Entry
	size  int
	// note says how the walk went.
	note string
	// complete says that the walk reached its aim, and mayRecover that a failure which may pass stopped it.
	complete, mayRecover bool
	// missed says that items may be missing, and catchUp is the gap that the next poll tries to close.
	missed  bool
	catchUp storage.ItemGap
}

// backfillAll reads all of a feed's older pages.
func (s feedSource) backfillAll(ctx context.Context, feed storage.Feed, first run.Answer) archive {
	history := s.readArchive(ctx, feed, first, maxArchivePages, func(entries []storage.Entry) ([]storage.Entry, bool) { return entries, false })
	if ctx.Err() != nil {
		history.note = "interrupted; `add --backfill` again reads the rest"
	}
	history.note = joinNotes(fmt.Sprintf("backfill read %d older pages", len(history.pages)), history.note)
	return history
}

// readArchive walks a feed's history by its next and prev-archive links (RFC
// 5005) or, where it has none, as WordPress pages it. take picks from each page, and says
// whether that is enough. If ctx ends, it returns what it has.
func (s feedSource) readArchive(ctx context.Context, feed storage.Feed, first run.Answer, maxPages int, take func([]storage.Entry) ([]storage.Entry, bool)) (history archive) {
	visited, seen := map[string]bool{first.URL: true}, map[entryName]bool{}
	noteEntries(seen, first.Feed.Entries)
	links := olderPages(first)
	paged := len(links) == 0 && feed.Follow.Mode == "" && mayBeWordPress(first)
	for paged || len(links) > 0 {
		next := wordPressPage(first.URL, len(history.pages)+2)
		if !paged {
			next, links = links[0], links[1:]
		}
		if !paged && visited[next] {
			continue
		}
		visited[next] = true
		current, err := s.getOlder(ctx, feed, next)
		if err != nil {
			history.note, history.mayRecover = "interrupted", true
			break
		}
		if current.Feed == nil {
			// WordPress ends with 404, and other servers with anything.
			if !paged || current.Transient() || current.Status < http.StatusOK {
				history.note, history.mayRecover = fmt.Sprintf("stopped at %s: %s", next, current.AsFeed().Detail), current.Transient()
			}
			break
		}
		if !noteEntries(seen, current.Feed.Entries) && (paged || feed.Follow.Mode != "") {
			break // The server ignores the parameter, or repeats its last page.
		}
		entries, enough := take(current.Feed.Entries)
		history.pages, links = append(history.pages, entries), append(links, olderPages(current)...)
		history.size, history.complete = history.size+Size(current.Feed), enough
		if enough {
			break
		}
		if history.size > maxArchiveBytes || len(history.pages) == maxPages {
			history.note = "stopped at its limit, after " + next
			break
		}
	}
	return history
}

func olderPages(a run.Answer) (addresses []string) {
	for _, link := range []string{a.Feed.Next, a.Feed.PrevArchive} {
		if address, ok := filters.Clean(link); ok {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// mayBeWordPress goes by the address too, since many sites hide their generator.
func mayBeWordPress(a run.Answer) bool {
	target := filters.RequestTarget(a.URL)
	return strings.Contains(strings.ToLower(a.Feed.Generator), "wordpress") || strings.HasSuffix(target, "/feed/") || strings.Contains(target, "feed=")
}

func wordPressPage(address string, n int) string {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return fmt.Sprintf("%s%spaged=%d", address, separator, n)
}

type entryName struct{ id, link, title string }

// noteEntries reports whether any of the entries had not been met.
func noteEntries(seen map[entryName]bool, entries []storage.Entry) bool {
	before := len(seen)
	for _, entry := range entries {
		seen[entryName{entry.ID, entry.Link, entry.Title}] = true
	}
	return len(seen) > before
}
