package poll

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/article"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// An articleReader reads the pages of one article.
type articleReader struct {
	env       *run.Env
	from      run.Address
	selection storage.Selection
}

// read returns the article in an answer, with the pages on which it goes on, or
// why there is none. Its only error is the end of ctx.
func (r articleReader) read(ctx context.Context, a run.Answer) (storage.Article, error) {
	stored := storage.Article{Reason: a.Reason, Detail: a.Detail, Status: a.Status}
	if a.Attempts > 0 && !wasNotSent(a) {
		stored.FetchedAt = r.env.Now().Truncate(time.Second)
	}
	if a.Reason != "" {
		return stored, nil
	}
	first, err := r.page(ctx, a)
	if err != nil {
		return stored, err
	}
	stored.Image = a.Page.Image
	var read article.Article
	if first != nil {
		if read, err = article.Read(ctx, first, r.get); err != nil {
			return stored, err
		}
	}
	if read.Text == "" {
		stored.Reason, stored.Detail = filters.NotADocument, "the page has no text"
		return stored, nil
	}
	stored.Text, stored.HTML, stored.SignalLines, stored.Detail = read.Text, read.HTML, strings.Join(read.Signals, "\n"), read.Warning
	stored.URL, stored.Canonical, stored.Selection = a.URL, a.Page.Canonical, r.selection
	return stored, nil
}

func (r articleReader) get(ctx context.Context, url string) (*article.Page, error) {
	a, err := r.env.GetArticle(ctx, url, r.from)
	if err != nil || a.Reason != "" {
		return nil, err
	}
	return r.page(ctx, a)
}

// page returns nil for a body that cannot be read.
func (r articleReader) page(ctx context.Context, a run.Answer) (page *article.Page, err error) {
	signals := a.Page.Directives.Signals
	if a.Robots != nil {
		signals = slices.Concat(signals, a.Robots.Signals(filters.RequestTarget(a.URL)))
	}
	err = r.env.Fetcher.WhileParsing(ctx, func() {
		if doc, err := document.Parse(ctx, a.Bytes, a.URL, a.Header.Get("Content-Type")); err == nil {
			page = article.NewPage(doc, document.Selection{Select: r.selection.Select, Drop: r.selection.Drop}, signals)
		}
	})
	return page, err
}
