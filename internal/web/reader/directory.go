package reader

import (
	"net/http"

	"github.com/tiptoe/tiptoe/internal/directory"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	sitesPerList     = 20
	headlinesPerSite = 3
)

type directoryPage struct {
	view.Frame
	Suggested, Discovered []directoryRow
	Pager                 request.Pager
}

type directoryRow struct {
	directory.Entry
	Headlines []storage.Item
	// Unnamed counts the sites that link to it and are not named.
	Unnamed int
	// Base is the page's, and CanSubscribe is false on a server that takes no changes.
	Base         string
	CanSubscribe bool
}

// directory shows the Discover page: the sites that the user might follow.
func (s *site) directory(w http.ResponseWriter, r *request.Request) (err error) {
	p, window := &directoryPage{}, r.Page(sitesPerList)
	if r.Err != nil {
		return r.Err
	}
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, "Discover"); err != nil {
		return err
	}
	more := false
	for rows, suggested := range map[*[]directoryRow]bool{&p.Suggested: true, &p.Discovered: false} {
		all, err := service.Get(r.Context(), s.Service, service.Directory{Suggested: suggested})
		if err != nil {
			return err
		}
		entries, hasMore := request.Cut(window, all)
		more = more || hasMore
		for _, entry := range entries {
			row := directoryRow{Entry: entry, Unnamed: entry.LinkedFrom - len(entry.LinkedBy), Base: p.Base, CanSubscribe: !p.ReadOnly}
			if row.Headlines, err = s.headlines(r, entry.Feed); err != nil {
				return err
			}
			row.Feed.Title = view.Shorten(entry.Feed.Title, maxLabel)
			*rows = append(*rows, row)
		}
	}
	p.Pager = r.Pager(window, more)
	return s.Render(w, "discover", p)
}

func (s *site) headlines(r *request.Request, feed storage.Feed) ([]storage.Item, error) {
	if feed.URL == "" {
		return nil, nil
	}
	part, err := service.Page(r.Context(), s.Service, service.Items{ItemQuery: storage.ItemQuery{Feed: feed.URL}}, service.Window{Limit: headlinesPerSite})
	for i := range part.Rows {
		part.Rows[i].Title = view.Shorten(part.Rows[i].Title, maxLabel)
	}
	return part.Rows, err
}
