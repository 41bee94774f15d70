package view

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// SendAtom answers with items as an Atom feed, or with 304 if the client has it.
func (v *View) SendAtom(w http.ResponseWriter, r *request.Request, title string, items []storage.Item) error {
	var body bytes.Buffer
	feed := export.AtomFeed{Title: title + " · " + v.Title, Selection: r.URL.Path + "?" + r.URL.Query().Encode()}
	exporter := export.Exporter{Store: service.NewStore(r.Context(), v.Service), Progress: func() {}}
	if err := exporter.Atom(&body, feed, service.Rows(items)); err != nil {
		return err
	}
	etag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(body.Bytes()))
	w.Header().Set("Content-Type", "application/atom+xml; charset=utf-8")
	w.Header().Set("ETag", etag)
	http.ServeContent(w, r.Request, "", v.feedDates.of(feed.Selection, etag), bytes.NewReader(body.Bytes()))
	return nil
}

// feedDates remembers when each feed was first sent as it is now. The items'
// own dates cannot say that, since full text arrives later and items are removed.
type feedDates struct {
	mu    sync.Mutex
	feeds map[string]feedDate
}

type feedDate struct {
	etag  string
	since time.Time
}

func (d *feedDates) of(feed, etag string) time.Time {
	const remembered = 4096
	d.mu.Lock()
	defer d.mu.Unlock()
	last := d.feeds[feed]
	if last.etag == etag {
		return last.since
	}
	if d.feeds == nil || len(d.feeds) >= remembered {
		d.feeds = map[string]feedDate{}
	}
	since := time.Now().Truncate(time.Second)
	if !since.After(last.since) {
		since = last.since.Add(time.Second) // The header cannot tell two changes in one second apart.
	}
	d.feeds[feed] = feedDate{etag, since}
	return since
}
