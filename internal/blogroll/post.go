package blogroll

import (
	"cmp"
	"context"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A blog that gives its local time as UTC is at most this far ahead.
	zoneSlack = 14 * time.Hour
	// The database sorts a post that came before its date by when it came, so
	// the latest need not be its first. This many dated posts are compared.
	postsCompared = 50
	// excerptWidth is that of the text which stands in for a missing title.
	excerptWidth = 80
)

// A post is an item with the date to show. That is zero if the feed gives
// none, or one in the future: the time of fetching would change with each run.
type post struct {
	storage.Item
	date time.Time
}

// latestPost returns a feed's post with the latest date that has come, else its
// newest undated one, else one from the future. It is nil if there are none.
func latestPost(ctx context.Context, store Store, feed string, now time.Time) (*post, error) {
	var dated, undated, future *post
	compared := 0
	for item, err := range store.Items(ctx, storage.ItemQuery{Feed: feed}) {
		if err != nil {
			return nil, err
		}
		switch date := cmp.Or(item.Published.UTC(), item.Updated.UTC()); {
		case date.IsZero():
			undated = cmp.Or(undated, &post{Item: item})
		case date.After(now.Add(zoneSlack)):
			future = cmp.Or(future, &post{Item: item})
		default:
			if compared++; dated == nil || date.After(dated.date) {
				dated = &post{item, date}
			}
		}
		if compared == postsCompared {
			break
		}
	}
	return cmp.Or(dated, undated, future), nil
}

// title returns the post's title or, as on a microblog, the start of its text.
func (p *post) title() string {
	if p.Title != "" {
		return p.Title
	}
	return console.Shorten(console.Line(document.PlainText(cmp.Or(p.Summary, p.Content))), excerptWidth)
}
