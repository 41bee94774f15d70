package storage

import (
	"slices"
	"time"
)

// MoveFeed gives a stored feed a new address, and returns the feed as it then
// is. The old address still names it. If another feed has the new address, the
// two become one, which holds each of their articles once.
func (tx *Tx) MoveFeed(feed Feed, address string) Feed {
	former := feed.addresses()
	if other, ok := tx.Feed(address); ok && other.ID != feed.ID {
		former = append(former, other.addresses()...)
		if feed.Format == "" {
			// It never had items, so the other's can stay where they are.
			feed.ID, other.ID = other.ID, feed.ID
		}
		tx.takeItems(feed.ID, other.ID)
		tx.PurgeFeed(other.ID)
		feed.takeOver(other)
	}
	slices.Sort(former)
	feed.URL = address
	feed.FormerURLs = slices.DeleteFunc(slices.Compact(former), func(old string) bool { return old == address })
	for _, address := range feed.addresses() {
		tx.putRaw(feedURLBucket, addressKey(address), feed.ID.key())
	}
	tx.PutFeed(feed)
	return feed
}

// takeOver is inherit for a feed of the same database, which may be hidden or in the server's list.
func (f *Feed) takeOver(other Feed) {
	if other.Subscribed {
		f.Hidden = other.Hidden || f.Hidden && f.Subscribed
	}
	if !f.ListEntry.Listed && other.ListEntry.Listed {
		f.ListEntry = other.ListEntry
		f.ListEntry.Owns = other.ListEntry.Owns && !f.Subscribed
	}
	f.inherit(other)
}

// UndoAdoption gives a feed back the address that it had before an adoption, and
// returns the feed as it then is. The adopted address no longer names it.
func (tx *Tx) UndoAdoption(feed Feed) Feed {
	if feed.Adoption.From == "" {
		return feed
	}
	tx.delete(feedURLBucket, addressKey(feed.URL))
	back := feed.Adoption.From
	feed.Adoption = Adoption{Refused: append(feed.Adoption.Refused, feed.URL)}
	feed.FormerURLs = slices.DeleteFunc(feed.FormerURLs, func(former string) bool { return former == back })
	feed.URL, feed.Polling, feed.NextPoll, feed.Detail = back, Polling{}, time.Time{}, ""
	tx.PutFeed(feed)
	return feed
}

// takeItems gives one feed the items of another that it lacks. They keep their
// seq, so that no cursor has them twice.
func (tx *Tx) takeItems(into, from FeedID) {
	theirs := tx.identities(from)
	for i, v := range tx.recognise(into, tx.identityList(theirs)) {
		known := theirs[i]
		if v.known != nil && !tx.keepStar(into, v.known, tx, known.seq) {
			tx.joinMarks(v.known.seq, tx, known.seq)
			continue
		}
		if v.repeat && !tx.hasFlag(known.seq, starredFlag) {
			continue
		}
		tx.delete(identityBucket, numberKey(uint64(from), known.seq))
		if item, ok := tx.Item(known.seq); ok {
			tx.unlistItem(item, known)
			item.FeedID = into
			tx.listItem(item, known)
			tx.saveItem(item, known)
		} else {
			tx.saveIdentity(into, known)
		}
	}
}

// PurgeFeed deletes a feed, its items and the memory of them.
func (tx *Tx) PurgeFeed(id FeedID) {
	feed, ok := tx.feed(id)
	if !ok {
		return
	}
	for _, known := range tx.identities(id) {
		if item, ok := tx.Item(known.seq); ok {
			tx.deleteItem(item, known)
		}
	}
	tx.deleteWithin(identityBucket, id.key())
	tx.deleteWithin(identityIndexBucket, id.key())
	for _, address := range feed.addresses() {
		tx.delete(feedURLBucket, addressKey(address))
	}
	tx.delete(feedBucket, id.key())
	tx.delete(watchedBucket, id.key())
	tx.count(counter{name: feedCounter}, -1)
	if feed.Subscribed {
		tx.count(counter{name: subscribedCounter}, -1)
	}
}
