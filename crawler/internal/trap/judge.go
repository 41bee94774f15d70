// Package trap finds the parts of a site that never end: calendars, filters
// that add up, the same files at every revision, and one page for any path.
//
// It judges by yield. A host's addresses are grouped by their shape, and a
// shape is cut off after a long run of pages with nothing new in them. Even
// then, only links on such pages are cut: whatever a page with new content
// links to is fetched, so a catalogue or an archive never loses its entries.
package trap

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// lastAfter is the run of pages with nothing new that puts a shape last.
	lastAfter = 20
	// These runs cut it off. The longer one lets a crawl cross an archive's empty years.
	shortRun, longRun = 60, 500
	// Pages with small numbers go on without end only if they lead ever deeper or
	// are copies, and nested ones only if they rearrange a few names.
	countedDepth, pagesPerName = 25, 20
	// A page with no more links than this to its own shape is part of a series, and no list of filters.
	maxSeriesLinks = 8

	// A resumed run has forgotten the lines, so a shape's first pages prove nothing.
	warmUp = 30

	maxShapes, maxSaved = 100_000, 10_000
	maxNames            = 1000
)

// A Verdict says what to do with a link.
type Verdict uint8

// These are the verdicts.
const (
	Follow Verdict = iota
	// Last puts the link behind its host's others.
	Last
	Cut
)

// A Judge holds one crawl's evidence. It is not safe for concurrent use.
type Judge struct {
	lines recentSet
	// runs holds the shapes whose latest page had nothing new, by the hash of their pattern.
	runs map[uint64]*run
	// changed holds the patterns whose runs differ from those given to New.
	changed map[string]bool
	cuts    map[string]*Summary
}

// A run is a shape's latest pages, which had nothing new.
type run struct {
	pattern string
	pages   int
	// copies counts those that lead to themselves under another address. See isCopy.
	copies  int
	warmUp  int
	example string
	// names holds the names in their addresses, for a nested shape.
	names map[uint64]bool
}

// A Summary describes a shape that was cut off.
type Summary struct {
	Shape string
	// Pages is the length of the run that had nothing new, and Links how many links were then cut.
	Pages, Links int
}

// New returns a Judge that goes on from what [Judge.Save] left in saved.
func New(saved map[string]uint64) *Judge {
	j := &Judge{runs: map[uint64]*run{}, changed: map[string]bool{}, cuts: map[string]*Summary{}}
	for pattern, pages := range saved {
		j.runs[hash(pattern)] = &run{pattern: pattern, pages: int(pages), warmUp: warmUp}
	}
	return j
}

// Save writes the runs that have changed into saved, and reports whether there were any.
func (j *Judge) Save(saved map[string]uint64) (changed bool) {
	for pattern := range j.changed {
		delete(saved, pattern)
		if r := j.runs[hash(pattern)]; r != nil && r.pages >= lastAfter && len(saved) < maxSaved {
			saved[pattern] = uint64(r.pages)
		}
	}
	return len(j.changed) > 0
}

func hash(s string) uint64 { return max(xxhash.Sum64String(s), 1) }

// Watches reports whether [Judge.Page] needs the lines of the page at this address.
func Watches(url string) bool { return shapeOf(url).kind != closed }

// Page takes in a fetched page, which is repeated if [Copies.Page] says so. It returns the
// [storage.URL.LowYieldShape] of its links, and whether the verdict on links that are queued may have worsened.
func (j *Judge) Page(u storage.URL, p *page.Page, repeated bool) (lowYield uint64, worse bool) {
	s := shapeOf(u.URL)
	if s.kind != closed && !j.hasNews(u.URL, s, p) {
		return j.extend(s, u.URL, isCopy(u.URL, s, p, repeated))
	}
	if r := j.runs[hash(s.pattern)]; r != nil && r.warmUp > 0 {
		r.warmUp--
		return 0, false
	}
	// A list that only leads to new pages has yielded too.
	j.reset(hash(s.pattern))
	j.reset(u.LowYieldShape)
	return 0, false
}

// isCopy reports whether a page with nothing new leads to itself again: by a
// relative link, or by a query that changes at each visit, as a session id does.
func isCopy(url string, s shape, p *page.Page, repeated bool) bool {
	if s.kind == nested {
		return linksBelowItself(url, p)
	}
	return repeated && strings.Contains(url, "?") && linksOfShape(p, s, 1)
}

// NoPage is like [Judge.Page], for an address that redirected or gave no
// document. A redirect passes on the doubt of the link to it, and is cleared by what its target yields.
func (j *Judge) NoPage(u storage.URL) (lowYield uint64, worse bool) {
	if s := shapeOf(u.URL); u.LowYieldShape != 0 && s.kind != closed {
		return j.extend(s, u.URL, false)
	}
	return u.LowYieldShape, false
}

func (j *Judge) reset(key uint64) {
	if r := j.runs[key]; r != nil {
		if r.pages >= lastAfter {
			j.changed[r.pattern] = true
		}
		delete(j.runs, key)
	}
}

func (j *Judge) extend(s shape, url string, copied bool) (key uint64, worse bool) {
	key = hash(s.pattern)
	r := j.runs[key]
	if r == nil {
		if len(j.runs) >= maxShapes {
			j.forgetShortRuns()
		}
		r = &run{pattern: s.pattern}
		j.runs[key] = r
	}
	wasLong := r.isLongEnough(s.kind)
	r.pages++
	if copied {
		r.copies++
	}
	r.example, r.warmUp = url, max(r.warmUp-1, 0)
	if r.pages >= lastAfter {
		j.changed[s.pattern] = true
	}
	if s.kind == nested {
		r.addNames(url)
	}
	return key, r.pages == lastAfter || copied && r.copies == longRun || !wasLong && r.isLongEnough(s.kind)
}

func (j *Judge) forgetShortRuns() {
	for shortest := 2; len(j.runs) > maxShapes/2; shortest *= 2 {
		maps.DeleteFunc(j.runs, func(_ uint64, r *run) bool { return r.pages < shortest })
	}
}

func (r *run) addNames(url string) {
	if r.names == nil {
		r.names = map[uint64]bool{}
	}
	for _, name := range splitNames(filters.RequestTarget(url)) {
		if len(r.names) < maxNames {
			r.names[hash(name)] = true
		}
	}
}

// isLongEnough reports whether the run cuts off a shape of this kind.
func (r *run) isLongEnough(k kind) bool {
	switch k {
	case tokened, combined:
		return r.pages >= shortRun
	case nested:
		return r.copies >= shortRun ||
			r.pages >= max(longRun, pagesPerName*len(r.names)) && len(r.names) > 0 && len(r.names) < maxNames
	}
	return r.pages >= longRun
}

// hasNews records a page's lines, and reports whether enough of them are new to its host.
func (j *Judge) hasNews(url string, s shape, p *page.Page) bool {
	site := hash(filters.Host(url)) << 32
	newSlug := s.slug != "" && j.lines.add(site|hash(s.slug)>>32)
	var worded, words, figured, figures int
	for _, line := range p.Lines {
		if line.Words > 0 && j.lines.add(site|uint64(line.Wording)) {
			worded, words = worded+1, words+int(line.Words)
		}
		if line.Figures > 0 && j.lines.add(site|uint64(line.Whole)) {
			figured, figures = figured+1, figures+int(line.Figures)
		}
	}
	// One line of figures may be a counter, and one short line the filters that were chosen.
	if newSlug || figures >= 6 || figured >= 2 && figures >= 3 || worded >= 3 || words >= page.SentenceWords {
		return true
	}
	mayBeFilters := (s.kind == combined || s.kind == nested) && !s.turnsPage
	return worded > 0 && (!mayBeFilters || !linksOfShape(p, s, maxSeriesLinks+1))
}

// linksOfShape reports whether a page has at least n links of a shape.
func linksOfShape(p *page.Page, s shape, n int) bool {
	return slices.ContainsFunc(p.Links, func(link page.Link) bool {
		if shapeOf(link.URL).pattern == s.pattern {
			n--
		}
		return n == 0
	})
}

// Link judges a link. For a Cut, it gives the shape and the evidence.
func (j *Judge) Link(link storage.URL) (verdict Verdict, evidence string) {
	if link.LowYieldShape == 0 || link.Expect != "" {
		return Follow, ""
	}
	s := shapeOf(link.URL)
	r := j.runs[hash(s.pattern)]
	switch {
	case r == nil || r.pages < lastAfter:
		return Follow, ""
	case !r.isLongEnough(s.kind), s.kind == counted && link.Depth < countedDepth && r.copies < longRun && !hasLongNumber(link.URL):
		return Last, ""
	}
	evidence = fmt.Sprintf("%d pages in a row of the shape %s had nothing new", r.pages, r.pattern)
	if r.example != "" {
		evidence += ", such as " + r.example
	}
	return Cut, evidence + "; --no-traps follows it anyway"
}

// CountCut notes that a link was cut, for [Judge.Cuts].
func (j *Judge) CountCut(url string) {
	pattern := shapeOf(url).pattern
	r := j.runs[hash(pattern)]
	if r == nil {
		return
	}
	if j.cuts[pattern] == nil {
		j.cuts[pattern] = &Summary{Shape: pattern}
	}
	j.cuts[pattern].Pages = max(j.cuts[pattern].Pages, r.pages)
	j.cuts[pattern].Links++
}

// Cuts returns the shapes that lost links, the one that lost most first.
func (j *Judge) Cuts() (cuts []Summary) {
	for _, cut := range j.cuts {
		cuts = append(cuts, *cut)
	}
	slices.SortFunc(cuts, func(a, b Summary) int { return cmp.Or(cmp.Compare(b.Links, a.Links), cmp.Compare(a.Shape, b.Shape)) })
	return cuts
}

// A recentSet remembers at least the last maxRecent keys that were added or met again.
type recentSet struct{ newer, older map[uint64]struct{} }

const maxRecent = 400_000

// add reports whether the key is new.
func (s *recentSet) add(key uint64) bool {
	if _, ok := s.newer[key]; ok {
		return false
	}
	_, known := s.older[key]
	if s.newer == nil || len(s.newer) == maxRecent {
		s.newer, s.older = map[uint64]struct{}{}, s.newer
	}
	s.newer[key] = struct{}{}
	return !known
}
