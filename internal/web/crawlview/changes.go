package crawlview

import (
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"

	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	changesPerAtom = 200
	// diffsPerAtom bounds the entries that show their change, since each costs two parses.
	diffsPerAtom = 50
)

func readEvents(r *request.Request) service.PageEvents {
	return service.PageEvents{Seed: r.Address("seed"), Host: r.HostParam()}
}

func (s *site) changeList(w http.ResponseWriter, r *request.Request) (err error) {
	p := &struct {
		listPage[storage.PageEvent]
		Seed string
	}{}
	events, window := readEvents(r), r.Page(rowsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "Changes"); err != nil {
		return err
	}
	part, err := service.Page(r.Context(), s.Service, events, window)
	if err != nil {
		return request.OrNotFound(err, "%s is not a seed.", request.Clean(events.Seed))
	}
	p.Rows, p.Pager, p.Seed = part.Rows, r.Pager(window, part.Next != ""), request.Clean(events.Seed)
	p.Atom = r.Link("/crawl/changes.atom", "seed", p.Seed, "host", events.Host)
	return s.Render(w, "page-changes", p)
}

// change shows the last change to one page.
func (s *site) change(w http.ResponseWriter, r *request.Request) error {
	asked := r.RequiredAddress("url")
	f, err := s.crawlFrame(w, r, "What changed")
	if err != nil {
		return err
	}
	v, err := service.Get(r.Context(), s.Service, service.Versions{URL: asked})
	if err != nil {
		return request.OrNotFound(err, "No page is stored for %s.", request.Clean(asked))
	}
	return s.Render(w, "page-change", &struct {
		view.Frame
		service.TwoVersions
		Diff template.HTML
	}{f, v, view.Diff(v.Before, v.After)})
}

func (s *site) changesAtom(w http.ResponseWriter, r *request.Request) error {
	events, state := readEvents(r), view.NewSearchState(r)
	if r.Err != nil {
		return r.Err
	}
	matches, err := s.matchingPages(r, state)
	if err != nil {
		return err
	}
	var items []storage.Item
	for event, err := range service.Each(r.Context(), s.Service, events) {
		if err != nil {
			return request.OrNotFound(err, "%s is not a seed.", request.Clean(events.Seed))
		}
		if matches != nil && !matches[event.Page.URL] {
			continue
		}
		item := itemOf(event)
		if event.Change == storage.PageChanged && len(items) < diffsPerAtom {
			v, err := service.Get(r.Context(), s.Service, service.Versions{URL: event.Page.URL})
			if errors.Is(err, storage.ErrDamaged) {
				return err
			}
			item.Content = string(view.Diff(v.Before, v.After)) // A page that has just gone, or cannot be parsed, has none.
		}
		if items = append(items, item); len(items) == changesPerAtom {
			break
		}
	}
	return s.SendAtom(w, r, "Changes in "+cmp.Or(request.Clean(events.Seed), events.Host, "the crawled pages"), items)
}

// matchingPages returns the addresses of the pages that a search finds, or nil if there is no query.
func (s *site) matchingPages(r *request.Request, state view.SearchState) (map[string]bool, error) {
	if state.Query == "" {
		return nil, nil
	}
	hits, err := s.Search(r, &view.Frame{}, &state, search.Query{Kind: search.Pages}, service.Window{Limit: changesPerAtom})
	if state.Fault != "" {
		return nil, request.BadRequest("Parameter \"query\": %s.", state.Fault)
	}
	matches := map[string]bool{}
	for _, hit := range hits {
		matches[hit.URL] = true
	}
	return matches, err
}

func itemOf(event storage.PageEvent) storage.Item {
	page := event.Page
	entry := storage.Entry{
		ID: fmt.Sprint(page.URL, " ", event.Change), Link: page.URL, Published: event.At,
		Title: fmt.Sprintf("%s (%s)", cmp.Or(page.Title, page.URL), event.Change),
	}
	if event.Change != storage.PageRemoved { // Its time is that of the last request, and so moves.
		entry.ID += fmt.Sprintf(" %d %x", event.At.Unix(), event.Previous.SHA256)
	}
	return storage.Item{Entry: entry, FirstSeen: event.At}
}
