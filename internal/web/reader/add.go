package reader

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

type addPage struct {
	view.Frame
	URL string
	// Fault says what is wrong with the address as typed.
	Fault string
	// Found holds the site's feeds, best first. If it has none, Reason and Detail say why.
	Found  []foundFeed
	Reason filters.Reason
	Detail string
	// Page offers to follow the page itself.
	Page *pagePreview
	// Slow says that the search ran out of time, so Found may not be all.
	Slow bool
	// Name and Tags are as typed, if the form is shown again.
	Name, Tags string
}

type foundFeed struct {
	crawler.FoundFeed
	Followed bool
}

func (s *site) addForm(w http.ResponseWriter, r *request.Request) error {
	p := &addPage{URL: cmp.Or(request.Clean(r.Address("url")), r.Typed("url"))}
	p.Fault = r.TakeProblem()
	return s.renderAdd(w, r, p)
}

func (s *site) renderAdd(w http.ResponseWriter, r *request.Request, p *addPage) (err error) {
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, "Add a feed"); err != nil {
		return err
	}
	if p.Fault != "" {
		p.Status = http.StatusBadRequest
	} else if p.Reason != "" {
		p.Status = http.StatusUnprocessableEntity
	}
	return s.Render(w, "add", p)
}

// typedAddress starts the page of a form that holds an address.
func typedAddress(r *request.Request) *addPage {
	switch clean, login, err := filters.ParseAddress(r.Text("url")); {
	case err != nil:
		return &addPage{URL: r.Typed("url"), Fault: "The url must be a web address, such as example.org or https://example.org/feed.xml."}
	case login != nil:
		return &addPage{URL: clean, Fault: "A url with a password can be added only with `tiptoe add`, or in the server's list."}
	default:
		return &addPage{URL: clean}
	}
}

// findFeeds shows the feeds of a site, to choose from.
func (s *site) findFeeds(w http.ResponseWriter, r *request.Request) error {
	p := typedAddress(r)
	selector, chosen := readSelector(r), r.Flag("page")
	if fault := r.TakeProblem(); fault != "" && p.Fault == "" {
		p.Fault, p.Page = fault, &pagePreview{Select: r.Typed("select"), Chosen: true}
	}
	if p.Fault != "" {
		return s.renderAdd(w, r, p)
	}
	if chosen || selector != "" {
		p.Name, p.Tags = r.Typed("name"), r.Typed("tags")
		if err := s.previewPage(r, p, selector); err != nil {
			return err
		}
		p.Page.Chosen = true
		return s.renderAdd(w, r, p)
	}
	var found crawler.Discovery
	err := s.fetches.Do(r.Context(), func(ctx context.Context) error {
		_, err := service.Run(ctx, s.Service, service.Discover{Sites: []string{p.URL}, Untrusted: true}, func(d crawler.Discovery) { found = d })
		return err
	})
	if p.Slow = errors.Is(err, request.ErrSlow); err != nil && !p.Slow {
		return err
	}
	for _, feed := range found.Feeds {
		known, err := service.Get(r.Context(), s.Service, service.Feed{URL: feed.URL})
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
		feed.Title = view.Shorten(feed.Title, maxLabel)
		p.Found = append(p.Found, foundFeed{feed, known.Subscribed})
	}
	if found.Reason == filters.NotAFeed {
		if err := s.previewPage(r, p, ""); err != nil {
			return err
		}
	}
	if p.Page == nil || p.Page.Count == 0 {
		p.Reason, p.Detail = found.Reason, found.Detail
	}
	return s.renderAdd(w, r, p)
}

func (s *site) subscribe(w http.ResponseWriter, r *request.Request) error {
	p := typedAddress(r)
	subscription := crawler.Subscription{URL: p.URL, Name: readLabel(r, "name"), Tags: readTags(r, "tags"), FullText: r.Flag("full_text"), Untrusted: true}
	subscription.Follow = readFollow(r)
	add := service.Add{Options: crawler.AddOptions{Subscriptions: []crawler.Subscription{subscription}, NoFetch: r.Flag("later")}}
	if fault := r.TakeProblem(); fault != "" && p.Fault == "" {
		p.Found = []foundFeed{{FoundFeed: crawler.FoundFeed{URL: p.URL}}}
		p.Fault, p.Name, p.Tags = fault, r.Typed("name"), r.Typed("tags")
	}
	if p.Fault != "" {
		return s.renderAdd(w, r, p)
	}
	feed, err := s.fetches.Poll(r.Context(), s.Service, add)
	if errors.Is(err, request.ErrSlow) || err == nil && add.Options.NoFetch {
		// The address is stored, and the daemon goes on with it.
		feed, err = service.Get(r.Context(), s.Service, service.Feed{URL: p.URL})
	}
	if err != nil {
		return err
	}
	if feed.Subscribed {
		return request.Redirect(w, r.Link("/f/"+view.FeedNumber(feed.ID), "done", "subscribed"))
	}
	p.Reason, p.Detail = feed.Reason, feed.Detail
	return s.renderAdd(w, r, p)
}
