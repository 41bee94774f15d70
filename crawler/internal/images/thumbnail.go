package images

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	maxThumbnail = 1_000_000
	// thumbnailRetry is the wait after a failure that may pass.
	thumbnailRetry = 6 * time.Hour
)

// FetchThumbnails stores the thumbnails that these items lack, one after another.
func FetchThumbnails(ctx context.Context, env *run.Env, seqs []uint64) error {
	f := thumbnailFetch{env: env}
	for _, seq := range seqs {
		// An item that is not found was pruned while it waited.
		if err := f.store(ctx, seq); err != nil && !errors.Is(err, storage.ErrNotFound) {
			return err
		}
	}
	return nil
}

// A thumbnailFetch remembers its last image, since a site often has one for all its articles.
type thumbnailFetch struct {
	env     *run.Env
	lastURL string
	last    storage.Thumbnail
}

func (f *thumbnailFetch) store(ctx context.Context, seq uint64) error {
	item, err := f.env.DB.Item(seq)
	if err != nil {
		return err
	}
	states, err := f.env.DB.ThumbnailStates([]storage.Item{item}, f.env.Now())
	if err != nil || states[0] != storage.ThumbnailWanted {
		return err
	}
	feed, err := f.env.DB.Feed(item.Feed)
	if err != nil {
		return err
	}
	f.env.Trust(run.AddressOf(feed))
	thumbnail, err := f.find(ctx, item, run.AddressOf(feed))
	if err != nil {
		return err
	}
	return f.env.Writer.Do(ctx, len(thumbnail.Data), func(tx *storage.Tx) { tx.PutThumbnail(seq, thumbnail) })
}

func (f *thumbnailFetch) find(ctx context.Context, item storage.Item, from run.Address) (storage.Thumbnail, error) {
	own, err := f.image(ctx, item.Image, from)
	if err != nil || own.Reason == "" || !own.RetryAt.IsZero() {
		return own, err
	}
	shared := item.Article.Image
	if link, _ := filters.Clean(item.Link); item.Article.Status != http.StatusOK {
		a, err := f.env.GetArticle(ctx, link, from)
		if err != nil {
			return own, err
		}
		if a.Reason != "" {
			return f.refusal(a), nil
		}
		shared = a.Page.Image
	}
	if shared == "" {
		return own, nil
	}
	return f.image(ctx, shared, from)
}

func (f *thumbnailFetch) image(ctx context.Context, address string, from run.Address) (storage.Thumbnail, error) {
	url, ok := filters.Clean(address)
	if !ok {
		return storage.Thumbnail{Reason: filters.OutOfScope}, nil
	}
	if url == f.lastURL {
		return f.last, nil
	}
	task := run.Task(url, fetch.AsBytes, "")
	task.MaxBody = min(maxThumbnail, f.env.Rules.Settings.MaxBody)
	a, err := f.env.Get(ctx, task, from)
	if err != nil {
		return storage.Thumbnail{}, err
	}
	switch kind := rasterType(a.Bytes); {
	case a.Reason != "":
		f.last = f.refusal(a)
	case kind == "":
		f.last = storage.Thumbnail{Reason: filters.ContentType}
	default:
		f.last = storage.Thumbnail{Type: kind, Data: a.Bytes}
	}
	f.lastURL = url
	return f.last, nil
}

func (f *thumbnailFetch) refusal(a run.Answer) storage.Thumbnail {
	refusal := storage.Thumbnail{Reason: a.Reason}
	if a.Transient() {
		refusal.RetryAt = f.env.Now().Add(thumbnailRetry).Truncate(time.Second)
	}
	return refusal
}
