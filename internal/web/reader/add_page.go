package reader

import (
	"context"
	"errors"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const previewedItems = 10

// A pagePreview offers the ways to follow a page itself, and shows what its list gives.
type pagePreview struct {
	// Select is the list's selector. FoundSelect is the one that was found for it, if the user gave none.
	Select, FoundSelect string
	// Chosen says that the user asked for the page, so its sitemap is not offered.
	Chosen bool
	Items  []previewItem
	Count  int
	// Problem says why there are no items.
	Problem string
}

type previewItem struct{ Title, Link, Date, Summary string }

// readSelector reads the parameter "select". It returns "" for the selector that the preview found, unchanged.
func readSelector(r *request.Request) string {
	selector := r.Text("select")
	if err := (document.Selection{Select: selector}).Validate(); err != nil {
		r.Refuse("select", "must be a CSS selector, such as li.post")
	}
	if selector == r.Text("found") {
		return ""
	}
	return selector
}

// readFollow reads how a form wants a page followed.
func readFollow(r *request.Request) storage.Follow {
	follow := storage.Follow{Mode: request.Choice(r, "follow", storage.FollowList, storage.FollowWatch), Select: readSelector(r)}
	if follow.Mode == "" && follow.Select != "" {
		follow.Mode = storage.FollowList
	}
	return follow
}

// previewPage reads a page's list.
func (s *site) previewPage(r *request.Request, p *addPage, selector string) error {
	var report crawler.CheckReport
	err := s.fetches.Do(r.Context(), func(ctx context.Context) (err error) {
		report, err = service.Run(ctx, s.Service, service.CheckList{Options: crawler.CheckListOptions{URL: p.URL, Select: selector, Untrusted: true}}, nil)
		return err
	})
	if errors.Is(err, request.ErrSlow) {
		report.Detail, err = "the site is too slow for a preview", nil
	}
	p.Page = &pagePreview{Select: selector, Count: len(report.Entries)}
	if selector == "" {
		p.Page.Select, p.Page.FoundSelect = report.Select, report.Select
	}
	if len(report.Entries) == 0 {
		p.Page.Problem = report.Detail
	}
	for _, entry := range report.Entries[:min(len(report.Entries), previewedItems)] {
		item := previewItem{Title: view.Shorten(entry.Title, maxLabel), Link: entry.Link, Summary: view.Shorten(document.PlainText(entry.Summary), maxLabel)}
		if !entry.Published.IsZero() {
			item.Date = entry.Published.Format("2 Jan 2006")
		}
		p.Page.Items = append(p.Page.Items, item)
	}
	return err
}
