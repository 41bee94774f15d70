package poll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/textdiff"
	"github.com/tiptoe/tiptoe/storage"
)

// maxWatched bounds the text of a watched page, in bytes.
const maxWatched = 4 << 20

// A watchSource makes an item of each change in a page's text.
type watchSource struct{ settings }

func (s watchSource) Fetch(ctx context.Context, polled storage.Feed) (update, error) {
	page, err := s.getPage(ctx, polled)
	if err != nil {
		return update{}, err
	}
	last, err := s.env.DB.Watched(polled.ID)
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		return update{}, err
	}
	// The first text, and the first under another selector, is only remembered.
	compares := err == nil && last.Select == polled.Follow.Select
	now := storage.Watched{Select: polled.Follow.Select, Since: s.env.Now().UTC().Truncate(time.Second)}
	changed := !compares
	a, err := readPage(ctx, s.env, page, func(doc *document.Document) run.Answer {
		now.Title = page.Page.Title
		if now.Text, err = watchedText(doc, now.Select); err != nil {
			return refuse(page, "%v", err)
		}
		if notice := errorNotice(last, now, page.Page.Heading); notice != "" {
			failure := refuse(page, "status 200, but the page says %.80q", notice)
			failure.Reason = filters.Soft404
			return failure
		}
		a := withoutBody(page)
		a.Reason, a.Detail = "", ""
		a.Feed = &feed.Feed{Format: string(storage.FollowWatch), Title: now.Title, Site: page.URL}
		if edits := textdiff.Compare(last.Text, now.Text); compares && edits != nil {
			changed = true
			// The same change twice in a second would pass for one item.
			if !now.Since.After(last.Since) {
				now.Since = last.Since.Add(time.Second)
			}
			a.Feed.Entries = []storage.Entry{changeEntry(page.URL, now, edits)}
		}
		return a
	})
	if err != nil {
		return update{}, err
	} else if a.Feed == nil {
		return s.withoutItems(a), nil
	}
	return update{movedTo: s.newHome(polled, a), size: len(now.Text) + Size(a.Feed), apply: func(tx *storage.Tx, f storage.Feed) Result {
		if f.Follow != polled.Follow {
			return Result{Feed: f} // The user chose anew during the poll.
		}
		if changed {
			tx.PutWatched(f.ID, now)
		}
		return record(s.env, tx, f, a, false)
	}}, nil
}

const (
	// margins is what the main content may take in, on a page with little text.
	margins = "nav, aside, body > header, body > footer, body > #header, body > #footer, body > .header, body > .footer, " +
		"body > #sidebar, body > .sidebar, body > .advert, body > .ad"
	// offers is what it leaves out with a shop's form.
	offers = "main form [class*=price], main form [itemprop=price], main form [class*=stock], main form [class*=availab]"
)

// watchedText returns the text of a selection, or the page's main text.
func watchedText(doc *document.Document, selector string) (string, error) {
	selections := []document.Selection{{Drop: margins}, {Select: offers, Drop: margins}}
	if selector != "" {
		selections = []document.Selection{{Select: selector}}
		if matches, err := doc.Find(selector); err == nil && len(matches) == 0 {
			return "", fmt.Errorf("nothing on the page matches %.200q", selector)
		}
	}
	var text string
	for _, selection := range selections {
		content, err := doc.Content(selection)
		if err != nil {
			return "", err
		}
		if more := content.Text(); text == "" {
			text = more
		} else if !strings.Contains(text, more) {
			text += "\n" + more
		}
	}
	switch {
	case len(text) > maxWatched:
		return "", errors.New("the text is over 4 MiB; --select can name a part of it")
	case selector == "" && strings.TrimSpace(text) == "":
		return "", errors.New("the page has no text; it may be made by a script")
	}
	return text, nil
}

// errorPhrases are what servers and applications say on a page that stands in for the real one.
const errorPhrases = "error|maintenance|unavailable|bad gateway|gateway timeout|gateway time-out|access denied|forbidden|too many requests|" +
	"oops|not connect|unable to connect|something went wrong|try again later|be right back|back soon|back shortly|wartung|fehler|erreur|mantenimiento|ошибка"

// errorNotice returns the words by which a page is an error page that was sent
// with status 200, or "". Such a page is short, and has replaced nearly all that
// was there. A status page that reports an outage under its usual title and heading is none.
func errorNotice(last, now storage.Watched, heading string) string {
	const longestNotice = 600
	if len(now.Text) > longestNotice || last.Text == "" || now.Select != "" && now.Title == last.Title {
		return ""
	}
	isNew := func(said, before string) bool {
		for phrase := range strings.SplitSeq(errorPhrases, "|") {
			if strings.Contains(strings.ToLower(said), phrase) && !strings.Contains(strings.ToLower(before), phrase) {
				return true
			}
		}
		return false
	}
	shrunk := 3*len(now.Text) < len(last.Text) && (heading == "" || !strings.Contains(last.Title+last.Text, heading))
	usual := ""
	if now.Title == last.Title && heading == "" {
		usual = last.Text // A page about maintenance may shrink to "No maintenance is planned".
	}
	switch {
	case isNew(now.Title, last.Title) && (shrunk || !strings.Contains(now.Title, last.Title) || last.Title == ""):
		return now.Title
	case shrunk && isNew(heading+" "+now.Text, usual):
		return cmp.Or(heading, now.Text)
	}
	return ""
}

// changeEntry returns the item for one change. Its title quotes the start of the change.
func changeEntry(url string, page storage.Watched, edits []textdiff.Edit) storage.Entry {
	quote := func(text string) string {
		const longest = 60
		runes := []rune(strings.Join(strings.Fields(text), " "))
		if len(runes) > longest {
			runes = append(runes[:longest], '…')
		}
		return "“" + string(runes) + "”"
	}
	what := "changed"
	for _, e := range edits {
		removes, adds := strings.TrimSpace(e.Removed) != "", strings.TrimSpace(e.Added) != ""
		switch {
		case removes && adds:
			what = quote(e.Removed) + " is now " + quote(e.Added)
		case adds:
			what = "added " + quote(e.Added)
		case removes:
			what = "removed " + quote(e.Removed)
		default:
			continue
		}
		break
	}
	return storage.Entry{
		ID: url + "#changed-" + page.Since.Format(time.RFC3339), IDSource: storage.FromGUID, Link: url, Published: page.Since,
		Title: cmp.Or(page.Title, url) + ": " + what, Content: textdiff.HTML(edits),
	}
}
