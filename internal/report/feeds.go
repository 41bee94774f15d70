package report

import (
	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// Feed is the record of `feeds`.
type Feed struct {
	URL            string              `json:"url"`
	Title          *string             `json:"title"`
	Site           *string             `json:"site"`
	Format         *string             `json:"format"`
	Subscribed     bool                `json:"subscribed"`
	Name           *string             `json:"name"`
	Tags           []string            `json:"tags"`
	Color          *string             `json:"color"`
	Hidden         bool                `json:"hidden"`
	FullText       bool                `json:"full_text"`
	FullTextSelect *string             `json:"full_text_select"`
	FullTextDrop   *string             `json:"full_text_drop"`
	LoadMedia      bool                `json:"load_media"`
	Render         *storage.RenderMode `json:"render"`
	Select         *string             `json:"select"`
	Items          int64               `json:"items"`
	Unread         int64               `json:"unread"`
	Status         *storage.PollStatus `json:"status"`
	Reason         *filters.Reason     `json:"reason"`
	Detail         *string             `json:"detail"`
	LastPoll       *string             `json:"last_poll"`
	LastSuccess    *string             `json:"last_success"`
	NextPoll       *string             `json:"next_poll"`
}

// OfFeed returns a feed's record.
func OfFeed(f storage.Feed) Feed {
	record := Feed{
		URL: f.URL, Title: Null(f.Title), Site: Null(f.Site), Format: Null(f.Format),
		Subscribed: f.Subscribed, Name: Null(f.Name), Tags: List(f.Tags), Color: Null(f.Color), Hidden: f.Hidden, FullText: f.FullText,
		FullTextSelect: Null(f.Article.Select), FullTextDrop: Null(f.Article.Drop),
		LoadMedia: f.LoadMedia, Render: Null(f.Render.Mode), Select: Null(f.Follow.Select), Items: f.Items, Unread: f.Unread, Status: Null(f.Status), Reason: Null(f.Reason), Detail: Null(f.Detail),
		LastPoll: Time(f.LastPoll), LastSuccess: Time(f.LastSuccess),
	}
	if f.Subscribed {
		record.NextPoll = Time(f.NextPoll)
	}
	return record
}

// Entry is an item as its feed states it, as `check` prints it.
type Entry struct {
	ID         *string          `json:"id"`
	IDSource   storage.IDSource `json:"id_source"`
	Title      *string          `json:"title"`
	Link       *string          `json:"link"`
	Summary    *string          `json:"summary"`
	Content    *string          `json:"content"`
	Published  *string          `json:"published"`
	Updated    *string          `json:"updated"`
	Authors    []string         `json:"authors"`
	Categories []string         `json:"categories"`
	Enclosures []Enclosure      `json:"enclosures"`
	Image      *string          `json:"image"`
}

// Enclosure is a file attached to an item.
type Enclosure struct {
	URL    string  `json:"url"`
	Type   *string `json:"type"`
	Length *int64  `json:"length"`
}

func ofEntry(e storage.Entry) Entry {
	return Entry{
		ID: Null(e.ID), IDSource: e.IDSource, Title: Null(e.Title), Link: Null(e.Link), Summary: Null(e.Summary), Content: Null(e.Content),
		Published: Time(e.Published), Updated: Time(e.Updated), Authors: List(e.Authors), Categories: List(e.Categories), Image: Null(e.Image),
		Enclosures: each(e.Enclosures, func(e storage.Enclosure) Enclosure { return Enclosure{e.URL, Null(e.Type), Null(e.Length)} }),
	}
}

// Item is the record of `items`.
type Item struct {
	Seq  uint64 `json:"seq"`
	Feed string `json:"feed"`
	Entry
	Text      *string  `json:"text"`
	Signals   []string `json:"signals"`
	FirstSeen *string  `json:"first_seen"`
	Revision  int      `json:"revision"`
	Read      bool     `json:"read"`
	Starred   bool     `json:"starred"`
}

// OfItem returns an item's record.
func OfItem(i storage.Item) Item {
	return Item{i.Seq, i.Feed, ofEntry(i.Entry), Null(i.Article.Text), List(i.Article.Signals()), Time(i.FirstSeen), i.Revision, i.Read, i.Starred}
}

// Poll is the record of `poll`, `add` and `ingest`.
type Poll struct {
	Feed       string             `json:"feed"`
	Status     storage.PollStatus `json:"status"`
	Reason     *filters.Reason    `json:"reason"`
	Detail     *string            `json:"detail"`
	New        int                `json:"new"`
	Updated    int                `json:"updated"`
	Duplicates int                `json:"duplicates"`
	Rejected   int                `json:"rejected"`
}

// OfPoll returns the record of one feed's poll.
func OfPoll(r crawler.PollResult) Poll {
	return Poll{r.Feed.URL, r.Feed.Status, Null(r.Feed.Reason), Null(r.Feed.Detail), len(r.New), r.Updated, r.Duplicates, r.Rejected}
}

// Found is the record of `discover`.
type Found struct {
	Site   string      `json:"site"`
	URL    string      `json:"url"`
	Title  *string     `json:"title"`
	Format string      `json:"format"`
	Items  int         `json:"items"`
	Via    crawler.Via `json:"via"`
}

// OfFound returns the record of a feed that was found at a site.
func OfFound(site string, f crawler.FoundFeed) Found {
	return Found{site, f.URL, Null(f.Title), f.Format, f.Items, f.Via}
}

// Check is the record of `check`.
type Check struct {
	OK     bool            `json:"ok"`
	URL    *string         `json:"url"`
	Kind   *filters.Kind   `json:"kind"`
	Reason *filters.Reason `json:"reason"`
	Detail *string         `json:"detail"`
	Gates  []Gate          `json:"gates"`
	Title  *string         `json:"title"`
	Reading
	Items []Entry `json:"items"`
	// Select is the selector of the list that --as-feed read.
	Select *string `json:"select"`
}

// Gate is one gate's verdict.
type Gate struct {
	Gate   string  `json:"gate"`
	OK     bool    `json:"ok"`
	Detail *string `json:"detail"`
}

// OfCheck returns a check's record.
func OfCheck(r crawler.CheckReport) Check {
	return Check{
		OK: r.Reason == "", URL: Null(r.URL), Kind: Null(r.Kind), Reason: Null(r.Reason), Detail: Null(r.Detail),
		Gates: each(r.Gates, func(v crawler.GateVerdict) Gate { return Gate{v.Gate, v.Passed, Null(v.Detail)} }),
		Title: Null(r.Title), Reading: OfReading(r.Document, r.Content), Items: each(r.Entries, ofEntry), Select: Null(r.Select),
	}
}
