package reader

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

func (s *site) exportOPML(w http.ResponseWriter, r *request.Request) error {
	var opml bytes.Buffer
	exporter := export.Exporter{Store: service.NewStore(r.Context(), s.Service), Progress: func() {}, FeedTitles: true}
	if err := exporter.OPML(r.Context(), &opml, s.Title, ""); err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="subscriptions.opml"`)
	return request.Send(w, http.StatusOK, "text/x-opml; charset=utf-8", opml.Bytes())
}

type importResult struct {
	Listed, Added int
	Warnings      []string
	// Fault says why nothing was imported.
	Fault string
}

// importOPML takes a list in any format that -i does, and leaves the fetching to the daemon.
func (s *site) importOPML(w http.ResponseWriter, r *request.Request) error {
	if r.Err != nil {
		return r.Err
	}
	result, err := s.importFile(r)
	if err != nil {
		return err
	}
	// The answer is the page of feeds, and must link as that page does.
	r.Request = r.Clone(r.Context())
	r.URL.Path = "/feeds"
	return s.renderFeeds(w, r, result)
}

func (s *site) importFile(r *request.Request) (*importResult, error) {
	file, header, err := r.FormFile("file")
	if err != nil {
		return &importResult{Fault: "Parameter \"file\" is required: choose an OPML, CSV or text file."}, nil
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	list, err := lists.Parse(data)
	if err != nil {
		return &importResult{Fault: fmt.Sprintf("%s cannot be imported, so nothing was changed: %v.", view.Shorten(header.Filename, maxLabel), err)}, nil
	}
	options := crawler.AddOptions{NoFetch: true}
	for _, entry := range list.Entries {
		subscription := service.SubscriptionOf(entry)
		subscription.Untrusted = true
		known, err := service.Get(r.Context(), s.Service, service.Feed{URL: entry.URL})
		if err != nil && !errors.Is(err, storage.ErrNotFound) {
			return nil, err
		}
		keepUsersEdits(&subscription, known)
		options.Subscriptions = append(options.Subscriptions, subscription)
	}
	if slices.ContainsFunc(list.Entries, func(entry lists.Entry) bool { return entry.Login != nil }) {
		list.Warnings = append(list.Warnings, "passwords in addresses were left out: `tiptoe add -i FILE` keeps them")
	}
	for _, crawl := range list.Crawls {
		if _, err := service.Apply(r.Context(), s.Service, service.PlanOf(crawl, true)); err != nil {
			return nil, err
		}
		list.Warnings = append(list.Warnings, "a crawl of "+crawl.Seed.URL+" is now scheduled; the crawl view lists it")
	}
	summary, err := service.Run(r.Context(), s.Service, service.Add{Options: options}, nil)
	return &importResult{Listed: len(list.Entries), Added: summary.Added, Warnings: list.Warnings}, err
}

// keepUsersEdits lets an import fill in only what a subscription lacks.
func keepUsersEdits(s *crawler.Subscription, known storage.Feed) {
	if !known.Subscribed {
		return
	}
	s.Name, s.Color, s.Hidden = cmp.Or(known.Name, s.Name), cmp.Or(known.Color, s.Color), nil
	s.Follow = cmp.Or(known.Follow, s.Follow)
	if known.Article != (storage.Selection{}) {
		s.Article = nil
	}
	if len(known.Tags) > 0 {
		s.Tags = nil
	}
}
