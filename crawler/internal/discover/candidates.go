package discover

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/crawler/internal/platform"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/filters"
)

// maxCandidates bounds the links of one page that are tried as feeds. At most ten guesses follow.
const maxCandidates = 22

// A candidate is an address that may be a feed.
type candidate struct {
	url string
	via Via
	// own says that it seems to be this page's feed, and not the whole site's.
	own, comments bool
}

// isStated reports whether the page or its platform says that the candidate is a feed.
func (c candidate) isStated() bool { return c.via == ViaLink || c.via == ViaPlatform }

func (c candidate) rank() int {
	switch {
	case c.comments:
		return 2
	case c.own:
		return 0
	}
	return 1
}

// candidatesOf returns the addresses to try for a page, best first.
func candidatesOf(start run.Answer, guess bool) (candidates []candidate) {
	add := func(links []page.FeedLink, via Via) {
		for _, link := range links {
			candidates = append(candidates, candidate{link.URL, via, isOwnFeed(start.URL, link.URL) || namesPage(link.Title, start.URL), link.Comments})
		}
	}
	if start.Page != nil {
		add(start.Page.Feeds, ViaLink)
	}
	known, sure := platform.Feeds(start.Home)
	if sure {
		for _, url := range known {
			add([]page.FeedLink{{URL: url}}, ViaPlatform)
		}
	}
	if start.Page != nil {
		add(start.Page.Anchors, ViaAnchor)
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank(), b.rank()) })
	candidates = candidates[:min(len(candidates), maxCandidates)]
	if guess && !sure { // The feed at a platform's root is never the page's.
		const maxGuesses = 10
		guesses := slices.Concat(known, guessesFor(start.URL))
		for _, url := range guesses[:min(len(guesses), maxGuesses)] {
			candidates = append(candidates, candidate{url: url, via: ViaGuess})
		}
	}
	return candidates
}

// guessesFor returns the well-known paths, in the page's own folder and then at the root.
func guessesFor(address string) (guesses []string) {
	folders := []string{"/"}
	names := []string{"feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json", "?feed=rss2"}
	if own := Folder(address); own != "/" {
		folders, names = []string{own, "/"}, []string{"feed", "index.xml", "feed.xml", "rss.xml", "atom.xml"}
	}
	for _, folder := range folders {
		for _, name := range names {
			guesses = append(guesses, filters.Origin(address)+folder+name)
		}
	}
	return guesses
}

// Folder returns the path, with a last slash, under which a page's own pages
// are. That of /blog and of /blog/index.html is /blog/.
func Folder(address string) string {
	file, _, _ := strings.Cut(filters.RequestTarget(address), "?")
	switch strings.ToLower(path.Ext(file)) {
	case ".html", ".htm", ".shtml", ".xhtml", ".php", ".asp", ".aspx", ".jsp", ".cgi":
		file, _ = path.Split(file)
	}
	return strings.TrimSuffix(file, "/") + "/"
}

// IsFolder reports whether an address stands for its whole folder, and not for
// one page in it, as /news.html and /?id=7 do.
func IsFolder(address string) bool {
	target := filters.RequestTarget(address)
	name, isFile := strings.CutPrefix(strings.ToLower(target), strings.ToLower(Folder(address)))
	return !strings.Contains(target, "?") && (!isFile || name == "" || strings.HasPrefix(name, "index.") || strings.HasPrefix(name, "default."))
}

// isOwnFeed reports whether a feed's address repeats what sets a page apart on its
// site: its folder, its name, or its query.
func isOwnFeed(pageURL, feedURL string) bool {
	if filters.Host(pageURL) != filters.Host(feedURL) {
		return false
	}
	pagePath, pageQuery, _ := strings.Cut(filters.RequestTarget(pageURL), "?")
	feedPath, feedQuery, _ := strings.Cut(filters.RequestTarget(feedURL), "?")
	if before, _, paged := strings.Cut(pagePath, "/page/"); paged {
		pagePath = before + "/"
	}
	if folder := Folder(filters.Origin(pageURL) + pagePath); folder != "/" && strings.HasPrefix(feedPath, folder) {
		return true
	}
	name := path.Base(pagePath)
	name = strings.TrimSuffix(name, path.Ext(name))
	words := strings.FieldsFunc(feedPath+"?"+feedQuery, func(r rune) bool { return strings.ContainsRune("/.?&=", r) })
	if name != "index" && slices.Contains(words, name) {
		return true
	}
	parameters := strings.Split(feedQuery, "&")
	return pageQuery != "" && slices.ContainsFunc(strings.Split(pageQuery, "&"), func(p string) bool { return slices.Contains(parameters, p) })
}

// namesPage reports whether a feed's title has the words of the name of a page that lies
// in a folder, as "Cider Category Feed" has those of /topics/cider.
func namesPage(title, pageURL string) bool {
	words := func(text string) string {
		return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
	}
	folder, name := path.Split(strings.TrimSuffix(Folder(pageURL), "/"))
	return len(folder) > 1 && title != "" && strings.Contains(words(title), words(name))
}

// holdsComments reports whether a feed that seemed to be a page's own is that of
// its comments, in a language whose word for them is not known. Such a feed is
// empty, or leads only to places on the page such as #comment-12.
func holdsComments(a run.Answer, pageURL string) bool {
	for _, entry := range a.Feed.Entries {
		link, _ := filters.Clean(entry.Link)
		_, place, _ := strings.Cut(strings.ToLower(entry.Link), "#")
		if !strings.Contains(place, "comment") || !strings.HasPrefix(link, pageURL) {
			return false
		}
	}
	return true
}

// Declared returns the feeds that a page declares, without those of comments.
func Declared(start run.Answer) (addresses []string) {
	if start.Page != nil {
		for _, link := range start.Page.Feeds {
			if !link.Comments {
				addresses = append(addresses, link.URL)
			}
		}
	}
	return addresses
}
