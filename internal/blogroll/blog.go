package blogroll

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A blog is all that is known of one feed in the list.
type blog struct {
	// addresses are those by which the list names it. The first goes in its entry.
	addresses []string
	feed      storage.Feed
	// post is nil if the entry, if any, comes from the previous output.
	post *post

	// previous is its entry in the previous output, and place that entry's index.
	previous *Entry
	place    int

	entry    Entry
	date     time.Time
	override override
}

func (b *blog) address() string { return b.addresses[0] }

// failing reports whether the last poll did not reach a sound feed.
func (b *blog) failing() bool {
	return !slices.Contains([]storage.PollStatus{storage.PollOK, storage.PollNotModified, storage.PollEmpty}, b.feed.Status)
}

func (b *blog) hosts() []string {
	return hostsOf(slices.Concat(b.addresses, []string{b.feed.Site, b.feed.URL})...)
}

// A duplicateKey is equal for two feeds that are one blog under two addresses,
// neither of which redirects to the other for good.
type duplicateKey struct{ host, site, name, title, link string }

// loadBlogs returns a blog for each distinct feed at the addresses.
func loadBlogs(ctx context.Context, store Store, addresses []string, now time.Time) (blogs []*blog, _ error) {
	byID, byLook := map[storage.FeedID]*blog{}, map[duplicateKey]*blog{}
	for _, address := range addresses {
		feed, err := store.Feed(address)
		if errors.Is(err, storage.ErrNotFound) {
			continue // It was removed meanwhile, beside a server.
		} else if err != nil {
			return nil, err
		}
		b := byID[feed.ID]
		if b == nil {
			b = &blog{feed: feed, place: math.MaxInt}
			if b.post, err = latestPost(ctx, store, feed.URL, now); err != nil {
				return nil, err
			}
			if b.post != nil && b.post.Link != "" {
				look := duplicateKey{hostOf(feed.URL), feed.Site, feed.Title, b.post.Title, b.post.Link}
				b = cmp.Or(byLook[look], b)
				byLook[look] = b
			}
			if byID[feed.ID] = b; len(b.addresses) == 0 {
				blogs = append(blogs, b)
			}
		}
		b.addresses = append(b.addresses, address)
	}
	return blogs, nil
}

// matchPrevious gives each blog its entry in the previous output, and each
// entry to one blog at most.
func matchPrevious(blogs []*blog, previous []Entry) {
	// These hold indexes. Only an entry without a feed goes by its link.
	byFeed, byLink, byHost := map[string][]int{}, map[string][]int{}, map[string][]int{}
	for i, entry := range previous {
		if feed, _, err := filters.ParseAddress(entry.Feed); err == nil {
			byFeed[feed] = append(byFeed[feed], i)
		} else if host := hostOf(entry.Link); host != "" {
			byLink[entry.Link], byHost[host] = append(byLink[entry.Link], i), append(byHost[host], i)
		}
	}
	taken := make([]bool, len(previous))
	claim := func(b *blog, index map[string][]int, keys []string, fits func(Entry) bool) {
		for _, key := range keys {
			for _, i := range index[key] {
				if b.previous == nil && !taken[i] && fits(previous[i]) {
					b.previous, b.place, taken[i] = &previous[i], i, true
				}
			}
		}
	}
	always := func(Entry) bool { return true }
	for _, b := range blogs {
		claim(b, byFeed, slices.Concat(b.addresses, []string{b.feed.URL}, b.feed.FormerURLs), always)
	}
	// Where blogs share a host, those that can tell their own entry take it first.
	for _, b := range blogs {
		if b.post != nil {
			claim(b, byLink, []string{b.post.Link}, always)
			claim(b, byHost, b.hosts(), func(e Entry) bool { return e.BlogName == b.feed.Title })
		}
	}
	for _, b := range blogs {
		claim(b, byHost, b.hosts(), func(e Entry) bool { return sharesFolder(e.Link, b.address()) })
	}
	for _, b := range blogs {
		claim(b, byHost, b.hosts(), always)
	}
}

// sharesFolder reports whether a link's first folder is in a feed's path, as
// with /@ann/a-post and /feed/@ann.
func sharesFolder(link, feed string) bool {
	clean, ok := filters.Clean(link)
	if !ok {
		return false
	}
	folder, _, nested := strings.Cut(strings.TrimPrefix(filters.RequestTarget(clean), "/"), "/")
	return nested && folder != "" && slices.Contains(strings.Split(filters.RequestTarget(feed), "/"), folder)
}

// fill makes the blog's entry, all but its avatar, and reports whether it has one.
func (b *blog) fill(layout string) bool {
	var previousDate time.Time
	if b.previous != nil {
		previousDate, _ = readDate(b.previous.Published, layout)
	}
	// A database that was restored from a cache may be behind the output.
	if b.post != nil && b.failing() && !b.post.date.IsZero() && previousDate.After(b.post.date) && b.previous.Link != b.post.Link {
		b.post = nil
	}
	switch {
	case b.post != nil:
		b.entry = Entry{
			BlogName: cmp.Or(b.feed.Title, hostOf(b.feed.Site), hostOf(b.feed.URL)),
			Title:    b.post.title(),
			Link:     cmp.Or(b.post.Link, b.feed.Site, filters.Origin(b.feed.URL)+"/"),
		}
		b.date = b.post.date
	case b.previous != nil:
		b.entry, b.date = *b.previous, previousDate
	default:
		return false
	}
	if !b.date.IsZero() {
		b.entry.Published = b.date.Format(layout)
	}
	b.entry.BlogName, b.entry.Feed = cmp.Or(b.feed.Name, b.entry.BlogName), b.address()
	return true
}

// withoutReplaced drops the kept entry of a failing address if another address
// in the list, which had no entry, has just given the same blog.
func withoutReplaced(blogs []*blog) []*blog {
	type identity struct{ name, host string }
	newcomers := map[identity]*blog{}
	for _, b := range blogs {
		if b.post != nil && b.previous == nil {
			newcomers[identity{b.entry.BlogName, hostOf(b.entry.Link)}] = b
		}
	}
	return slices.DeleteFunc(blogs, func(b *blog) bool {
		twin := newcomers[identity{b.entry.BlogName, hostOf(b.entry.Link)}]
		if b.post != nil || twin == nil || twin.previous != nil || !slices.Contains(twin.hosts(), hostOf(b.address())) {
			return false
		}
		twin.previous, twin.place, twin.entry.Feed = b.previous, b.place, b.address()
		return true
	})
}
