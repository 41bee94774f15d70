package reader

import (
	"bytes"
	"io"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
)

func (s *site) exportOPML(w http.ResponseWriter, r *request.Request) error {
	var opml bytes.Buffer
	exporter := export.Exporter{Store: service.NewStore(r.Context(), s.Service), Progress: func() {}}
	if err := exporter.OPML(r.Context(), &opml, s.Title, ""); err != nil {
		return err
	}
	w.Header().Set("Content-Disposition", `attachment; filename="subscriptions.opml"`)
	return request.Send(w, http.StatusOK, "text/x-opml; charset=utf-8", opml.Bytes())
}

type importResult struct {
	Listed, Added int
	Warnings      []string
}

// importOPML takes a list in any format that -i does, and leaves the fetching to the daemon.
func (s *site) importOPML(w http.ResponseWriter, r *request.Request) error {
	if r.Err != nil {
		return r.Err
	}
	file, _, err := r.FormFile("file")
	if err != nil {
		return request.BadRequest("Parameter \"file\" is required: choose an OPML, CSV or text file.")
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return err
	}
	list, err := lists.Parse(data)
	if err != nil {
		return request.BadRequest("The file cannot be imported, so nothing was changed: %v.", err)
	}
	options := crawler.AddOptions{NoFetch: true}
	for _, entry := range list.Entries {
		subscription := crawler.Subscription{URL: entry.URL, Name: entry.Name, Color: entry.Color, Tags: entry.Tags, Untrusted: true}
		subscription.FullText, subscription.Follow, subscription.Imported = entry.FullText, entry.Follow, true
		if entry.Hidden {
			subscription.Hidden = &entry.Hidden
		}
		options.Subscriptions = append(options.Subscriptions, subscription)
	}
	if slices.ContainsFunc(list.Entries, func(entry lists.Entry) bool { return entry.Login != nil }) {
		list.Warnings = append(list.Warnings, "passwords in addresses were left out: `tiptoe add -i FILE` keeps them")
	}
	summary, err := service.Run(r.Context(), s.Service, service.Add{Options: options}, nil)
	if err != nil {
		return err
	}
	// The answer is the page of feeds, and must link as that page does.
	r.Request = r.Clone(r.Context())
	r.URL.Path = "/feeds"
	return s.renderFeeds(w, r, &importResult{len(list.Entries), summary.Added, list.Warnings})
}
