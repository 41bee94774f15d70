package reader

import (
	"cmp"
	"net/http"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	revisionsPerPage = 10
	maxCompared      = 256 << 10
	// contextTokens is how much unchanged text is kept on each side of a change.
	contextTokens = 60
)

type changesPage struct {
	articleHead
	Revisions []revision
	Pager     request.Pager
}

// A revision is how an item came to differ from the one before. Title and Text are nil if unchanged.
type revision struct {
	Number      int
	Title, Text []edit
}

// An edit is a run of text that stayed, or else one that was replaced.
type edit struct {
	Same, Removed, Added string
	// Gap stands for unchanged text that is left out.
	Gap bool
}

func (s *site) changes(w http.ResponseWriter, r *request.Request) (err error) {
	p, window := &changesPage{}, r.Page(revisionsPerPage)
	if p.articleHead, err = s.articleHead(w, r); err != nil {
		return err
	}
	history, err := service.Get(r.Context(), s.Service, service.Revisions{Of: p.Item})
	if err != nil {
		return err
	}
	history = append(history, p.Item)
	at := len(history) - 1 - window.Offset
	for ; at > 0 && len(p.Revisions) < window.Limit; at-- {
		before, after := history[at-1], history[at]
		p.Revisions = append(p.Revisions, revision{after.Revision, compare(before.Title, after.Title), compare(feedText(before), feedText(after))})
	}
	p.Pager = r.Pager(window, at > 0)
	return s.Render(w, "changes", p)
}

func feedText(item storage.Item) string {
	markup := cmp.Or(item.Content, item.Summary)
	return crawler.PlainText(markup[:min(len(markup), maxCompared)])
}

// compare returns the edits that turn one text into another, word by word.
func compare(before, after string) (edits []edit) {
	if before == after {
		return nil
	}
	old, now := tokens(before), tokens(after)
	join := func(tokens []string) string { return strings.Join(tokens, "") }
	keep := func(same []string, afterChange, beforeChange bool) {
		head, tail := view.One(afterChange)*contextTokens, view.One(beforeChange)*contextTokens
		if len(same) > head+tail+contextTokens {
			edits = append(edits, edit{Same: join(same[:head])}, edit{Gap: true})
			same = same[len(same)-tail:]
		}
		edits = append(edits, edit{Same: join(same)})
	}
	at := 0
	for i, d := range lcs.DiffLines(old, now) {
		between, change := old[at:d.Start], edit{Removed: join(old[d.Start:d.End]), Added: join(now[d.ReplStart:d.ReplEnd])}
		if space := join(between); i > 0 && strings.Trim(space, " ") == "" {
			// A phrase reads better as one change than as one for each word.
			last := &edits[len(edits)-1]
			last.Removed, last.Added = last.Removed+space+change.Removed, last.Added+space+change.Added
		} else {
			keep(between, i > 0, true)
			edits = append(edits, change)
		}
		at = d.End
	}
	keep(old[at:], true, false)
	return edits
}

// tokens splits text into words and single other characters. Scripts that are
// written without spaces are split at each character.
func tokens(text string) (all []string) {
	start, inWord := 0, false
	for at, r := range text {
		letter := unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
		if at > 0 && (!letter || !inWord) {
			all, start = append(all, text[start:at]), at
		}
		inWord = letter
	}
	if text != "" {
		all = append(all, text[start:])
	}
	return all
}
