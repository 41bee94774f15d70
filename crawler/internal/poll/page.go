package poll

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// getPage asks for a followed page, and for its body if it has changed.
func (s settings) getPage(ctx context.Context, f storage.Feed) (run.Answer, error) {
	task := run.Task(f.URL, fetch.ToFindFeeds, "")
	task.KeepBody, task.IgnoreRobots, task.FailedBefore = true, f.IgnoreRobots, f.Polling.Failures > 0
	if s.sendsValidators(f) {
		task.ETag, task.LastModified = f.Polling.ETag, f.Polling.LastModified
	}
	a, err := s.env.Get(ctx, task, run.AddressOf(f))
	if err == nil && f.Format != "" && a.Page != nil && a.URL != f.Site && ledHome(f.URL, a.URL) {
		a = refuse(a, "the page now redirects to the home page, %s", a.URL)
	}
	return a, err
}

// newHome returns the address to which a followed page has moved for good, unless another subscription has that.
func (s settings) newHome(f storage.Feed, a run.Answer) string {
	if other, err := s.env.DB.Feed(a.Home); a.Feed == nil || err == nil && other.Follow != f.Follow && other.ID != f.ID {
		return ""
	}
	return a.Home
}

// ledHome reports whether a deep address led to a home page, as dead ones often do.
func ledHome(asked, final string) bool {
	path, _, _ := strings.Cut(filters.RequestTarget(asked), "?")
	return isHomePage(final) && path != "/" && !strings.HasPrefix(path, "/index.") && !isSubdomain(final, asked)
}

// readPage parses the page in an answer, and returns what read makes of it. Any
// other answer comes back as a failure, or as the 304 that it is.
func readPage(ctx context.Context, env *run.Env, a run.Answer, read func(*document.Document) run.Answer) (result run.Answer, err error) {
	switch {
	case a.Reason != "" && a.Reason != filters.NoIndex, a.NotModified(): // To follow a page is not to index it.
		return withoutBody(a), nil
	case a.Page != nil && a.Page.NeedsScripts:
		return refuse(a, "%s", a.Detail), nil
	case a.Page == nil:
		return refuse(a, "a %s, not an HTML page", a.Kind), nil
	}
	err = env.Fetcher.WhileParsing(ctx, func() {
		defer func() {
			if cause := recover(); cause != nil {
				result = refuse(a, "the parser gave up: %v", cause)
			}
		}()
		if doc, err := document.Parse(ctx, a.Bytes, a.URL, a.Header.Get("Content-Type")); err != nil {
			result = refuse(a, "the page cannot be read: %v", err)
		} else {
			result = read(doc)
		}
	})
	return result, cmp.Or(err, context.Cause(ctx)) // An interrupted parse is no fault of the page.
}

// withoutBody returns a copy of an answer that holds nothing parsed.
func withoutBody(a run.Answer) run.Answer {
	a.Result = new(*a.Result)
	a.Page, a.Feed, a.Sitemap, a.Bytes, a.Unchanged = nil, nil, nil, nil, false
	return a
}

// refuse returns an answer as a failed poll.
func refuse(a run.Answer, format string, args ...any) run.Answer {
	a = withoutBody(a)
	a.Reason, a.Detail = filters.NotAFeed, fmt.Sprintf(format, args...)
	return a
}

// CheckFollow returns an error if a subscription's way of following a page is wrong.
func CheckFollow(follow storage.Follow) error {
	switch follow.Mode {
	case storage.FollowList, storage.FollowWatch:
		return document.Selection{Select: follow.Select}.Validate()
	case "":
		if follow.Select == "" {
			return nil
		}
	}
	return fmt.Errorf("unknown way to follow a page, %q: use list or watch", follow.Mode)
}
