package service

import (
	"context"
	"errors"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/textdiff"
	"github.com/tiptoe/tiptoe/storage"
)

func diffRequests() []Handler { return []Handler{query(Versions{})} }

// Versions asks for the text of the page or item at an address, now and before its last change.
type Versions struct{ URL string }

// TwoVersions are the texts on each side of a change. If there has been none, only URL is set.
type TwoVersions struct {
	URL           string
	Changed       bool
	Before, After string
	// BeforeAt and AfterAt are when a page's versions were fetched.
	BeforeAt, AfterAt time.Time
}

func (q Versions) get(ctx context.Context, s *Service) (TwoVersions, error) {
	shown, err := Show(q).get(ctx, s)
	if err != nil {
		return TwoVersions{}, err
	}
	if item := shown.Item; item != nil {
		earlier, err := s.DB.Revisions(*item)
		if err != nil || len(earlier) == 0 {
			return TwoVersions{URL: item.Link}, err
		}
		return TwoVersions{URL: item.Link, Changed: true, Before: itemText(earlier[len(earlier)-1]), After: itemText(*item)}, nil
	}
	page := shown.Page
	history, err := s.DB.PageHistory(page.ID)
	if err != nil || !history.Previous.Exists() {
		return TwoVersions{URL: page.URL}, err
	}
	body, err := s.DB.Body(history.Previous.SHA256)
	if err != nil {
		return TwoVersions{}, err
	}
	before, err := document.Parse(ctx, body, page.URL, history.Previous.ContentType)
	after, afterErr := document.Parse(ctx, shown.Body, page.URL, page.Header.Get("Content-Type"))
	if err = errors.Join(err, afterErr); err != nil {
		return TwoVersions{}, err
	}
	v := TwoVersions{page.URL, true, before.Main().Text(), after.Main().Text(), history.Previous.FetchedAt, history.Since}
	if textdiff.Equal(v.Before, v.After) {
		// What changed is outside the main text.
		v.Before, v.After = before.Title()+"\n"+before.All().Text(), after.Title()+"\n"+after.All().Text()
	}
	return v, nil
}

func itemText(item storage.Item) string {
	return item.Title + "\n" + crawler.PlainText(item.Summary) + "\n" + crawler.PlainText(item.Content)
}
