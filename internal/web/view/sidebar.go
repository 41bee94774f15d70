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
	Items              int64
	Tags               []string
	Hidden, Subscribed bool
	Health             Health
	Current            bool
}

// Health is a feed's status in a word or two.
type Health struct {
	Tone Tone
	Text string
}

// Failing reports whether the feed needs the user's attention.
func (h Health) Failing() bool { return h.Tone == bad || h.Tone == warning }

func healthOf(feed storage.Feed) Health {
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

func viewFeed(r *request.Request, feed storage.Feed) *Feed {
	label := feed.Label()
	if label == feed.URL {
		_, label, _ = strings.Cut(label, "://")
	}
	class := "hue-" + FeedNumber(feed.ID%hues)
	if feed.Color != "" {
		class += " feed-" + FeedNumber(feed.ID)
	}
	return &Feed{
		ID: feed.ID, Label: Shorten(label, 100), URL: feed.URL, Href: r.Base + "/f/" + FeedNumber(feed.ID), Class: class,
		Items: feed.Items, Tags: feed.Tags, Hidden: feed.Hidden, Subscribed: feed.Subscribed, Health: healthOf(feed),
	}
}

// A Tag is a tag as pages show it.
type Tag struct {
	Name, Href string
	Feeds      int
	Items      int64
	Current    bool
}

// TagLink returns the address of a tag's timeline.
func TagLink(r *request.Request, tag string) string {
	if tag == "." || tag == ".." {
		tag = "#" + tag // Or a browser would take it for a folder.
	}
	return r.Base + "/t/" + url.PathEscape(tag)
}

// A Sidebar is the tags and the feeds, by name.
type Sidebar struct {
	Colors template.CSS
	// Subscribed counts the subscriptions, Failing those of them in trouble, and Waiting those never polled.
	Subscribed, Failing, Waiting int

	// feeds has the subscriptions first.
	feeds []*Feed
	byID  map[storage.FeedID]*Feed
	// tags is by lower-case name.
	tags map[string]*Tag
}

func newSidebar(r *request.Request, feeds []storage.Feed) *Sidebar {
	s := &Sidebar{byID: map[storage.FeedID]*Feed{}, tags: map[string]*Tag{}}
	var colors strings.Builder
	sortKeys := map[*Feed]string{}
	for _, feed := range feeds {
		row := viewFeed(r, feed)
		s.feeds, s.byID[feed.ID], sortKeys[row] = append(s.feeds, row), row, strings.ToLower(row.Label)
		if feed.Color != "" && lists.IsColor(feed.Color) {
			fmt.Fprintf(&colors, ".feed-%d{--feed:%s}", feed.ID, feed.Color)
		}
		for _, tag := range feed.Tags {
			key := strings.ToLower(tag)
			if s.tags[key] == nil {
				s.tags[key] = &Tag{Name: tag, Href: TagLink(r, tag)}
			}
			s.tags[key].Feeds++
			s.tags[key].Items += feed.Items
		}
		s.Subscribed += One(feed.Subscribed)
		s.Failing += One(row.Health.Failing())
		s.Waiting += One(feed.Subscribed && feed.Status == "")
	}
	s.Colors = template.CSS(colors.String()) // Each has passed IsColor.
	slices.SortStableFunc(s.feeds, func(a, b *Feed) int {
		return cmp.Or(One(b.Subscribed)-One(a.Subscribed), strings.Compare(sortKeys[a], sortKeys[b]))
	})
	return s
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

// Feeds returns the feeds to list.
func (s *Sidebar) Feeds() []*Feed { return s.feeds[:min(len(s.feeds), sidebarRows)] }

// Unlisted counts the feeds that Feeds leaves out.
func (s *Sidebar) Unlisted() int { return max(len(s.feeds)-sidebarRows, 0) }

// All returns every feed, the subscriptions first.
func (s *Sidebar) All() []*Feed { return s.feeds }

// Tag returns the tag with a name, or nil.
func (s *Sidebar) Tag(name string) *Tag {
	return s.tags[strings.ToLower(strings.TrimPrefix(name, "#"))]
}

// Feed returns an item's feed, which may have been added since the sidebar was read.
func (s *Sidebar) Feed(r *request.Request, item storage.Item) *Feed {
	if row := s.byID[item.FeedID]; row != nil {
		return row
	}
	return viewFeed(r, storage.Feed{ID: item.FeedID, URL: item.Feed})
}
