package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A Subscription has the fields of crawler.Subscription, which describes them.
type Subscription struct {
	URL          string
	Name, Color  string
	Tags         []string
	Hidden       *bool
	FullText     bool
	Article      *storage.Selection
	IgnoreRobots bool
	Untrusted    bool
	Follow       storage.Follow
	Imported     bool
	UndoMove     bool
	Render       *storage.Rendering
}

// subscribeAll returns the feeds of the subscriptions, each once, and which of them are new.
func subscribeAll(ctx context.Context, env *run.Env, subscriptions []Subscription, mode subscribeMode) (feeds []storage.Feed, created map[storage.FeedID]bool, err error) {
	addresses := make([]run.Address, len(subscriptions))
	for i, s := range subscriptions {
		if addresses[i], err = run.ParseAddress(s.URL); err != nil {
			return nil, nil, err
		}
		if s.Render != nil && s.Render.Mode != storage.RenderNever {
			addresses[i].URL += filters.FragmentRoute(s.URL)
		}
		if err := CheckFollow(s.Follow); err != nil {
			return nil, nil, err
		}
		if s.UndoMove {
			if feed, _ := env.DB.Feed(addresses[i].URL); feed.Adoption.From == "" {
				return nil, nil, fmt.Errorf("%s: there is no move to undo; only a feed that was found again on its site has one", addresses[i].URL)
			}
		}
	}
	created = map[storage.FeedID]bool{}
	err = env.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) {
		places := map[storage.FeedID]int{}
		for i, s := range subscriptions {
			feed, wasSubscribed := subscribe(tx, s, addresses[i], mode)
			if !wasSubscribed {
				created[feed.ID] = true
			}
			if place, met := places[feed.ID]; met {
				feeds[place] = feed
			} else {
				places[feed.ID], feeds = len(feeds), append(feeds, feed)
			}
		}
	})
	return feeds, created, err
}

// A subscribeMode says how a subscription treats what was said of its feed before.
type subscribeMode struct {
	// replace forgets the earlier name, colour and tags.
	replace bool
	// keepUnlisted keeps the subscription when its line leaves a server's list.
	keepUnlisted bool
}

func subscribe(tx *storage.Tx, s Subscription, address run.Address, mode subscribeMode) (feed storage.Feed, wasSubscribed bool) {
	if s.Follow.Mode != "" {
		tx.RemoveFormerURL(address.URL)
	}
	feed, known := tx.Feed(address.URL)
	before := feed
	if s.UndoMove {
		feed = tx.UndoAdoption(feed)
	}
	if !known {
		feed.URL = address.URL
	}
	feed.SetFollow(s.Follow)
	feed.Imported = s.Imported && (feed.Imported || !known)
	if mode.replace {
		feed.Name, feed.Color, feed.Tags, feed.Hidden = "", "", nil, false
	}
	feed.Subscribed, feed.Hidden = true, feed.Hidden && before.Subscribed
	feed.ListEntry.Owns = feed.ListEntry.Owns && !mode.keepUnlisted
	feed.Name, feed.Color = cmp.Or(s.Name, feed.Name), cmp.Or(s.Color, feed.Color)
	feed.FullText = feed.FullText || s.FullText
	if s.Article != nil {
		feed.Article = *s.Article
	}
	feed.IgnoreRobots = feed.IgnoreRobots || s.IgnoreRobots && feed.URL == address.URL
	if s.Render != nil && *s.Render != feed.Render {
		feed.Render, feed.Polling.ETag, feed.Polling.LastModified = *s.Render, "", ""
	}
	if s.Hidden != nil {
		feed.Hidden = *s.Hidden
	}
	for _, tag := range s.Tags {
		if tag = strings.TrimPrefix(strings.TrimSpace(tag), "#"); tag != "" && !feed.HasTag(tag) {
			feed.Tags = append(feed.Tags, tag)
		}
	}
	if !s.Untrusted && !s.UndoMove && (feed.Login == "" || address.Login != "") {
		feed.SetLogin(address.URL, address.Login)
	}
	if !reflect.DeepEqual(feed, before) {
		feed.ID = tx.PutFeed(feed)
	}
	return feed, before.Subscribed
}

// keepOnly unsubscribes from all but these feeds, and returns the others' addresses.
func keepOnly(ctx context.Context, env *run.Env, feeds []storage.Feed) (removed []string, err error) {
	kept := map[storage.FeedID]bool{}
	for _, listed := range feeds {
		if feed, err := env.DB.Feed(listed.URL); err == nil {
			kept[feed.ID] = true
		} else if !errors.Is(err, storage.ErrNotFound) {
			return nil, err
		}
	}
	subscribed, err := subscribedFeeds(ctx, env)
	if err != nil {
		return nil, err
	}
	for _, feed := range subscribed {
		if !kept[feed.ID] {
			removed = append(removed, feed.URL)
		}
	}
	return removed, Remove(ctx, env, removed, false)
}

// Remove unsubscribes from feeds. With purge it also deletes their items.
func Remove(ctx context.Context, env *run.Env, addresses []string, purge bool) error {
	var problems []error
	err := env.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) {
		for _, typed := range addresses {
			address, err := run.ParseAddress(typed)
			feed, known := tx.Feed(address.URL + filters.FragmentRoute(typed))
			if !known {
				feed, known = tx.Feed(address.URL)
			}
			switch {
			case err != nil:
				problems = append(problems, err)
			case !known:
				problems = append(problems, fmt.Errorf("feed %s: %w", address.URL, storage.ErrNotFound))
			case purge || feed.Format == "":
				tx.PurgeFeed(feed.ID)
			default:
				feed.Subscribed, feed.IgnoreRobots, feed.Login, feed.PendingLogin = false, false, "", storage.PendingLogin{}
				tx.PutFeed(feed)
			}
		}
	})
	return errors.Join(append(problems, err)...)
}
