package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	jsonfeed "github.com/mmcdole/gofeed/json"

	"github.com/tiptoe/tiptoe/crawler/internal/dates"
)

func parseJSON(src *source, root int, address string) (*Feed, error) {
	if !isBlank(src.text[:root]) {
		src.note(0, leadingJunk)
	}
	text := mendJSON(src, root)
	if src.err != nil {
		return nil, src.err
	}
	parsed, err := new(jsonfeed.Parser).Parse(bytes.NewReader(text))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + strings.Count(src.text[:root], "\n") + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		src.note(-1, fmt.Sprintf("loosely typed JSON (%s)", mistyped.Field[strings.LastIndexByte(mistyped.Field, '.')+1:]))
		parsed, err = parseLooseJSON(src, text)
	}
	if err != nil {
		return nil, err
	}

	if !isJSONFeed(parsed) {
		return nil, ErrNotAFeed
	}

	channel := draft{
		asides:  &asides{base: address, title: oneLine(parsed.Title)},
		authors: authorNames(parsed.Authors, parsed.Author),
		images:  []string{parsed.Icon, parsed.Favicon},
		links:   []link{{rel: "alternate", href: parsed.HomePageURL}, {rel: "self", href: parsed.FeedURL}, {rel: "next", href: parsed.NextURL}},
	}
	items := make([]draft, 0, len(parsed.Items))
	for _, item := range parsed.Items {
		if item == nil {
			src.note(-1, notAnItem)
			continue
		}
		items = append(items, jsonDraft(item, address))
	}
	feed := &Feed{Format: "json", Expired: parsed.Expired}
	feed.assemble(src, address, channel, items)
	return feed, nil
}

// isJSONFeed tells a feed, even one without its version, from the many other
// JSON documents that have a list of "items".
func isJSONFeed(f *jsonfeed.Feed) bool {
	return strings.Contains(f.Version, "jsonfeed") || f.FeedURL != "" || f.HomePageURL != "" ||
		slices.ContainsFunc(f.Items, func(item *jsonfeed.Item) bool {
			return item != nil && (item.ContentHTML != "" || item.ContentText != "" || item.DatePublished != "" ||
				f.Title != "" && item.Title != "" && item.URL != "")
		})
}

func jsonDraft(item *jsonfeed.Item, base string) draft {
	d := draft{
		asides: &asides{
			base:      base,
			title:     oneLine(item.Title),
			published: dates.Parse(item.DatePublished),
			updated:   dates.Parse(item.DateModified),
		},
		guid:       strings.TrimSpace(item.ID),
		authors:    authorNames(item.Authors, item.Author),
		categories: item.Tags,
		images:     []string{item.Image, item.BannerImage},
	}
	d.summary.fill(textToHTML(item.Summary), base)
	if d.content.fill(strings.TrimSpace(item.ContentHTML), base); d.content.html == "" {
		d.content.fill(textToHTML(item.ContentText), base)
	}
	if href := cmp.Or(strings.TrimSpace(item.URL), item.ExternalURL); href != "" {
		d.links = append(d.links, link{rel: "alternate", href: href})
	}
	if item.Attachments != nil {
		for _, a := range *item.Attachments {
			d.links = append(d.links, link{"enclosure", a.URL, a.MimeType, strconv.FormatInt(a.SizeInBytes, 10)})
		}
	}
	return d
}

// authorNames prefers the list of JSON Feed 1.1 to the single author of 1.0.
func authorNames(authors []*jsonfeed.Author, single *jsonfeed.Author) []string {
	if len(authors) == 0 {
		authors = []*jsonfeed.Author{single}
	}
	var names []string
	for _, author := range authors {
		if author != nil {
			names = append(names, author.Name)
		}
	}
	return names
}
