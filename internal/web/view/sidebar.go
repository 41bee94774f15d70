package view

import (
	"cmp"
	"fmt"
	"html/template"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// The sidebar lists this many feeds, and tags. The page of feeds has the rest.
	sidebarRows = 200
	// hues is the number of colours in the style sheet for feeds that have none.
	hues = 12
)

// A Feed is a feed as pages show it. It has no Login.
type Feed struct {
	ID               storage.FeedID
	Label, URL, Href string
	// Class gives an element the feed's colour.
	Class              string
	Items, Unread      int64
	Tags               []string
	Hidden, Subscribed bool
	Health             Health
	Current            bool

	color string
}

// Health is a feed's status in a word or two.
type Health struct {
	Tone Tone
	Text string
}

// Failing reports whether the feed needs the user's attention.
func (h Health) Failing() bool { return h.Tone == bad || h.Tone == warning }

func healthOf(feed *storage.FeedSummary) Health {
	switch {
	case !feed.Subscribed:
		return Health{neutral, "Not followed"}
	case feed.Status == "":
		return Health{neutral, "Waiting"}
	case feed.Status == storage.PollFailed:
		return Health{bad, "Failing"}
	case feed.Status == storage.PollGone:
		return Health{bad, "Gone"}
	case feed.Status == storage.PollDeferred:
		return Health{warning, "Deferred"}
	case feed.Status == storage.PollEmpty:
		return Health{neutral, "Empty"}
	}
	return Health{good, "Healthy"}
}

// FeedNumber writes a feed's ID as links have it.
func FeedNumber(id storage.FeedID) string { return strconv.FormatUint(uint64(id), 10) }

func labelOf(feed *storage.FeedSummary) string {
	label := feed.Label()
	if label == feed.URL {
		_, label, _ = strings.Cut(label, "://")
	}
	return label
}

// A Tag is a tag as pages show it.
type Tag struct {
	Name, Href    string
	Feeds         int
	Items, Unread int64
	Current       bool
}

// TagLink returns the address of a tag's timeline.
func TagLink(r *request.Request, tag string) string {
	if tag == "." || tag == ".." {
		tag = "#" + tag // Or a browser would take it for a folder.
	}
	return r.Base + "/t/" + url.PathEscape(tag)
}

// A Sidebar is the tags and the feeds, by name. There may be very many feeds,
// so it makes a Feed only of those that a page shows.
type Sidebar struct {
	// Subscribed counts the subscriptions, Failing those of them in trouble, and Waiting those never polled.
	Subscribed, Failing, Waiting int
	// Unread counts the unread items of the feeds that are not hidden.
	Unread int64
	// Feeds holds the feeds to list, the subscriptions first. Unlisted counts the rest.
	Feeds    []*Feed
	Unlisted int

	base string
	// all is ordered by ID.
	all   []storage.FeedSummary
	shown map[storage.FeedID]*Feed
	// tags is by lower-case name.
	tags map[string]*Tag
}

func newSidebar(r *request.Request, feeds []storage.FeedSummary) *Sidebar {
	s := &Sidebar{base: r.Base, all: feeds, shown: map[storage.FeedID]*Feed{}, tags: map[string]*Tag{}}
	for i := range feeds {
		feed := &feeds[i]
		for _, name := range feed.Tags {
			tag := s.tags[strings.ToLower(name)]
			if tag == nil {
				tag = &Tag{Name: name, Href: TagLink(r, name)}
				s.tags[strings.ToLower(name)] = tag
			}
			tag.Feeds, tag.Items, tag.Unread = tag.Feeds+1, tag.Items+feed.Items, tag.Unread+feed.Unread
		}
		if !feed.Hidden {
			s.Unread += feed.Unread
		}
		s.Subscribed += One(feed.Subscribed)
		s.Failing += One(healthOf(feed).Failing())
		s.Waiting += One(feed.Subscribed && feed.Status == "")
	}
	s.Feeds, _ = s.byName(false, service.Window{Limit: sidebarRows})
	s.Unlisted = len(feeds) - len(s.Feeds)
	return s
}

// FailingFirst returns a part of all the feeds, with those in trouble first, and whether more follow.
func (s *Sidebar) FailingFirst(w service.Window) (feeds []*Feed, more bool) { return s.byName(true, w) }

func (s *Sidebar) byName(failingFirst bool, w service.Window) (feeds []*Feed, more bool) {
	type sortKey struct {
		group int
		name  string
		id    storage.FeedID
	}
	compare := func(a, b sortKey) int {
		if a.group != b.group {
			return a.group - b.group
		}
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.id, b.id))
	}
	// Only the first keys are wanted, so sorting them all is avoided.
	wanted := min(w.Offset+w.Limit, len(s.all))
	var keys []sortKey
	var last *sortKey
	for i := range s.all {
		feed := &s.all[i]
		key := sortKey{One(!feed.Subscribed) - One(failingFirst && healthOf(feed).Failing()), strings.ToLower(labelOf(feed)), feed.ID}
		if last != nil && compare(key, *last) > 0 {
			continue
		}
		if keys = append(keys, key); len(keys) == 2*wanted {
			slices.SortFunc(keys, compare)
			keys, last = keys[:wanted], new(keys[wanted-1])
		}
	}
	slices.SortFunc(keys, compare)
	for _, key := range keys[min(w.Offset, wanted):wanted] {
		feeds = append(feeds, s.Feed(key.id, ""))
	}
	return feeds, wanted < len(s.all)
}

// One returns 1 for true and 0 for false.
func One(when bool) int {
	if when {
		return 1
	}
	return 0
}

// Tags returns the tags to list.
func (s *Sidebar) Tags() (tags []*Tag) {
	for _, key := range slices.Sorted(maps.Keys(s.tags))[:min(len(s.tags), sidebarRows)] {
		tags = append(tags, s.tags[key])
	}
	return tags
}

// Tag returns the tag with a name, or nil.
func (s *Sidebar) Tag(name string) *Tag {
	return s.tags[strings.ToLower(strings.TrimPrefix(name, "#"))]
}

// Feed returns a feed to show. If it was added since the sidebar was read, its address stands for it.
func (s *Sidebar) Feed(id storage.FeedID, address string) *Feed {
	if s.shown[id] != nil {
		return s.shown[id]
	}
	feed := &storage.FeedSummary{ID: id, URL: address}
	if at, ok := slices.BinarySearchFunc(s.all, id, func(f storage.FeedSummary, id storage.FeedID) int { return cmp.Compare(f.ID, id) }); ok {
		feed = &s.all[at]
	}
	row := &Feed{
		ID: id, Label: Shorten(labelOf(feed), 100), URL: feed.URL, Href: s.base + "/f/" + FeedNumber(id), Class: "hue-" + FeedNumber(id%hues),
		Items: feed.Items, Unread: feed.Unread, Tags: feed.Tags, Hidden: feed.Hidden, Subscribed: feed.Subscribed, Health: healthOf(feed),
	}
	if feed.Color != "" && lists.IsColor(feed.Color) {
		row.Class, row.color = row.Class+" feed-"+FeedNumber(id), feed.Color
	}
	s.shown[id] = row
	return row
}

// Colors returns the style sheet of the feeds that Feed has returned.
func (s *Sidebar) Colors() template.CSS {
	var colors strings.Builder
	for _, id := range slices.Sorted(maps.Keys(s.shown)) {
		if color := s.shown[id].color; color != "" {
			fmt.Fprintf(&colors, ".feed-%d{--feed:%s}", id, color)
		}
	}
	return template.CSS(colors.String()) // Each has passed IsColor.
}
