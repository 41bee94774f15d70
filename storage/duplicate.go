package storage

import (
	"cmp"
	"encoding/binary"
	"path"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/filters"
)

// duplicateBucket groups the pages that have the same content. A group's key
// leads to its original, and that key + a URL id marks each of its duplicates.
const duplicateBucket bucket = "duplicates"

// minDistinctText is the least text, in bytes, that shows two pages at
// unrelated addresses to be the same. Scripts may fill in those with less.
const minDistinctText = 200

// groupKey returns the key that a page shares with its duplicates, or nil if
// its content is not known. Copies on two sites are two pages, unless one names
// the other's site as canonical.
func (p *Page) groupKey() []byte {
	if p.Fingerprint == 0 {
		return nil
	}
	address := cmp.Or(p.Canonical, p.URL)
	content := numberKey(p.Fingerprint)
	if p.TextSize < minDistinctText {
		if p.Canonical == "" || barePath(p.Canonical) == "" {
			address = p.URL // Some sites name their home page as every page's canonical.
		}
		content = append(content, barePath(address)...)
	}
	key := binary.BigEndian.AppendUint32(make([]byte, 0, 12), uint32(xxhash.Sum64String(siteOf(address))))
	return binary.BigEndian.AppendUint64(key, xxhash.Sum64(content))
}

// siteOf returns an address's host and port, less any "www.".
func siteOf(address string) string {
	_, site, _ := strings.Cut(filters.Origin(address), "://")
	return strings.TrimPrefix(site, "www.")
}

// barePath returns an address's path, less what servers commonly ignore in it.
func barePath(address string) string {
	bare, _, _ := strings.Cut(strings.ToLower(filters.RequestTarget(address)), "?")
	switch extension := path.Ext(bare); extension {
	case ".html", ".htm", ".php", ".asp", ".aspx":
		bare = strings.TrimSuffix(bare, extension)
	}
	return strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(bare, "/index"), "/default"), "/")
}

// outranks reports whether a page has a better claim than another of its group
// to be the original.
func (p *Page) outranks(other *Page) bool {
	faults := func(a, b *Page) (n int) {
		for _, fault := range [...]bool{
			a.Canonical != "" && siteOf(a.Canonical) != siteOf(a.URL),
			a.URL != a.Canonical && a.URL != b.Canonical,
			strings.Contains(a.URL, "?"),
			!strings.HasPrefix(a.URL, "https:"),
		} {
			if n *= 2; fault {
				n++
			}
		}
		return n
	}
	return cmp.Or(cmp.Compare(faults(p, other), faults(other, p)), cmp.Compare(len(p.URL), len(other.URL)), cmp.Compare(p.ID, other.ID)) < 0
}

func (tx *Tx) original(group []byte) (storedPage, bool) {
	id := tx.bucket(duplicateBucket).Get(group)
	if id == nil {
		return storedPage{}, false
	}
	return tx.storedPage(URLID(numberAt(id, 0)))
}

// joinGroup enters a page in its group, and reports whether it is a duplicate there.
func (tx *Tx) joinGroup(page *Page) bool {
	group := page.groupKey()
	if group == nil {
		return false
	}
	original, ok := tx.original(group)
	if ok && !page.outranks(&original.Page) {
		tx.putRaw(duplicateBucket, memberKey(group, page.ID), []byte{1})
		return true
	}
	if ok {
		tx.putRaw(duplicateBucket, memberKey(group, original.ID), []byte{1})
		tx.setDuplicate(original, true)
	}
	tx.putRaw(duplicateBucket, group, page.ID.key())
	return false
}

// leaveGroup takes a page out of its group. If it was the original, a duplicate takes its place.
func (tx *Tx) leaveGroup(page *storedPage) {
	// Without a bound, emptying a large group would take quadratic time.
	const candidates = 32
	group := page.groupKey()
	if group == nil {
		return
	}
	if page.Duplicate {
		tx.delete(duplicateBucket, memberKey(group, page.ID))
		return
	}
	tx.delete(duplicateBucket, group)
	var best storedPage
	seen := 0
	for key := range tx.within(duplicateBucket, group) {
		if member, _ := tx.storedPage(URLID(numberAt(key[len(group):], 0))); seen == 0 || member.outranks(&best.Page) {
			best = member
		}
		if seen++; seen == candidates {
			break
		}
	}
	if seen > 0 {
		tx.delete(duplicateBucket, memberKey(group, best.ID))
		tx.putRaw(duplicateBucket, group, best.ID.key())
		tx.setDuplicate(best, false)
	}
}

func memberKey(group []byte, id URLID) []byte {
	return append(group[:len(group):len(group)], id.key()...)
}

func (tx *Tx) setDuplicate(stored storedPage, duplicate bool) {
	stored.Duplicate = duplicate
	tx.logRegrouping(stored.ID, &stored)
	tx.putStoredPage(stored)
}

// withOriginal returns a page with its DuplicateOf filled in.
func (tx *Tx) withOriginal(stored storedPage) Page {
	if stored.Duplicate {
		original, _ := tx.original(stored.groupKey())
		stored.DuplicateOf = original.URL
	}
	return stored.Page
}

// duplicates checks that the pages and their groups agree.
func (v *verifier) duplicates() {
	if len(v.Problems) > 0 {
		return // A damaged page would be named twice.
	}
	entries := 0
	records(v, pageBucket, func(key []byte, page storedPage) {
		page.ID = URLID(numberAt(key, 0))
		group := page.groupKey()
		if group == nil {
			return
		}
		entries++
		if original, ok := v.tx.original(group); !ok || page.Duplicate == (original.ID == page.ID) {
			v.problem("%s disagrees with bucket %s on its original", page.URL, duplicateBucket)
		} else if page.Duplicate {
			v.require(duplicateBucket, memberKey(group, page.ID), page.URL)
		}
	})
	if v.entries(duplicateBucket, func(_, _ []byte) { entries-- }); entries != 0 && len(v.Problems) == 0 && v.ctx.Err() == nil {
		v.problem("bucket %s has %d entries more than there are pages for", duplicateBucket, -entries)
	}
}
