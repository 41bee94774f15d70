// Package run holds what crawls, polls and the other kinds of run share: the
// parts that they work with, the log of a run, and requests that wait for their answer.
package run

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// An Env is what a run works with. Runs share its parts, and each may have settings of its own.
type Env struct {
	// DB, Writer and Memory are nil for a crawler with no database.
	DB       *storage.DB
	Writer   *writer.Writer
	Memory   *Memory
	Frontier *frontier.Frontier
	Fetcher  *fetch.Fetcher
	// Browser is the program that renders pages, or "" for the one that is installed.
	Browser  string
	Browsers *Browsers
	assets   *assets
	// Now is the clock by which feeds fall due.
	Now func() time.Time

	Rules    *frontier.Rules
	Schedule politeness.Schedule
}

// ReadFile parses a saved document as a worker would a body.
func (e *Env) ReadFile(ctx context.Context, file io.Reader, request fetch.Request) (*fetch.Outcome, error) {
	body, err := fetch.Decompress(file, e.Rules.Settings.MaxBody+1)
	if err != nil {
		return nil, err
	}
	visit, outcome := &fetch.Visit{Request: request, Settings: e.Rules.Settings}, &fetch.Outcome{Header: http.Header{}}
	if outcome.CheckSize(visit, body) && outcome.Sniff(visit, body) {
		e.Fetcher.Route(ctx, visit, outcome, body)
	}
	return outcome, context.Cause(ctx)
}
