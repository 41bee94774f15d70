package reader

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

// marks is what the buttons of one item need.
type marks struct {
	Href            string
	Unread, Starred bool
}

func marksOf(r *request.Request, item storage.Item) marks {
	return marks{itemLink(r, item), !item.Read, item.Starred}
}

// mark answers the script with the new unread counts, by the data-unread of
// the elements that show them. A plain form is sent back to its page.
func (s *site) mark(w http.ResponseWriter, r *request.Request) error {
	mark := request.Choice(r, "mark", storage.Marks()...)
	if mark == "" {
		r.Refuse("mark", "is required")
	}
	item, err := s.itemOf(r)
	if err != nil {
		return err
	}
	if _, err := service.Apply(r.Context(), s.Service, service.Mark{Mark: mark, Seqs: []uint64{item.Seq}}); err != nil {
		return err
	}
	if r.Header.Get("Accept") != "application/json" {
		return request.Redirect(w, backLink(r)+"#item-"+strconv.FormatUint(item.Seq, 10))
	}
	f, err := s.NewFrame(w, r, view.ReaderSection, "")
	if err != nil {
		return err
	}
	feed := f.Sidebar.Feed(item.FeedID, item.Feed)
	counts := map[string]int64{"all": f.Sidebar.Unread, view.FeedNumber(feed.ID): feed.Unread}
	for _, name := range feed.Tags {
		tag := f.Sidebar.Tag(name)
		counts["#"+tag.Name] = tag.Unread
	}
	return request.SendJSON(w, http.StatusOK, counts)
}

// markAllRead marks a timeline as it was drawn: "upto" leaves out what has arrived since.
func (s *site) markAllRead(w http.ResponseWriter, r *request.Request) error {
	query := storage.ItemQuery{Feed: r.Address("feed"), Tag: r.Text("tag"), Starred: r.Flag("starred"), UpTo: uint64(r.Number("upto", 0, 1, math.MaxInt))}
	query.SkipHidden = query.Feed == "" && query.Tag == "" && !query.Starred
	if query.UpTo == 0 {
		r.Refuse("upto", "is required")
	}
	if r.Err != nil {
		return r.Err
	}
	if _, err := service.Apply(r.Context(), s.Service, service.MarkAllRead{Items: query}); err != nil {
		return err
	}
	return request.Redirect(w, backLink(r))
}

// backLink returns the page that a form names in "back", if it is one of this site, and else the home page.
func backLink(r *request.Request) string {
	back := r.Text("back")
	rest, ours := strings.CutPrefix(back, r.Base+"/")
	if _, err := url.Parse(back); err != nil || !ours || strings.HasPrefix(rest, "/") || strings.Contains(rest, `\`) {
		return r.Link("/")
	}
	return back
}
