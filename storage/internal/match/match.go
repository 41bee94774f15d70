// Package match holds the rules of item identity: which known item an entry is,
// which changes are revisions, and which items of two feeds are one article.
// It does no I/O. docs/feeds.md gives the rules in words.
//
// A rule that is in doubt does not match: a repeat is a nuisance, but a lost
// item is a fault.
package match

// These are the verdicts of Pair that are not the index of a known item.
const (
	// New means that the entry is none of the known items.
	New = -1
	// Repeat means that the document has already had the same entry.
	Repeat = -2
)

// A List is the entries of a document, or the items that a feed has had, oldest first.
type List struct {
	Prints []Fingerprint
	// FormerIDs holds, for known items, the id that each had before its feed changed it.
	FormerIDs []uint64
	// OnlyNew says that the entries leave out what is still listed, as those made of a sitemap do.
	OnlyNew bool
	// Traits returns those of one member, if they can be had.
	Traits func(i int) (Traits, bool)
}

// Pair returns, for each entry, the index of the known item that it is, or New
// or Repeat. It applies its rules from the surest to the weakest, each to what
// the ones before have left over.
func Pair(entries, known List) []int {
	m := newMatcher(entries, known)
	m.markRepeats()
	m.pair(rule{key: func(f Fingerprint) (Fingerprint, bool) { return f, true }})

	// Under one id, these say which article is meant even if the id is shared.
	m.pair(rule{sole: true, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{ID: f.ID, Link: f.Link, Title: f.Title, Date: f.Date}, f.Title != 0 || f.Date != 0
	}})
	m.pair(rule{sole: true, key: byIDAndLink, accept: m.onPrints(func(a, b Fingerprint) bool { return a.Title == b.Title || a.Date == b.Date })})

	// The feed has changed its ids.
	m.pair(rule{accept: m.sameUnderLink, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{Link: f.Link, Title: f.Title, Date: f.Date, Text: f.Text}, f.Link != 0
	}})
	m.pair(rule{accept: m.sameUnderLink, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{Link: f.Link, Title: f.Title, Date: f.Date}, f.Link != 0 && (f.Title != 0 || f.Date != 0)
	}})

	// An edit, under an id that only one article has ever had.
	m.pair(rule{sole: true, key: byID, accept: m.isEdit})

	// An edit under a shared id, which the link or two other fields give away.
	m.pair(rule{sole: true, key: byIDAndLink})
	m.pair(rule{sole: true, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{ID: f.ID, Title: f.Title, Text: f.Text}, f.Title != 0 && f.Text != 0
	}, accept: m.onPrints(func(a, b Fingerprint) bool { return a.Link == b.Link || a.Date == b.Date })})
	m.pair(rule{sole: true, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{ID: f.ID, Title: f.Title, Date: f.Date}, f.Title != 0 && f.Date != 0
	}})
	m.pair(rule{sole: true, key: func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{ID: f.ID, Date: f.Date, Text: f.Text}, f.Date != 0 && f.Text != 0
	}})

	// The feed has gone back to the ids that it had before.
	m.pair(rule{sole: true, formerID: true, key: byID, accept: m.onPrints(func(a, b Fingerprint) bool {
		return a.Link != 0 && a.Link == b.Link && (a.Title == b.Title || a.Date == b.Date)
	})})

	m.pairMoved()
	return m.verdicts
}

func byID(f Fingerprint) (Fingerprint, bool) { return Fingerprint{ID: f.ID}, true }

func byIDAndLink(f Fingerprint) (Fingerprint, bool) {
	return Fingerprint{ID: f.ID, Link: f.Link}, f.Link != 0
}

// isEdit tells an edit from the reuse of an id. Where only the day agrees, or
// there is no date, the text must agree too.
func (m *matcher) isEdit(i, k int) bool {
	a, b := m.entries.Prints[i], m.known.Prints[k]
	if a.Link == b.Link || a.Title == b.Title && (a.Title != 0 || a.Text == b.Text) {
		return true
	}
	return a.Date == b.Date && (a.hasTime() || a.Text == b.Text)
}

// sameUnderLink decides on an entry with a new id, and the link, title and date
// of a known item. A time of day, and a link that names one article, settle it.
func (m *matcher) sameUnderLink(i, k int) bool {
	a, b, ok := m.traits(i, k)
	f := m.entries.Prints[i]
	switch {
	case !ok:
		return true
	case f.Date == 0 && a.Files != b.Files:
		return false // A bulletin's next recording.
	}
	return a.sameBody(b) || f.hasTime() && !a.Home && !m.isShared(Fingerprint{Link: f.Link})
}

// A rule pairs entries with known items that have the same key.
type rule struct {
	// key returns the fields that must agree, and whether the rule applies.
	key func(Fingerprint) (Fingerprint, bool)
	// sole trusts a key only if one entry and one known item have it, paired or not.
	sole bool
	// formerID takes known items under the id that they had before.
	formerID bool
	accept   func(entry, known int) bool
}

type matcher struct {
	entries, known List
	verdicts       []int
	taken          []bool
	open           int // entries with no verdict yet
	shared         map[Fingerprint]bool
	counts         map[Traits]int // see isCommon
}

func newMatcher(entries, known List) *matcher {
	entries.Traits, known.Traits = cached(entries.Traits), cached(known.Traits)
	m := &matcher{entries: entries, known: known, open: len(entries.Prints)}
	m.verdicts, m.taken = make([]int, len(entries.Prints)), make([]bool, len(known.Prints))
	for i := range m.verdicts {
		m.verdicts[i] = New
	}
	return m
}

func cached(load func(int) (Traits, bool)) func(int) (Traits, bool) {
	loaded := map[int]Traits{}
	return func(i int) (Traits, bool) {
		traits, ok := loaded[i]
		if !ok {
			if traits, ok = load(i); ok {
				loaded[i] = traits
			}
		}
		return traits, ok
	}
}

func (m *matcher) traits(i, k int) (entry, known Traits, ok bool) {
	if entry, ok = m.entries.Traits(i); ok {
		known, ok = m.known.Traits(k)
	}
	return entry, known, ok
}

func (m *matcher) onPrints(accept func(entry, known Fingerprint) bool) func(i, k int) bool {
	return func(i, k int) bool { return accept(m.entries.Prints[i], m.known.Prints[k]) }
}

func (m *matcher) settle(i, verdict int) {
	m.verdicts[i] = verdict
	m.open--
	if verdict >= 0 {
		m.taken[verdict] = true
	}
}

// isShared reports whether several entries, or several known items, have the
// Link or the Text that is set in field.
func (m *matcher) isShared(field Fingerprint) bool {
	if m.shared == nil {
		m.shared = map[Fingerprint]bool{}
		for side, prints := range [][]Fingerprint{m.entries.Prints, m.known.Prints} {
			met := map[Fingerprint]bool{}
			for i, f := range prints {
				if side == 0 && m.verdicts[i] == Repeat {
					continue
				}
				for _, key := range []Fingerprint{{Link: f.Link}, {Text: f.Text}} {
					if met[key] {
						m.shared[key] = true
					}
					met[key] = true
				}
			}
		}
	}
	return m.shared[field]
}

// isCommon reports whether several entries have the words or the Slug that is set in trait.
// Unlike isShared, it sees boilerplate whose markup differs from post to post.
func (m *matcher) isCommon(trait Traits) bool {
	if m.counts == nil {
		m.counts = map[Traits]int{}
		for i, verdict := range m.verdicts {
			if t, ok := m.entries.Traits(i); ok && verdict != Repeat {
				m.counts[Traits{Summary: t.Summary, Content: t.Content}]++
				m.counts[Traits{Slug: t.Slug}]++
			}
		}
	}
	return m.counts[trait] > 1
}

// markRepeats finds the entries that a document lists twice, if only under ids
// that differ after a #, where some sites put a story's position on the page.
func (m *matcher) markRepeats() {
	met := make(map[Fingerprint]bool, len(m.verdicts))
	firstLike := make(map[Fingerprint]int, len(m.verdicts))
	for i, f := range m.entries.Prints {
		repeat := met[f]
		met[f], f.ID = true, 0
		if first, ok := firstLike[f]; !ok {
			firstLike[f] = i
		} else if !repeat && f.Link != 0 && f.Title != 0 {
			a, hasA := m.entries.Traits(first)
			b, hasB := m.entries.Traits(i)
			repeat = hasA && hasB && a == b
		}
		if repeat {
			m.settle(i, Repeat)
		}
	}
}

func (m *matcher) pair(r rule) {
	if m.open == 0 || len(m.taken) == 0 {
		return
	}
	type group struct {
		entries, known int
		free           []int
	}
	groups := make(map[Fingerprint]*group, len(m.verdicts))
	for i, entry := range m.entries.Prints {
		if key, ok := r.key(entry); ok && m.verdicts[i] != Repeat {
			if groups[key] == nil {
				groups[key] = &group{}
			}
			groups[key].entries++
		}
	}
	for k, f := range m.known.Prints {
		if r.formerID {
			f.ID = m.known.FormerIDs[k]
		}
		if key, ok := r.key(f); ok && groups[key] != nil {
			groups[key].known++
			if !m.taken[k] {
				groups[key].free = append(groups[key].free, k)
			}
		}
	}
	for i, entry := range m.entries.Prints {
		key, ok := r.key(entry)
		if !ok || m.verdicts[i] != New {
			continue
		}
		g := groups[key]
		if len(g.free) == 0 || r.sole && (g.entries > 1 || g.known > 1) {
			continue
		}
		if k := g.free[0]; r.accept == nil || r.accept(i, k) {
			m.settle(i, k)
			g.free = g.free[1:]
		}
	}
}
