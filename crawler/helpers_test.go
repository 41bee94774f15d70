package crawler

import (
	"context"
	"fmt"
	"iter"
	"net/netip"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is a database and some named sites. Each operation gets a new Crawler,
// as each command gets a new process.
type rig struct {
	t      *testing.T
	db     *storage.DB
	config Config
	// skipped is how far the feeds' clock has been put forward.
	skipped atomic.Int64
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if v, err := db.Verify(context.Background()); err != nil || len(v.Problems) > 0 {
			t.Errorf("verify: %v, %q", err, v.Problems)
		}
		db.Close()
	})
	r := &rig{t: t, db: db, config: DefaultConfig()}
	r.config.Delay, r.config.RetryWait, r.config.Pause, r.config.AllowPrivate = 0, time.Millisecond, time.Millisecond, true
	r.config.Timeout = 5 * time.Minute // A test that wants a request to time out sets its own.
	r.config.ConnectTo = map[string]netip.AddrPort{}
	return r
}

// site serves routes as http://NAME.test.
func (r *rig) site(name string, routes web.Routes) *web.Site {
	site := web.New(r.t, routes)
	r.config.ConnectTo[name+".test"] = site.Address()
	return site
}

func (r *rig) with(use func(*Crawler) error) {
	r.t.Helper()
	c, err := New(r.db, r.config)
	if err != nil {
		r.t.Fatal(err)
	}
	c.env.Now = func() time.Time { return time.Now().Add(time.Duration(r.skipped.Load())) }
	if err := use(c); err != nil {
		r.t.Error(err)
	}
	if err := c.Close(); err != nil {
		r.t.Error(err)
	}
}

func (r *rig) crawl(options CrawlOptions, seeds ...string) (summary CrawlSummary) {
	r.t.Helper()
	for _, url := range seeds {
		options.Seeds = append(options.Seeds, storage.Seed{URL: url})
	}
	r.with(func(c *Crawler) (err error) {
		summary, err = c.Crawl(r.t.Context(), options)
		return err
	})
	return summary
}

func brief(result PollResult) string {
	return strings.Join(strings.Fields(fmt.Sprint(result.Feed.Status, " ", result.Feed.Reason, " ", len(result.New))), " ")
}

// poll returns each feed's status, reason and count of new items.
func (r *rig) poll(options PollOptions, urls ...string) string {
	r.t.Helper()
	var results []string
	options.OnFeed = func(result PollResult) { results = append(results, brief(result)) }
	for _, url := range urls {
		options.Only = append(options.Only, Subscription{URL: url})
	}
	r.with(func(c *Crawler) error {
		_, err := c.Poll(r.t.Context(), options)
		return err
	})
	slices.Sort(results)
	return strings.Join(results, ", ")
}

func (r *rig) force(urls ...string) string {
	r.t.Helper()
	return r.poll(PollOptions{Force: true}, urls...)
}

func (r *rig) add(options AddOptions, urls ...string) {
	r.t.Helper()
	for _, url := range urls {
		options.Subscriptions = append(options.Subscriptions, Subscription{URL: url})
	}
	r.with(func(c *Crawler) error {
		_, err := c.Add(r.t.Context(), options)
		return err
	})
}

func listed[T any](r *rig, values iter.Seq2[T, error], name func(T) string) string {
	r.t.Helper()
	var names []string
	for value, err := range values {
		if err != nil {
			r.t.Fatal(err)
		}
		if name(value) != "" {
			names = append(names, strings.Replace(strings.TrimPrefix(name(value), "http://"), ".test", "", 1))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// pages, subscribed and items list what is stored, sorted, with "http://a.test/x" as "a/x".
func (r *rig) pages() string {
	return listed(r, r.db.Pages(r.t.Context(), storage.PageQuery{}), func(p storage.Page) string { return p.URL })
}

func (r *rig) subscribed() string {
	return listed(r, r.db.Feeds(r.t.Context()), func(f storage.Feed) string {
		if !f.Subscribed {
			return ""
		}
		return f.URL
	})
}

func (r *rig) items() string {
	return listed(r, r.db.Items(r.t.Context(), storage.ItemQuery{}), func(item storage.Item) string { return item.ID })
}

func (r *rig) record(url string) storage.URL {
	r.t.Helper()
	path, err := r.db.Why(url)
	if err != nil {
		r.t.Fatalf("%s: %v", url, err)
	}
	return path[len(path)-1]
}

// wantWhy takes a state, and a reason if there is one.
func (r *rig) wantWhy(url, want string) {
	r.t.Helper()
	u := r.record(url)
	if got := strings.TrimSpace(string(u.State) + " " + string(u.Reason)); got != want {
		r.t.Errorf("%s: got %s (%s), want %s", url, got, u.Detail, want)
	}
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func numbered(prefix string, n int) (paths []string) {
	for i := range n {
		paths = append(paths, fmt.Sprint(prefix, i))
	}
	return paths
}

func urlset(urls ...string) string {
	return "<urlset><url><loc>" + strings.Join(urls, "</loc></url><url><loc>") + "</loc></url></urlset>"
}
