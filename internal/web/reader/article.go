package reader

import (
	"cmp"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

// articleHead is what an article and its changes both start with.
type articleHead struct {
	view.Frame
	Item storage.Item
	Feed *view.Feed
	Href string
}

type articlePage struct {
	articleHead
	Thumbnail string
	// Paragraphs holds full text that was stored without its structure, and Markup any other.
	Paragraphs []string
	Markup     template.HTML
	Cut        bool
	// Texts offers both, if there are both.
	Texts      []view.Option
	Enclosures []enclosure
	// Player is the first enclosure that can be played, if any. Medium is as in a card.
	Player *enclosure
	Medium string
	Marks  marks
	Here   string
	// LoadMedia is the page with its pictures, if it has any that are not loaded.
	LoadMedia string
}

func (s *site) itemOf(r *request.Request) (storage.Item, error) {
	seq := r.Seq()
	if r.Err != nil {
		return storage.Item{}, r.Err
	}
	item, err := service.Get(r.Context(), s.Service, service.Item{Seq: seq})
	return item, request.OrNotFound(err, "There is no item %d. It may have been pruned.", seq)
}

func (s *site) articleHead(w http.ResponseWriter, r *request.Request) (h articleHead, err error) {
	if h.Frame, err = s.NewFrame(w, r, view.ReaderSection, ""); err != nil {
		return h, err
	}
	if h.Item, err = s.itemOf(r); err != nil {
		return h, err
	}
	h.Title, h.Feed, h.Href = titleOf(h.Item), h.Sidebar.Feed(h.Item.FeedID, h.Item.Feed), itemLink(r, h.Item)
	h.Feed.Current = true
	return h, nil
}

func (s *site) article(w http.ResponseWriter, r *request.Request) (err error) {
	p := &articlePage{}
	wanted, media := request.Choice(r, "text", "full", "feed"), r.Flag("media")
	if p.articleHead, err = s.articleHead(w, r); err != nil {
		return err
	}
	item := p.Item
	feed, err := service.Get(r.Context(), s.Service, service.Feed{ID: item.FeedID})
	if err != nil {
		return err
	}
	media = media || feed.LoadMedia
	markup, full := cmp.Or(item.Content, item.Summary), item.Article.Text
	p.Cut = max(len(markup), len(full)) > view.MaxShown
	markup = markup[:min(len(markup), view.MaxShown)]

	// A feed that gives nearly all of the text gives its links and layout too.
	showFull := full != "" && (wanted == "full" || wanted == "" && len(document.PlainText(markup)) < len(full)*4/5)
	if full != "" && markup != "" {
		p.Texts = []view.Option{
			{Name: "Full text", Href: r.Here("text", "full"), Chosen: showFull},
			{Name: "From the feed", Href: r.Here("text", "feed"), Chosen: !showFull},
		}
	}
	remote := 0
	switch structured := item.Article.HTML; {
	case showFull && structured == "":
		p.Paragraphs = view.Paragraphs(full)
	case showFull:
		p.Cut = len(structured) > view.MaxShown
		p.Markup, remote = s.sanitizer.clean(structured[:min(len(structured), view.MaxShown)], item.Link, media)
	default:
		p.Markup, remote = s.sanitizer.clean(markup, item.Link, media)
	}
	if remote == 0 || !media {
		links, err := s.thumbnailLinks(r, []storage.Item{item})
		if err != nil {
			return err
		}
		p.Thumbnail = links[0]
	}
	p.Enclosures, p.Medium, p.Marks, p.Here = enclosuresOf(item), mediumOf(item), marksOf(r, item), r.Here()
	if at := slices.IndexFunc(p.Enclosures, func(e enclosure) bool { return e.Medium != "" }); at >= 0 {
		p.Player, p.HasPlayer = &p.Enclosures[at], true
	}
	if p.RemoteMedia = media; remote > 0 && !media {
		p.LoadMedia = r.Here("media", "true")
	}
	return s.Render(w, "article", p)
}

func (s *site) thumbnail(w http.ResponseWriter, r *request.Request) error {
	seq := r.Seq()
	if r.Err != nil {
		return r.Err
	}
	thumbnail, err := service.Get(r.Context(), s.Service, service.Thumbnail{Seq: seq})
	if err != nil {
		return request.OrNotFound(err, "Item %d has no thumbnail.", seq)
	}
	// A merged database may hold anything, so the type is checked here too.
	if !strings.HasPrefix(thumbnail.Type, "image/") || strings.ContainsAny(thumbnail.Type, "+,;") {
		return request.NotFound("Item %d has no thumbnail.", seq)
	}
	w.Header().Set("Content-Security-Policy", request.BasePolicy+"; sandbox")
	w.Header().Set("Cache-Control", "private, max-age=2592000")
	return request.Send(w, http.StatusOK, thumbnail.Type, thumbnail.Data)
}
