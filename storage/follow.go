package storage

import (
	"slices"
	"time"
)

// watchedBucket holds each watched page's last text, under its feed's id.
const watchedBucket bucket = "watched"

// A FollowMode is a way to get items from a page that is no feed. It is also the
// Format of a feed that was read in that way.
type FollowMode string

// These are the ways to follow a page.
const (
	// FollowList makes an item of each entry in the page's list.
	FollowList FollowMode = "list"
	// FollowWatch makes an item of each change in the page's text.
	FollowWatch FollowMode = "watch"
)

// Follow says how a subscription follows a page. It is zero for a feed or a sitemap.
type Follow struct {
	Mode FollowMode `cbor:"1,keyasint,omitempty"`
	// Select is a CSS selector for the entries of the list, or for the text to
	// watch. If it is empty, the main list or the main text is used.
	Select string `cbor:"2,keyasint,omitempty"`
	// Found says that the crawler chose Select, and not the user.
	Found bool `cbor:"3,keyasint,omitempty"`
}

// Watched is what a watched page said when it was last read.
type Watched struct {
	Title string `cbor:"1,keyasint,omitempty"`
	Text  string `cbor:"2,keyasint,omitempty"`
	// Select is the selector that gave the text.
	Select string `cbor:"3,keyasint,omitempty"`
	// Since is when the page was first seen with this text.
	Since time.Time `cbor:"4,keyasint,omitzero"`
}

// PutWatched stores the text of a watched page.
func (tx *Tx) PutWatched(id FeedID, watched Watched) { put(tx, watchedBucket, id.key(), &watched) }

// Watched returns the text of a watched page.
func (db *DB) Watched(id FeedID) (Watched, error) {
	return lookup(db, func(tx *Tx) (Watched, bool) { return get[Watched](tx, watchedBucket, id.key()) })
}

// copyWatched takes a watched page's text from another feed, unless this one's is later.
func (tx *Tx) copyWatched(from *Tx, theirs, ours FeedID) {
	own, _ := get[Watched](tx, watchedBucket, ours.key())
	if other, ok := get[Watched](from, watchedBucket, theirs.key()); ok && other.Since.After(own.Since) {
		tx.PutWatched(ours, other)
	}
}

// RemoveFormerURL lets the page that once led to a feed be followed beside that
// feed: the address then no longer names it.
func (tx *Tx) RemoveFormerURL(address string) {
	feed, ok := tx.Feed(address)
	if !ok || feed.URL == address || feed.Follow.Mode != "" {
		return
	}
	feed.FormerURLs = slices.DeleteFunc(feed.FormerURLs, func(former string) bool { return former == address })
	tx.delete(feedURLBucket, addressKey(address))
	tx.PutFeed(feed)
}

// SetFollow changes how a page is followed, and makes its next poll read it
// afresh. It does nothing if follow is zero, or if the address is a real feed's.
func (f *Feed) SetFollow(follow Follow) {
	isPage := slices.Contains([]string{"", "sitemap", string(FollowList), string(FollowWatch)}, f.Format)
	if isPage && follow.Mode != "" && follow != f.Follow {
		f.Follow, f.Polling, f.NextPoll = follow, Polling{NotBefore: f.Polling.NotBefore}, f.Polling.NotBefore
	}
}
