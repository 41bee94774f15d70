package storage

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// A FeedID identifies a feed, wherever it moves. IDs count from 1.
type FeedID uint64

func (id FeedID) key() []byte { return numberKey(uint64(id)) }

// A PollStatus says how a poll of a feed went.
type PollStatus string

// These are the statuses of a poll.
const (
	PollOK          PollStatus = "ok"
	PollNotModified PollStatus = "not-modified"
	// PollEmpty means a sound feed with no items.
	PollEmpty  PollStatus = "empty"
	PollFailed PollStatus = "failed"
	// PollDeferred means that the feed was not asked for, because its host is paused
	// or the machine is offline.
	PollDeferred PollStatus = "deferred"
	// PollGone means that the server answered 410, or that the feed says that it has
	// expired. That retires the feed.
	PollGone PollStatus = "gone"
)

// A Feed is a feed that was subscribed to, met by a crawl or ingested.
type Feed struct {
	ID  FeedID `cbor:"1,keyasint,omitempty"`
	URL string `cbor:"2,keyasint,omitempty"`
	// FormerURLs are addresses that still name the feed.
	FormerURLs []string `cbor:"3,keyasint,omitempty"`
	// Items counts the stored items. It is filled in by queries, not stored.
	Items int64 `cbor:"4,keyasint,omitempty"`
	// Unread counts those that are not marked as read. It is filled in likewise.
	Unread int64 `cbor:"60,keyasint,omitempty"`

	// What the feed says of itself. Format is "rss", "atom", "json", "sitemap"
	// or a [FollowMode], and empty until the address has been read as one of them.
	Title  string `cbor:"5,keyasint,omitempty"`
	Site   string `cbor:"6,keyasint,omitempty"`
	Image  string `cbor:"7,keyasint,omitempty"`
	Format string `cbor:"8,keyasint,omitempty"`

	// What the user says of it.
	Subscribed   bool     `cbor:"10,keyasint,omitempty"`
	Name         string   `cbor:"11,keyasint,omitempty"`
	Tags         []string `cbor:"12,keyasint,omitempty"`
	Color        string   `cbor:"13,keyasint,omitempty"`
	Hidden       bool     `cbor:"14,keyasint,omitempty"`
	FullText     bool     `cbor:"15,keyasint,omitempty"`
	IgnoreRobots bool     `cbor:"16,keyasint,omitempty"`
	// Article names the part of each article's page that is its full text.
	Article Selection `cbor:"80,keyasint,omitzero"`
	// Render is for the page that is followed, and for articles.
	Render Rendering `cbor:"70,keyasint,omitzero"`
	// LoadMedia makes the reader load the feed's pictures and sound without asking.
	LoadMedia bool `cbor:"61,keyasint,omitempty"`
	// Given is the address that the user named, which may be private. It is
	// empty if the feed was found by a crawl or came from a web form.
	Given string `cbor:"17,keyasint,omitempty"`
	// Login is the "user:password" of Given, sent to its origin alone.
	Login     string    `cbor:"18,keyasint,omitempty" dump:"secret"`
	ListEntry ListEntry `cbor:"19,keyasint,omitzero"`
	// Imported says that the address came from a list of feeds. If it proves to be a page, its list is then not followed.
	Imported bool   `cbor:"51,keyasint,omitempty"`
	Follow   Follow `cbor:"50,keyasint,omitzero"`

	// How its last poll went.
	Status      PollStatus     `cbor:"20,keyasint,omitempty"`
	Reason      filters.Reason `cbor:"21,keyasint,omitempty"`
	Detail      string         `cbor:"22,keyasint,omitempty"`
	HTTPStatus  int            `cbor:"23,keyasint,omitempty"`
	LastPoll    time.Time      `cbor:"24,keyasint,omitzero"`
	LastSuccess time.Time      `cbor:"25,keyasint,omitzero"`
	NextPoll    time.Time      `cbor:"26,keyasint,omitzero"`

	Polling Polling `cbor:"30,keyasint,omitzero"`
	Icon    Icon    `cbor:"31,keyasint,omitzero"`

	Adoption     Adoption     `cbor:"40,keyasint,omitzero"`
	PendingLogin PendingLogin `cbor:"41,keyasint,omitzero"`
}

// An Adoption says that a feed's address stopped working, and that it was found at another.
type Adoption struct {
	// From is the address that stopped working. It is empty if there was no adoption, or it was undone.
	From string    `cbor:"1,keyasint,omitempty"`
	At   time.Time `cbor:"2,keyasint,omitzero"`
	// Refused holds the addresses whose adoption the user has undone.
	Refused []string `cbor:"3,keyasint,omitempty"`
}

// A PendingLogin is an address and its user:password, which no poll has tried yet.
type PendingLogin struct {
	Given string `cbor:"1,keyasint,omitempty"`
	Login string `cbor:"2,keyasint,omitempty" dump:"secret"`
}

// SetLogin gives the feed the login of an address. If it has one that works,
// that is kept until a poll has shown that the new one works too.
func (f *Feed) SetLogin(given, login string) {
	refused := f.HTTPStatus == http.StatusUnauthorized || f.HTTPStatus == http.StatusForbidden
	if f.Login != "" && f.Login != login && !f.LastSuccess.IsZero() && !refused {
		f.PendingLogin = PendingLogin{given, login}
	} else {
		f.Given, f.Login, f.PendingLogin = given, login, PendingLogin{}
	}
}

// An ItemGap marks a gap in a feed's items, whose older pages could not be read yet.
type ItemGap struct {
	// LastItem is the last Seq from before the gap, and Newest the feed's last date then.
	LastItem uint64    `cbor:"1,keyasint,omitempty"`
	Newest   time.Time `cbor:"2,keyasint,omitzero"`
	// Polls counts those that have tried to close it. It is zero if there is no gap.
	Polls int `cbor:"3,keyasint,omitempty"`
}

// A ListEntry is what a server's list last said of a feed. It lets the server follow the
// list's edits and leave alone what was said elsewhere. It is zero if no list names the feed.
type ListEntry struct {
	Listed bool `cbor:"1,keyasint,omitempty"`
	// Owns says that the list alone subscribed, so the subscription ends with its line.
	Owns     bool      `cbor:"2,keyasint,omitempty"`
	Name     string    `cbor:"3,keyasint,omitempty"`
	Color    string    `cbor:"4,keyasint,omitempty"`
	Tags     []string  `cbor:"5,keyasint,omitempty"`
	Hidden   bool      `cbor:"6,keyasint,omitempty"`
	FullText bool      `cbor:"7,keyasint,omitempty"`
	Follow   Follow    `cbor:"8,keyasint,omitzero"`
	Article  Selection `cbor:"9,keyasint,omitzero"`
}

// An Icon is the result of looking for the picture that stands for a feed's site.
type Icon struct {
	// URL is empty if no picture loads.
	URL string `cbor:"1,keyasint,omitempty"`
	// Problem names the first picture that was offered and did not load, with the cause.
	Problem string `cbor:"2,keyasint,omitempty"`
	// Unsure says that a failure which may pass stood in the way.
	Unsure    bool      `cbor:"3,keyasint,omitempty"`
	CheckedAt time.Time `cbor:"4,keyasint,omitzero"`
	// Image and Site are the feed's, as they were then.
	Image string `cbor:"5,keyasint,omitempty"`
	Site  string `cbor:"6,keyasint,omitempty"`
}

// Polling is what the crawler remembers from one poll of a feed to the next.
type Polling struct {
	ETag         string `cbor:"1,keyasint,omitempty"`
	LastModified string `cbor:"2,keyasint,omitempty"`
	// Digest is that of the last body that parsed.
	Digest []byte `cbor:"3,keyasint,omitempty"`
	// NotBefore is the earliest poll that the server's hints allow.
	NotBefore time.Time     `cbor:"4,keyasint,omitzero"`
	TTL       time.Duration `cbor:"5,keyasint,omitempty"`
	// Gap is the usual time between items, and Newest the date of the last.
	Gap    time.Duration `cbor:"6,keyasint,omitempty"`
	Newest time.Time     `cbor:"7,keyasint,omitzero"`
	// Failures counts failed polls in a row, and Misses those that found no feed.
	Failures int `cbor:"8,keyasint,omitempty"`
	Misses   int `cbor:"9,keyasint,omitempty"`
	// Sitemaps stand in for the feed of a site that has none.
	Sitemaps []string `cbor:"10,keyasint,omitempty"`
	// Entries and Rejected count what the body of Digest holds.
	Entries  int `cbor:"11,keyasint,omitempty"`
	Rejected int `cbor:"12,keyasint,omitempty"`
	// FreshFor is the server's last max-age, which a 304 need not repeat.
	FreshFor time.Duration `cbor:"13,keyasint,omitempty"`
	// Missing holds the pages that the sitemaps listed, and the last poll did not find.
	Missing []string `cbor:"14,keyasint,omitempty"`
	// SkipHours, SkipDays and Expired are what the last document said of polling.
	SkipHours uint32 `cbor:"20,keyasint,omitempty"`
	SkipDays  uint8  `cbor:"21,keyasint,omitempty"`
	Expired   bool   `cbor:"22,keyasint,omitempty"`
	// MovedTo is a new address that the feed names, and that does not work yet.
	MovedTo string  `cbor:"23,keyasint,omitempty"`
	ItemGap ItemGap `cbor:"24,keyasint,omitzero"`
	// OfflineSince is when polls of the feed began to find the machine offline.
	OfflineSince time.Time `cbor:"25,keyasint,omitzero"`
}

// HasTag reports whether the feed has a tag, in any case.
func (f Feed) HasTag(tag string) bool {
	tag = strings.TrimPrefix(tag, "#")
	return slices.ContainsFunc(f.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

// Label returns the best name for people: the user's, the feed's own, or its URL.
func (f Feed) Label() string {
	switch {
	case f.Name != "":
		return f.Name
	case f.Title != "":
		return f.Title
	}
	return f.URL
}

func (f Feed) asURL() URL {
	u := URL{URL: f.URL, State: StateFeed, Reason: f.Reason, Detail: f.Detail, Status: f.HTTPStatus, FetchedAt: f.LastPoll}
	if f.Reason != "" {
		u.State = StateAfter(f.Reason, f.HTTPStatus)
	} else if f.Status == "" {
		u.State = StateQueued
	}
	return u
}

// PutFeed stores a feed, and returns its ID. One with no ID is given the next.
// To change its URL, use MoveFeed.
func (tx *Tx) PutFeed(feed Feed) FeedID {
	type subscription struct {
		Subscribed bool `cbor:"10,keyasint"`
	}
	if feed.ID == 0 {
		feed.ID = FeedID(tx.nextNumber(feedBucket))
		tx.count(counter{name: feedCounter}, 1)
		for _, address := range feed.addresses() {
			tx.putRaw(feedURLBucket, addressKey(address), feed.ID.key())
		}
	} else if old, _ := get[subscription](tx, feedBucket, feed.ID.key()); old.Subscribed {
		tx.count(counter{name: subscribedCounter}, -1)
	}
	if feed.Subscribed {
		tx.count(counter{name: subscribedCounter}, 1)
	}
	feed.Items, feed.Unread = 0, 0
	put(tx, feedBucket, feed.ID.key(), &feed)
	return feed.ID
}

func (f Feed) addresses() []string { return append([]string{f.URL}, f.FormerURLs...) }

// Feed returns the feed that has, or once had, an address.
func (tx *Tx) Feed(address string) (Feed, bool) {
	id := tx.bucket(feedURLBucket).Get(addressKey(address))
	if id == nil {
		return Feed{}, false
	}
	return tx.feed(FeedID(numberAt(id, 0)))
}

func (tx *Tx) feed(id FeedID) (Feed, bool) {
	feed, ok := get[Feed](tx, feedBucket, id.key())
	feed.Items, feed.Unread = tx.total(feedItemCounter(id)), tx.total(feedUnreadCounter(id))
	return feed, ok
}

// Feed returns the feed that has, or once had, an address.
func (db *DB) Feed(address string) (Feed, error) {
	return lookup(db, func(tx *Tx) (Feed, bool) { return tx.Feed(address) })
}

// FeedByID returns the feed with this ID.
func (db *DB) FeedByID(id FeedID) (Feed, error) {
	return lookup(db, func(tx *Tx) (Feed, bool) { return tx.feed(id) })
}

// Feeds yields every feed, in the order in which they were first met.
func (db *DB) Feeds(ctx context.Context) iter.Seq2[Feed, error] { return db.FeedsAfter(ctx, 0) }

// FeedsAfter is like Feeds, but goes on after the feed with this ID.
func (db *DB) FeedsAfter(ctx context.Context, id FeedID) iter.Seq2[Feed, error] {
	return scan(ctx, db, span{bucket: feedBucket, start: (id + 1).key()}, func(tx *Tx, key, value []byte) (Feed, step) {
		feed := unpack[Feed](tx, feedBucket, key, value)
		feed.Items, feed.Unread = tx.total(feedItemCounter(feed.ID)), tx.total(feedUnreadCounter(feed.ID))
		return feed, keep
	})
}

// inherit fills in what the user has said of other, but not of f.
func (f *Feed) inherit(other Feed) {
	f.ListEntry.Owns = f.ListEntry.Owns && (other.ListEntry.Owns || !other.Subscribed)
	f.Subscribed = f.Subscribed || other.Subscribed
	f.FullText, f.Article = f.FullText || other.FullText, cmp.Or(f.Article, other.Article)
	f.LoadMedia = f.LoadMedia || other.LoadMedia
	f.Name = cmp.Or(f.Name, other.Name)
	f.Color = cmp.Or(f.Color, other.Color)
	if f.Given == "" {
		f.Given, f.Login = other.Given, other.Login
	}
	for _, tag := range other.Tags {
		if !f.HasTag(tag) {
			f.Tags = append(f.Tags, tag)
		}
	}
}
