package match

// SameAtAddress reports whether two entries of different feeds that lead to the
// same address are one article. The address must be no other item's in either feed.
func SameAtAddress(a, b Entry) bool {
	if a.Title == b.Title {
		return true
	}
	// Each may be the only episode so far of a show that links to its network's page.
	return len(a.Files) == 0 || len(b.Files) == 0 || lastPart(stablePath(a.Files[0])) == lastPart(stablePath(b.Files[0]))
}

// SameWithTitle reports whether two entries of different feeds that have the same
// title are one article. If the title recurs in either feed, so may the text, and
// the dates must agree too.
func SameWithTitle(a, b Entry, recurs bool) bool {
	x, y, sameDate := a.Traits(), b.Traits(), a.Date.Equal(b.Date)
	if recurs && !sameDate {
		return false
	}
	if x.hasWords() && y.hasWords() {
		// Feeds pick different pictures for one article, so they count only under a recurring title.
		return x.sameWords(y) && (!recurs || x.sameBody(y))
	}
	return sameDate && a.Link != "" && LinkHash(a.Link) == LinkHash(b.Link) && x.sameBody(y) && x.Files == y.Files
}
