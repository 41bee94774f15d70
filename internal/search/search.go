// Package search finds pages and items by their text.
//
// Its index is a bleve index in a folder beside the database. It is derived
// data: it holds no text, follows the database's logs of changes, and is built
// again whenever it cannot be trusted. docs/search.md is the manual.
package search

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"iter"

	"github.com/tiptoe/tiptoe/storage"
)

// DefaultLimit is the number of hits for a Query that sets no Limit.
const DefaultLimit = 20

// ErrBadQuery means that a query is malformed. The error that wraps it names the fault.
var ErrBadQuery = errors.New("bad query")

// A Source is the database that an Index follows.
type Source interface {
	Stats() (storage.Stats, error)
	ItemChanges(ctx context.Context, after uint64) iter.Seq2[storage.ItemChange, error]
	PageChanges(context.Context, storage.PageQuery, storage.Cursor) iter.Seq2[storage.PageChange, error]
	Item(seq uint64) (storage.Item, error)
	Page(storage.URLID) (storage.Page, error)
	Body([sha256.Size]byte) ([]byte, error)
	Feeds(context.Context) iter.Seq2[storage.Feed, error]
	Feed(address string) (storage.Feed, error)
}

// A Kind tells pages from items.
type Kind string

// These are the kinds of thing that a search finds.
const (
	Pages Kind = "page"
	Items Kind = "item"
)

// A Query says what to find.
type Query struct {
	// Text holds words and "phrases", all of which must occur, and -exclusions,
	// none of which may. OR joins alternatives, and title: limits one to titles.
	Text string
	// Kind is empty for both kinds.
	Kind Kind
	// Feed and Tag select items alone. Feed is an address that a feed has or
	// once had. Host is the host name of a page or of an item's link.
	Feed, Tag, Host string
	// SkipHidden leaves out the items of hidden feeds.
	SkipHidden bool
	// Newest puts the items that arrived last first, in place of the best.
	Newest bool
	// Offset skips hits, and Limit ends the list. Zero is DefaultLimit.
	Offset, Limit int
}

// Results are the hits that a Query asked for, best first.
type Results struct {
	// Total counts all matches, whatever Offset and Limit.
	Total int
	Hits  []Hit
}

// A Hit is a page or an item that matches.
type Hit struct {
	Kind Kind
	// URL is empty for an item with no link.
	URL, Title string
	// Snippet is one line of the text, around the best match.
	Snippet []Fragment
	// Score is comparable only among the hits of one query.
	Score float64
	// Seq identifies an item, and Page a page.
	Seq  uint64
	Page storage.URLID
}

// A Fragment is a piece of a snippet. Its Text is plain, and not escaped.
type Fragment struct {
	Text  string
	Match bool
}

// Search answers from what has been indexed so far, even during an Update. If
// the index is missing or proves damaged, Search builds it first. If q.Feed is
// unknown, the error is [storage.ErrNotFound].
func (x *Index) Search(ctx context.Context, q Query) (Results, error) {
	query, err := q.parse()
	if err != nil {
		return Results{}, err
	}
	ctx, leave, err := x.enter(ctx)
	if err != nil {
		return Results{}, err
	}
	defer leave()
	scope, err := scopeOf(ctx, x.source, q)
	if err != nil {
		return Results{}, err
	}
	var results Results
	err = x.read(ctx, func(s snapshot) (err error) {
		results, err = s.rank(ctx, query, scope, q.Offset, cmp.Or(q.Limit, DefaultLimit), q.Newest)
		return err
	})
	if err != nil {
		return Results{}, err
	}
	return x.describe(ctx, results, query.phrases())
}

// describe fills in hits from the database, and drops those that have left it.
func (x *Index) describe(ctx context.Context, ranked Results, phrases []phrase) (Results, error) {
	results, words := Results{Total: ranked.Total}, newTokenizer()
	for _, hit := range ranked.Hits {
		if ctx.Err() != nil {
			return Results{}, context.Cause(ctx)
		}
		doc, err := load(x.source, hit)
		if errors.Is(err, storage.ErrNotFound) {
			results.Total--
			continue
		} else if err != nil {
			return Results{}, err
		}
		hit.URL, hit.Title = doc.url, doc.title
		hit.Snippet = snippet(words, cmp.Or(doc.text(), doc.title), phrases)
		results.Hits = append(results.Hits, hit)
	}
	return results, nil
}
