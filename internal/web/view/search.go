package view

import (
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
)

const (
	// IndexWait is how long a search waits for the index to catch up.
	IndexWait = 3 * time.Second
	// MaxHits is how deep a search can be paged.
	MaxHits = 10_000
)

// SearchState is what a page says of its search.
type SearchState struct {
	Query string
	// Clear is the page without the search.
	Clear string
	Total int
	// Fault says what is wrong with the query, and Partial that the index is still being built.
	Fault   string
	Partial bool
}

// NewSearchState reads the parameter "query".
func NewSearchState(r *request.Request) SearchState {
	return SearchState{Query: r.Text("query"), Clear: r.Here("query", "", "page", "")}
}

// Search returns the hits in a window. A bad query is noted in state, to be shown beside the box that holds it.
func (v *View) Search(r *request.Request, f *Frame, state *SearchState, query search.Query, w service.Window) ([]search.Hit, error) {
	if w.Offset+w.Limit > MaxHits {
		r.Refuse("page", "must be at most %d in a search", MaxHits/w.Limit)
		return nil, r.Err
	}
	query.Text, query.Offset, query.Limit = state.Query, w.Offset, w.Limit
	found, err := service.Get(r.Context(), v.Service, service.Search{Query: query, Wait: IndexWait})
	if service.KindOf(err) == service.Invalid {
		f.Status, state.Fault = http.StatusBadRequest, err.Error()
		return nil, nil
	}
	state.Total, state.Partial = found.Total, !found.Current
	return found.Hits, err
}
