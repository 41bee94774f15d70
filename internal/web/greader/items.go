package greader

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/microcosm-cc/bluemonday"

	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// An entry is an item as the API gives it.
type entry struct {
	ID           string   `json:"id"`
	ArrivedMilli int64    `json:"crawlTimeMsec,string"`
	ArrivedMicro int64    `json:"timestampUsec,string"`
	Published    int64    `json:"published"`
	Updated      int64    `json:"updated"`
	Title        string   `json:"title"`
	Author       string   `json:"author"`
	Canonical    []link   `json:"canonical"`
	Alternate    []link   `json:"alternate"`
	Enclosures   []link   `json:"enclosure,omitempty"`
	Categories   []string `json:"categories"`
	// Summary holds the whole text, as in FreshRSS. Every app reads it.
	Summary struct {
		Content string `json:"content"`
	} `json:"summary"`
	Origin origin `json:"origin"`
}

type link struct {
	Rel    string `json:"-" xml:"rel,attr"`
	Href   string `json:"href" xml:"href,attr"`
	Type   string `json:"type,omitempty" xml:"type,attr,omitempty"`
	Length int64  `json:"length,omitempty" xml:"length,attr,omitempty"`
}

type origin struct {
	Stream  string `json:"streamId"`
	Title   string `json:"title"`
	HTMLURL string `json:"htmlUrl"`
}

// newSanitizer removes scripts and styles. Apps show the text in a web view, and expect the server to have done so.
func newSanitizer() *bluemonday.Policy {
	p := bluemonday.UGCPolicy()
	p.RequireNoFollowOnLinks(false)
	p.AllowRelativeURLs(true)
	p.AllowDataURIImages()
	p.AllowAttrs("src", "controls", "type").OnElements("audio", "video", "source")
	p.AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol")
	p.AllowElements("kbd", "audio", "video")
	p.AllowAttrs("src", "width", "height").OnElements("iframe")
	p.AllowIFrames(bluemonday.SandboxAllowScripts, bluemonday.SandboxAllowSameOrigin)
	return p
}

func (a *api) entries(ctx context.Context, items []storage.Item) ([]entry, error) {
	entries, feeds := []entry{}, map[storage.FeedID]storage.Feed{}
	for _, item := range items {
		feed, known := feeds[item.FeedID]
		if !known {
			var err error
			if feed, err = service.Get(ctx, a.Service, service.Feed{ID: item.FeedID}); err != nil && !errors.Is(err, storage.ErrNotFound) {
				return nil, err
			}
			feeds[item.FeedID] = feed
		}
		entries = append(entries, a.entryOf(item, feed))
	}
	return entries, nil
}

func (a *api) entryOf(item storage.Item, feed storage.Feed) entry {
	// Some apps fail on an item with no link.
	links := []link{{Rel: "alternate", Href: cmp.Or(item.Link, feed.Site, feed.URL), Type: "text/html"}}
	e := entry{
		ID: longItemID(item.Seq), ArrivedMilli: item.FirstSeen.UnixMilli(), ArrivedMicro: item.FirstSeen.UnixMicro(),
		Published: item.Date.Unix(), Updated: max(item.Date.Unix(), item.Updated.Unix()),
		Title: item.Title, Author: strings.Join(item.Authors, ", "), Canonical: links, Alternate: links,
		Categories: []string{readingList}, Origin: origin{feedStream(item.FeedID), feed.Label(), cmp.Or(feed.Site, feed.URL)},
	}
	e.Summary.Content = a.sanitizer.Sanitize(export.ItemMarkup(item))
	for _, file := range item.Enclosures {
		e.Enclosures = append(e.Enclosures, link{"enclosure", file.URL, file.Type, file.Length})
	}
	for _, tag := range feed.Tags {
		e.Categories = append(e.Categories, labelPrefix+tag)
	}
	if item.Read {
		e.Categories = append(e.Categories, readState)
	}
	if item.Starred {
		e.Categories = append(e.Categories, starred)
	}
	return e
}

func (a *api) sendItems(w http.ResponseWriter, r *http.Request, items []storage.Item, continuation string) error {
	entries, err := a.entries(r.Context(), items)
	if err != nil {
		return err
	}
	return request.SendJSON(w, http.StatusOK, struct {
		ID           string  `json:"id"`
		Updated      int64   `json:"updated"`
		Items        []entry `json:"items"`
		Continuation string  `json:"continuation,omitempty"`
	}{cmp.Or(r.Form.Get("s"), readingList), time.Now().Unix(), entries, continuation})
}

type atomFeed struct {
	XMLName      xml.Name    `xml:"http://www.w3.org/2005/Atom feed"`
	ID           string      `xml:"id"`
	Title        string      `xml:"title"`
	Updated      time.Time   `xml:"updated"`
	Continuation string      `xml:"http://www.google.com/schemas/reader/atom/ continuation,omitempty"`
	Entries      []atomEntry `xml:"entry"`
}

type atomEntry struct {
	ID         string         `xml:"id"`
	Title      string         `xml:"title"`
	Published  time.Time      `xml:"published"`
	Updated    time.Time      `xml:"updated"`
	Author     string         `xml:"author>name"`
	Links      []link         `xml:"link"`
	Categories []atomCategory `xml:"category"`
	Content    struct {
		Type string `xml:"type,attr"`
		HTML string `xml:",chardata"`
	} `xml:"content"`
}

type atomCategory struct {
	Scheme string `xml:"scheme,attr"`
	Term   string `xml:"term,attr"`
	Label  string `xml:"label,attr"`
}

// streamAtom gives a stream as Atom, which newsboat reads. It takes an item's state from the labels "read" and "fresh".
func (a *api) streamAtom(w http.ResponseWriter, r *http.Request) error {
	items, continuation, err := a.readStream(r, maxContents, true)
	if err != nil {
		return err
	}
	entries, err := a.entries(r.Context(), items)
	if err != nil {
		return err
	}
	stream := r.Form.Get("s")
	feed := atomFeed{ID: "tag:google.com,2005:reader/" + stream, Title: path.Base(stream), Updated: time.Now().UTC().Truncate(time.Second), Continuation: continuation}
	for i, e := range entries {
		if strings.HasPrefix(stream, feedPrefix) {
			feed.Title = e.Origin.Title
		}
		atom := atomEntry{
			ID: e.ID, Title: e.Title, Published: time.Unix(e.Published, 0).UTC(), Updated: time.Unix(e.Updated, 0).UTC(),
			Author: cmp.Or(e.Author, e.Origin.Title), Links: append(e.Alternate, e.Enclosures...),
		}
		atom.Content.Type, atom.Content.HTML = "html", e.Summary.Content
		if !items[i].Read {
			e.Categories = append(e.Categories, statePrefix+"com.google/fresh")
		}
		for _, term := range e.Categories {
			// A tag named "read" would pass for the state.
			if strings.HasPrefix(term, statePrefix) {
				atom.Categories = append(atom.Categories, atomCategory{"http://www.google.com/reader/", term, path.Base(term)})
			}
		}
		feed.Entries = append(feed.Entries, atom)
	}
	body, err := xml.Marshal(feed)
	if err != nil {
		return err
	}
	return request.Send(w, http.StatusOK, "application/atom+xml; charset=utf-8", append([]byte(xml.Header), body...))
}
