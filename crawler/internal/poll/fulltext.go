package poll

import (
	"context"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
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
		usable := other.Article.Text != "" && !w.revised || q.hasFetched(other.Seq)
		if other.FeedID != w.feed && usable && (other.Article.Text == "" || other.Article.Selection == w.selection) {
			return other.Article, nil
		}
	}
	feed, _ := env.DB.FeedByID(w.feed) // Without it, the article is merely not rendered.
	a, err := env.Rendering(feed.Render).GetArticle(q.ctx, w.url, w.from)
	if err != nil {
		return storage.Article{}, err
	}
	return articleReader{env, w.from, w.selection}.read(q.ctx, a)
}
