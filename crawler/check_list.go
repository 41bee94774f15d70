package crawler

import (
	"context"
	"io"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/poll"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// CheckListOptions say which list [Crawler.CheckList] reads.
type CheckListOptions struct {
	// URL is the page's address. For a File it may be empty, and relative links then lead to example.invalid.
	URL string
	// File, if set, is a saved copy of the page, which is read in place of a request.
	File io.Reader `json:"-"`
	// Select is a CSS selector for the entries. If it is empty, the page's main list is found.
	Select string
	// Untrusted says that the address does not come from the user. It may then not be private.
	Untrusted bool
}

// CheckList is Check for a page that is to be followed as a feed. The report's
// Entries are the items that its list gives. A real feed is reported as itself.
func (c *Crawler) CheckList(ctx context.Context, options CheckListOptions) (report CheckReport, err error) {
	ctx, done := c.operation(ctx)
	defer done()
	follow := storage.Follow{Mode: storage.FollowList, Select: options.Select}
	if err := poll.CheckFollow(follow); err != nil {
		return report, err
	}
	if options.URL == "" && options.File != nil {
		options.URL = "https://example.invalid/"
	}
	from, err := run.ParseAddress(options.URL)
	if err != nil {
		return report, err
	}
	task, firstGate := run.Task(from.URL+c.config.route(options.URL), fetch.ToFindFeeds, ""), "link"
	task.KeepBody = true
	var a run.Answer
	switch {
	case options.File != nil:
		var outcome *fetch.Outcome
		if outcome, err = c.env.ReadFile(ctx, options.File, task.Request); err == nil {
			a, firstGate = run.Answer{Result: &frontier.Result{Outcome: *outcome}, URL: from.URL}, "size"
		}
	case options.Untrusted:
		a, err = c.env.Get(ctx, task, run.Address{})
	default:
		c.env.Trust(from)
		a, err = c.env.Get(ctx, task, from)
	}
	if err == nil && a.Kind != filters.Feed {
		a, follow, err = poll.ReadList(ctx, c.env, a, follow)
	}
	if err != nil {
		return report, err
	}
	report = newReport(a.URL, &a.Outcome, firstGate, map[string]string{"link": a.URL})
	report.Select = follow.Select
	return report, nil
}
