package storage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A modelArticle is the truth about an article, which its feed then obscures.
type modelArticle struct {
	name, id, slug, title, words, picture string
	day                                   int
	listed, ownText                       bool
	// seen is the article as the last poll that listed it had it, and seenAt its link then.
	seen   *modelArticle
	seenAt string
}

// A modelFeed makes a random history. Between two sightings an article is either
// edited or moved, since nothing could recognise it after both. A correction of
// its title goes with either.
type modelFeed struct {
	*rand.Rand
	dated    bool
	host     string
	articles []*modelArticle
	serial   int
}

func (m *modelFeed) unique(prefix string) string {
	m.serial++
	return fmt.Sprint(prefix, m.serial)
}

func (m *modelFeed) publish() *modelArticle {
	name := m.unique("post")
	a := &modelArticle{name: name, id: name, slug: name, title: "All abuot " + name, words: m.unique("text"), listed: true, ownText: true}
	if m.dated {
		a.day = -m.serial
	}
	m.articles = append(m.articles, a)
	return a
}

// publishLookalike publishes an article that only looks like an earlier one, which may leave.
func (m *modelFeed) publishLookalike(like *modelArticle) {
	a := m.publish()
	like.listed = like.listed && m.IntN(2) == 0
	switch m.IntN(3) {
	case 0: // Boilerplate, on the same day.
		a.day, a.words, a.ownText = like.day, "Listen now", false
	case 1: // Only a picture, on the same day.
		a.day, a.title, a.words, a.picture, a.ownText = like.day, "Photo", "", m.unique("picture"), false
	case 2:
		a.title, a.words, a.ownText = "Bulletin", "Nothing to report", false
	}
}

func (m *modelFeed) link(a *modelArticle) string { return "https://" + m.host + "/" + a.slug }

func (m *modelFeed) moved(a *modelArticle) bool {
	return a.seen != nil && (a.seen.id != a.id || a.seenAt != m.link(a))
}

func (a *modelArticle) edited() bool {
	return a.seen != nil && (a.seen.title != a.title || a.seen.words != a.words)
}

func (m *modelFeed) change() {
	a := m.articles[m.IntN(len(m.articles))]
	switch m.IntN(13) {
	case 0, 1:
		m.publish()
	case 2:
		m.publish().id = a.id
	case 3:
		if a.ownText && !m.moved(a) && !m.sharesID(a) {
			a.words = m.unique("text")
		}
	case 4:
		if a.ownText && !m.moved(a) && !m.sharesID(a) {
			a.title = m.unique("All abuot title")
		}
	case 5:
		for _, a := range m.articles {
			if !a.edited() {
				a.id = m.unique("guid")
			}
		}
	case 6, 7:
		a.listed = !a.listed
	case 8:
		m.Shuffle(len(m.articles), func(i, j int) { m.articles[i], m.articles[j] = m.articles[j], m.articles[i] })
	case 9:
		if !slices.ContainsFunc(m.articles, (*modelArticle).edited) {
			m.host = m.unique("host") + ".test"
			for _, a := range m.articles {
				a.id = m.unique("guid")
			}
		}
	case 10:
		if m.dated && !a.edited() {
			a.id, a.slug = m.unique("guid"), m.unique("slug")
			if a.ownText && m.IntN(2) == 0 {
				a.title = strings.Replace(a.title, "abuot", "about", 1)
			}
		}
	case 11, 12:
		m.publishLookalike(a)
	}
}

// sharesID keeps an article from two edits at once under an id that does not name it alone.
func (m *modelFeed) sharesID(a *modelArticle) bool {
	return a.edited() && slices.ContainsFunc(m.articles, func(b *modelArticle) bool { return b != a && b.id == a.id })
}

// entry gives an article a new token and a new advert each time.
func (m *modelFeed) entry(a *modelArticle) Entry {
	// Authors names the article to the test. Identity never looks at it.
	e := Entry{ID: a.id, IDSource: FromGUID, Title: a.title, Link: m.link(a), Summary: a.words, Authors: []string{a.name}}
	if a.picture != "" {
		e.Summary += fmt.Sprintf(`<img src="https://%s/%s.jpg?sig=%d">`, m.host, a.picture, m.Int())
	} else if a.ownText {
		e.Summary += fmt.Sprintf(`<a href="https://ads.test/c"><img src="https://ads.test/%d.gif"></a>`, m.Int())
	}
	if a.day != 0 {
		e.Published = day(a.day)
	}
	return e
}

func TestNoArticleIsLostOrDeliveredTwice(t *testing.T) {
	db := openTest(t)
	for seed := range uint64(300) {
		m, address := &modelFeed{Rand: rand.New(rand.NewPCG(seed, 1)), dated: seed%3 != 0, host: "example.test"}, fmt.Sprint("feed", seed)
		m.publish()
		for poll := range 25 {
			for range m.IntN(4) {
				m.change()
			}
			var document []Entry
			var unseen, delivered []string
			edits := 0
			for _, a := range m.articles {
				if !a.listed {
					continue
				}
				if a.seen == nil {
					unseen = append(unseen, a.name)
				} else if a.edited() {
					edits++
				}
				document, a.seen, a.seenAt = append(document, m.entry(a)), new(*a), m.link(a)
			}
			result := ingest(t, db, address, document...)
			for _, item := range result.New {
				delivered = append(delivered, item.Authors[0])
			}
			// Pruned items are never revised, and the odd seeds prune.
			if !slices.Equal(delivered, unseen) || result.Updated > edits || seed%2 == 0 && result.Updated < edits {
				t.Fatalf("seed %d, poll %d: delivered %v with %d revisions, want %v with %d", seed, poll, delivered, result.Updated, unseen, edits)
			}
			if seed%2 == 1 && m.IntN(5) == 0 {
				must(db.Prune(t.Context(), day(-m.serial/2)))
			}
		}
	}
}
