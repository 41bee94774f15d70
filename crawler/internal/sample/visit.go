package sample

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/sites"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// maxAddresses is how many addresses of one site are tried, besides its robots.txt.
	maxAddresses = 9
	// maxLinkedFeeds is how many of the feeds that a page names are tried.
	maxLinkedFeeds = 3
)

// A visit is the sampling of one site.
type visit struct {
	run *Run
	*site
	// tried holds what each address gave.
	tried map[string]document
	// hasPage says that a page of the run's limit is set aside for it.
	hasPage bool
	// held and limited say that it is unfinished: its host is paused, or the run has all its pages.
	held, limited bool
	// found holds the other sites that it links to.
	found map[string]*site
}

// A document is what an address gave, after its redirects.
type document struct {
	storage.URL
	page *fetch.Page
	// body is set for a blogroll in OPML.
	body []byte
}

func (v *visit) sample(ctx context.Context) error {
	v.tried, v.found = map[string]document{}, map[string]*site{}
	defer func() {
		if v.hasPage {
			v.run.returnPage()
		}
	}()
	home, err := v.get(ctx, v.home, v.referrer, fetch.ToStore, "")
	if err == nil && home.page != nil && home.page.Forward != "" && len(home.page.Feeds) == 0 {
		var target document
		if target, err = v.get(ctx, home.page.Forward, home.URL, fetch.ToStore, ""); target.page != nil {
			home = target
		}
	}
	if err != nil {
		return err
	}
	if v.result = home.URL; home.page != nil {
		v.name, _ = filters.Site(home.URL.URL)
	}
	// A link shortener, or a blog that has moved to a social network, ends here.
	if v.referrer.ID == 0 || !sites.IsPlatform(v.name) {
		if err = v.readBlogrolls(ctx, home); err == nil && home.State != storage.StateFeed {
			err = v.findFeed(ctx, home)
		}
	}
	if err == nil {
		v.run.finish(v)
	}
	return err
}

// readBlogrolls notes the sites that the home page links to, and those on its blogrolls.
func (v *visit) readBlogrolls(ctx context.Context, home document) error {
	if home.page == nil || home.page.Directives.NoFollow {
		return nil
	}
	v.noteLinks(home)
	list, err := v.get(ctx, linksPage(home.page.Links, v.name), home.URL, fetch.ToStore, "")
	if err != nil {
		return err
	}
	opml := opmlOf(home.page, v.name)
	if list.page != nil && !list.page.Directives.NoFollow {
		v.noteLinks(list)
		opml = cmp.Or(opml, opmlOf(list.page, v.name))
	}
	roll, err := v.get(ctx, opml, home.URL, fetch.AsBytes, "")
	for _, entry := range readOPML(roll.body) {
		if s := v.note(entry.site, roll.URL); s != nil {
			s.feed = entry.feed
		}
	}
	return err
}

func (v *visit) noteLinks(from document) {
	for _, link := range from.page.Links {
		// A link to a picture or a download does not recommend its host.
		if reason, _ := filters.CheckExtension(link.URL); reason == "" && !link.NoFollow {
			v.note(link.URL, from.URL)
		}
	}
}

// note returns the site that an address is on, if the run may go on to it.
func (v *visit) note(address string, referrer storage.URL) *site {
	name, home := filters.Site(address)
	if reason, _ := v.seed.scope.Check(address); reason != "" || v.stepsLeft == 0 || name == v.name || sites.IsPlatform(name) {
		return nil
	}
	if v.found[name] == nil {
		v.found[name] = &site{name: name, home: home, linked: address, referrer: referrer, stepsLeft: v.stepsLeft - 1, seed: v.seed}
	}
	return v.found[name]
}

// findFeed tries the likely addresses of the site's main feed, best first, until one is a feed.
func (v *visit) findFeed(ctx context.Context, home document) error {
	if found, err := v.tryFeeds(ctx, home.URL, append(feedsOf(home.page, v.name), v.feed)); found || err != nil {
		return err
	}
	if storage.IsBroken(home.Reason, home.Status) && home.Status != http.StatusNotFound {
		return nil
	}
	// The blog may be a folder of which the home page says nothing, or a seed may be a page that names no feed.
	linked, err := v.get(ctx, v.linked, v.referrer, fetch.ToStore, "")
	if err != nil || linked.State == storage.StateFeed {
		return err
	}
	if found, err := v.tryFeeds(ctx, linked.URL, feedsOf(linked.page, v.name)); found || err != nil || home.page == nil {
		return err
	}
	_, err = v.tryFeeds(ctx, home.URL, guesses(home.URL.URL))
	return err
}

func (v *visit) tryFeeds(ctx context.Context, referrer storage.URL, addresses []string) (found bool, err error) {
	for _, address := range addresses {
		// ToFindFeeds keeps a page that stands in for a missing feed from being stored.
		if feed, err := v.get(ctx, address, referrer, fetch.ToFindFeeds, filters.Feed); err != nil || feed.State == storage.StateFeed {
			return err == nil, err
		}
	}
	return false, nil
}

// feedsOf returns the feeds that a page advertises, and then its links that look like the site's own feeds.
// Those of a tag or an author go last.
func feedsOf(p *fetch.Page, site string) (addresses []string) {
	if p == nil {
		return nil
	}
	for _, feed := range p.Feeds {
		if !feed.Comments {
			addresses = append(addresses, feed.URL)
		}
	}
	for _, link := range p.Links {
		if isOn(site, link.URL) && page.LooksLikeFeed(link.URL) && !page.IsCommentFeed(link.URL, link.Text) {
			addresses = append(addresses, link.URL)
		}
	}
	parts := slices.DeleteFunc(slices.Clone(addresses), func(address string) bool { return !sites.IsPartFeed(address) })
	addresses = append(slices.DeleteFunc(addresses, sites.IsPartFeed), parts...)
	return slices.Clip(addresses[:min(len(addresses), maxLinkedFeeds)])
}

func guesses(home string) (addresses []string) {
	base, _ := filters.NewBase(home)
	for _, name := range []string{"feed/", "feed.xml", "index.xml", "atom.xml", "rss.xml"} {
		if address, ok := base.Resolve(name); ok {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// get returns what an address gave, from the database if an earlier run has it.
// It returns nothing for an address that is empty, or one too many.
func (v *visit) get(ctx context.Context, address string, referrer storage.URL, purpose fetch.Purpose, expect filters.Kind) (document, error) {
	if known, ok := v.tried[address]; ok || address == "" || len(v.tried) >= maxAddresses || v.held {
		return known, nil
	}
	v.tried[address] = document{}
	link := storage.URL{URL: address, Expect: expect}
	if referrer.ID != 0 {
		link.ReferrerID, link.Depth = referrer.ID, referrer.Depth+1
	}
	store := v.run.store
	if !v.run.options.Refresh && purpose != fetch.AsBytes {
		if stored, ok, err := store.fetched(ctx, address); ok || err != nil {
			v.tried[address] = stored
			return stored, err
		}
	}
	if reason, _ := v.seed.scope.CheckExclude(address); referrer.ID != 0 && (reason != "" || !store.allows(link)) {
		return document{}, nil
	}
	if purpose == fetch.ToStore && !v.hasPage {
		if v.hasPage = v.run.takePage(); !v.hasPage {
			v.limited = true
			return document{}, nil
		}
	}
	task := run.Task(address, purpose, expect)
	task.Background = true
	answer, err := v.seed.env.Get(ctx, task, v.seed.address)
	if err != nil {
		return document{}, err
	}
	if v.held = answer.Reason == filters.HostPaused; v.held {
		return document{}, nil
	}
	fetched, err := store.record(link, purpose, answer)
	v.tried[address], v.tried[answer.URL] = fetched, fetched
	v.hasPage = v.hasPage && fetched.State != storage.StatePage
	return fetched, err
}
