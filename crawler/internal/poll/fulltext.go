package poll

import (
	"cmp"
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// An article for which no request could be made is given up when its item is this old.
const maxArticleWait = 30 * 24 * time.Hour

func wantsText(ctx context.Context, env *run.Env) bool {
	next, stop := iter.Pull2(env.DB.TextDue(ctx, env.Now()))
	defer stop()
	_, _, some := next() // An error counts too: the queue will meet it again.
	return some
}

// fetchArticle takes the article from another feed's item if it can, and else fetches it.
func (q *textQueue) fetchArticle(w *wantedArticle) (storage.Article, error) {
	env := q.run.env
	others, err := env.DB.ItemsAt(w.link)
	if err != nil {
		return storage.Article{}, err
	}
	for _, other := range others {
		if other.FeedID != w.feed && (other.Article.Text != "" || q.hasFetched(other.Seq)) {
			return other.Article, nil
		}
	}
	a, err := env.GetArticle(q.ctx, w.url, w.from)
	if err != nil {
		return storage.Article{}, err
	}
	return articleOf(a, env.Now()), nil
}

func articleOf(a run.Answer, now time.Time) storage.Article {
	article := storage.Article{Reason: a.Reason, Detail: a.Detail, Status: a.Status}
	if a.Attempts > 0 && !wasNotSent(a) {
		article.FetchedAt = now.Truncate(time.Second)
	}
	if a.Reason == "" {
		if article.Text, article.Image = a.Page.Text, a.Page.Image; article.Text == "" {
			article.Reason, article.Detail = filters.NotADocument, cmp.Or(a.Detail, "the page has no text")
		} else {
			article.URL, article.Canonical = a.URL, a.Page.Canonical
		}
	}
	return article
}
