package daemon

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A journal is a Log that can be read back.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Note(format string, args ...any) { j.Warn(format, args...) }

func (j *journal) Warn(format string, args ...any) {
	j.mu.Lock()
	defer j.mu.Unlock()
	fmt.Fprintf(&j.text, format+"\n", args...)
}

func (j *journal) has(part string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Contains(j.text.String(), part)
}

func openDB(t *testing.T) *storage.DB {
	db, err := storage.Open(filepath.Join(t.TempDir(), "daemon.db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func quickRules() crawler.Config {
	rules := crawler.DefaultConfig()
	rules.Delay, rules.RetryWait, rules.Timeout, rules.ConnectTo = 0, time.Millisecond, time.Hour, map[string]netip.AddrPort{}
	return rules
}

// start runs a daemon until stop is called or the test ends. It fills in the
// crawler, the index and the log. sites are given their host names.
func start(t *testing.T, config Config, sites map[string]*testweb.Site) (d *Daemon, stop func()) {
	rules := quickRules()
	if config.MinInterval > 0 {
		rules.MinInterval, rules.MaxInterval = config.MinInterval, config.MinInterval
	}
	for host, site := range sites {
		rules.ConnectTo[host] = site.Address()
	}
	c, err := crawler.New(config.Service.DB, rules)
	must(t, err)
	config.Log = &journal{}
	index, err := service.StartIndex(config.Service.DB, config.Log)
	must(t, err)
	config.Service.Crawler, config.Service.Index = c, index
	d = New(config)

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := d.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	stop = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		must(t, index.Close())
		must(t, c.Close())
	})
	t.Cleanup(stop)
	return d, stop
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func addLater(t *testing.T, d *Daemon, subscription crawler.Subscription) {
	_, err := service.Run(t.Context(), d.service, service.Add{Options: crawler.AddOptions{Subscriptions: []crawler.Subscription{subscription}, NoFetch: true}}, nil)
	must(t, err)
}

func itemCount(t *testing.T, db *storage.DB) int64 {
	stats, err := db.Stats()
	must(t, err)
	return stats.Items
}

func TestFeedsArePolledAsTheyFallDuePastASlowHost(t *testing.T) {
	t.Parallel()
	slow := testweb.New(t, testweb.Routes{"/feed": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	quick := testweb.New(t, testweb.Routes{"/feed": testweb.InTurn(testweb.Feed(testweb.Post("kettle")), testweb.Feed(testweb.Post("teapot")))})
	db := openDB(t)
	d, stop := start(t, Config{Service: &service.Service{DB: db}, MinInterval: 100 * time.Millisecond}, map[string]*testweb.Site{"slow.example": slow, "quick.example": quick})
	_, err := service.Run(t.Context(), d.service, service.Add{Options: crawler.AddOptions{NoFetch: true, Subscriptions: []crawler.Subscription{{URL: "http://slow.example/feed"}, {URL: "http://quick.example/feed"}}}}, nil)
	must(t, err)
	eventually(t, "the second poll, and its item in the index", func() bool {
		results, err := d.service.Index.Search(t.Context(), search.Query{Text: "teapot"})
		return err == nil && results.Total == 1
	})
	stop()
	if feed, err := db.Feed("http://slow.example/feed"); err != nil || feed.Status != "" {
		t.Errorf("the slow feed's poll had ended: %+v, %v", feed, err)
	}
}

func TestAnIdleDaemonWritesNothing(t *testing.T) {
	t.Parallel()
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Item{Title: "One", Link: "/one"})})
	db, list := openDB(t), filepath.Join(t.TempDir(), "feeds.txt")
	must(t, os.WriteFile(list, []byte(site.At("/feed")+" Name[teal] #tag"), 0o600))
	config := func() Config {
		lists, err := ReadLists([]string{list}, nil, &journal{})
		must(t, err)
		return Config{Service: &service.Service{DB: db}, Lists: lists, PruneAfter: time.Hour, Thumbnails: true}
	}
	_, stop := start(t, config(), nil)
	eventually(t, "the poll and the look for a thumbnail", func() bool {
		item, _ := db.Item(1)
		states, _ := db.ThumbnailStates([]storage.Item{item}, time.Now())
		return item.Seq == 1 && states[0] == storage.ThumbnailNone
	})
	stop()
	before, err := os.ReadFile(db.Path())
	must(t, err)
	hits := len(site.Hits())

	start(t, config(), nil)
	time.Sleep(3 * fileCheckEvery) // Nothing is to happen, so there is nothing to wait for.
	after, err := os.ReadFile(db.Path())
	must(t, err)
	if !slices.Equal(before, after) || len(site.Hits()) != hits {
		t.Errorf("the file changed, or there were more requests than %d: %q", hits, site.Paths())
	}
}

func TestOldItemsArePrunedAsTheyArrive(t *testing.T) {
	t.Parallel()
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Item{Title: "Old", Date: "Mon, 01 Jan 2001 00:00:00 GMT"}, testweb.Item{Title: "New"})})
	db := openDB(t)
	d, _ := start(t, Config{Service: &service.Service{DB: db}, PruneAfter: 24 * time.Hour}, nil)
	addLater(t, d, crawler.Subscription{URL: site.At("/feed")})
	eventually(t, "the prune", func() bool { return d.config.Log.(*journal).has("Pruned 1 item") })
	if count := itemCount(t, db); count != 1 {
		t.Errorf("%d items are left", count)
	}
}

func TestAnArticleIsFetchedOnceForItsTextAndItsThumbnail(t *testing.T) {
	t.Parallel()
	site := testweb.New(t, testweb.Routes{
		"/feed":  testweb.Feed(testweb.Item{Title: "One", Link: "/one"}),
		"/one":   testweb.HTML(`<meta property="og:image" content="/a.gif">`, "<p>The text.</p>"),
		"/a.gif": testweb.Text("GIF89a"),
	})
	db := openDB(t)
	d, _ := start(t, Config{Service: &service.Service{DB: db}, Thumbnails: true}, nil)
	addLater(t, d, crawler.Subscription{URL: site.At("/feed"), FullText: true})
	eventually(t, "the thumbnail", func() bool {
		_, err := db.Thumbnail(1)
		return err == nil
	})
	if got := site.Paths(); !slices.Equal(got, []string{"/feed", "/one", "/a.gif"}) {
		t.Errorf("requested %q", got)
	}
}

func TestAListAtAURLIsFollowed(t *testing.T) {
	t.Parallel()
	site := testweb.New(t, testweb.Routes{"/feed": testweb.Feed(testweb.Post("one"))})
	site.Set(testweb.Routes{"/list": testweb.Text(site.At("/feed"))})
	lists, err := ReadLists([]string{site.At("/missing"), site.At("/list")}, nil, &journal{})
	must(t, err)
	db := openDB(t)
	start(t, Config{Service: &service.Service{DB: db}, Lists: lists}, nil)
	eventually(t, "the item, and the warning", func() bool { return itemCount(t, db) == 1 && lists.log.(*journal).has("HTTP 404") })
}
