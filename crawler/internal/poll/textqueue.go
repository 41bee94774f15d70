package poll

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// articlesPerBatch bounds the articles of one host that wait in the frontier.
	articlesPerBatch = 32
	// An article for which no request could be made is given up when its item is this old.
	maxArticleWait = 30 * 24 * time.Hour
)

func isTextDue(ctx context.Context, env *run.Env) bool {
	for range env.DB.TextDue(ctx, env.Now()) { //nolint:errcheck // An error counts too: the queue will meet it again.
		return true
	}
	return false
}

// A wantedArticle is one address, and the items of any feed that want its text.
type wantedArticle struct {
	articleKey
	link      string
	feed      storage.FeedID
	from      run.Address
	items     []uint64
	firstSeen time.Time
	// revised says that an item has text already, which is out of date.
	revised bool
}

type articleKey struct {
	url       string
	selection storage.Selection
}

// articleClaims holds the items whose articles some poll has taken on.
type articleClaims struct {
	mu    sync.Mutex
	items map[uint64]bool
}

// A textQueue fetches full text during one poll. Each host has a queue of its own,
// so a slow one holds up no other. The wish for text is stored in the item's own
// commit, so a poll that is killed leaves the work for the next.
type textQueue struct {
	run     *pollRun
	polled  []storage.Feed
	ctx     context.Context
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	// The lock of the claims guards the rest.
	claims *articleClaims
	// waiting has an entry for each host that has a worker, and byURL holds the same articles.
	waiting map[string][]*wantedArticle
	byURL   map[articleKey]*wantedArticle
	// taken holds the items that this poll has taken on, and whether their result is stored.
	taken map[uint64]bool
}

func (r *pollRun) newTextQueue(ctx context.Context, polled []storage.Feed) *textQueue {
	q := &textQueue{
		run: r, polled: polled, claims: &r.shared.articles,
		waiting: map[string][]*wantedArticle{}, byURL: map[articleKey]*wantedArticle{}, taken: map[uint64]bool{},
	}
	q.ctx, q.cancel = context.WithCancelCause(ctx)
	return q
}

// start takes on what earlier polls have left, except on the hosts whose feeds come first.
func (q *textQueue) start() error {
	r, busy := q.run, map[string]bool{}
	for _, feed := range q.polled {
		busy[filters.Host(feed.URL)] = true
		if r.Refetch && r.wantsText(feed) {
			r.env.Writer.Submit(writer.Change{Apply: func(tx *storage.Tx) { tx.RetryArticles(feed.ID) }})
		}
	}
	if r.Refetch {
		if err := r.env.Writer.Flush(q.ctx); err != nil {
			return err
		}
	}
	return q.addLeftOver(busy)
}

// finish takes on the rest unless the poll has failed, and waits for all.
func (q *textQueue) finish(err error) error {
	if err == nil {
		err = q.addLeftOver(nil)
	}
	if err != nil {
		q.cancel(err)
	}
	q.workers.Wait()
	err = cmp.Or(err, context.Cause(q.ctx))
	q.cancel(nil)
	return err
}

// addLeftOver queues the articles that are due. A forced poll does not wait for the next try of its own feeds' articles.
func (q *textQueue) addLeftOver(exceptHosts map[string]bool) error {
	env, feeds, forced := q.run.env, map[storage.FeedID]storage.Feed{}, map[storage.FeedID]bool{}
	take := func(item storage.Item, err error) error {
		if err != nil {
			return err
		}
		if _, known := feeds[item.FeedID]; !known {
			feed, err := env.DB.Feed(item.Feed)
			if err != nil && !errors.Is(err, storage.ErrNotFound) {
				return err
			}
			feeds[item.FeedID] = feed
			env.Trust(run.AddressOf(feed))
		}
		if url, _ := filters.Clean(item.Link); !exceptHosts[filters.Host(url)] {
			q.add(item, feeds[item.FeedID])
		}
		return nil
	}
	for item, err := range env.DB.TextDue(q.ctx, env.Now()) {
		if err := take(item, err); err != nil {
			return err
		}
	}
	if !q.run.Force {
		return nil
	}
	for _, feed := range q.polled {
		forced[feed.ID] = true
	}
	for item, err := range env.DB.WantingText(q.ctx) {
		if err == nil && !forced[item.FeedID] {
			continue
		}
		if err := take(item, err); err != nil {
			return err
		}
	}
	return nil
}

// addNew queues the articles of a feed's new items.
func (q *textQueue) addNew(result Result) {
	if q.run.wantsText(result.Feed) {
		for _, item := range result.New {
			q.add(item, result.Feed)
		}
	}
}

func (q *textQueue) add(item storage.Item, feed storage.Feed) {
	q.claims.mu.Lock()
	defer q.claims.mu.Unlock()
	if _, taken := q.taken[item.Seq]; taken || q.claims.items[item.Seq] {
		return
	}
	// Another poll may have finished it since it was read.
	if wanted, err := q.run.env.DB.WantsText(item.Seq); err != nil || !wanted {
		return
	}
	q.taken[item.Seq], q.claims.items[item.Seq] = false, true
	url, _ := filters.Clean(item.Link)
	key, revised := articleKey{url, feed.Article}, item.Article.Text != ""
	if w := q.byURL[key]; w != nil {
		w.items, w.revised = append(w.items, item.Seq), w.revised || revised
		return
	}
	host := filters.Host(url)
	if _, hasWorker := q.waiting[host]; !hasWorker {
		q.workers.Go(func() { q.work(host) })
	}
	q.byURL[key] = &wantedArticle{key, item.Link, item.FeedID, run.AddressOf(feed), []uint64{item.Seq}, item.FirstSeen, revised}
	q.waiting[host] = append(q.waiting[host], q.byURL[key])
}

func (q *textQueue) hasFetched(seq uint64) bool {
	q.claims.mu.Lock()
	defer q.claims.mu.Unlock()
	return q.taken[seq]
}

// work fetches one host's articles until none is left.
func (q *textQueue) work(host string) {
	for batch := q.next(host, nil); len(batch) > 0; batch = q.next(host, batch) {
		if q.ctx.Err() != nil {
			continue // To give back the claims.
		}
		err := run.Each(q.ctx, batch, func(w *wantedArticle) string { return w.url }, func(_ context.Context, i int) error { return q.fetch(batch[i]) })
		if err = cmp.Or(err, q.run.env.Writer.Flush(context.WithoutCancel(q.ctx))); err != nil {
			q.cancel(err)
		}
	}
}

// next gives back the claims on a host's last batch, and returns its next.
func (q *textQueue) next(host string, done []*wantedArticle) []*wantedArticle {
	q.claims.mu.Lock()
	defer q.claims.mu.Unlock()
	for _, w := range done {
		for _, seq := range w.items {
			delete(q.claims.items, seq)
			q.taken[seq] = true
		}
	}
	size := min(len(q.waiting[host]), articlesPerBatch)
	batch := slices.Clone(q.waiting[host][:size])
	if q.waiting[host] = q.waiting[host][size:]; size == 0 {
		delete(q.waiting, host)
	}
	for _, w := range batch {
		delete(q.byURL, w.articleKey)
	}
	return batch
}

func (q *textQueue) fetch(w *wantedArticle) error {
	article, err := q.fetchArticle(w)
	if err != nil {
		return err
	}
	r := q.run
	giveUp := article.FetchedAt.IsZero() && article.Reason != filters.HostPaused && r.env.Now().Sub(w.firstSeen) > maxArticleWait
	r.env.Writer.Submit(writer.Change{Size: len(article.Text) + len(article.HTML), Apply: func(tx *storage.Tx) {
		for _, seq := range w.items {
			tx.PutArticle(seq, article)
			if giveUp {
				tx.CancelArticle(seq)
			}
		}
		if article.Text != "" {
			r.summary.Articles++
		} else {
			r.summary.ArticlesFailed++
		}
	}})
	return nil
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
