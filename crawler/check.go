package crawler

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// A CheckReport says how a document fared at each gate, and what was parsed.
type CheckReport struct {
	// URL is the address at the end of any redirects.
	URL string
	// Gates holds the gates that it met, up to the one that refused it.
	Gates []GateVerdict
	// Reason is empty if it passed them all.
	Reason filters.Reason
	Detail string

	Kind  filters.Kind
	Title string
	// Text is a page's main text.
	Text string
	// Document is a page as it was read, and Content its main content.
	Document *document.Document
	Content  *document.Content
	// Entries are a feed's items, in the document's order.
	Entries []storage.Entry
	// Links counts the links of a page, or the URLs of a sitemap.
	Links int
	// Select is the CSS selector of the list that CheckList read.
	Select string
}

// A GateVerdict is one gate's.
type GateVerdict struct {
	Gate   string
	Passed bool
	Detail string
}

// Check takes an address through every gate, and stores nothing of it.
func (c *Crawler) Check(ctx context.Context, address string) (CheckReport, error) {
	ctx, done := c.operation(ctx)
	defer done()
	from, err := c.trust(address)
	if err != nil {
		return CheckReport{}, err
	}
	a, err := c.env.Get(ctx, run.Task(from.URL+c.config.route(address), fetch.ToRead, ""), from)
	if err != nil {
		return CheckReport{}, err
	}
	passed := map[string]string{
		"link":    a.URL,
		"network": fmt.Sprintf("answered in %d ms", a.Took.Milliseconds()),
		"status":  fmt.Sprintf("HTTP %d", a.Status),
		"type":    a.Header.Get("Content-Type"),
	}
	if a.Robots != nil {
		passed["robots"] = a.Robots.Check(filters.RequestTarget(a.URL)).Rule
	}
	return withContent(ctx, newReport(a.URL, &a.Outcome, "link", passed), &a.Outcome)
}

// CheckFile takes a saved document through the gates that need no network.
// Relative URLs in it resolve against base, which may be empty.
func (c *Crawler) CheckFile(ctx context.Context, file io.Reader, base string) (CheckReport, error) {
	var from run.Address
	if base != "" {
		var err error
		if from, err = run.ParseAddress(base); err != nil {
			return CheckReport{}, err
		}
	}
	outcome, err := c.env.ReadFile(ctx, file, fetch.Request{URL: from.URL, Purpose: fetch.ToRead})
	if err != nil {
		return CheckReport{}, err
	}
	return withContent(ctx, newReport(from.URL, outcome, "size", map[string]string{}), outcome)
}

// withContent adds to the report on a page what reading it gives.
func withContent(ctx context.Context, report CheckReport, o *fetch.Outcome) (_ CheckReport, err error) {
	if o.Page == nil {
		return report, nil
	}
	if report.Document, err = document.Parse(ctx, o.Bytes, report.URL, o.Header.Get("Content-Type")); err != nil {
		return CheckReport{}, err
	}
	report.Content = report.Document.Main()
	report.Text = report.Content.Text()
	return report, nil
}

// newReport lists the gates from firstGate on. passed holds remarks on them, by name.
func newReport(url string, o *fetch.Outcome, firstGate string, passed map[string]string) CheckReport {
	report := CheckReport{URL: url, Reason: o.Reason, Detail: o.Detail, Kind: o.Kind}
	passed["sniff"], passed["parse"] = string(o.Kind), o.Detail
	gates := filters.Gates()
	for _, gate := range gates[slices.IndexFunc(gates, func(g filters.Gate) bool { return g.Name == firstGate }):] {
		if slices.Contains(gate.Reasons, o.Reason) {
			report.Gates = append(report.Gates, GateVerdict{gate.Name, false, o.Detail})
			break
		}
		report.Gates = append(report.Gates, GateVerdict{gate.Name, true, passed[gate.Name]})
	}
	switch {
	case o.Page != nil:
		report.Title, report.Links = o.Page.Title, len(o.Page.Links)
	case o.Feed != nil:
		report.Title, report.Entries = o.Feed.Title, o.Feed.Entries
	case o.Sitemap != nil:
		report.Links = len(o.Sitemap.Entries)
	}
	return report
}

// MainText returns the main text of a stored page, as Check would.
//
// Deprecated: Use [document.Parse] and [document.Document.Main], which also give Markdown and metadata.
func MainText(stored storage.Page, body []byte) (string, error) {
	doc, err := document.Parse(context.Background(), body, stored.URL, stored.Header.Get("Content-Type"))
	if err != nil {
		return "", err
	}
	return doc.Main().Text(), nil
}

// PlainText returns all the text that a reader would see in HTML, such as an
// item's content, with its paragraph breaks.
//
// Deprecated: Use [document.PlainText].
func PlainText(markup string) string { return document.PlainText(markup) }
