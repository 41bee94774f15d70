package reader

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	feedsPerPage = 200
	maxLabel     = 200
	maxTags      = 32
)

// A feedDetail is all that pages may show of a feed.
type feedDetail struct {
	*view.Feed
	Settings                        string
	TagLinks                        []view.Option
	Name, Title, Color              string
	Site, Format                    string
	FullText, Listed, Gone          bool
	Reason                          filters.Reason
	Detail, AdoptedFrom             string
	LastPoll, LastSuccess, NextPoll time.Time
}

func detailOf(r *request.Request, feeds *view.Sidebar, feed storage.Feed) *feedDetail {
	d := &feedDetail{
		Feed: feeds.Feed(r, storage.Item{FeedID: feed.ID, Feed: feed.URL}), Settings: r.Base + "/feeds/" + view.FeedNumber(feed.ID),
		Name: feed.Name, Title: feed.Title, Color: feed.Color, Site: view.WebLink(feed.Site), Format: feed.Format,
		FullText: feed.FullText, Listed: feed.ListEntry.Listed, Gone: feed.Status == storage.PollGone,
		Reason: feed.Reason, Detail: feed.Detail, AdoptedFrom: feed.Adoption.From, LastPoll: feed.LastPoll, LastSuccess: feed.LastSuccess,
	}
	if feed.Subscribed {
		d.NextPoll = feed.NextPoll
	}
	for _, tag := range feed.Tags {
		d.TagLinks = append(d.TagLinks, view.Option{Name: tag, Href: view.TagLink(r, tag)})
	}
	return d
}

// doneText returns the news of the form that led here. The link holds only a key,
// so that nobody can put words in the site's mouth.
func doneText(r *request.Request) string {
	return map[string]string{
		"subscribed": "Subscribed.", "saved": "Saved.", "polled": "Polled just now.",
		"unsubscribed": "Unsubscribed. Its items are kept, off the home page.", "deleted": "The feed and its items are deleted.",
	}[r.Text("done")]
}

type feedsPage struct {
	view.Frame
	Done   string
	Import *importResult
	Feeds  []*feedDetail
	Pager  request.Pager
}

func (s *site) feedList(w http.ResponseWriter, r *request.Request) error {
	return s.renderFeeds(w, r, nil)
}

// renderFeeds lists the feeds, those in trouble first.
func (s *site) renderFeeds(w http.ResponseWriter, r *request.Request, imported *importResult) (err error) {
	p, window := &feedsPage{Done: doneText(r), Import: imported}, r.Page(feedsPerPage)
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, "Feeds"); err != nil {
		return err
	}
	if r.Err != nil {
		return r.Err
	}
	views := slices.SortedStableFunc(slices.Values(p.Sidebar.All()), func(a, b *view.Feed) int {
		return view.One(b.Health.Failing()) - view.One(a.Health.Failing())
	})
	views, more := request.Cut(window, views)
	for _, row := range views {
		switch feed, err := service.Get(r.Context(), s.Service, service.Feed{ID: row.ID}); {
		case err == nil:
			p.Feeds = append(p.Feeds, detailOf(r, p.Sidebar, feed))
		case !errors.Is(err, storage.ErrNotFound):
			return err
		}
	}
	if p.Pager = r.Pager(window, more); p.Sidebar.Waiting > 0 && imported == nil {
		p.Refresh = 3
	}
	return s.Render(w, "feeds", p)
}

func (s *site) feedSettings(w http.ResponseWriter, r *request.Request) error {
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	f, err := s.NewFrame(w, r, view.FeedsSection, "")
	if err != nil {
		return err
	}
	detail := detailOf(r, f.Sidebar, feed)
	f.Title, detail.Current = detail.Label, true
	return s.Render(w, "feed", &struct {
		view.Frame
		Feed *feedDetail
	}{f, detail})
}

func readLabel(r *request.Request, name string) string {
	label := r.Text(name)
	if len([]rune(label)) > maxLabel {
		r.Refuse(name, "must be at most %d characters", maxLabel)
	}
	return view.Shorten(label, maxLabel)
}

// readTags reads tags that are parted by commas, or that each start with a #.
func readTags(r *request.Request, name string) []string {
	var feed storage.Feed
	for tag := range strings.SplitSeq(strings.ReplaceAll(r.Text(name), " #", ","), ",") {
		if tag = strings.TrimPrefix(view.Shorten(tag, maxLabel), "#"); tag != "" && !feed.HasTag(tag) {
			feed.Tags = append(feed.Tags, tag)
		}
	}
	if len(feed.Tags) > maxTags {
		r.Refuse(name, "must be at most %d tags", maxTags)
	}
	return feed.Tags
}

// editFeed also subscribes to a feed that is not followed, if the form says so.
func (s *site) editFeed(w http.ResponseWriter, r *request.Request) error {
	name, tags, color := readLabel(r, "name"), readTags(r, "tags"), readLabel(r, "color")
	hidden, fullText, follow := r.Flag("hidden"), r.Flag("full_text"), r.Flag("follow")
	if color != "" && !lists.IsColor(color) {
		r.Refuse("color", "must be a CSS colour such as #0078b9 or teal")
	}
	return s.changeFeed(w, r, "saved", func(feed storage.Feed) error {
		settings := service.FeedSettings{Name: &name, Color: &color, Hidden: &hidden, FullText: &fullText, RemoveTags: feed.Tags, AddTags: tags}
		_, err := service.Apply(r.Context(), s.Service, service.EditFeed{Feed: service.Feed{ID: feed.ID}, Settings: settings, Subscribe: follow})
		return err
	})
}

func (s *site) pollFeed(w http.ResponseWriter, r *request.Request) error {
	return s.changeFeed(w, r, "polled", func(feed storage.Feed) error {
		_, err := s.fetchFeed(r, service.Poll{Options: crawler.PollOptions{Among: []storage.FeedID{feed.ID}, Force: true}})
		return err
	})
}

// undoMove takes a feed that was found again on its site back to its earlier address.
func (s *site) undoMove(w http.ResponseWriter, r *request.Request) error {
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	if feed.Adoption.From != "" {
		undo := []crawler.Subscription{{URL: feed.URL, UndoMove: true, Untrusted: true}}
		if _, err := service.Run(r.Context(), s.Service, service.Add{Options: crawler.AddOptions{Subscriptions: undo, NoFetch: true}}, nil); err != nil {
			return err
		}
	}
	return request.Redirect(w, r.Link("/f/"+view.FeedNumber(feed.ID), "done", "saved"))
}

// changeFeed applies a form to the path's feed, and then shows the feed.
func (s *site) changeFeed(w http.ResponseWriter, r *request.Request, done string, change func(storage.Feed) error) error {
	if r.Err != nil {
		return r.Err
	}
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	if err := change(feed); err != nil {
		return err
	}
	switch feed, err = service.Get(r.Context(), s.Service, service.Feed{URL: feed.URL}); {
	case errors.Is(err, storage.ErrNotFound):
		return request.Redirect(w, r.Link("/feeds", "done", "deleted"))
	case err != nil:
		return err
	}
	return request.Redirect(w, r.Link("/f/"+view.FeedNumber(feed.ID), "done", done))
}

func (s *site) unsubscribe(w http.ResponseWriter, r *request.Request) error {
	purge := r.Flag("purge")
	return s.changeFeed(w, r, "unsubscribed", func(feed storage.Feed) error {
		if feed.ListEntry.Listed {
			return request.NewProblem(http.StatusConflict, "This feed is in the server's list, which would bring it back. Delete its line there.")
		}
		which := service.Feed{ID: feed.ID}
		_, err := service.Apply(r.Context(), s.Service, service.EditFeed{Feed: which, Settings: service.FeedSettings{Hidden: new(true)}})
		if err == nil {
			_, err = service.Run(r.Context(), s.Service, service.Remove{Feed: which, Purge: purge}, nil)
		}
		return err
	})
}
