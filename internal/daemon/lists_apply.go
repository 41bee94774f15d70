package daemon

import (
	"cmp"
	"errors"
	"reflect"
	"slices"

	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/storage"
)

// errUnchanged rolls back a transaction that has nothing to commit.
var errUnchanged = errors.New("nothing changed")

// listChanges counts feeds. Those spared would have been removed by a whole list.
type listChanges struct{ added, edited, removed, spared int }

// applyEntries makes the subscriptions agree with a list, in one transaction.
// Only a whole list takes away those of known that it no longer names.
func applyEntries(db *storage.DB, known []storage.Feed, entries []lists.Entry, whole bool) (changes listChanges, err error) {
	err = db.Update(func(tx *storage.Tx) error {
		listed := map[storage.FeedID]bool{}
		for _, entry := range oneEntryPerFeed(tx, entries) {
			before, exists := tx.Feed(entry.URL)
			if !exists {
				before.URL, before.Imported = entry.URL, true
			}
			feed := withEntry(before, entry)
			switch {
			case !before.Subscribed:
				changes.added++
				feed.ID = tx.PutFeed(feed)
			case !reflect.DeepEqual(feed, before):
				changes.edited++
				tx.PutFeed(feed)
			}
			listed[feed.ID] = true
		}
		for _, old := range known {
			if !old.ListEntry.Listed || listed[old.ID] {
				continue
			}
			if feed, exists := tx.Feed(old.URL); exists && !listed[feed.ID] {
				changes.unlist(tx, feed, whole)
			}
		}
		if changes.added+changes.edited+changes.removed == 0 {
			return errUnchanged
		}
		return nil
	})
	return changes, err
}

// oneEntryPerFeed joins the entries that name one feed, as a site and its feed do.
func oneEntryPerFeed(tx *storage.Tx, entries []lists.Entry) (joined []lists.Entry) {
	places := map[string]int{}
	for _, entry := range entries {
		if entry.Follow.Mode != "" {
			tx.RemoveFormerURL(entry.URL)
		}
		feed, _ := tx.Feed(entry.URL)
		address := cmp.Or(feed.URL, entry.URL)
		place, met := places[address]
		if !met {
			places[address], joined = len(joined), append(joined, entry)
			continue
		}
		first := &joined[place]
		first.Name, first.Color = cmp.Or(first.Name, entry.Name), cmp.Or(first.Color, entry.Color)
		first.Tags, first.Hidden = slices.Concat(first.Tags, entry.Tags), first.Hidden || entry.Hidden
	}
	return joined
}

// withEntry returns a feed with the changes to its line since the list was last
// read. What the line has not changed stays as `add` or the reader left it.
func withEntry(feed storage.Feed, entry lists.Entry) storage.Feed {
	was := feed.ListEntry
	now := storage.ListEntry{Listed: true, Owns: was.Owns || !feed.Subscribed, Name: entry.Name, Color: entry.Color, Tags: entry.Tags, Hidden: entry.Hidden}
	now.FullText, now.Article, now.Follow = entry.FullText, entry.Article, entry.Follow
	if now.Article != was.Article {
		feed.Article = now.Article
	}
	if now.FullText != was.FullText {
		feed.FullText = now.FullText
	}
	if now.Follow != was.Follow {
		feed.SetFollow(now.Follow)
	}
	if now.Name != was.Name {
		feed.Name = now.Name
	}
	if now.Color != was.Color {
		feed.Color = now.Color
	}
	if now.Hidden != was.Hidden || !feed.Subscribed {
		feed.Hidden = now.Hidden
	}
	if !slices.Equal(now.Tags, was.Tags) {
		feed.Tags = withoutTags(feed.Tags, withoutTags(was.Tags, now.Tags))
		for _, tag := range withoutTags(now.Tags, was.Tags) {
			if !feed.HasTag(tag) {
				feed.Tags = append(feed.Tags, tag)
			}
		}
	}
	if password, _ := entry.Login.Password(); entry.Login != nil {
		feed.SetLogin(entry.URL, entry.Login.Username()+":"+password)
	} else if feed.Login == "" || now.Owns {
		feed.Given, feed.Login = entry.URL, ""
	}
	feed.Subscribed, feed.ListEntry = true, now
	return feed
}

func withoutTags(tags, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), storage.Feed{Tags: unwanted}.HasTag)
}

// unlist deals with a feed whose line has gone.
func (c *listChanges) unlist(tx *storage.Tx, feed storage.Feed, whole bool) {
	was := feed.ListEntry
	feed.ListEntry = storage.ListEntry{}
	switch {
	case !whole:
		if was.Owns && feed.Subscribed {
			c.spared++
		}
	case !was.Owns:
		c.edited++
		tx.PutFeed(feed)
	case feed.Format == "":
		c.removed++
		tx.PurgeFeed(feed.ID) // It never was a feed, so there is nothing to keep.
	default:
		c.removed++
		// Its items are kept, but leave the home page and the line's tags.
		feed.Subscribed, feed.Hidden, feed.Tags = false, true, withoutTags(feed.Tags, was.Tags)
		feed.IgnoreRobots, feed.Login, feed.PendingLogin = false, "", storage.PendingLogin{}
		tx.PutFeed(feed)
	}
}
