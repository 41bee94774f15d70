package search

import (
	"slices"
	"sync"

	"github.com/tiptoe/tiptoe/storage"
)

// A Matcher tests single items against a query, with no index. It agrees with
// Search, but also takes a query that only excludes. It is safe for concurrent use.
type Matcher struct {
	query expression
	mu    sync.Mutex
	words *tokenizer
}

// NewMatcher parses the text of a query. Its error wraps ErrBadQuery.
func NewMatcher(text string) (*Matcher, error) {
	query, err := parseText(text)
	if err != nil {
		return nil, err
	}
	return &Matcher{query: query, words: newTokenizer()}, nil
}

// Matches reports whether a search would find the item.
func (m *Matcher) Matches(item storage.Item) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := itemRecord(item)
	text := sync.OnceValue(r.text)
	phrases := expression{wanted: append(slices.Clip(m.query.wanted), m.query.excluded)}.phrases()
	inTitle := findPlaces(m.words, clip(r.title), phrases)
	inText := sync.OnceValue(func() places { return findPlaces(m.words, text(), phrases) })
	has := func(c clause) bool {
		return !slices.ContainsFunc(c.phrases, func(p phrase) bool {
			return len(inTitle.spans(p, 0)) == 0 && (c.titleOnly || len(inText().spans(p, 0)) == 0)
		})
	}
	for _, group := range m.query.wanted {
		if !slices.ContainsFunc(group, has) {
			return false
		}
	}
	return !slices.ContainsFunc(m.query.excluded, has)
}
