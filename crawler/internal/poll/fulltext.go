package poll

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A wantedArticle is one address, and the items of any feed that want its text.
type wantedArticle struct {
	url, link string
	feed      storage.Feed
	items     []uint64
}

func wantsText(ctx context.Context, env *run.Env) bool {
	next, stop := iter.Pull2(env.DB.WantingText(ctx))
	defer stop()
	_, _, some := next() // An error counts too: fetchArticles will meet it again.
	return some
}

// fetchArticles fetches the full text that items want. That is recorded in
// the item's own commit, so a poll that is killed leaves the work for the next.
func (r *pollRun) fetchArticles(ctx context.Context) error {
	env := r.env
	if !wantsText(ctx, env) {
		return nil
	}
	select {
	case r.shared.articleTurn <- struct{}{}:
		defer func() { <-r.shared.articleTurn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	wanted, err := wantedArticles(ctx, env)
	if err != nil {
		return err
	}
	err = run.Each(ctx, wanted, func(w *wantedArticle) string { return w.url }, func(ctx context.Context, i int) error {
		article, err := fetchArticle(ctx, env, wanted[i])
		if err != nil {
			return err
		}
		env.Writer.Submit(writer.Change{Size: len(article.Text), Apply: func(tx *storage.Tx) {
			for _, seq := range wanted[i].items {
				tx.PutArticle(seq, article)
			}
			if article.Text != "" {
				r.summary.Articles++
			} else {
				r.summary.ArticlesFailed++
			}
		}})
		return nil
	})
	return cmp.Or(err, env.Writer.Flush(context.WithoutCancel(ctx)))
}

func wantedArticles(ctx context.Context, env *run.Env) (wanted []*wantedArticle, err error) {
	byURL, feeds := map[string]*wantedArticle{}, map[storage.FeedID]storage.Feed{}
	for item, err := range env.DB.WantingText(ctx) {
		if err != nil {
			return nil, err
		}
		feed, known := feeds[item.FeedID]
		if !known {
			if feed, err = env.DB.Feed(item.Feed); err != nil {
				return nil, err
			}
			feeds[item.FeedID] = feed
			env.Trust(run.AddressOf(feed))
		}
		url, _ := filters.Clean(item.Link)
		if byURL[url] == nil {
			byURL[url] = &wantedArticle{url: url, link: item.Link, feed: feed}
			wanted = append(wanted, byURL[url])
		}
		byURL[url].items = append(byURL[url].items, item.Seq)
	}
	return wanted, nil
}

// fetchArticle takes the text from another feed's item if it can, and else fetches it.
func fetchArticle(ctx context.Context, env *run.Env, w *wantedArticle) (storage.Article, error) {
	others, err := env.DB.ItemsAt(w.link)
	if err != nil {
		return storage.Article{}, err
	}
	for _, other := range others {
		if other.FeedID != w.feed.ID && other.Article.Text != "" {
			return other.Article, nil
		}
	}
	a, err := env.GetArticle(ctx, w.url, run.AddressOf(w.feed))
	if err != nil {
		return storage.Article{}, err
	}
	return articleOf(a, env.Now()), nil
}

func articleOf(a run.Answer, now time.Time) storage.Article {
	article := storage.Article{Reason: a.Reason, Detail: a.Detail, Status: a.Status}
	if a.Attempts > 0 {
		article.FetchedAt = now.Truncate(time.Second)
	}
	if a.Reason == "" {
		if article.Text, article.Image = a.Page.Text, a.Page.Image; article.Text == "" {
			article.Reason, article.Detail = filters.NotADocument, cmp.Or(a.Detail, "the page has no text")
		}
	}
	return article
}
