package lists

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// maxFolderTags is how many of the folders around a feed become its tags,
// counted from the innermost.
const maxFolderTags = 16

// isOPML reports whether text starts with markup whose first element is OPML's.
func isOPML(text string) bool {
	tokens := html.NewTokenizer(strings.NewReader(text))
	for {
		switch tokens.Next() {
		case html.ErrorToken:
			return false
		case html.TextToken: // Junk may come first, but not the lines of a list.
			if raw := string(tokens.Raw()); startsAsList(raw) || strings.Contains(raw, "://") {
				return false
			}
		case html.StartTagToken, html.SelfClosingTagToken:
			switch name, _ := tokens.TagName(); string(name) {
			case "opml", "outline":
				return true
			case "br", "b": // as in a PHP warning
			default:
				return false
			}
		}
	}
}

// opmlReader follows an OPML file's outlines. It uses the HTML tokenizer since
// many readers export files that are not well formed.
type opmlReader struct {
	list    *builder
	line    int
	folders []string // one for each open outline; empty if that is a feed
}

func readOPML(text string, list *builder) error {
	reader := opmlReader{list: list, line: 1}
	tokens := html.NewTokenizer(strings.NewReader(text))
	tokens.AllowCDATA(true)
	closed := false
	for {
		kind := tokens.Next()
		raw := string(tokens.Raw())
		tokens.NextIsNotRawText()
		name, _ := tokens.TagName()
		switch tag := string(name); {
		case kind == html.ErrorToken && closed && !strings.Contains(raw, "<outline"):
			return nil
		case kind == html.ErrorToken:
			return errors.New("the OPML file is cut off before its </opml>: export or download it again")
		case kind == html.CommentToken:
		case tag == "outline" && kind == html.EndTagToken:
			reader.folders = reader.folders[:max(len(reader.folders)-1, 0)]
		case tag == "outline":
			closed = false
			if !reader.outline(raw) {
				return reader.damaged()
			}
		case tag == "opml":
			closed, reader.folders = kind != html.StartTagToken, nil
		case countAddresses(raw) > 0:
			return reader.damaged()
		}
		reader.line += strings.Count(raw, "\n")
	}
}

func (r *opmlReader) damaged() error {
	return fmt.Errorf("line %d: an OPML outline is too damaged to read: look for a stray or missing quote, < or >", r.line)
}

// countAddresses counts what look like xmlUrl attributes, so that none is lost
// unnoticed when broken quoting makes the tokenizer misjudge a tag's end.
func countAddresses(raw string) (count int) {
	for _, after := range strings.Split(strings.TrimRight(strings.ToLower(raw), "/>"), "xmlurl=")[1:] {
		// The quote may instead end a name that happens to end so.
		if after != "" && (after[0] == '"' || after[0] == '\'') && !endsValue(after[1:]) {
			count++
		}
	}
	return count
}

func endsValue(rest string) bool {
	return rest == "" || strings.ContainsRune(xmlSpace, rune(rest[0])) && startsAttribute(rest)
}

// outline reads a start tag, and reports false if a feed in it was unreadable.
func (r *opmlReader) outline(tag string) bool {
	attrs := parseAttributes(tag)
	address, isFeed := attrs.find("xmlurl")
	expected := 0
	if isFeed {
		expected = 1
	}
	if countAddresses(tag) > expected || strings.Contains(address, `="`) {
		return false
	}
	kind := strings.ToLower(attrs.get("type"))
	if address == "" && (kind == "rss" || kind == "atom") {
		address = attrs.get("url")
	}
	label := cmp.Or(collapseSpace(attrs.get("text")), collapseSpace(attrs.get("title")))
	selfClosed := strings.HasSuffix(tag, "/>")
	if address = strings.TrimFunc(address, isBlank); address != "" {
		r.feed(address, label, attrs)
		label = ""
	} else if settings := attrs.get(attrCrawl); settings != "" {
		if crawl, ok := parseCrawl(attrs.get("url"), settings); ok {
			r.list.list.Crawls = append(r.list.list.Crawls, crawl)
		} else {
			r.list.warn(r.line, "skipped: its url or "+attrCrawl+" is wrong")
		}
	} else if selfClosed && (isFeed || kind != "" && kind != "folder" || attrs.get("htmlurl") != "") {
		r.list.skip(r.line)
	}
	if !selfClosed {
		r.folders = append(r.folders, label)
	}
	return true
}

func (r *opmlReader) feed(address, label string, attrs attributes) {
	entry, ok := parseAddress(strings.ReplaceAll(address, " ", "%20"))
	if !ok {
		r.list.skip(r.line)
		return
	}
	if label != address { // A feed with no name is labelled with its address.
		entry.Name = label
	}
	entry.Tags = slices.Concat(r.folders[max(len(r.folders)-maxFolderTags, 0):], splitCategories(attrs.get("category")))
	if color := attrs.get(attrColor); IsColor(color) {
		entry.Color = color
	}
	entry.Hidden = attrs.get(attrHidden) == "true"
	entry.FullText = attrs.get(attrFullText) == "true"
	if mode := storage.RenderMode(attrs.get(attrRender)); mode == storage.RenderAuto || mode == storage.RenderAlways {
		entry.Render, entry.Route = mode, filters.FragmentRoute(address)
	}
	entry.Article = storage.Selection{Select: attrs.get(attrArticle), Drop: attrs.get(attrDrop)}
	if mode := storage.FollowMode(attrs.get(attrFollow)); mode != "" {
		entry.Follow = storage.Follow{Mode: mode, Select: attrs.get(attrSelect), Found: attrs.get(attrFound) == "true"}
	}
	if err := checkSettings(entry); err != nil {
		r.list.list.Skipped++
		r.list.warn(r.line, "skipped: "+err.Error())
		return
	}
	if exact, err := url.ParseQuery(attrs.get(attrExact)); err == nil && exact.Has("name") {
		entry.Name, entry.Tags = exact.Get("name"), exact["tag"]
	}
	r.list.add(entry)
}

func checkSettings(entry Entry) error {
	if mode := entry.Follow.Mode; mode != "" && mode != storage.FollowList && mode != storage.FollowWatch {
		return errors.New(attrFollow + " must be list or watch")
	}
	return cmp.Or(document.Selection{Select: entry.Follow.Select}.Validate(), document.Selection{Select: entry.Article.Select, Drop: entry.Article.Drop}.Validate())
}

// splitCategories reads OPML 2.0's comma-separated categories, each of which is
// a tag or a path such as "/Tech/Go".
func splitCategories(value string) []string {
	var tags []string
	for category := range strings.SplitSeq(value, ",") {
		if category = collapseSpace(category); !strings.HasPrefix(category, "/") {
			tags = append(tags, category)
			continue
		}
		for part := range strings.SplitSeq(category, "/") {
			tags = append(tags, collapseSpace(part))
		}
	}
	return tags
}
