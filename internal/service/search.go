package service

import (
	"context"
	"time"

	"github.com/tiptoe/tiptoe/internal/search"
)

func searchRequests() []Handler { return []Handler{job(UpdateIndex{}), query(Search{})} }

// IndexProgress counts the changes that an update of the index has taken in.
type IndexProgress struct{ Done, Total int }

// UpdateIndex brings the process's search index up to date.
type UpdateIndex struct{}

func (UpdateIndex) run(ctx context.Context, s *Service, emit func(IndexProgress)) (None, error) {
	if s.Index == nil {
		return None{}, noIndex()
	}
	return None{}, s.Index.Update(ctx, func(done, total int) { emit(IndexProgress{done, total}) })
}

// Search searches the process's index. The query's Feed is an address as a user typed it.
type Search struct {
	Query search.Query
	// Wait is the longest time to wait for the index to take in what was stored lately.
	Wait time.Duration
}

// SearchResults are the hits of a search. Current says that the index caught up within the wait.
type SearchResults struct {
	search.Results
	Current bool
}

func (q Search) get(ctx context.Context, s *Service) (found SearchResults, err error) {
	if s.Index == nil {
		return found, noIndex()
	}
	if err := q.Query.Check(); err != nil {
		return found, err
	}
	if q.Query.Feed, err = s.feedFilter(ctx, q.Query.Feed); err != nil {
		return found, err
	}
	if q.Wait > 0 {
		select {
		case <-s.Index.Refresh():
			found.Current = true
		case <-time.After(q.Wait):
		case <-ctx.Done():
		}
	}
	found.Results, err = s.Index.Search(ctx, q.Query)
	return found, err
}

func noIndex() error { return errorf(Unavailable, "this process keeps no search index") }

// Find updates an index and searches it. It uses a server's index if there is
// one, and else opens the index here. progress may be nil.
func Find(ctx context.Context, c Client, q search.Query, progress func(IndexProgress)) (search.Results, error) {
	if err := q.Check(); err != nil {
		return search.Results{}, err
	}
	if q.Feed != "" {
		feed, err := Get(ctx, c, Feed{URL: q.Feed})
		if err != nil {
			return search.Results{}, err
		}
		q.Feed = feed.URL
	}
	_, err := Run(ctx, c, UpdateIndex{}, progress)
	var found SearchResults
	if err == nil {
		found, err = Get(ctx, c, Search{Query: q})
	}
	if KindOf(err) != Unavailable {
		return found.Results, err
	}
	index, err := search.Open(c.Path(), NewStore(ctx, c))
	if err != nil {
		return search.Results{}, err
	}
	defer index.Close() //nolint:errcheck // It holds nothing between calls.
	err = index.Update(ctx, func(done, total int) {
		if progress != nil {
			progress(IndexProgress{done, total})
		}
	})
	if err != nil {
		return search.Results{}, err
	}
	return index.Search(ctx, q)
}
