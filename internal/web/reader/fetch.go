package reader

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// textWait is how long a form waits for full text once it has its feed. The daemon fetches what is left.
const textWait = time.Second

var errSlow = request.NewProblem(http.StatusGatewayTimeout, "The site is slow, or its host is paused. Try again later.")

// fetch runs a form's use of the network, within bounds on how many and how long.
func (s *site) fetch(r *request.Request, use func(context.Context) error) error {
	select {
	case s.fetches <- struct{}{}:
		defer func() { <-s.fetches }()
	default:
		return request.NewProblem(http.StatusServiceUnavailable, "Several sites are being fetched already. Try again in a moment.")
	}
	ctx, cancel := context.WithTimeout(r.Context(), s.fetchWait)
	defer cancel()
	err := use(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return errSlow
	}
	return err
}

// fetchFeed is fetch for the poll of one feed, which it returns as it then stands.
func (s *site) fetchFeed(r *request.Request, poll service.Job[crawler.PollResult, crawler.PollSummary]) (feed storage.Feed, err error) {
	err = s.fetch(r, func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := service.Run(ctx, s.Service, poll, func(result crawler.PollResult) {
			feed = result.Feed
			time.AfterFunc(textWait, cancel)
		})
		if feed.URL != "" && ctx.Err() != nil {
			err = nil
		}
		return err
	})
	return feed, err
}
