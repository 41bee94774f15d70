package web

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/daemon"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

// patience bounds a wait for what must happen.
const patience = 3 * time.Minute

// A rig is a whole server on loopback: database, crawler, daemon, index and site.
type rig struct {
	*service.Service
	t    testing.TB
	url  string
	site *Site
	// unplugged cuts every connection.
	unplugged atomic.Bool
	// timeUp, if set, is closed to end the time that a request has for the network.
	timeUp atomic.Pointer[chan struct{}]
}

type rigOptions struct {
	access Access
	// crawling leaves out the daemon, as `crawl --listen` does.
	crawling, thumbnails, allowPrivate bool
	// list is the path of a list for the daemon to follow.
	list      string
	connectTo map[string]netip.AddrPort
}

// strictLog fails a test on any warning.
type strictLog struct{ t testing.TB }

func (strictLog) Note(string, ...any)               {}
func (l strictLog) Warn(format string, args ...any) { l.t.Errorf("warning: "+format, args...) }

type quietLog struct{}

func (quietLog) Note(string, ...any) {}
func (quietLog) Warn(string, ...any) {}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t testing.TB, options rigOptions) *rig {
	db, err := storage.Open(filepath.Join(t.TempDir(), "web.db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	rules := crawler.DefaultConfig()
	rules.Delay, rules.RetryWait, rules.MaxWait, rules.Timeout = 0, time.Millisecond, time.Second, patience
	rules.AllowPrivate, rules.ConnectTo = options.allowPrivate, options.connectTo
	c, err := crawler.New(db, rules)
	must(t, err)
	t.Cleanup(func() { must(t, c.Close()) })
	log := strictLog{t}
	index, err := service.StartIndex(db, log)
	must(t, err)
	t.Cleanup(func() { must(t, index.Close()) })

	g := &rig{t: t, Service: &service.Service{DB: db, Crawler: c, Index: index}}
	var background sync.WaitGroup
	t.Cleanup(background.Wait)
	if !options.crawling {
		var followed *daemon.Lists
		if options.list != "" {
			followed, err = daemon.ReadLists([]string{options.list}, nil, quietLog{})
			must(t, err)
		}
		d := daemon.New(daemon.Config{Service: g.Service, Log: log, Lists: followed, Thumbnails: options.thumbnails})
		background.Go(func() {
			if err := d.Run(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	site, err := New(Config{Service: g.Service, Crawling: options.crawling, Log: log, Access: options.access})
	must(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.unplugged.Load() {
			panic(http.ErrAbortHandler)
		}
		if r.URL.Query().Has("query") {
			_ = index.Update(r.Context(), nil) // A search itself waits for that only briefly.
		}
		if timeUp := g.timeUp.Load(); timeUp != nil {
			r = r.WithContext(deadline{r.Context(), *timeUp})
		}
		site.ServeHTTP(w, r)
	}))
	g.site = site
	t.Cleanup(server.Close)
	g.url = server.URL
	return g
}

// A deadline is a context whose time runs out when a channel is closed.
type deadline struct {
	context.Context
	passed chan struct{}
}

func (d deadline) Done() <-chan struct{} { return d.passed }

func (d deadline) Err() error {
	select {
	case <-d.passed:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// subscribe adds feeds as the command line does.
func (g *rig) subscribe(subscriptions ...crawler.Subscription) {
	g.t.Helper()
	_, err := service.Run(g.t.Context(), g.Service, service.Add{Options: crawler.AddOptions{Subscriptions: subscriptions}}, nil)
	must(g.t, err)
}

// store puts a feed and its items straight into the database. The feed is not due.
func (g *rig) store(feed storage.Feed, entries ...storage.Entry) {
	g.t.Helper()
	must(g.t, g.DB.Update(func(tx *storage.Tx) error {
		known, _ := tx.Feed(feed.URL)
		feed.ID, feed.Subscribed, feed.Format, feed.Status, feed.NextPoll = known.ID, true, "rss", storage.PollOK, time.Now().Add(view.Day)
		tx.Ingest(tx.PutFeed(feed), storage.Document{Entries: entries, SeenAt: time.Now()})
		return nil
	}))
}

// edit changes a feed straight in the database.
func (g *rig) edit(address string, change func(*storage.Feed)) {
	g.t.Helper()
	must(g.t, g.DB.Update(func(tx *storage.Tx) error {
		feed, _ := tx.Feed(address)
		change(&feed)
		tx.PutFeed(feed)
		return nil
	}))
}

// entries returns items with these titles, newest first.
func entries(titles ...string) (all []storage.Entry) {
	for i, title := range titles {
		all = append(all, storage.Entry{ID: title, IDSource: storage.FromGUID, Title: title, Published: time.Now().Add(-time.Duration(i+1) * time.Hour)})
	}
	return all
}

func numbered(prefix string, count int) (titles []string) {
	for i := range count {
		titles = append(titles, fmt.Sprint(prefix, " ", i+1))
	}
	return titles
}

// A reply is an answer, read to its end. Redirects are not followed.
type reply struct {
	t      testing.TB
	status int
	header http.Header
	body   string
}

// do sends a request. header holds names and values in turn.
func (g *rig) do(method, path string, body io.Reader, header ...string) reply {
	g.t.Helper()
	request, err := http.NewRequestWithContext(g.t.Context(), method, g.url+path, body)
	must(g.t, err)
	for i := 0; i < len(header); i += 2 {
		if request.Header.Set(header[i], header[i+1]); header[i] == "Host" {
			request.Host = header[i+1]
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	must(g.t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	must(g.t, err)
	return reply{g.t, response.StatusCode, response.Header, string(data)}
}

func (g *rig) get(path string, header ...string) reply {
	g.t.Helper()
	return g.do(http.MethodGet, path, nil, header...)
}

func (g *rig) post(path string, form url.Values, header ...string) reply {
	g.t.Helper()
	return g.do(http.MethodPost, path, strings.NewReader(form.Encode()), append(header, "Content-Type", "application/x-www-form-urlencoded")...)
}

// is checks the status, and that the body holds each part.
func (r reply) is(status int, parts ...string) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("status %d, want %d\n%s", r.status, status, r.content())
	}
	for _, part := range parts {
		if !strings.Contains(r.body, part) && !strings.Contains(html.UnescapeString(r.body), part) {
			r.t.Errorf("%q is missing from:\n%s", part, r.content())
		}
	}
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.body, part) {
			r.t.Errorf("%q is in:\n%s", part, r.content())
		}
	}
	return r
}

func (r reply) content() string {
	if _, main, ok := strings.Cut(r.body, "<main"); ok {
		return main
	}
	return r.body
}

// eventually waits for work in the background.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			t.Fatalf("gave up waiting for %s", what)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// itemsPerPage is the length of a timeline's page.
const itemsPerPage = 48
