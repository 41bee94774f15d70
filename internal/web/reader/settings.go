package reader

import (
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	maxLabel = 200
	maxTags  = 32
)

// settings are the fields of a feed's form.
type settings struct {
	Name, Tags, Color           string
	Hidden, FullText, LoadMedia bool
}

func settingsOf(feed storage.Feed) settings {
	return settings{feed.Name, joinTags(feed.Tags), feed.Color, feed.Hidden, feed.FullText, feed.LoadMedia}
}

func readSettings(r *request.Request) settings {
	return settings{r.Text("name"), r.Text("tags"), r.Text("color"), r.Flag("hidden"), r.Flag("full_text"), r.Flag("load_media")}
}

// changesFrom returns only what the user changed in the form. The rest may
// have been changed elsewhere while the page was open, and must stay so.
func (now settings) changesFrom(was settings) service.FeedSettings {
	oldTags, newTags := splitTags(was.Tags), splitTags(now.Tags)
	return service.FeedSettings{
		Name: changed(was.Name, now.Name), Color: changed(was.Color, now.Color),
		Hidden: changed(was.Hidden, now.Hidden), FullText: changed(was.FullText, now.FullText), LoadMedia: changed(was.LoadMedia, now.LoadMedia),
		RemoveTags: without(oldTags, newTags), AddTags: without(newTags, oldTags),
	}
}

func changed[T comparable](was, now T) *T {
	if was == now {
		return nil
	}
	return &now
}

func without(tags, others []string) []string {
	return slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return slices.Contains(others, tag) })
}

type settingsPage struct {
	view.Frame
	Feed *feedDetail
	// Listed says that the server's list names the feed.
	Listed bool
	Form   settings
	// Was is the form as it was first drawn, in JSON. Fault says what is wrong with Form.
	Was, Fault string
}

func (s *site) feedSettings(w http.ResponseWriter, r *request.Request) error {
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	return s.renderSettings(w, r, feed, settingsOf(feed), &settingsPage{Form: settingsOf(feed)})
}

func (s *site) renderSettings(w http.ResponseWriter, r *request.Request, feed storage.Feed, was settings, p *settingsPage) error {
	encoded, err := json.Marshal(was)
	if err != nil {
		return err
	}
	if p.Listed, err = service.Get(r.Context(), s.Service, service.IsListed{Feed: service.Feed{ID: feed.ID}}); err != nil {
		return err
	}
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, ""); err != nil {
		return err
	}
	p.Feed, p.Was = detailOf(r, p.Sidebar, feed), string(encoded)
	p.Title, p.Feed.Current = p.Feed.Label, true
	if p.Fault != "" {
		p.Status = http.StatusBadRequest
	}
	return s.Render(w, "feed", p)
}

// editFeed also subscribes to a feed that is not followed, if the form says so.
func (s *site) editFeed(w http.ResponseWriter, r *request.Request) error {
	feed, err := s.feedOf(r)
	if err = cmp.Or(r.Err, err); err != nil {
		return err
	}
	var was settings
	if json.Unmarshal([]byte(r.PostFormValue("was")), &was) != nil {
		was = settingsOf(feed)
	}
	now := readSettings(r)
	edit := service.EditFeed{Feed: service.Feed{ID: feed.ID}, Settings: now.changesFrom(was), Subscribe: r.Flag("follow")}
	if edit.Settings.Name != nil {
		edit.Settings.Name = new(readLabel(r, "name"))
	}
	if len(edit.Settings.AddTags) > 0 {
		readTags(r, "tags") // To check their number.
	}
	if edit.Settings.Color != nil && now.Color != "" && !lists.IsColor(now.Color) {
		r.Refuse("color", "must be a CSS colour such as #0078b9 or teal")
	}
	if fault := r.TakeProblem(); fault != "" {
		return s.renderSettings(w, r, feed, was, &settingsPage{Form: now, Fault: fault})
	}
	return s.changeFeed(w, r, func(storage.Feed) (string, error) {
		_, err := service.Apply(r.Context(), s.Service, edit)
		return "saved", err
	})
}

// alwaysLoadMedia turns that one setting on, from an article.
func (s *site) alwaysLoadMedia(w http.ResponseWriter, r *request.Request) error {
	feed, err := s.feedOf(r)
	if err != nil {
		return err
	}
	edit := service.EditFeed{Feed: service.Feed{ID: feed.ID}, Settings: service.FeedSettings{LoadMedia: new(true)}}
	if _, err := service.Apply(r.Context(), s.Service, edit); err != nil {
		return err
	}
	return request.Redirect(w, backLink(r))
}

func readLabel(r *request.Request, name string) string {
	label := r.Text(name)
	if len([]rune(label)) > maxLabel {
		r.Refuse(name, "must be at most %d characters", maxLabel)
	}
	return view.Shorten(label, maxLabel)
}

func readTags(r *request.Request, name string) []string {
	tags := splitTags(r.Text(name))
	if len(tags) > maxTags {
		r.Refuse(name, "must be at most %d tags", maxTags)
	}
	return tags
}

// joinTags writes tags for splitTags to read.
func joinTags(tags []string) string {
	written := slices.Clone(tags)
	for i, tag := range written {
		if strings.ContainsAny(tag, `,"`) || strings.Contains(tag, " #") {
			written[i] = `"` + strings.ReplaceAll(tag, `"`, `""`) + `"`
		}
	}
	return strings.Join(written, ", ")
}

// splitTags reads tags that are parted by commas, or that each start with a #.
// One in double quotes may hold either, as in CSV.
func splitTags(text string) []string {
	var feed storage.Feed
	for _, field := range regexp.MustCompile(`\s*(?:"((?:[^"]|"")*)"\s*|([^,]*))(?:,|$)`).FindAllStringSubmatch(text, -1) {
		for _, tag := range append(strings.Split(field[2], " #"), strings.ReplaceAll(field[1], `""`, `"`)) {
			if tag = strings.TrimPrefix(view.Shorten(tag, maxLabel), "#"); tag != "" && !feed.HasTag(tag) {
				feed.Tags = append(feed.Tags, tag)
			}
		}
	}
	return feed.Tags
}
