package request

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// FetchWait is how long a request waits for the network.
	FetchWait  = 45 * time.Second
	maxFetches = 8
	// textWait is how long a request waits for full text once it has its feed. The daemon fetches what is left.
	textWait = time.Second
)

// ErrSlow says that a request waited for the network for too long.
var ErrSlow = NewProblem(http.StatusGatewayTimeout, "The site is slow, or its host is paused. Try again later.")

// A FetchLimit bounds how many requests wait for the network, and for how long.
type FetchLimit struct{ slots chan struct{} }

// NewFetchLimit returns a limit with nothing waiting.
func NewFetchLimit() FetchLimit { return FetchLimit{make(chan struct{}, maxFetches)} }

// Do runs a request's use of the network.
func (l FetchLimit) Do(ctx context.Context, use func(context.Context) error) error {
	select {
	case l.slots <- struct{}{}:
		defer func() { <-l.slots }()
	default:
		return NewProblem(http.StatusServiceUnavailable, "Several sites are being fetched already. Try again in a moment.")
	}
	ctx, cancel := context.WithTimeout(ctx, FetchWait)
	defer cancel()
	err := use(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		return ErrSlow
	}
	return err
}

// Poll is Do for the poll of one feed, which it returns as it then stands.
func (l FetchLimit) Poll(ctx context.Context, c service.Client, poll service.Job[crawler.PollResult, crawler.PollSummary]) (feed storage.Feed, err error) {
	err = l.Do(ctx, func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		_, err := service.Run(ctx, c, poll, func(result crawler.PollResult) {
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
