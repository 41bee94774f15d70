package report

import (
	"cmp"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/directory"
	"github.com/tiptoe/tiptoe/storage"
)

// Link is the record of `links`.
type Link struct {
	From   string          `json:"from"`
	To     string          `json:"to"`
	Text   *string         `json:"text"`
	State  storage.State   `json:"state"`
	Reason *filters.Reason `json:"reason"`
	Status *int            `json:"status"`
	Detail *string         `json:"detail"`
	Broken bool            `json:"broken"`
}

// OfLink returns a link's record.
func OfLink(l storage.Link) Link {
	return Link{l.From, l.To, Null(l.Text), l.State, Null(l.Reason), Null(l.Status), Null(l.Detail), l.Broken}
}

// Site is the record of `feeds --discovered` and `feeds --suggested`. Its url
// is the feed's or, if none is known, the site's.
type Site struct {
	Feed
	LinkedFrom int      `json:"linked_from"`
	LinkedBy   []string `json:"linked_by"`
	Articles   *int     `json:"articles"`
	Newest     *string  `json:"newest"`
}

// OfSite returns the record of a site that the user does not follow.
func OfSite(e directory.Entry) Site {
	record := Site{OfFeed(e.Feed), e.LinkedFrom, List(e.LinkedBy), Null(e.Articles), Time(e.Newest)}
	record.URL, record.Site = cmp.Or(e.Feed.URL, e.Home), &e.Home
	return record
}
