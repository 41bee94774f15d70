package platform

import (
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/filters"
)

func TestFeeds(t *testing.T) {
	for page, want := range map[string]string{
		"www.youtube.com/channel/UCa_b-1/videos": "/feeds/videos.xml?channel_id=UCa_b-1",
		"www.youtube.com/playlist?list=PL1&si=x": "/feeds/videos.xml?playlist_id=PL1",
		"m.youtube.com/watch?v=1&list=PL1":       "/feeds/videos.xml?playlist_id=PL1",
		"www.youtube.com/user/orchard":           "/feeds/videos.xml?user=orchard",
		"www.youtube.com/@orchard":               "",
		"github.com/ann":                         "/ann.atom",
		"github.com/ann.atom":                    "",
		"github.com/ann/pear.js/":                "/ann/pear.js/releases.atom /ann/pear.js/commits.atom",
		"github.com/ann/pear/tags":               "/ann/pear/tags.atom",
		"github.com/ann/pear/commits/main/":      "/ann/pear/commits/main.atom",
		"github.com/ann/pear/issues":             "",
		"gitlab.com/group/sub/pear":              "/group/sub/pear.atom",
		"gitlab.com/ann/pear/-/tags":             "/ann/pear/-/tags?format=atom",
		"gitlab.com/ann/pear/-/tags?format=atom": "",
		"gitlab.com/ann/pear/-/releases":         "/ann/pear/-/releases.atom",
		"gitlab.com/ann/pear/-/jobs":             "",
		"www.reddit.com/r/cider/top/?t=week":     "/r/cider/top/.rss?t=week",
		"old.reddit.com/u/ann":                   "/user/ann/.rss",
		"www.reddit.com/r/cider/.rss":            "",
		"medium.com/@ann":                        "/feed/@ann",
		"medium.com/tag/cider":                   "/feed/tag/cider",
		"medium.com/feed/@ann":                   "",
		"ann.medium.com/":                        "/feed",
		"ann.substack.com/p/pears":               "/feed",
		"substack.com/@ann":                      "",
		"social.example/@ann":                    "/@ann.rss",
		"notgithub.com/ann":                      "",
	} {
		feeds, _ := Feeds("https://" + page)
		if got := strings.ReplaceAll(strings.Join(feeds, " "), filters.Origin("https://"+page), ""); got != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}
