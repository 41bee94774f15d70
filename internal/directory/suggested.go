package directory

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/sites"
	"github.com/tiptoe/tiptoe/storage"
)

// maxArticles is how many of the subscriptions' newest articles Suggested reads.
const maxArticles = 10_000

// Suggested returns the sites that the subscriptions' articles link to, and that
// the user does not follow. Those that most subscriptions link to come first, so
// that one blog's footer does not decide, and then those in most articles.
func Suggested(ctx context.Context, db *storage.DB) ([]Entry, error) {
	stored, err := readSites(ctx, db)
	if err != nil || len(stored.ofFeed) == 0 {
		return nil, err
	}
	found, linking, read := map[string]*Entry{}, map[string]map[string]bool{}, 0
	for item, err := range db.Items(ctx, storage.ItemQuery{}) {
		if err != nil {
			return nil, err
		}
		source, subscribed := stored.ofFeed[item.FeedID]
		if !subscribed {
			continue
		}
		for name, home := range linkedSites(item) {
			if stored.followed[name] || sites.IsPlatform(name) {
				continue
			}
			if found[name] == nil {
				known := stored.found[name]
				found[name], linking[name] = &Entry{Name: name, Home: home, Feed: known.Feed, Newest: known.Newest}, map[string]bool{}
			}
			found[name].Articles++
			linking[name][source] = true
		}
		if read++; read == maxArticles {
			break
		}
	}
	entries := make([]Entry, 0, len(found))
	for name, entry := range found {
		entry.setLinks(slices.Sorted(maps.Keys(linking[name])))
		entries = append(entries, *entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.LinkedFrom-a.LinkedFrom, b.Articles-a.Articles, cmp.Compare(a.Name, b.Name))
	})
	return entries, nil
}

// linkedSites returns the home page of each site that an item links to, by name.
// The item's own link counts, since that of a link blog leads elsewhere.
func linkedSites(item storage.Item) map[string]string {
	homes := map[string]string{}
	add := func(address string) {
		clean, ok := filters.Clean(address)
		if !ok {
			return
		}
		if reason, _ := filters.CheckExtension(clean); reason == "" {
			name, home := filters.Site(clean)
			homes[name] = cmp.Or(homes[name], home)
		}
	}
	add(item.Link)
	for _, markup := range []string{item.Content, item.Summary, item.Article.HTML} {
		tokens := html.NewTokenizer(strings.NewReader(markup))
		for tokens.Next() != html.ErrorToken {
			if address, ok := readLink(tokens); ok {
				add(address)
			}
		}
	}
	return homes
}

// readLink returns the address of the current token, if that is a link and no advertisement.
func readLink(tokens *html.Tokenizer) (address string, ok bool) {
	name, more := tokens.TagName()
	for more && string(name) == "a" {
		var key, value []byte
		switch key, value, more = tokens.TagAttr(); string(key) {
		case "href":
			address = string(value)
		case "rel":
			if strings.Contains(string(value), "sponsored") {
				return "", false
			}
		}
	}
	return address, address != ""
}
