package poll

import (
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

// RecordCrawled stores what a crawl got at a feed's address, and returns the
// number of new items. movedFrom holds the addresses that redirected there for good.
func RecordCrawled(env *run.Env, tx *storage.Tx, address string, movedFrom []string, result *frontier.Result) int {
	for _, former := range movedFrom {
		// A known feed that has moved here must not get its items twice.
		if feed, known := tx.Feed(former); known && feed.URL == former {
			move(tx, feed, address)
		}
	}
	feed, known := tx.Feed(address)
	if !known && result.Feed == nil {
		return 0
	}
	if !known {
		feed = storage.Feed{URL: address}
		feed.ID = tx.PutFeed(feed)
	}
	stored := record(env, tx, feed, run.Answer{Result: result}, feed.FullText && feed.Subscribed)
	if !feed.Subscribed || feed.Items == 0 || feed.Polling.ItemGap.Polls > 0 || len(stored.New) == 0 {
		return len(stored.New)
	}
	if pinned, _ := splitPinned(result.Feed.Entries); stored.Updated+stored.Duplicates <= len(pinned) {
		// These items would hide from the next poll that there may be a gap before them.
		stored.Feed.Polling.ItemGap = storage.ItemGap{LastItem: stored.New[0].Seq - 1, Newest: feed.Polling.Newest, Polls: 1}
		tx.PutFeed(stored.Feed)
	}
	return len(stored.New)
}

// SubscribeCrawled subscribes to the feed that a crawl found for a seed. If the
// feed has just been fetched, it stores that answer and returns the number of new items.
func SubscribeCrawled(env *run.Env, tx *storage.Tx, address string, seed run.Address, fetched run.Answer) int {
	feed, _ := subscribe(tx, Subscription{}, run.Address{URL: address}, subscribeMode{keepUnlisted: true})
	feed.Given, feed.Login = seed.URL, seed.Login
	tx.PutFeed(feed)
	if fetched.Result == nil {
		return 0
	}
	return len(record(env, tx, feed, fetched, false).New)
}
