// Package service holds every query and command once. The command line, the
// socket, the web pages and the API all call it.
//
// A request is a struct of parameters with one method, whose name says its
// kind: a [Query], a [List], a [Command] or a [Job]. It runs in the process that
// has the database open, so its fields and results must be plain data.
package service

import (
	"context"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/storage"
)

// A Service answers requests on an open database.
type Service struct {
	DB *storage.DB
	// Crawler is nil unless this process fetches.
	Crawler *crawler.Crawler
	// Index is nil unless this process keeps the search index up to date.
	Index *Index
	// Observer is nil unless this process is a server.
	Observer Observer

	crawls runningCrawls
}

// An Observer is told what requests change, so that it can start the
// background work that follows. Its methods must not wait.
type Observer interface {
	// BeginPoll is called before an Add or a Poll, with the subscriptions that
	// it names. onFeed is given each result, and end the summary.
	BeginPoll([]crawler.Subscription) (onFeed func(crawler.PollResult), end func(crawler.PollSummary))
	FeedsChanged()
	ItemsChanged()
	// IsListed reports whether a list that the server follows names an address.
	IsListed(address string) bool
	SchedulesChanged()
	// WantThumbnails is given items that are being shown without their thumbnails.
	WantThumbnails([]storage.Item)
}

// Do implements [Client].
func (s *Service) Do(ctx context.Context, call Call) error { return call.Local(ctx, s) }

// Path implements [Client].
func (s *Service) Path() string { return s.DB.Path() }

func (s *Service) observer() Observer {
	if s.Observer == nil {
		return noObserver{}
	}
	return s.Observer
}

type noObserver struct{}

func (noObserver) BeginPoll([]crawler.Subscription) (func(crawler.PollResult), func(crawler.PollSummary)) {
	return func(crawler.PollResult) {}, func(crawler.PollSummary) {}
}
func (noObserver) IsListed(string) bool          { return false }
func (noObserver) FeedsChanged()                 {}
func (noObserver) SchedulesChanged()             {}
func (noObserver) ItemsChanged()                 {}
func (noObserver) WantThumbnails([]storage.Item) {}

// A Log takes messages for the person who runs a server.
type Log interface {
	Note(format string, args ...any)
	Warn(format string, args ...any)
}
