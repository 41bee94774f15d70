package poll

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/discover"
	"github.com/tiptoe/tiptoe/crawler/internal/feed"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// record stores what came of fetching a feed, and sets its next poll. Items
// and validators change only together, and only after a good parse.
func record(env *run.Env, tx *storage.Tx, f storage.Feed, a run.Answer, wantText bool) (result Result) {
	a, now, polling := a.AsFeed(), env.Now(), &f.Polling
	f.Reason, f.Detail, f.HTTPStatus = a.Reason, a.Detail, a.Status
	polling.OfflineSince = time.Time{}
	if f.Format != sitemapFormat {
		f.Detail = discover.Explain(a)
	}
	switch {
	case !a.Until.IsZero():
		f.Status, f.NextPoll, polling.NotBefore = storage.PollDeferred, a.Until, a.Until
		if a.Attempts > 0 {
			f.LastPoll = now
			polling.Failures++ // So that it is not taken for the next probe.
		}
		tx.PutFeed(f)
		return Result{Feed: f}
	case a.Status == http.StatusGone && a.URL == a.Home: // Not the end of a temporary redirect.
		f.Status = storage.PollGone
	case a.Reason != "":
		f.Status = storage.PollFailed
	case a.NotModified():
		f.Status = storage.PollNotModified
		polling.ETag = cmp.Or(a.Header.Get("ETag"), polling.ETag)
	default:
		if a.Unchanged {
			result.Duplicates = polling.Entries
		} else {
			result = ingest(tx, &f, a.Feed, now, wantText)
		}
		polling.ETag, polling.LastModified, polling.Digest = a.Header.Get("ETag"), politeness.LastModified(a.Header, now), a.Digest
		f.Status, result.Rejected = successStatus(f), polling.Rejected
	}
	if polling.Expired && a.Reason == "" {
		f.Status, f.Detail = storage.PollGone, joinNotes("the feed says that it has expired", f.Detail)
	}
	reschedule(env.Schedule, &f, a, now)
	tx.PutFeed(f)
	result.Feed = f
	return result
}

// move gives a feed a new address. The user's exemption from robots.txt stays behind.
func move(tx *storage.Tx, feed storage.Feed, address string) storage.Feed {
	feed.IgnoreRobots = false
	return tx.MoveFeed(feed, address)
}

func successStatus(f storage.Feed) storage.PollStatus {
	if f.Polling.Entries+f.Polling.Rejected == 0 && f.Follow.Mode != storage.FollowWatch {
		return storage.PollEmpty
	}
	return storage.PollOK
}

// ingest stores a document's items, and takes into f what it says of the feed.
func ingest(tx *storage.Tx, f *storage.Feed, doc *feed.Feed, now time.Time, wantText bool) Result {
	stored := tx.Ingest(f.ID, storage.Document{Entries: doc.Entries, SeenAt: now, WantText: wantText})
	f.Format, f.Title, f.Site, f.Image = doc.Format, cmp.Or(doc.Title, f.Title), cmp.Or(doc.Site, f.Site), doc.Image
	f.Items += int64(len(stored.New))

	dates := make([]time.Time, len(doc.Entries))
	for i, entry := range doc.Entries {
		dates[i] = dateOf(entry)
	}
	rhythm, polling := politeness.RhythmOf(dates, now), &f.Polling
	if rhythm.Newest.IsZero() {
		// With no dates to go by, the last new item tells how lively the feed is.
		if rhythm.Newest = polling.Newest; len(stored.New) > 0 {
			rhythm.Newest = now
		}
	}
	polling.Gap, polling.Newest, polling.TTL = rhythm.Gap, rhythm.Newest, doc.TTL
	polling.SkipHours, polling.SkipDays, polling.Expired = doc.Skip.Hours, doc.Skip.Days, doc.Expired
	polling.Entries, polling.Rejected = len(doc.Entries), doc.Rejected
	for i := range stored.New {
		stored.New[i].Feed = f.URL
	}
	return Result{New: stored.New, Updated: stored.Updated, Duplicates: stored.Duplicates, Rejected: doc.Rejected}
}

func reschedule(schedule politeness.Schedule, f *storage.Feed, a run.Answer, now time.Time) {
	polling := &f.Polling
	f.LastPoll = now
	if a.Reason == "" {
		f.LastSuccess, polling.Failures, polling.Misses = now, 0, 0
		if wait, says := politeness.FreshnessLifetime(a.Header, now); says || !a.NotModified() {
			polling.FreshFor = wait
		}
		polling.NotBefore = now.Add(min(max(polling.FreshFor-politeness.ResponseAge(a.Header), polling.TTL, 0), politeness.MaxHint))
	} else {
		polling.Failures++
		wait, _ := politeness.RetryAfter(a.Header, now)
		polling.NotBefore = now.Add(wait)
		if isMiss(a) {
			polling.Misses++
		} else {
			polling.Misses = 0
		}
	}
	interval := schedule.Interval(politeness.Rhythm{Gap: polling.Gap, Newest: polling.Newest}, polling.Failures, now)
	if polling.Failures == 1 && mayBeOffline(*f, a) {
		interval = schedule.Min // Too few feeds were polled to tell whose fault it is.
	}
	setNextPoll(f, now.Add(interval))
	if f.Status == storage.PollGone {
		f.NextPoll = time.Time{}
	}
}

// setNextPoll sets the next poll to the first time from at on that the feed and its server allow.
func setNextPoll(f *storage.Feed, at time.Time) {
	if f.Polling.NotBefore.After(at) {
		at = f.Polling.NotBefore
	}
	f.NextPoll = f.Polling.Skip().Next(at)
}

// AskIfChanged gives a request a feed's validators, unless a strict poll left items in that document.
func AskIfChanged(request *fetch.Request, polling storage.Polling, strict bool) {
	if polling.Rejected == 0 || strict {
		request.ETag, request.LastModified, request.Digest = polling.ETag, polling.LastModified, polling.Digest
	}
}

// Size returns roughly how many bytes a parsed feed holds.
func Size(doc *feed.Feed) (size int) {
	if doc != nil {
		for _, entry := range doc.Entries {
			size += 512 + len(entry.Summary) + len(entry.Content)
		}
	}
	return size
}

// Ingest stores the items of a saved document as those of the feed at an address.
func Ingest(ctx context.Context, env *run.Env, document io.Reader, address string) (Result, error) {
	from, err := run.ParseAddress(address)
	if err != nil {
		return Result{}, err
	}
	outcome, err := env.ReadFile(ctx, document, fetch.Request{URL: from.URL, Purpose: fetch.ToFindFeeds, Expect: filters.Feed})
	if err != nil {
		return Result{}, err
	}
	a := run.Answer{Result: &frontier.Result{Outcome: *outcome}}.AsFeed()
	if a.Reason != "" {
		return Result{Feed: storage.Feed{URL: from.URL, Status: storage.PollFailed, Reason: a.Reason, Detail: a.Detail}}, nil
	}
	var result Result
	err = env.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) {
		f, known := tx.Feed(from.URL)
		if !known {
			f.URL = from.URL
			f.ID = tx.PutFeed(f)
		}
		before := f.Polling
		result = ingest(tx, &f, a.Feed, env.Now(), f.FullText)
		status := successStatus(f)
		f.Polling = before
		f.Polling.Digest = nil // The items may no longer be those of that body.
		tx.PutFeed(f)
		f.Status, f.Reason, f.Detail = status, "", a.Detail
		result.Feed = f
	})
	return result, err
}
