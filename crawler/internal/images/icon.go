// Package images finds the icons of feeds and the thumbnails of items.
package images

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// An icon, or the lack of one, is trusted for this long.
	iconLife   = 7 * 24 * time.Hour
	noIconLife = 24 * time.Hour
	// maxIconLinks bounds the icon links of one page that are tried.
	maxIconLinks = 4
)

// An IconQuery asks for the icon of a stored feed. Known is the one that the caller has been using.
type IconQuery struct{ Feed, Known string }

// FindIcons returns an icon for each query, and stores it with its feed. Unless
// force is set, one that was found lately is not looked for again.
func FindIcons(ctx context.Context, env *run.Env, queries []IconQuery, force bool) ([]storage.Icon, error) {
	feeds, icons := make([]storage.Feed, len(queries)), make([]storage.Icon, len(queries))
	for i, query := range queries {
		var err error
		if feeds[i], err = env.DB.Feed(query.Feed); err != nil {
			return nil, err
		}
		env.Trust(run.AddressOf(feeds[i]))
	}
	images := &imageProbes{env: env, probes: map[string]func() (run.Answer, error){}}
	err := run.Each(ctx, feeds, func(feed storage.Feed) string { return feed.URL }, func(ctx context.Context, i int) error {
		feed := feeds[i]
		if icons[i] = feed.Icon; !force && iconIsFresh(feed, env.Now()) {
			return nil
		}
		s := iconSearch{images: images, icon: storage.Icon{Image: feed.Image, Site: feed.Site}}
		s.known, _ = filters.Clean(cmp.Or(feed.Icon.URL, queries[i].Known))
		if err := s.find(ctx, feed); err != nil {
			return err
		}
		s.icon.CheckedAt = env.Now()
		icons[i] = s.icon
		return env.Writer.Do(ctx, 0, func(tx *storage.Tx) {
			if current, ok := tx.Feed(feed.URL); ok {
				current.Icon = s.icon
				tx.PutFeed(current)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return icons, nil
}

// iconIsFresh reports whether a feed's stored icon is still to be trusted.
func iconIsFresh(feed storage.Feed, now time.Time) bool {
	switch icon := feed.Icon; {
	case icon.CheckedAt.After(now), icon.Image != feed.Image, icon.Site != feed.Site, icon.Unsure && feed.LastSuccess.After(icon.CheckedAt):
		return false
	case icon.URL == "":
		return now.Before(icon.CheckedAt.Add(noIconLife))
	default:
		return now.Before(icon.CheckedAt.Add(iconLife))
	}
}

// An iconSearch is the search for one feed's icon.
type iconSearch struct {
	images *imageProbes
	known  string
	icon   storage.Icon
}

func (s *iconSearch) find(ctx context.Context, feed storage.Feed) error {
	if found, err := s.try(ctx, true, feed.Image); found || err != nil {
		return err
	}
	home, err := homePage(ctx, s.images.env, feed)
	if err != nil {
		return err
	}
	var offered []string
	switch {
	case home.Page != nil:
		links := home.Page.Icons
		offered = slices.Concat(links[:min(len(links), maxIconLinks)], []string{home.Page.Image})
	case home.Transient():
		// The page may well still name the icon that is known.
		offered, s.icon.Unsure = []string{s.known}, true
	}
	if found, err := s.try(ctx, true, offered...); found || err != nil {
		return err
	}
	_, err = s.try(ctx, false, filters.Origin(home.URL)+"/favicon.ico")
	return err
}

// try takes the first of the addresses that will do. One that was only
// guessed, not offered, is no problem if it is missing.
func (s *iconSearch) try(ctx context.Context, offered bool, addresses ...string) (found bool, err error) {
	for _, address := range addresses {
		url, ok := filters.Clean(address)
		if !ok {
			continue
		}
		a, err := s.images.probe(ctx, url)
		if err != nil {
			return false, err
		}
		if a.Reason != "" && (offered || a.Transient()) {
			s.icon.Problem = cmp.Or(s.icon.Problem, fmt.Sprintf("%s: %s: %s", url, a.Reason, a.Detail))
			s.icon.Unsure = s.icon.Unsure || a.Transient()
		}
		if a.Reason == "" || a.Transient() && url == s.known {
			s.icon.URL = url
			return true, nil
		}
	}
	return false, nil
}

// homePage fetches the site that a feed names, or else the root of its own.
func homePage(ctx context.Context, env *run.Env, feed storage.Feed) (run.Answer, error) {
	site, ok := filters.Clean(feed.Site)
	if !ok || site == feed.URL {
		site = filters.Origin(feed.URL) + "/"
	}
	task := run.Task(site, fetch.ToFindFeeds, "")
	task.Optional = true // An icon is not worth waiting out a pause.
	return env.Get(ctx, task, run.AddressOf(feed))
}

// imageProbes asks for each image once, however many feeds share it.
type imageProbes struct {
	env    *run.Env
	mu     sync.Mutex
	probes map[string]func() (run.Answer, error)
}

// probe reads the start of an image, and refuses anything else. It sends no
// login, as those who are shown the image will have none.
func (p *imageProbes) probe(ctx context.Context, url string) (run.Answer, error) {
	p.mu.Lock()
	if p.probes[url] == nil {
		p.probes[url] = sync.OnceValues(func() (run.Answer, error) {
			task := run.Task(url, fetch.AsPrefix, "")
			task.MaxBody, task.Optional = imageSniffLen, true
			a, err := p.env.Get(ctx, task, run.Address{URL: url})
			if err != nil {
				return a, err
			}
			result := *a.Result
			if result.Reason == "" && !isImage(result.Bytes) {
				result.Reason, result.Detail = filters.ContentType, fmt.Sprintf("not an image; the body starts %.24q", result.Bytes)
			}
			result.Bytes, a.Result = nil, &result
			return a, nil
		})
	}
	once := p.probes[url]
	p.mu.Unlock()
	return once()
}
