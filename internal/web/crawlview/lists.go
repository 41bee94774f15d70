package crawlview

import (
	"context"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	rowsPerPage = 100
	hitsPerPage = 25
)

// A listPage is one page of a table.
type listPage[T any] struct {
	view.Frame
	Rows  []T
	Pager request.Pager
}

func (s *site) hostList(w http.ResponseWriter, r *request.Request) (err error) {
	p := &struct {
		view.Frame
		Hosts []hostView
		Pager request.Pager
	}{}
	window := r.Page(rowsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "Hosts"); err != nil {
		return err
	}
	ranking, err := s.rankHosts(r.Context(), window.Offset+window.Limit+1)
	if err != nil {
		return err
	}
	rows, more := request.Cut(window, ranking.Hosts)
	p.Hosts, p.Pager, p.Refresh = rows, r.Pager(window, more), refreshOf(p.Frame)
	return s.Render(w, "hosts", p)
}

func (s *site) urlList(w http.ResponseWriter, r *request.Request) (err error) {
	p := &struct {
		listPage[storage.URL]
		Filter  storage.URLQuery
		States  []storage.State
		Reasons []filters.Reason
	}{Filter: r.URLQuery(), States: service.URLStates(), Reasons: service.Reasons()}
	window := r.Page(rowsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "URLs"); err != nil {
		return err
	}
	part, err := service.Page(r.Context(), s.Service, service.URLs{URLQuery: p.Filter}, window)
	if err != nil {
		return err
	}
	p.Rows, p.Pager = part.Rows, r.Pager(window, part.Next != "")
	return s.Render(w, "urls", p)
}

func (s *site) runList(w http.ResponseWriter, r *request.Request) (err error) {
	p, window := &listPage[storage.Run]{}, r.Page(hitsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "Runs"); err != nil {
		return err
	}
	rows, more, err := s.newestRuns(r.Context(), window)
	if err != nil {
		return err
	}
	p.Rows, p.Pager = rows, r.Pager(window, more)
	return s.Render(w, "runs", p)
}

// newestRuns holds only the end of the log, which a server makes long.
func (s *site) newestRuns(ctx context.Context, w service.Window) (runs []storage.Run, more bool, _ error) {
	for run, err := range service.Each(ctx, s.Service, service.Runs{}) {
		if err != nil {
			return nil, false, err
		}
		if runs = append(runs, run); len(runs) > w.Offset+w.Limit+1 {
			runs = runs[1:]
		}
	}
	slices.Reverse(runs)
	runs, more = request.Cut(w, runs)
	return runs, more, nil
}

type pagesPage struct {
	listPage[storage.Page]
	view.SearchState
	Host string
	Hits []search.Hit
}

func (s *site) pageList(w http.ResponseWriter, r *request.Request) (err error) {
	p := &pagesPage{SearchState: view.NewSearchState(r), Host: r.HostParam()}
	window := r.Page(rowsPerPage)
	if p.Query != "" {
		window = r.Page(hitsPerPage)
	}
	if p.Frame, err = s.crawlFrame(w, r, "Pages"); err != nil {
		return err
	}
	var more bool
	if p.Query == "" {
		var part service.Part[storage.Page]
		part, err = service.Page(r.Context(), s.Service, service.Pages{PageQuery: storage.PageQuery{Host: p.Host}}, window)
		p.Rows, more = part.Rows, part.Next != ""
	} else {
		p.Hits, err = s.Search(r, &p.Frame, &p.SearchState, search.Query{Kind: search.Pages, Host: p.Host}, window)
		more = p.Total > window.Offset+window.Limit
	}
	if err != nil {
		return err
	}
	p.Pager = r.Pager(window, more)
	return s.Render(w, "pages", p)
}
