package poll

import (
	"context"
	"net/http"

	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

// fetch gets a feed's update from its source. A login that was offered replaces
// the stored one only once the server has taken it.
func (s settings) fetch(ctx context.Context, feed storage.Feed) (update, error) {
	offered := feed.PendingLogin
	if offered.Login == "" {
		return s.sourceOf(feed).Fetch(ctx, feed)
	}
	trial := feed
	trial.Given, trial.Login = offered.Given, offered.Login
	s.env.Trust(run.AddressOf(trial))
	u, err := s.sourceOf(feed).Fetch(ctx, trial)
	if err != nil {
		return u, err
	}
	refusal := u.failure
	if refusal.Result != nil {
		denied := refusal.Status == http.StatusUnauthorized || refusal.Status == http.StatusForbidden
		if refusal.Transient() && !denied {
			return u, nil // The next poll tries it again.
		}
		// A 404 or a form to sign in is a refusal too, if the stored login works.
		if u, err = s.sourceOf(feed).Fetch(ctx, feed); err != nil || u.failure.Result != nil && !denied {
			return u, err
		}
	}
	apply := u.apply
	u.apply = func(tx *storage.Tx, f storage.Feed) Result {
		if f.PendingLogin == offered {
			f.PendingLogin = storage.PendingLogin{}
		}
		if refusal.Result == nil {
			f.Given, f.Login = offered.Given, offered.Login
			return apply(tx, f)
		}
		result := apply(tx, f)
		result.Feed.Detail = joinNotes("the server refused the new password, so the stored one is kept", result.Feed.Detail)
		tx.PutFeed(result.Feed)
		if s.adding { // The feed works, but the command has failed.
			result.Feed.Status, result.Feed.Reason, result.Feed.HTTPStatus = storage.PollFailed, refusal.Reason, refusal.Status
		}
		return result
	}
	return u, nil
}
