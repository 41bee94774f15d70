package storage

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// graphMigration is a step outside the list of migrations, since it needs a parser of HTML.
const graphMigration = "link-graph"

// maxRemembered bounds the addresses and the targets that one query of the graph keeps.
const maxRemembered = 200_000

// A Graph is a database's links between pages. crawler.LinkGraph returns one.
//
// A file from an older release has no links stored until Build has run. Its
// queries then parse the stored pages, which is slower and gives the same result.
type Graph struct {
	db         *DB
	parseLinks func(page Page, body []byte) []Link
}

// NewGraph is for crawler.LinkGraph. parseLinks returns the To and Text of each link of a stored page.
func NewGraph(db *DB, parseLinks func(page Page, body []byte) []Link) Graph {
	return Graph{db, parseLinks}
}

// Build stores the links of the pages that have none stored yet. It is safe to
// kill, and returns at once if there is nothing to do. report may be nil.
func (g Graph) Build(ctx context.Context, report func(MigrationProgress)) error {
	source := &linkSource{Graph: g}
	return g.db.migrate(ctx, []migration{{graphMigration, "reading the links of stored pages", pageBucket, func(tx *Tx, key, _ []byte) {
		if id := URLID(numberAt(key, 0)); tx.outlinks(id) == nil {
			tx.PutLinks(id, source.parse(tx, id))
		}
	}}}, report)
}

// A Link is a link on a page, and what became of its target.
type Link struct {
	Key            LinkKey
	From, To, Text string
	// These describe the target or, if that redirects to a broken address, that one.
	State  State
	Reason filters.Reason
	Detail string
	Status int
	Broken bool
	// CheckedAt is set if they come from a LinkCheck.
	CheckedAt time.Time
}

// A LinkKey identifies a link.
type LinkKey struct{ From, To URLID }

// A LinkQuery selects links. Its zero value selects all.
type LinkQuery struct {
	// From and To are addresses, and Host is that of the pages which hold the links.
	From, To, Host string
	// Broken selects only the broken links.
	Broken bool
	// After goes on after the link with this key.
	After LinkKey
}

// Links yields the selected links. They come target by target if q has To or
// Broken but no From, and the graph is built. Otherwise they come page by page.
// If From or To is unknown, the error is ErrNotFound.
func (g Graph) Links(ctx context.Context, q LinkQuery) iter.Seq2[Link, error] {
	return func(yield func(Link, error) bool) {
		s, err := read(g.db, func(tx *Tx) (*linkSelection, error) { return g.selection(tx, q) })
		switch {
		case errors.Is(err, errNoHost):
		case err != nil:
			yield(Link{}, err)
		case s.built && s.from == 0 && (s.to != 0 || q.Broken):
			batches(ctx, g.db, yield, s.byTarget)
		default:
			batches(ctx, g.db, yield, s.byPage)
		}
	}
}

// LinkedFrom counts the pages that link to an address, and returns the first few.
func (g Graph) LinkedFrom(ctx context.Context, address string, few int) (count int, first []Link, err error) {
	s, err := read(g.db, func(tx *Tx) (*linkSelection, error) { return g.selection(tx, LinkQuery{To: address}) })
	if errors.Is(err, ErrNotFound) {
		return 0, nil, nil
	} else if err != nil {
		return 0, nil, err
	}
	for link, err := range g.Links(ctx, s.LinkQuery) {
		if err != nil {
			return 0, nil, err
		}
		if count++; len(first) < few {
			first = append(first, link)
		} else if s.built {
			count, err = read(g.db, func(tx *Tx) (n int, _ error) {
				for range tx.inlinks(s.to.key(), s.to.key()) {
					n++
				}
				return n, nil
			})
			return count, first, err
		}
	}
	return count, first, nil
}

var errNoHost = errors.New("no such host")

// A linkSelection is a LinkQuery under way.
type linkSelection struct {
	LinkQuery
	linkSource
	built    bool
	from, to URLID
	log      uint32
	targets  map[URLID]Link
}

func (g Graph) selection(tx *Tx, q LinkQuery) (*linkSelection, error) {
	s := &linkSelection{LinkQuery: q, linkSource: linkSource{Graph: g}, built: tx.migrated(graphMigration)}
	for id, address := range map[*URLID]string{&s.from: q.From, &s.to: q.To} {
		if address != "" {
			u, ok := tx.findURL(address)
			if !ok {
				return nil, ErrNotFound
			}
			*id = u.ID
		}
	}
	if q.Host != "" {
		var ok bool
		if s.log, ok = tx.logOf(strings.ToLower(q.Host)); !ok {
			return nil, errNoHost
		}
	}
	return s, nil
}

// byPage returns the next links in the order of their pages.
func (s *linkSelection) byPage(tx *Tx) (batch []Link, more bool) {
	pages, prefix := outlinkBucket, []byte(nil)
	if !s.built {
		pages = pageBucket
	}
	if s.from != 0 {
		prefix = s.from.key()
	} else if s.log != 0 {
		prefix = logPrefix(s.log)
	}
	visited := 0
	for key := range tx.from(pages, prefix, max(s.After.From, s.from, NewURLID(s.log, 0)).key()) {
		from := URLID(numberAt(key, 0))
		for _, link := range s.linksOf(tx, from) {
			if from == s.After.From && link.To <= s.After.To {
				continue
			}
			if visited++; visited > batchKeys || len(batch) == 8*batchResults {
				return batch, true
			}
			batch = s.take(tx, batch, from, link)
		}
	}
	return batch, false
}

// byTarget returns the next links in the order of their targets.
func (s *linkSelection) byTarget(tx *Tx) (batch []Link, more bool) {
	var prefix []byte
	if s.to != 0 {
		prefix = s.to.key()
	}
	visited := 0
	for key, value := range tx.from(urlBucket, prefix, max(s.After.To, s.to).key()) {
		to := URLID(numberAt(key, 0))
		if to != s.After.To {
			s.After = LinkKey{To: to}
		}
		if visited++; visited > batchKeys {
			return batch, true
		}
		unanswered := hasState(value, StateSkipped) && tx.bucket(linkCheckBucket).Get(key) == nil
		if s.Broken && (unanswered || hasState(value, StatePage) || !s.target(tx, to).Broken) {
			continue
		}
		for _, from := range tx.inlinks(key, numberKey(uint64(to), uint64(s.After.From)+1)) {
			if len(batch) == batchResults {
				return batch, true
			}
			link, _ := findLink(tx.outlinks(from), to)
			batch = s.take(tx, batch, from, link)
		}
	}
	return batch, false
}

// take moves the selection past a link, and adds the link to batch if it is selected.
func (s *linkSelection) take(tx *Tx, batch []Link, from URLID, out Outlink) []Link {
	s.After = LinkKey{from, out.To}
	if s.to != 0 && out.To != s.to || s.log != 0 && from.Log() != s.log {
		return batch
	}
	link := s.target(tx, out.To)
	if s.Broken && !link.Broken {
		return batch
	}
	if last := len(batch) - 1; last >= 0 && batch[last].Key.From == from {
		link.From = batch[last].From
	} else {
		page, _ := tx.URL(from)
		link.From = page.URL
	}
	link.Key, link.Text = s.After, out.Text
	return append(batch, link)
}

// target returns the fields of a Link that depend only on its target.
func (s *linkSelection) target(tx *Tx, id URLID) Link {
	link, known := s.targets[id]
	if !known {
		if s.targets == nil || len(s.targets) == maxRemembered {
			s.targets = map[URLID]Link{}
		}
		link = tx.linkTo(id)
		s.targets[id] = link
	}
	return link
}

func (tx *Tx) linkTo(id URLID) Link {
	const maxRedirects = 20
	u, _ := tx.URL(id)
	link := tx.withCheck(u)
	for hops := 0; u.State == StateRedirect && hops < maxRedirects; hops++ {
		u, _ = tx.findURL(u.Detail)
		if end := tx.withCheck(u); end.Broken {
			end.To, end.Detail = link.To, "redirects to "+u.URL+": "+end.Detail
			return end
		}
	}
	return link
}

// withCheck describes a URL by its record or, if it was not fetched, by its check.
func (tx *Tx) withCheck(u URL) Link {
	link := Link{To: u.URL, State: u.State, Reason: u.Reason, Detail: u.Detail, Status: u.Status}
	if u.State == StateSkipped {
		if check, ok := get[LinkCheck](tx, linkCheckBucket, u.ID.key()); ok {
			link.Status, link.CheckedAt = check.Status, check.At
			if check.Reason != "" {
				link.State, link.Reason, link.Detail = StateAfter(check.Reason, check.Status), check.Reason, check.Detail
			}
		}
	}
	link.Broken = link.State != StateQueued && IsBroken(link.Reason, link.Status)
	return link
}

// A linkSource gives the links of pages, stored or parsed.
type linkSource struct {
	Graph
	// ids holds known addresses. Without an index, it holds all those of the hosts in read,
	// as the crawl that wrote such a file did.
	ids  map[string]URLID
	read map[string]bool
}

func (s *linkSource) linksOf(tx *Tx, from URLID) []Outlink {
	if links := tx.outlinks(from); links != nil || tx.migrated(graphMigration) {
		return links
	}
	return s.parse(tx, from)
}

func (s *linkSource) parse(tx *Tx, from URLID) (links []Outlink) {
	page, ok := tx.page(from)
	if !ok {
		return nil
	}
	packed, _ := tx.packedBody(page.SHA256)
	body, err := tx.db.unpackBody(packed, page.SHA256)
	if err != nil {
		return nil // One damaged body must not stop an upgrade. Verify names it.
	}
	for _, link := range s.parseLinks(page, body) {
		links = append(links, Outlink{To: s.idOf(tx, link.To), Text: link.Text})
	}
	return distinctLinks(from, links)
}

func (s *linkSource) idOf(tx *Tx, address string) URLID {
	id, known := s.ids[address]
	host := filters.Host(address)
	if known || s.read[host] {
		return id
	}
	if s.ids == nil || len(s.ids) >= maxRemembered && tx.migrated(addressMigration) {
		s.ids, s.read = map[string]URLID{}, map[string]bool{}
	}
	if tx.migrated(addressMigration) {
		u, _ := tx.findURL(address)
		s.ids[address] = u.ID
	} else if log, ok := tx.logOf(host); ok {
		s.read[host] = true
		for key, value := range tx.within(urlBucket, logPrefix(log)) {
			u := tx.decodeURL(key, value)
			s.ids[u.URL] = u.ID
		}
	}
	return s.ids[address]
}
