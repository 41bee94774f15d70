package reader

import (
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// itemsPerAtom is how many of a timeline's newest items its Atom feed holds.
const itemsPerAtom = 100

// timelineOrAtom serves a tag's or a feed's timeline, or its Atom feed. A name
// that itself ends in .atom, as many feeds' addresses do, means the timeline.
func (s *site) timelineOrAtom(w http.ResponseWriter, r *request.Request) error {
	for _, part := range []string{"tag", "feed"} {
		name, ok := strings.CutSuffix(r.PathValue(part), ".atom")
		if !ok || name == "" {
			continue
		}
		if _, _, err := s.readTimeline(w, r); err != nil {
			r.SetPathValue(part, name)
			return s.atom(w, r)
		}
	}
	return s.timeline(w, r)
}

func (s *site) atom(w http.ResponseWriter, r *request.Request) error {
	p, query, err := s.readTimeline(w, r)
	if err != nil {
		return err
	}
	if p.Query != "" {
		items, _, err := s.searchItems(r, p, query, service.Window{Limit: itemsPerAtom}, true)
		switch {
		case err != nil:
			return err
		case p.Fault != "":
			return request.BadRequest("Parameter \"query\": %s.", p.Fault)
		}
		return s.SendAtom(w, r, p.Title+": "+p.Query, items)
	}
	part, err := service.Page(r.Context(), s.Service, service.Items{ItemQuery: query}, service.Window{Limit: itemsPerAtom})
	if err != nil {
		return err
	}
	return s.SendAtom(w, r, p.Title, part.Rows)
}

// atomLink returns the address of a timeline's Atom feed.
func atomLink(r *request.Request, p *timelinePage) string {
	path, unread := "/all", ""
	switch {
	case p.Feed != nil:
		path = "/f/" + view.FeedNumber(p.Feed.ID)
	case p.Path != "/":
		path = r.URL.EscapedPath()
	}
	if r.Flag("unread") {
		unread = "true"
	}
	return r.Link(path+".atom", "query", p.Query, "unread", unread)
}
