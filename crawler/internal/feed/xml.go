package feed

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/mmcdole/gofeed/atom"
	ext "github.com/mmcdole/gofeed/extensions"
	"github.com/mmcdole/gofeed/rss"
)

func parseXML(src *source, root int, address string) (*Feed, error) {
	doc := mend(src, root, address)
	if src.err != nil {
		return nil, src.err
	}
	read := readRSS
	if doc.isAtom {
		read = readAtom
	}
	feed, channel, items, err := read(doc.copy)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errParser, err)
	}
	if len(items) != len(doc.items) {
		return nil, fmt.Errorf("%w: it read %d of %d items", errParser, len(items), len(doc.items))
	}
	channel.asides = &doc.channel
	for i := range items {
		items[i].asides = &doc.items[i]
	}
	feed.assemble(src, address, channel, items)
	return feed, nil
}

func readRSS(text []byte) (feed *Feed, channel draft, items []draft, err error) {
	parsed, err := new(rss.Parser).Parse(bytes.NewReader(text))
	if err != nil {
		return nil, draft{}, nil, err
	}
	feed = &Feed{Format: "rss", Generator: oneLine(parsed.Generator), TTL: parseTTL(parsed.TTL)}
	channel = rssDraft(parsed.Links, parsed.Extensions)
	channel.authors = nil // a channel's dc:creator does not sign its items

	items = make([]draft, len(parsed.Items))
	for i, item := range parsed.Items {
		d := rssDraft(item.Links, item.Extensions)
		if guid := item.GUID; guid != nil {
			d.guid, d.isPermalink = guid.Value, strings.EqualFold(guid.IsPermalink, "true")
		}
		for _, e := range item.Enclosures {
			d.links = append(d.links, link{rel: "enclosure", href: e.URL, kind: e.Type, length: e.Length})
		}
		for _, category := range item.Categories {
			d.categories = append(d.categories, category.Value)
		}
		items[i] = d
	}
	return feed, channel, items, nil
}

func rssDraft(links []string, extensions ext.Extensions) draft {
	var d draft
	for _, href := range links {
		d.links = append(d.links, link{rel: "alternate", href: href})
	}
	for _, e := range extensions["atom"]["link"] {
		d.links = append(d.links, link{cmp.Or(e.Attrs["rel"], "alternate"), e.Attrs["href"], e.Attrs["type"], e.Attrs["length"]})
	}
	for _, e := range extensions["dc"]["creator"] {
		d.authors = append(d.authors, personName(e.Value))
	}
	d.addMedia(extensions)
	return d
}

func readAtom(text []byte) (feed *Feed, channel draft, items []draft, err error) {
	parsed, err := new(atom.Parser).Parse(bytes.NewReader(text))
	if err != nil {
		return nil, draft{}, nil, err
	}
	feed = &Feed{Format: "atom"}
	if parsed.Generator != nil {
		feed.Generator = oneLine(parsed.Generator.Value)
	}
	items = make([]draft, len(parsed.Entries))
	for i, entry := range parsed.Entries {
		items[i] = atomDraft(entry.Links, entry.Authors, entry.Extensions)
		for _, category := range entry.Categories {
			items[i].categories = append(items[i].categories, category.Term)
		}
	}
	return feed, atomDraft(parsed.Links, parsed.Authors, parsed.Extensions), items, nil
}

func atomDraft(links []*atom.Link, authors []*atom.Person, extensions ext.Extensions) draft {
	var d draft
	for _, l := range links {
		// RFC 4287 section 4.2.7.2 lets a relation be spelt in full.
		rel := strings.TrimPrefix(l.Rel, "http://www.iana.org/assignments/relation/")
		d.links = append(d.links, link{rel, l.Href, l.Type, l.Length})
	}
	for _, author := range authors {
		d.authors = append(d.authors, author.Name)
	}
	d.addMedia(extensions)
	return d
}

// addMedia adds what Media RSS and the iTunes extension say.
func (d *draft) addMedia(extensions ext.Extensions) {
	for _, e := range extensions["media"]["thumbnail"] {
		d.images = append(d.images, e.Attrs["url"])
	}
	for _, e := range extensions["media"]["content"] {
		medium := strings.ToLower(cmp.Or(e.Attrs["medium"], e.Attrs["type"]))
		switch url := e.Attrs["url"]; {
		case strings.Contains(url, "gravatar.com/avatar/"): // WordPress adds the author's to each post
		case isImage(medium, url):
			d.images = append(d.images, url)
		case medium == "", strings.HasPrefix(medium, "audio"), strings.HasPrefix(medium, "video"):
			d.links = append(d.links, link{"media", url, e.Attrs["type"], e.Attrs["fileSize"]})
		}
	}
	for _, e := range extensions["itunes"]["image"] {
		d.images = append(d.images, e.Attrs["href"])
	}
	if authors := extensions["itunes"]["author"]; len(d.authors) == 0 && len(authors) > 0 {
		d.authors = []string{authors[0].Value}
	}
}

// personName returns the name in RSS's "address (Name)", or else all of s.
func personName(s string) string {
	address, name, ok := strings.Cut(s, " (")
	if ok && len(name) > 1 && strings.HasSuffix(name, ")") && strings.Contains(address, "@") && !strings.Contains(address, " ") {
		return name[:len(name)-1]
	}
	return s
}

func parseTTL(minutes string) time.Duration {
	const year = 365 * 24 * 60
	n, err := strconv.ParseUint(minutes, 10, 64)
	if err != nil {
		return 0
	}
	return time.Duration(min(n, year)) * time.Minute
}
