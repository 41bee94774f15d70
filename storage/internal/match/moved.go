package match

import "slices"

const (
	// maxCompared bounds the known items whose traits one entry is compared with.
	maxCompared = 100
	// Undated entries are taken to have moved if this many, with different titles, have done so at once.
	minMovedTogether = 3
)

// pairMoved finds the known items that have left the document under their old id
// and link, and are back under new ones.
func (m *matcher) pairMoved() {
	byTitleAndDate := func(f Fingerprint) (Fingerprint, bool) { return Fingerprint{Title: f.Title, Date: f.Date}, true }
	m.settleAll(m.compare(byTitleAndDate, m.hasMovedWithItsPath))
	m.settleAll(m.compare(byTitleAndDate, m.hasMoved))
	m.settleAll(m.compare(func(f Fingerprint) (Fingerprint, bool) { return Fingerprint{Date: f.Date}, f.Date != 0 }, m.isRetitled))

	// With no date, the same title and text may be a bulletin's next issue.
	undated := m.compare(func(f Fingerprint) (Fingerprint, bool) {
		return Fingerprint{Title: f.Title}, f.Date == 0 && f.Title != 0
	}, m.hasOwnText)
	titles := map[uint64]bool{}
	for i := range undated {
		titles[m.entries.Prints[i].Title] = true
	}
	if len(titles) >= minMovedTogether {
		m.settleAll(undated)
	}
}

// hasMovedWithItsPath accepts an entry whose link changed only in its host or its token.
func (m *matcher) hasMovedWithItsPath(i, k int) bool {
	a, b, ok := m.traits(i, k)
	if !ok || !a.sameBody(b) {
		return false
	}
	f, known := m.entries.Prints[i], m.known.Prints[k]
	if f.Link == 0 && known.Link == 0 && b.Stem == 0 && (a.Stem == 0 || a.hasWords()) {
		return true // It was known by its markup alone, and only that has changed.
	}
	return a.Path != 0 && a.Path == b.Path && (f.Date != 0 || a.Files == b.Files && (f.Title != 0 || a.hasWords()))
}

// hasMoved accepts an entry that has the title, date and text of a known item.
func (m *matcher) hasMoved(i, k int) bool {
	f := m.entries.Prints[i]
	a, b, ok := m.traits(i, k)
	switch {
	case f.Date == 0:
		return false
	case !ok:
		return f.Text != 0 && f.Text == m.known.Prints[k].Text
	}
	sameSlug := a.Slug != 0 && a.Slug == b.Slug && !m.isCommon(Traits{Slug: a.Slug})
	switch {
	case !a.sameBody(b):
		return sameSlug && a.hasWords() && a.sameWords(b) // Its pictures have moved too.
	case a.hasWords(), a.Pictures != 0, sameSlug:
		return true
	}
	// An episode with no notes has only its title and its time of day.
	return a.Files != 0 && b.Files != 0 && f.Title != 0 && (a.Files == b.Files || f.hasTime())
}

// isRetitled accepts an entry with the date and text of a known item, and nearly its title.
func (m *matcher) isRetitled(i, k int) bool {
	a, b, ok := m.traits(i, k)
	if !ok || !a.sameBody(b) {
		return false
	}
	link := m.entries.Prints[i].Link
	ownLink := link != 0 && link == m.known.Prints[k].Link && !a.Home && !m.isShared(Fingerprint{Link: link})
	return (ownLink || m.hasOwnText(i, k)) && isCorrection(b.Title, a.Title)
}

// hasOwnText reports whether two have the same words, which are not their feed's boilerplate.
func (m *matcher) hasOwnText(i, k int) bool {
	a, b, ok := m.traits(i, k)
	return ok && a.hasWords() && a.sameBody(b) && !m.isCommon(Traits{Summary: a.Summary, Content: a.Content}) &&
		!m.isShared(Fingerprint{Text: m.entries.Prints[i].Text}) && !m.isShared(Fingerprint{Text: m.known.Prints[k].Text})
}

// compare returns the known item that each open entry is like, among the latest with
// its key. It leaves out those that are like more than one, or like one that is paired
// already: the feed then has several posts that look alike, and this may be one more.
func (m *matcher) compare(key func(Fingerprint) (Fingerprint, bool), alike func(i, k int) bool) map[int]int {
	if m.open == 0 || len(m.taken) == 0 {
		return nil
	}
	groups := map[Fingerprint][]int{}
	for i, f := range m.entries.Prints {
		if key, ok := key(f); ok && m.verdicts[i] == New {
			groups[key] = nil
		}
	}
	for _, taken := range []bool{true, false} { // The bound leaves out the paired ones first.
		for k, f := range m.known.Prints {
			if key, ok := key(f); ok && m.taken[k] == taken {
				if group, wanted := groups[key]; wanted {
					groups[key] = append(group, k)
				}
			}
		}
	}
	pairs, claims := map[int]int{}, map[int]int{}
	for i, f := range m.entries.Prints {
		key, ok := key(f)
		if !ok || m.verdicts[i] != New {
			continue
		}
		found := 0
		for _, k := range slices.Backward(groups[key][max(0, len(groups[key])-maxCompared):]) {
			if m.taken[k] && found == 0 {
				break
			}
			if alike(i, k) && m.mayHaveLeft(i, k) {
				pairs[i] = k
				claims[k]++
				found++
			}
		}
		if found > 1 {
			delete(pairs, i)
		}
	}
	for i, k := range pairs {
		if claims[k] > 1 {
			delete(pairs, i)
		}
	}
	return pairs
}

// mayHaveLeft reports whether a known item may have given way to an entry. Where
// the entries do not show that, only its slug does.
func (m *matcher) mayHaveLeft(i, k int) bool {
	a, b, ok := m.traits(i, k)
	return !m.entries.OnlyNew || ok && a.Slug == b.Slug
}

func (m *matcher) settleAll(pairs map[int]int) {
	for i, k := range pairs {
		m.settle(i, k)
	}
}
