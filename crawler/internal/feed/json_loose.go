package feed

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"strconv"

	jsonfeed "github.com/mmcdole/gofeed/json"
)

const notAnItem = "an item that is not an object"

// A looseObject is a JSON object whose members may have any type.
type looseObject map[string]json.RawMessage

// parseLooseJSON reads valid JSON whose types gofeed refuses. A value is
// coerced where its meaning is plain, and otherwise costs only its own field.
func parseLooseJSON(src *source, text []byte) (*jsonfeed.Feed, error) {
	o := asObject(text)
	feed := &jsonfeed.Feed{
		Version:     o.text("version"),
		Title:       o.text("title"),
		HomePageURL: o.text("home_page_url"),
		FeedURL:     o.text("feed_url"),
		NextURL:     o.text("next_url"),
		Icon:        o.text("icon"),
		Favicon:     o.text("favicon"),
		Authors:     o.authors(),
		Expired:     string(o["expired"]) == "true" || o.text("expired") == "true",
	}
	items := o["items"]
	if len(items) > 0 && bytes.IndexByte([]byte("[{n"), items[0]) < 0 {
		return nil, errors.New(`"items" is not a list`)
	}
	for _, raw := range asList(items) {
		if item := asObject(raw); item != nil {
			feed.Items = append(feed.Items, item.item())
		} else {
			src.note(-1, notAnItem)
		}
	}
	return feed, nil
}

func (o looseObject) item() *jsonfeed.Item {
	item := &jsonfeed.Item{
		ID:            o.text("id"),
		URL:           o.text("url"),
		ExternalURL:   o.text("external_url"),
		Title:         o.text("title"),
		ContentHTML:   o.text("content_html"),
		ContentText:   o.text("content_text"),
		Summary:       o.text("summary"),
		Image:         o.text("image"),
		BannerImage:   o.text("banner_image"),
		DatePublished: o.text("date_published"),
		DateModified:  o.text("date_modified"),
		Authors:       o.authors(),
	}
	// An id of any type must read as gofeed reads it, whatever its neighbours are.
	if id := o["id"]; len(id) > 0 && id[0] != '"' && string(id) != "null" {
		item.ID = string(id)
	}
	for _, tag := range asList(o["tags"]) {
		item.Tags = append(item.Tags, asText(tag))
	}
	var attachments []jsonfeed.Attachments
	for _, raw := range asList(o["attachments"]) {
		a := asObject(raw)
		size, _ := strconv.ParseInt(a.text("size_in_bytes"), 10, 64) // unreadable is unknown
		attachments = append(attachments, jsonfeed.Attachments{URL: cmp.Or(a.text("url"), asText(raw)), MimeType: a.text("mime_type"), SizeInBytes: size})
	}
	item.Attachments = &attachments
	return item
}

func (o looseObject) text(name string) string { return asText(o[name]) }

func (o looseObject) authors() []*jsonfeed.Author {
	list := asList(o["authors"])
	if len(list) == 0 {
		list = asList(o["author"])
	}
	var authors []*jsonfeed.Author
	for _, raw := range list {
		authors = append(authors, &jsonfeed.Author{Name: asText(raw)})
	}
	return authors
}

func asObject(raw json.RawMessage) looseObject {
	var o looseObject
	if json.Unmarshal(raw, &o) != nil {
		return nil
	}
	return o
}

// asText reads a string or a number, alone or wrapped in a list or an object.
func asText(raw json.RawMessage) string {
	if list := asList(raw); len(list) > 0 {
		raw = list[0]
	}
	o := asObject(raw)
	return cmp.Or(asScalar(raw), asScalar(o["name"]), asScalar(o["url"]), asScalar(o["rendered"]))
}

func asScalar(raw json.RawMessage) string {
	if len(raw) > 0 && (isDigit(raw[0]) || raw[0] == '-') {
		return string(raw)
	}
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return ""
	}
	return s
}

// asList reads a list, a lone value, or an object of objects, which is how PHP
// writes a list with gaps in it.
func asList(raw json.RawMessage) []json.RawMessage {
	var list []json.RawMessage
	if len(raw) == 0 || json.Unmarshal(raw, &list) == nil {
		return list
	}
	lone := []json.RawMessage{raw}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return lone
	}
	for decoder.More() {
		var value json.RawMessage
		if _, err := decoder.Token(); err != nil || decoder.Decode(&value) != nil || value[0] != '{' {
			return lone
		}
		list = append(list, value)
	}
	return list
}
