package crawler

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func seeds(urls ...string) (seeds []storage.Seed) {
	for _, url := range urls {
		seeds = append(seeds, storage.Seed{URL: url})
	}
	return seeds
}

// gate holds a site's answer until it is opened, and says when the request has come.
func gate(handler http.HandlerFunc) (_ http.HandlerFunc, reached <-chan struct{}, open func()) {
	came, opened := make(chan struct{}), make(chan struct{})
	note := sync.OnceFunc(func() { close(came) })
	return func(w http.ResponseWriter, r *http.Request) {
		note()
		select {
		case <-opened:
		case <-r.Context().Done():
		}
		handler(w, r)
	}, came, sync.OnceFunc(func() { close(opened) })
}

func TestCrawlsAtOnceKeepTheirOwnSettings(t *testing.T) {
	r := newRig(t)
	// Both link to a third site, whose log they must share.
	links := slices.Concat(numbered("/", 50), numbered("http://c.test/", 50))
	sites := map[string]*web.Site{}
	for _, name := range []string{"a", "b"} {
		sites[name] = r.site(name, web.Routes{"/": web.Page(links...), "*": web.Page()})
	}
	r.with(func(c *Crawler) error {
		var runs sync.WaitGroup
		for name, limit := range map[string]int{"a": 10, "b": 0} {
			config := r.config
			config.UserAgent, config.Header = name+"/1", http.Header{"X-Key": {name}}
			guest, err := c.With(config)
			if err != nil {
				return err
			}
			runs.Go(func() {
				defer guest.Close()
				if _, err := guest.Crawl(t.Context(), CrawlOptions{Seeds: seeds("http://" + name + ".test/"), MaxPages: limit}); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		return nil
	})
	wantEqual(t, "requests", []int{len(sites["a"].Paths()), len(sites["b"].Paths())}, []int{10, 51})
	for name, site := range sites {
		for _, hit := range site.Hits() {
			wantEqual(t, "sender", hit.Header.Get("User-Agent")+" "+hit.Header.Get("X-Key"), name+"/1 "+name)
		}
	}
	third := listed(r, r.db.URLs(t.Context(), storage.URLQuery{Host: "c.test"}), func(u storage.URL) string { return u.URL })
	wantEqual(t, "records of the third site", len(strings.Fields(third)), 50)
}

func TestCrawlsOfOneSiteFetchEachPageOnce(t *testing.T) {
	for _, firstLimit := range []int{0, 20} {
		t.Run(fmt.Sprint("limit ", firstLimit), func(t *testing.T) {
			r := newRig(t)
			slow, reached, open := gate(web.Page(numbered("/docs/deep", 30)...))
			site := r.site("a", web.Routes{"/docs/": web.Page(append(numbered("/docs/", 100), "/blog")...), "/docs/0": slow, "/": web.Page("/docs/"), "*": web.Page()})
			r.with(func(c *Crawler) error {
				first, second := make(chan error), make(chan error)
				go func() {
					_, err := c.Crawl(t.Context(), CrawlOptions{Seeds: seeds("http://a.test/docs/"), MaxPages: firstLimit})
					first <- err
				}()
				<-reached
				go func() {
					summary, err := c.Crawl(t.Context(), CrawlOptions{Seeds: seeds("http://a.test/")})
					wantEqual(t, "the wider crawl", summary.Ending, storage.EndDone)
					second <- err
				}()
				for c.Progress().Queued <= 100 { // The second has joined once it counts the queue too.
					runtime.Gosched()
				}
				open()
				return errors.Join(<-first, <-second)
			})
			paths := site.Paths()
			slices.Sort(paths)
			wantEqual(t, "requests, and different ones", []int{len(paths), len(slices.Compact(paths))}, []int{133, 133})
			wantEqual(t, "pages", len(strings.Fields(r.pages())), 133)
		})
	}
}

func TestOneCrawlsRefusalIsNotAnothers(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/cart"), "/cart": web.Page()})
	r.with(func(c *Crawler) error {
		asked, refuse, first, second := make(chan struct{}), make(chan struct{}), make(chan error), make(chan error)
		go func() {
			_, err := c.Crawl(t.Context(), CrawlOptions{Seeds: seeds("http://a.test/"), Allow: func(storage.URL) bool {
				close(asked)
				<-refuse
				return false
			}})
			first <- err
		}()
		<-asked
		go func() {
			_, err := c.Crawl(t.Context(), CrawlOptions{Seeds: seeds("http://a.test/")})
			second <- err
		}()
		for c.Progress().Queued < 2 {
			runtime.Gosched()
		}
		close(refuse)
		return errors.Join(<-first, <-second)
	})
	wantEqual(t, "pages", r.pages(), "a/ a/cart")
}

func TestEachSeedHasItsOwnSettings(t *testing.T) {
	r := newRig(t)
	large := web.HTML("", strings.Repeat("pears ", 2000))
	r.site("roomy", web.Routes{"/": web.Page("/a"), "/a": large})
	r.site("tight", web.Routes{"/": web.Advertise("http://feeds.test/f"), "/a": large})
	feeds := r.site("feeds", web.Routes{"/f": web.Feed()})
	tight := storage.NetworkSettings{MaxBody: 1 << 10, Contact: "mailto:me@tight.test", AllowPrivate: true}
	r.crawl(CrawlOptions{UseSeedSettings: true, Seeds: []storage.Seed{
		{URL: "http://roomy.test/"}, {URL: "http://tight.test/", Network: tight}, {URL: "http://tight.test/a", Network: tight},
	}})
	r.wantWhy("http://roomy.test/a", "page")
	r.wantWhy("http://tight.test/a", "rejected too-large")
	wantEqual(t, "the agent of a feed elsewhere", feeds.Hits("/f")[0].Header.Get("User-Agent"), "tiptoe/"+Version+" (+mailto:me@tight.test)")
}

func TestHooksSelectRefuseAndQueue(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{
		"/":    web.HTML("", `<h1>Home</h1><a href="/cart">Cart</a><a href="/old">Old</a><div data-next="more"></div>`),
		"/old": web.Redirect(302, "/cart/old"), "/more": web.HTML("", "<h1>More</h1>"), "*": web.Page(),
	})
	var headings, asked []string
	summary := r.crawl(CrawlOptions{
		OnPage: func(p *Page) {
			headings = append(headings, p.Select("h1")...)
			if p.Depth == 1 {
				wantEqual(t, "text and Markdown", p.Text()+"|"+strings.TrimSpace(p.Markdown()), "More|# More")
			}
			for _, next := range append(p.Select("div@data-next"), "http://elsewhere.test/") {
				if err := p.Visit(next); err != nil {
					t.Error(err)
				}
			}
		},
		Allow: func(u storage.URL) bool {
			asked = append(asked, u.Referrer+" "+u.URL)
			return !strings.Contains(u.URL, "/cart")
		},
	}, "http://a.test/")
	wantEqual(t, "headings", headings, []string{"Home", "More"})
	wantEqual(t, "requests", slices.Sorted(slices.Values(site.Paths())), []string{"/", "/more", "/old"})
	wantEqual(t, "the first question", asked[0], "http://a.test/ http://a.test/cart")
	wantEqual(t, "ending", summary.Ending, storage.EndDone)
	r.wantWhy("http://a.test/cart/old", "skipped excluded")
	r.wantWhy("http://elsewhere.test/", "skipped out-of-scope")
}

func TestAHookMayCallTheCrawler(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/": web.Page("/1"), "/1": web.Page(), "/feed": web.Feed(web.Post("one"))})
	var logged bytes.Buffer
	r.config.Logger = slog.New(slog.NewTextHandler(&logged, &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.with(func(c *Crawler) error {
		call := func() {
			if c.Progress().Pages == 0 {
				t.Error("a hook sees no progress")
			}
			if _, err := c.Add(t.Context(), AddOptions{Subscriptions: []Subscription{{URL: "http://a.test/feed"}}}); err != nil {
				t.Error(err)
			}
		}
		_, err := c.Crawl(t.Context(), CrawlOptions{
			Seeds: seeds("http://a.test/"), OnURL: func(storage.URL) { call() }, OnPage: func(*Page) { call() },
			Allow: func(storage.URL) bool { call(); return true },
		})
		return err
	})
	wantEqual(t, "stored", r.pages()+" "+r.items(), "a/ a/1 one")
	if want := "msg=request url=http://a.test/1 status=200"; !strings.Contains(logged.String(), want) {
		t.Errorf("the log lacks %q:\n%s", want, &logged)
	}
}

func TestAStalledHookHoldsUpOnlyItsCrawl(t *testing.T) {
	r := newRig(t)
	const pages = 3000
	// Only committed records wait for a hook, so a slow disk would let the crawl run further ahead.
	held, _, open := gate(web.Page())
	site := r.site("a", web.Routes{"/": web.Page(numbered("/", pages)...), "/1101": held, "/feed": web.Feed(web.Post("one")), "*": web.Page()})
	r.with(func(c *Crawler) error {
		ctx, cancel := context.WithCancel(t.Context())
		stalled, resume, ended := make(chan struct{}), make(chan struct{}), make(chan error)
		stall, reported := sync.OnceFunc(func() { close(stalled); <-resume }), 0
		go func() {
			_, err := c.Crawl(ctx, CrawlOptions{Seeds: seeds("http://a.test/"), OnURL: func(storage.URL) { stall(); reported++ }})
			ended <- err
		}()
		<-stalled
		for stats := (storage.Stats{}); stats.Pages < 1024; stats, _ = r.db.Stats() {
			time.Sleep(time.Millisecond)
		}
		wantEqual(t, "the error of a commit", c.env.Writer.Flush(t.Context()), nil)
		open()
		_, err := c.Add(t.Context(), AddOptions{Subscriptions: []Subscription{{URL: "http://a.test/feed"}}})
		// The stalled crawl has some of these in the frontier.
		other, otherErr := c.Crawl(t.Context(), CrawlOptions{Seeds: []storage.Seed{{URL: "http://a.test/", Include: []string{`/\d*00$`}}}})
		wantEqual(t, "another crawl's ending", fmt.Sprint(other.Ending, " ", otherErr), "done <nil>")
		// Were the process killed now, the next would have to allow for the crawl's last request.
		now := time.Now()
		if unsure, _ := earlierRequestsEnd(r.db, now); !unsure.Equal(now) {
			t.Errorf("a poll that ended hides the running crawl: %v", unsure)
		}
		cancel()
		close(resume)
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("the crawl ended with %v", err)
		}
		if unsure, _ := earlierRequestsEnd(r.db, now); !unsure.IsZero() {
			t.Errorf("unsure until %v after every run has ended", unsure)
		}
		wantEqual(t, "pages reported", reported+int(other.Count("page")), len(strings.Fields(r.pages())))
		return err
	})
	if wantEqual(t, "items", r.items(), "one"); len(site.Paths()) > pages/2 {
		t.Errorf("the crawl made %d requests while its hook was stalled", len(site.Paths()))
	}
}
