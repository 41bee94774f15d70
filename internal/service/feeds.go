package service

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/storage"
)

func feedRequests() []Handler {
	return []Handler{
		list(Feeds{}), query(Feed{}), query(IsListed{}), query(FeedSummaries{}), command(EditFeed{}),
		job(Add{}), job(Poll{}), job(Remove{}), job(Unsubscribe{}), job(Discover{}), job(CheckList{}),
		job(Download{}), job(FindIcons{}),
	}
}

// Feeds lists the feeds, in the order in which they were first met.
type Feeds struct {
	Status storage.PollStatus
	Tag    string
}

func (q Feeds) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Feed, error] {
	return byNumber(w, func(id storage.FeedID) iter.Seq2[storage.Feed, error] {
		return Where(s.DB.FeedsAfter(ctx, id), func(feed storage.Feed) bool {
			return (q.Status == "" || feed.Status == q.Status) && (q.Tag == "" || feed.HasTag(q.Tag))
		})
	})
}

func (Feeds) cursor(feed storage.Feed) string { return numberCursor(feed.ID) }

// FeedSummaries asks for every feed's label, tags and counts. It is quick even with
// many feeds. The result is shared, and must not be changed.
type FeedSummaries struct{}

func (FeedSummaries) get(_ context.Context, s *Service) ([]storage.FeedSummary, error) {
	return s.DB.FeedSummaries()
}

// SubscribedFeeds returns whether each feed is followed.
func SubscribedFeeds(ctx context.Context, c Client) (map[storage.FeedID]bool, error) {
	feeds, err := Get(ctx, c, FeedSummaries{})
	subscribed := map[storage.FeedID]bool{}
	for _, feed := range feeds {
		subscribed[feed.ID] = feed.Subscribed
	}
	return subscribed, err
}

// Feed asks for one feed: by its ID, or else by an address that it has or once had.
type Feed struct {
	ID  storage.FeedID
	URL string
}

func (q Feed) get(_ context.Context, s *Service) (storage.Feed, error) {
	if q.ID != 0 {
		return s.DB.FeedByID(q.ID)
	}
	feed, err := findAt(q.URL, s.DB.Feed)
	if errors.Is(err, storage.ErrNotFound) {
		err = fmt.Errorf("feed %w", err)
	}
	return feed, err
}

// feedFilter returns the present address of the feed that a filter names, if it names one.
func (s *Service) feedFilter(ctx context.Context, typed string) (string, error) {
	if typed == "" {
		return "", nil
	}
	feed, err := Feed{URL: typed}.get(ctx, s)
	return feed.URL, err
}

// IsListed asks whether a list that the server follows names a feed now, and so would subscribe to it again.
type IsListed struct{ Feed Feed }

func (q IsListed) get(ctx context.Context, s *Service) (bool, error) {
	feed, err := q.Feed.get(ctx, s)
	return slices.ContainsFunc(append(feed.FormerURLs, feed.URL), s.observer().IsListed), err
}

// FeedSettings is a change to what the user says of a feed. A nil field is left as it is.
type FeedSettings struct {
	Name, Color         *string
	Hidden, FullText    *bool
	LoadMedia           *bool
	AddTags, RemoveTags []string
}

func (c FeedSettings) applyTo(feed *storage.Feed) {
	set(&feed.Name, c.Name)
	set(&feed.Color, c.Color)
	set(&feed.Hidden, c.Hidden)
	set(&feed.FullText, c.FullText)
	set(&feed.LoadMedia, c.LoadMedia)
	feed.Tags = slices.DeleteFunc(feed.Tags, storage.Feed{Tags: c.RemoveTags}.HasTag)
	for _, tag := range c.AddTags {
		if tag = strings.TrimPrefix(strings.TrimSpace(tag), "#"); tag != "" && !feed.HasTag(tag) {
			feed.Tags = append(feed.Tags, tag)
		}
	}
}

func set[T any](setting, value *T) {
	if value != nil {
		*setting = *value
	}
}

// EditFeed changes a feed's settings, and returns the feed.
type EditFeed struct {
	Feed     Feed
	Settings FeedSettings
	// Subscribe also subscribes to the feed, and shows it, if it is not followed.
	Subscribe bool
}

func (c EditFeed) apply(ctx context.Context, s *Service) (storage.Feed, error) {
	if color := c.Settings.Color; color != nil && *color != "" && !lists.IsColor(*color) {
		return storage.Feed{}, errorf(Invalid, "the colour must be a CSS colour such as #0078b9 or teal")
	}
	feed, err := c.Feed.get(ctx, s)
	if err != nil {
		return feed, err
	}
	defer s.observer().FeedsChanged()
	err = s.DB.Update(func(tx *storage.Tx) error {
		var ok bool
		if feed, ok = tx.Feed(feed.URL); !ok {
			return storage.ErrNotFound
		}
		c.Settings.applyTo(&feed)
		if c.Subscribe && !feed.Subscribed {
			feed.Subscribed, feed.Hidden = true, false
		}
		tx.PutFeed(feed)
		return nil
	})
	return feed, err
}

// Add subscribes to feeds, or to the best feed of sites. Each feed's result is an event.
type Add struct {
	Options crawler.AddOptions
	// Settings, if set, is then applied to each feed that was kept.
	Settings *FeedSettings
}

func (j Add) run(ctx context.Context, s *Service, emit func(crawler.PollResult)) (crawler.PollSummary, error) {
	summary, err := s.observePoll(j.Options.Subscriptions, emit, func(onFeed func(crawler.PollResult)) (crawler.PollSummary, error) {
		j.Options.OnFeed = onFeed
		return s.Crawler.Add(ctx, j.Options)
	})
	if err != nil || j.Settings == nil {
		return summary, err
	}
	for _, subscription := range j.Options.Subscriptions {
		_, err := EditFeed{Feed: Feed{URL: subscription.URL}, Settings: *j.Settings}.apply(ctx, s)
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return summary, err
		}
	}
	return summary, nil
}

// SubscriptionOf returns the subscription that an entry of a list asks for, without its login.
func SubscriptionOf(entry lists.Entry) crawler.Subscription {
	s := crawler.Subscription{
		URL: entry.URL, Name: entry.Name, Color: entry.Color, Tags: entry.Tags, Hidden: &entry.Hidden,
		FullText: entry.FullText, Follow: entry.Follow, Imported: true,
	}
	if entry.Article != (storage.Selection{}) {
		s.Article = &entry.Article
	}
	return s
}

// Poll fetches the subscriptions that are due. Each feed's result is an event.
type Poll struct{ Options crawler.PollOptions }

func (j Poll) run(ctx context.Context, s *Service, emit func(crawler.PollResult)) (crawler.PollSummary, error) {
	return s.observePoll(j.Options.Only, emit, func(onFeed func(crawler.PollResult)) (crawler.PollSummary, error) {
		j.Options.OnFeed = onFeed
		return s.Crawler.Poll(ctx, j.Options)
	})
}

func (s *Service) observePoll(named []crawler.Subscription, emit func(crawler.PollResult), poll func(func(crawler.PollResult)) (crawler.PollSummary, error)) (crawler.PollSummary, error) {
	if s.Crawler == nil {
		return crawler.PollSummary{}, noCrawler()
	}
	onFeed, end := s.observer().BeginPoll(named)
	summary, err := poll(func(result crawler.PollResult) {
		onFeed(result)
		emit(result)
	})
	end(summary)
	return summary, err
}

// Remove unsubscribes from a feed, and returns the feed as it was.
type Remove struct {
	Feed Feed
	// Purge also deletes its items.
	Purge bool
}

func (j Remove) run(ctx context.Context, s *Service, _ func(None)) (storage.Feed, error) {
	if s.Crawler == nil {
		return storage.Feed{}, noCrawler()
	}
	feed, err := j.Feed.get(ctx, s)
	if err != nil {
		return feed, err
	}
	defer s.observer().ItemsChanged()
	return feed, s.Crawler.Remove(ctx, []string{feed.URL}, j.Purge)
}

// Unsubscribe is Remove for the reader and for apps. The feed's items also leave
// the home page, and a feed that the server's list would bring back is refused.
type Unsubscribe Remove

func (j Unsubscribe) run(ctx context.Context, s *Service, emit func(None)) (storage.Feed, error) {
	listed, err := IsListed{j.Feed}.get(ctx, s)
	if listed {
		err = errorf(Conflict, "the feed is in the server's list, which would bring it back. Delete its line there")
	}
	if err == nil {
		_, err = EditFeed{Feed: j.Feed, Settings: FeedSettings{Hidden: new(true)}}.apply(ctx, s)
	}
	if err != nil {
		return storage.Feed{}, err
	}
	return Remove(j).run(ctx, s, emit)
}

// Discover finds the feeds of sites, and stores none. Each site's result is an event.
type Discover struct {
	Sites []string
	// Untrusted says that the addresses do not come from the user. They may then not be private.
	Untrusted bool
}

func (j Discover) run(ctx context.Context, s *Service, emit func(crawler.Discovery)) (None, error) {
	if s.Crawler == nil {
		return None{}, noCrawler()
	}
	return None{}, s.Crawler.Discover(ctx, crawler.DiscoverOptions{Sites: j.Sites, Untrusted: j.Untrusted, OnSite: emit})
}

// CheckList previews the items that following a page's list would give.
type CheckList struct{ Options crawler.CheckListOptions }

func (j CheckList) run(ctx context.Context, s *Service, _ func(None)) (crawler.CheckReport, error) {
	if s.Crawler == nil {
		return crawler.CheckReport{}, noCrawler()
	}
	return s.Crawler.CheckList(ctx, j.Options)
}

// Download fetches the body at an address that the user named, such as a list's.
type Download struct {
	URL string
	// Config is as in [Crawl].
	Config *crawler.Config
}

func (j Download) run(ctx context.Context, s *Service, _ func(None)) ([]byte, error) {
	c, release, err := s.crawlerWith(j.Config)
	if err != nil {
		return nil, err
	}
	defer release()
	return c.Download(ctx, j.URL)
}

// FindIcons finds the pictures that stand for feeds' sites.
type FindIcons struct{ Options crawler.IconOptions }

func (j FindIcons) run(ctx context.Context, s *Service, _ func(None)) ([]storage.Icon, error) {
	if s.Crawler == nil {
		return nil, noCrawler()
	}
	return s.Crawler.FindIcons(ctx, j.Options)
}
