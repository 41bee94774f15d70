package blogroll

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

// A Store holds the feeds, which have just been polled.
type Store interface {
	Feed(address string) (storage.Feed, error)
	Items(context.Context, storage.ItemQuery) iter.Seq2[storage.Item, error]
}

// An IconFinder finds the avatars of stored feeds.
type IconFinder interface {
	FindIcons(context.Context, crawler.IconOptions) ([]storage.Icon, error)
}

// Options say what goes into a Roll.
type Options struct {
	// Addresses are those of the list: clean, and without their logins.
	Addresses []string
	// Previous holds the entries of the previous output.
	Previous []Entry
	// DateFormat is the layout in which dates are written, in UTC.
	DateFormat    string
	DefaultAvatar string
	AvatarMap     AvatarMap
	// MapUnavailable says that there is an avatar map, but that it could not be fetched.
	// Blogs then keep their previous names and avatars.
	MapUnavailable bool
	// Force looks again for the avatars that were found lately.
	Force bool
	Now   time.Time
}

// A Roll is a blogroll's entries, newest first, with counts of its feeds.
// A feed that was not due counts as it did at its last poll.
type Roll struct {
	Entries []Entry
	// Tried counts the distinct feeds, and Succeeded those that gave posts.
	Tried, Succeeded int
	// Deferred holds the feeds that were not asked for, as their hosts are paused.
	Failed, Deferred, Empty, NoAvatar, BrokenAvatar []Problem

	// missing counts the feeds that could not be fetched, and have no entry.
	missing int
}

// A Problem is what went wrong with one blog.
type Problem struct {
	Feed, Cause string
}

// Build makes the roll of feeds that have been polled.
func Build(ctx context.Context, store Store, icons IconFinder, options Options) (*Roll, error) {
	blogs, err := loadBlogs(ctx, store, options.Addresses, options.Now)
	if err != nil {
		return nil, err
	}
	matchPrevious(blogs, options.Previous)
	roll := &Roll{Tried: len(blogs)}
	var shown []*blog
	for _, b := range blogs {
		hasEntry := b.fill(options.DateFormat)
		if roll.count(b, hasEntry); hasEntry {
			shown = append(shown, b)
		}
	}
	applyMap(shown, blogs, options)
	shown = withoutReplaced(shown)
	if err := roll.findAvatars(ctx, icons, shown, options); err != nil {
		return nil, err
	}
	sortNewestFirst(shown, options.DateFormat)
	for _, b := range shown {
		roll.Entries = append(roll.Entries, b.entry)
	}
	return roll, nil
}

func (r *Roll) count(b *blog, hasEntry bool) {
	feed := b.feed
	problem := Problem{b.address(), feed.Detail}
	if feed.Reason != "" {
		problem.Cause = string(feed.Reason) + ": " + feed.Detail
	}
	switch {
	case feed.Status == storage.PollFailed, feed.Status == storage.PollGone:
		r.Failed = append(r.Failed, problem)
	case b.failing():
		r.Deferred = append(r.Deferred, problem)
	case feed.Status == storage.PollEmpty, feed.Items == 0 && feed.Polling.Entries == 0:
		r.Empty = append(r.Empty, Problem{Feed: b.address()})
	case !hasEntry:
		r.Empty = append(r.Empty, Problem{b.address(), "its posts have all been pruned from the database"})
	default:
		r.Succeeded++
	}
	if b.failing() && !hasEntry {
		r.missing++
	}
}

// applyMap finds each shown blog's override, and applies its name.
func applyMap(shown, all []*blog, options Options) {
	listed := map[string]bool{}
	for _, b := range all {
		listed[hostOf(b.address())], listed[hostOf(b.feed.Site)] = true, true
	}
	for _, b := range shown {
		hosts := b.hosts()
		// A post may link to another blog in the list, whose override is not this one's.
		if !listed[hostOf(b.entry.Link)] {
			hosts = append(hosts, hostOf(b.entry.Link))
		}
		if b.override = options.AvatarMap.find(hosts); options.MapUnavailable && b.previous != nil {
			b.override = override{Avatar: b.previous.Avatar, Name: b.previous.BlogName}
		}
		b.entry.BlogName = cmp.Or(b.override.Name, b.entry.BlogName)
	}
}

// findAvatars gives each blog its avatar. It asks nothing of a site whose
// avatar is overridden, nor of one that is failing and has had an avatar.
func (r *Roll) findAvatars(ctx context.Context, finder IconFinder, blogs []*blog, options Options) error {
	var sought []*blog
	search := crawler.IconOptions{Force: options.Force}
	for _, b := range blogs {
		var known string
		if b.previous != nil && b.previous.Avatar != options.DefaultAvatar {
			known = b.previous.Avatar
		}
		switch {
		case b.override.Avatar != "":
			b.entry.Avatar = b.override.Avatar
		case b.post == nil:
			b.entry.Avatar = cmp.Or(known, options.DefaultAvatar)
		case b.failing() && (b.previous != nil || !b.feed.Icon.CheckedAt.IsZero()):
			b.entry.Avatar = cmp.Or(b.feed.Icon.URL, known, options.DefaultAvatar)
		default:
			sought, search.Feeds = append(sought, b), append(search.Feeds, crawler.IconQuery{Feed: b.feed.URL, Known: known})
		}
	}
	icons, err := finder.FindIcons(ctx, search)
	if err != nil {
		return err
	}
	for i, icon := range icons {
		b := sought[i]
		switch b.entry.Avatar = cmp.Or(icon.URL, options.DefaultAvatar); {
		case icon.URL != "":
		case icon.Problem != "":
			r.BrokenAvatar = append(r.BrokenAvatar, Problem{b.address(), icon.Problem})
		default:
			r.NoAvatar = append(r.NoAvatar, Problem{Feed: b.address()})
		}
	}
	return nil
}
