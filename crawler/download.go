package crawler

import (
	"context"
	"fmt"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
)

// A RefusedError says which gate stopped a URL.
type RefusedError struct {
	URL    string
	Reason filters.Reason
	Detail string
	// Status is the HTTP status, if there was an answer.
	Status int
}

func (e *RefusedError) Error() string { return fmt.Sprintf("%s: %s: %s", e.URL, e.Reason, e.Detail) }

// Download returns the body at an address that the user named, whatever its
// type. That is not crawling, so robots.txt does not apply, but the pace does.
// If another gate stops it, the error is a [*RefusedError].
func (c *Crawler) Download(ctx context.Context, address string) ([]byte, error) {
	ctx, done := c.operation(ctx)
	defer done()
	from, err := c.trust(address)
	if err != nil {
		return nil, err
	}
	task := run.Task(from.URL, fetch.AsBytes, "")
	task.IgnoreRobots = true
	a, err := c.env.Get(ctx, task, from)
	if err != nil {
		return nil, err
	}
	if a.Reason != "" {
		return nil, &RefusedError{from.URL, a.Reason, a.Detail, a.Status}
	}
	return a.Bytes, nil
}

// trust reads an address that the user named.
func (c *Crawler) trust(typed string) (run.Address, error) {
	address, err := run.ParseAddress(typed)
	if err == nil {
		c.env.Trust(address)
	}
	return address, err
}
