package reader

import (
	"errors"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const feedsPerPage = 100

// A feedDetail is all that pages may show of a feed.
type feedDetail struct {
	*view.Feed
	Settings                        string
	TagLinks                        []view.Option
	Title                           string
	Site, Format                    string
	Gone                            bool
	Follow                          storage.Follow
	Reason                          filters.Reason
	Detail, AdoptedFrom             string
	LastPoll, LastSuccess, NextPoll time.Time
}

func detailOf(r *request.Request, feeds *view.Sidebar, feed storage.Feed) *feedDetail {
	d := &feedDetail{
		Feed: feeds.Feed(feed.ID, feed.URL), Settings: r.Base + "/feeds/" + view.FeedNumber(feed.ID),
		Title: feed.Title, Site: view.WebLink(feed.Site), Format: feed.Format,
		Gone: feed.Status == storage.PollGone, Follow: feed.Follow,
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

// A notice is a sentence in a colour: "good", "warn" or "bad".
type notice struct{ Tone, Text string }

// doneNotice returns the result of the form that led here. The link holds only
// a key, so that nobody can make the site show words of their own.
func doneNotice(r *request.Request) notice {
	return map[string]notice{
		"subscribed":   {"good", "Subscribed."},
		"saved":        {"good", "Saved."},
		"polled":       {"good", "Polled just now."},
		"poll-failed":  {"bad", "The poll failed."},
		"not-polled":   {"warn", "The feed was not requested."},
		"unsubscribed": {"good", "Unsubscribed. Its items are kept, off the home page."},
		"deleted":      {"good", "The feed and its items are deleted."},
	}[r.Text("done")]
}

type feedsPage struct {
	view.Frame
	Done   notice
	Import *importResult
	Feeds  []*feedDetail
	Pager  request.Pager
}

func (s *site) feedList(w http.ResponseWriter, r *request.Request) error {
	return s.renderFeeds(w, r, nil)
}

// renderFeeds lists the feeds, those in trouble first.
func (s *site) renderFeeds(w http.ResponseWriter, r *request.Request, imported *importResult) (err error) {
	p, window := &feedsPage{Done: doneNotice(r), Import: imported}, r.Page(feedsPerPage)
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, "Feeds"); err != nil {
		return err
	}
	if r.Err != nil {
		return r.Err
	}
	if imported != nil && imported.Fault != "" {
		p.Status = http.StatusBadRequest
	}
	views, more := p.Sidebar.FailingFirst(window)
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

func (s *site) pollFeed(w http.ResponseWriter, r *request.Request) error {
	return s.changeFeed(w, r, func(feed storage.Feed) (string, error) {
		feed, err := s.fetches.Poll(r.Context(), s.Service, service.Poll{Options: crawler.PollOptions{Among: []storage.FeedID{feed.ID}, Force: true}})
		switch {
		case feed.URL == "", feed.Status == storage.PollDeferred, storage.StateAfter(feed.Reason, feed.HTTPStatus) == storage.StateSkipped:
			return "not-polled", err
		case feed.Status == storage.PollFailed, feed.Status == storage.PollGone:
			return "poll-failed", err
		}
		return "polled", err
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

// changeFeed applies a form to the path's feed, and then shows the feed. change returns a key of doneNotice.
func (s *site) changeFeed(w http.ResponseWriter, r *request.Request, change func(storage.Feed) (done string, _ error)) error {
	if r.Err != nil {
		return r.Err
	}
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	done, err := change(feed)
	if err != nil {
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
	return s.changeFeed(w, r, func(feed storage.Feed) (string, error) {
		_, err := service.Run(r.Context(), s.Service, service.Unsubscribe{Feed: service.Feed{ID: feed.ID}, Purge: purge}, nil)
		return "unsubscribed", err
	})
}
