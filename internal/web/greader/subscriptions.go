package greader

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

const maxName = 200

type label struct {
	ID    string `json:"id"`
	Label string `json:"label,omitempty"`
	Type  string `json:"type,omitempty"`
}

type subscription struct {
	ID         string  `json:"id"`
	Title      string  `json:"title"`
	Categories []label `json:"categories"`
	URL        string  `json:"url"`
	HTMLURL    string  `json:"htmlUrl"`
	IconURL    string  `json:"iconUrl"`
}

// subscriptions returns the feeds that are followed. Tags that differ only in
// case are one tag, so each gets the spelling that it has first.
func (a *api) subscriptions(ctx context.Context) (feeds []storage.Feed, _ error) {
	spellings := map[string]string{}
	for feed, err := range service.Each(ctx, a.Service, service.Feeds{}) {
		if err != nil {
			return nil, err
		}
		if !feed.Subscribed {
			continue
		}
		for i, tag := range feed.Tags {
			feed.Tags[i] = cmp.Or(spellings[strings.ToLower(tag)], tag)
			spellings[strings.ToLower(tag)] = feed.Tags[i]
		}
		feeds = append(feeds, feed)
	}
	return feeds, nil
}

func (a *api) listSubscriptions(w http.ResponseWriter, r *http.Request) error {
	feeds, err := a.subscriptions(r.Context())
	if err != nil {
		return err
	}
	list := []subscription{}
	for _, feed := range feeds {
		labels := []label{}
		for _, tag := range feed.Tags {
			labels = append(labels, label{labelPrefix + tag, tag, "folder"})
		}
		list = append(list, subscription{feedStream(feed.ID), feed.Label(), labels, feed.URL, cmp.Or(feed.Site, feed.URL), feed.Icon.URL})
	}
	return request.SendJSON(w, http.StatusOK, struct {
		Subscriptions []subscription `json:"subscriptions"`
	}{list})
}

func (a *api) listTags(w http.ResponseWriter, r *http.Request) error {
	feeds, err := a.subscriptions(r.Context())
	if err != nil {
		return err
	}
	var tags []string
	for _, feed := range feeds {
		tags = append(tags, feed.Tags...)
	}
	slices.Sort(tags)
	list := []label{{ID: starred}}
	for _, tag := range slices.Compact(tags) {
		list = append(list, label{labelPrefix + tag, tag, "folder"})
	}
	return request.SendJSON(w, http.StatusOK, struct {
		Tags []label `json:"tags"`
	}{list})
}

func (a *api) unreadCounts(w http.ResponseWriter, r *http.Request) error {
	type count struct {
		ID     string `json:"id"`
		Count  int64  `json:"count"`
		Newest int64  `json:"newestItemTimestampUsec,string"`
	}
	feeds, err := a.subscriptions(r.Context())
	if err != nil {
		return err
	}
	counts := map[string]count{readingList: {ID: readingList}}
	for _, feed := range feeds {
		streams := []string{readingList, feedStream(feed.ID)}
		for _, tag := range feed.Tags {
			streams = append(streams, labelPrefix+tag)
		}
		// Apps give this time back to mark-all-as-read. No item of the feed arrived after its last poll.
		newest := max(feed.LastPoll.UnixMicro(), feed.LastSuccess.UnixMicro(), 0)
		for _, id := range streams {
			counts[id] = count{id, counts[id].Count + feed.Unread, max(counts[id].Newest, newest)}
		}
	}
	return request.SendJSON(w, http.StatusOK, struct {
		Max    int64   `json:"max"`
		Counts []count `json:"unreadcounts"`
	}{counts[readingList].Count, slices.SortedFunc(maps.Values(counts), func(a, b count) int { return cmp.Compare(a.ID, b.ID) })})
}

// subscribe adds the best feed at an address. Like the reader's form, it cannot name a private address or a login.
func (a *api) subscribe(ctx context.Context, address string) (feed storage.Feed, _ error) {
	clean, login, err := filters.ParseAddress(strings.TrimPrefix(address, feedPrefix))
	if err != nil {
		return feed, request.BadRequest("%v", err)
	} else if login != nil {
		return feed, request.BadRequest("An address with a password can be added only with `tiptoe add`.")
	}
	subscription := crawler.Subscription{URL: clean, Untrusted: true}
	return a.Fetches.Poll(ctx, a.Service, service.Add{Options: crawler.AddOptions{Subscriptions: []crawler.Subscription{subscription}}})
}

func noFeed(feed storage.Feed) string {
	return "No feed was found: " + cmp.Or(feed.Detail, string(feed.Reason))
}

func (a *api) quickAdd(w http.ResponseWriter, r *http.Request) error {
	feed, err := a.subscribe(r.Context(), r.Form.Get("quickadd"))
	if err != nil {
		return err
	}
	answer := struct {
		Results int    `json:"numResults"`
		Query   string `json:"query,omitempty"`
		Stream  string `json:"streamId,omitempty"`
		Name    string `json:"streamName,omitempty"`
		Error   string `json:"error,omitempty"`
	}{Error: noFeed(feed)}
	if feed.Subscribed {
		answer.Results, answer.Query, answer.Stream, answer.Name, answer.Error = 1, feed.URL, feedStream(feed.ID), feed.Label(), ""
	}
	return request.SendJSON(w, http.StatusOK, answer)
}

func (a *api) editSubscriptions(w http.ResponseWriter, r *http.Request) error {
	ctx, action, titles := r.Context(), r.Form.Get("ac"), r.Form["t"]
	if len(r.Form["s"]) == 0 || !slices.Contains([]string{"subscribe", "edit", "unsubscribe"}, action) {
		return request.BadRequest("Give a feed as s, and subscribe, edit or unsubscribe as ac.")
	}
	for i, stream := range r.Form["s"] {
		edit := service.EditFeed{Feed: parseFeed(stream)}
		edit.Settings.AddTags, edit.Settings.RemoveTags = parseLabels(r.Form["a"]), parseLabels(r.Form["r"])
		if i < len(titles) && strings.TrimSpace(titles[i]) != "" {
			edit.Settings.Name = new(strings.TrimSpace(titles[i]))
		}
		err := checkNames(slices.Concat(titles, edit.Settings.AddTags))
		if err == nil {
			err = a.editSubscription(ctx, action, edit)
		}
		if err != nil {
			return err
		}
	}
	return sendOK(w)
}

func (a *api) editSubscription(ctx context.Context, action string, edit service.EditFeed) error {
	if action == "unsubscribe" {
		_, err := service.Run(ctx, a.Service, service.Unsubscribe{Feed: edit.Feed}, nil)
		return err
	}
	if action == "subscribe" && edit.Feed.ID == 0 {
		feed, err := a.subscribe(ctx, edit.Feed.URL)
		if err != nil {
			return err
		} else if !feed.Subscribed {
			return request.BadRequest("%s", noFeed(feed))
		}
		edit.Feed = service.Feed{ID: feed.ID}
	}
	feed, err := service.Get(ctx, a.Service, edit.Feed)
	if err != nil {
		return err
	}

	// Read You and Reeder move a feed by naming only its new folder, as FreshRSS and Miniflux give
	// a feed just one. Where it has one tag, that tag is therefore replaced.
	if action == "edit" && len(feed.Tags) == 1 && len(edit.Settings.AddTags) == 1 && len(edit.Settings.RemoveTags) == 0 {
		edit.Settings.RemoveTags = feed.Tags
	}
	edit.Subscribe = action == "subscribe"
	_, err = service.Apply(ctx, a.Service, edit)
	return err
}

func checkNames(names []string) error {
	if slices.ContainsFunc(names, func(name string) bool { return len([]rune(name)) > maxName || name != strings.ToValidUTF8(name, "") }) {
		return request.BadRequest("A name or a tag must be UTF-8 text of at most %d characters.", maxName)
	}
	return nil
}

func (a *api) renameTag(w http.ResponseWriter, r *http.Request) error {
	from, to := namedTags(r), parseLabels(r.Form["dest"])
	if len(from) != 1 || len(to) != 1 {
		return request.BadRequest("Give one label as s, and one as dest.")
	}
	if err := checkNames(to); err != nil {
		return err
	}
	return a.replaceTags(w, r, from, to)
}

func (a *api) deleteTags(w http.ResponseWriter, r *http.Request) error {
	if len(namedTags(r)) == 0 {
		return request.BadRequest("Give a label as s.")
	}
	return a.replaceTags(w, r, namedTags(r), nil)
}

// namedTags reads tags that are given as streams in s, or by their names in t.
func namedTags(r *http.Request) []string {
	if tags := parseLabels(r.Form["s"]); len(tags) > 0 {
		return tags
	}
	return r.Form["t"]
}

func (a *api) replaceTags(w http.ResponseWriter, r *http.Request, from, to []string) error {
	feeds, err := a.subscriptions(r.Context())
	if err != nil {
		return err
	}
	for _, feed := range feeds {
		if slices.ContainsFunc(from, feed.HasTag) {
			edit := service.EditFeed{Feed: service.Feed{ID: feed.ID}, Settings: service.FeedSettings{RemoveTags: from, AddTags: to}}
			if _, err := service.Apply(r.Context(), a.Service, edit); err != nil {
				return err
			}
		}
	}
	return sendOK(w)
}
