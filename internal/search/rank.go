package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	bleve "github.com/blevesearch/bleve/v2/search"
	"github.com/blevesearch/bleve/v2/search/collector"
	"github.com/blevesearch/bleve/v2/search/searcher"
	index "github.com/blevesearch/bleve_index_api"
)

const titleWeight = 3

// rank returns hits that have only their identity and score.
func (s snapshot) rank(ctx context.Context, query expression, scope scope, offset, limit int, newest bool) (Results, error) {
	records, err := s.reader.DocCount()
	if err != nil || records == 0 {
		return Results{}, err
	}
	// Left to itself, bleve takes a field's average length from the size of its dictionary.
	totals := s.state.Lengths
	scaled := func(tokens int64) int { return max(int(float64(tokens)/float64(totals.Records)*float64(records)), 1) }
	ctx = context.WithValue(ctx, bleve.BM25StatsKey, &bleve.BM25Stats{
		DocCount:         float64(records),
		FieldCardinality: map[string]int{titleField: scaled(totals.Titles), textField: scaled(totals.Texts), labelField: 1},
	})
	ctx = context.WithValue(ctx, bleve.GetScoringModelCallbackKey, bleve.GetScoringModelCallbackFn(func() string { return index.BM25Scoring }))

	b := searchers{ctx: ctx, reader: s.reader}
	root := b.query(query, scope)
	if b.err != nil {
		return Results{}, b.err
	}
	var order bleve.SearchSort = &bleve.SortScore{Desc: true}
	if newest {
		order = byNumber{&bleve.SortDocID{Desc: true}}
	}
	top := collector.NewTopNCollector(min(limit, int(records)), min(offset, int(records)), bleve.SortOrder{order})
	if err := cmp.Or(top.Collect(ctx, root, s.reader), root.Close()); err != nil {
		return Results{}, err
	}
	results := Results{Total: int(top.Total())}
	for _, match := range top.Results() {
		hit, err := hitOf(match.ID)
		if err != nil {
			return Results{}, err
		}
		hit.Score = match.Score
		results.Hits = append(results.Hits, hit)
	}
	return results, nil
}

// byNumber sorts records of one kind by the number in their id, so that 10 comes after 9.
type byNumber struct{ *bleve.SortDocID }

func (byNumber) Value(match *bleve.DocumentMatch) string { return fmt.Sprintf("%32s", match.ID) }

// searchers builds bleve's searchers. After its first error it returns nil ones.
type searchers struct {
	ctx    context.Context
	reader index.IndexReader
	err    error
}

func (b *searchers) build(construct func() (bleve.Searcher, error)) (s bleve.Searcher) {
	if b.err == nil {
		s, b.err = construct()
	}
	return s
}

func (b *searchers) query(query expression, scope scope) bleve.Searcher {
	var must []bleve.Searcher
	for _, group := range query.wanted {
		must = append(must, b.anyOf(each(group, b.clause)...))
	}
	for _, labels := range scope.required {
		must = append(must, b.anyOf(each(labels, b.label)...))
	}
	wanted, unwanted := b.allOf(must), slices.Concat(each(query.excluded, b.clause), each(scope.refused, b.label))
	if len(unwanted) == 0 {
		return wanted
	}
	mustNot := b.anyOf(unwanted...)
	return b.build(func() (bleve.Searcher, error) {
		return searcher.NewBooleanSearcher(b.ctx, b.reader, wanted, nil, mustNot, bleve.SearcherOptions{})
	})
}

func (b *searchers) clause(c clause) bleve.Searcher {
	return b.allOf(each(c.phrases, func(p phrase) bleve.Searcher {
		if c.titleOnly {
			return b.phrase(p, titleField, titleWeight)
		}
		return b.anyOf(b.phrase(p, titleField, titleWeight), b.phrase(p, textField, 1))
	}))
}

// phrase checks the terms' positions itself. bleve's phrase searcher builds maps
// for every record that has the terms, which is several times slower.
func (b *searchers) phrase(p phrase, field string, boost float64) bleve.Searcher {
	terms := b.allOf(each(p, func(t token) bleve.Searcher {
		return b.term(t.term, field, boost, bleve.SearcherOptions{IncludeTermVectors: len(p) > 1})
	}))
	if len(p) == 1 || b.err != nil {
		return terms
	}
	positions := make([][]int, len(p))
	return searcher.NewFilteringSearcher(b.ctx, terms, func(_ *bleve.SearchContext, match *bleve.DocumentMatch) bool {
		// For each term, where the phrase would have to start.
		for i, t := range p {
			positions[i] = positions[i][:0]
			for j := range match.FieldTermLocations {
				if at := &match.FieldTermLocations[j]; at.Term == t.term {
					positions[i] = append(positions[i], int(at.Location.Pos)-t.position)
				}
			}
			slices.Sort(positions[i])
		}
		match.FieldTermLocations = match.FieldTermLocations[:0]
		return slices.ContainsFunc(positions[0], func(start int) bool {
			return !slices.ContainsFunc(positions[1:], func(starts []int) bool {
				_, found := slices.BinarySearch(starts, start)
				return !found
			})
		})
	})
}

func (b *searchers) term(term, field string, boost float64, options bleve.SearcherOptions) bleve.Searcher {
	return b.build(func() (bleve.Searcher, error) {
		return searcher.NewTermSearcher(b.ctx, b.reader, term, field, boost, options)
	})
}

func (b *searchers) label(label string) bleve.Searcher {
	return b.term(label, labelField, 0, bleve.SearcherOptions{Score: "none"})
}

func (b *searchers) allOf(parts []bleve.Searcher) bleve.Searcher {
	if len(parts) == 1 {
		return parts[0]
	}
	return b.build(func() (bleve.Searcher, error) {
		return searcher.NewConjunctionSearcher(b.ctx, b.reader, parts, bleve.SearcherOptions{})
	})
}

func (b *searchers) anyOf(parts ...bleve.Searcher) bleve.Searcher {
	if len(parts) == 1 {
		return parts[0]
	}
	return b.build(func() (bleve.Searcher, error) {
		return searcher.NewDisjunctionSearcher(b.ctx, b.reader, parts, 0, bleve.SearcherOptions{})
	})
}

func each[T any](values []T, build func(T) bleve.Searcher) (built []bleve.Searcher) {
	for _, value := range values {
		built = append(built, build(value))
	}
	return built
}
