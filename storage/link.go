package storage

import (
	"cmp"
	"iter"
	"net/http"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/tiptoe/tiptoe/filters"
)

// A page's links are one record in outlinkBucket. inlinkBucket is the reverse
// index: a key for each link, of its target and its page. The key of a link
// that the page has dropped stays, with droppedLink as its value.
const (
	outlinkBucket   bucket = "outlinks"
	inlinkBucket    bucket = "inlinks"
	linkCheckBucket bucket = "link-checks"
	droppedLink            = "x"
)

// An Outlink is one of a page's links.
type Outlink struct {
	_    struct{} `cbor:",toarray"`
	To   URLID
	Text string
}

// PutLinks replaces the links of the page with this id. It keeps the first link
// to each target, leaves out links to the page itself, and does not change links.
func (tx *Tx) PutLinks(from URLID, links []Outlink) {
	links = distinctLinks(from, links)
	before := tx.outlinks(from)
	if slices.Equal(before, links) {
		return
	}
	for _, link := range before {
		if _, kept := findLink(links, link.To); !kept {
			tx.putInRun(inlinkBucket, numberKey(uint64(link.To), uint64(from)), []byte(droppedLink))
		}
	}
	for _, link := range links {
		if _, had := findLink(before, link.To); !had {
			tx.putInRun(inlinkBucket, numberKey(uint64(link.To), uint64(from)), nil)
		}
	}
	if len(links) == 0 {
		tx.delete(outlinkBucket, from.key())
	} else {
		put(tx, outlinkBucket, from.key(), &links)
	}
}

func distinctLinks(from URLID, links []Outlink) []Outlink {
	links = slices.DeleteFunc(slices.Clone(links), func(link Outlink) bool { return link.To == from || link.To == 0 })
	slices.SortStableFunc(links, func(a, b Outlink) int { return cmp.Compare(a.To, b.To) })
	return slices.CompactFunc(links, func(a, b Outlink) bool { return a.To == b.To })
}

func findLink(links []Outlink, to URLID) (Outlink, bool) {
	at, found := slices.BinarySearchFunc(links, to, func(link Outlink, to URLID) int { return cmp.Compare(link.To, to) })
	if !found {
		return Outlink{}, false
	}
	return links[at], true
}

// outlinks returns a page's links, by target.
func (tx *Tx) outlinks(from URLID) []Outlink {
	links, _ := get[[]Outlink](tx, outlinkBucket, from.key())
	return links
}

// inlinks yields the target and the page of each link whose key starts with prefix, from start on.
func (tx *Tx) inlinks(prefix, start []byte) iter.Seq2[URLID, URLID] {
	return func(yield func(to, from URLID) bool) {
		for key, value := range tx.from(inlinkBucket, prefix, start) {
			if string(value) != droppedLink && !yield(URLID(numberAt(key, 0)), URLID(numberAt(key, 1))) {
				return
			}
		}
	}
}

// A LinkCheck is the answer to a request that only asked whether an address
// works. It is that of the last address, after any redirects.
type LinkCheck struct {
	At     time.Time `cbor:"1,keyasint,omitzero"`
	Status int       `cbor:"2,keyasint,omitempty"`
	// Reason is empty if the address works.
	Reason filters.Reason `cbor:"3,keyasint,omitempty"`
	Detail string         `cbor:"4,keyasint,omitempty"`
}

// PutLinkCheck stores the check of a URL that a crawl did not fetch.
func (tx *Tx) PutLinkCheck(id URLID, check LinkCheck) { put(tx, linkCheckBucket, id.key(), &check) }

// IsBroken reports whether an address that was answered so is of no use to a
// reader. A site that only keeps crawlers out is not broken.
func IsBroken(reason filters.Reason, status int) bool {
	switch reason {
	case filters.Timeout, filters.Network, filters.RedirectLoop, filters.RobotsUnreachable, filters.Soft404:
		return true
	case filters.HTTPStatus:
		guarded := []int{http.StatusUnauthorized, http.StatusForbidden, http.StatusProxyAuthRequired, http.StatusTooManyRequests}
		return status >= 300 && status < 600 && !slices.Contains(guarded, status)
	}
	return false
}

// An entrySum stands for a set of entries, whatever their order. It lets Verify
// compare an index with its records in one pass over each.
type entrySum uint64

func (s *entrySum) add(key, value []byte) {
	*s += entrySum(xxhash.Sum64(append(key[:len(key):len(key)], value...)))
}

func (v *verifier) graph() {
	var indexed, forward, backward entrySum
	v.entries(urlIndexBucket, indexed.add)
	if v.tx.migrated(addressMigration) && indexed != v.addresses && v.ctx.Err() == nil {
		v.problem("the index by address does not agree with the URLs")
	}
	records(v, outlinkBucket, func(key []byte, links []Outlink) {
		v.require(urlBucket, key, "a list of links")
		for _, link := range links {
			forward.add(link.To.key(), key)
		}
	})
	v.entries(inlinkBucket, func(key, value []byte) {
		if string(value) != droppedLink {
			backward.add(key, nil)
		}
	})
	if forward != backward && v.ctx.Err() == nil {
		v.problem("the index of inbound links does not agree with the pages' links")
	}
	records(v, linkCheckBucket, func(key []byte, _ LinkCheck) { v.require(urlBucket, key, "a link check") })
}
