package crawler

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/revisit"
	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// A changingSite has a hundred pages, each of which remembers the day of its last change.
type changingSite struct {
	mu      sync.Mutex
	today   int
	changed [100]int
	// asked is the day of each page's last request.
	asked    [100]int
	requests int
}

// serve answers for the site. lastMod, if set, gives the day that its sitemap states for a page.
func (s *changingSite) serve(lastMod func(changed, today int) int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests++
		var n int
		switch _, err := fmt.Sscanf(r.URL.Path, "/p%d", &n); {
		case err == nil:
			s.asked[n] = s.today
			web.HTML(fmt.Sprintf("<title>Page %d</title>", n), fmt.Sprintf("<p>Page %d, written on day %d.</p>", n, s.changed[n]))(w, r)
		case r.URL.Path == "/":
			web.Page(numbered("/p", len(s.changed))...)(w, r)
		case lastMod == nil:
			http.NotFound(w, r)
		case r.URL.Path == "/robots.txt":
			web.Text("Sitemap: http://a.test/sitemap.xml")(w, r)
		default:
			var urls strings.Builder
			for n, day := range s.changed {
				date := time.Date(2026, 1, 1+lastMod(day, s.today), 0, 0, 0, 0, time.UTC)
				fmt.Fprintf(&urls, "<url><loc>http://a.test/p%d</loc><lastmod>%s</lastmod></url>", n, date.Format(time.DateOnly))
			}
			web.Body("application/xml", "<urlset>"+urls.String()+"</urlset>")(w, r)
		}
	}
}

// TestAScheduleSavesRequests changes five of a hundred pages before each daily
// run. With -v it prints the figures in docs/schedules.md.
func TestAScheduleSavesRequests(t *testing.T) {
	const day, settling, measured = 24 * time.Hour, 20, 16
	same := func(_, i int) int { return i }
	inTurn := func(today, i int) int { return (today*5 + i) % 100 }
	for _, c := range []struct {
		name    string
		page    func(today, i int) int
		lastMod func(changed, today int) int
		// prompt says that each change must be found by the next run.
		prompt     bool
		leastSaved float64
	}{
		{"the same pages change", same, nil, true, 0.78},
		{"other pages change each day", inTurn, nil, false, 0.55},
		{"and the sitemap is true", inTurn, func(changed, _ int) int { return changed }, true, 0.78},
		{"and it dates every page today", inTurn, func(_, today int) int { return today }, false, 0.55},
	} {
		t.Run(c.name, func(t *testing.T) {
			r, site := newRig(t), &changingSite{}
			r.site("a", web.Routes{"*": site.serve(c.lastMod), "/robots.txt": site.serve(c.lastMod)})
			r.crawl(CrawlOptions{Every: new(day)}, "http://a.test/")
			perRefresh := site.requests - 1 // A refresh asks for all but robots.txt.
			for today := 1; today <= settling+measured; today++ {
				site.mu.Lock()
				if site.today = today; today == settling+1 {
					site.requests = 0
				}
				for i := range 5 {
					site.changed[c.page(today, i)] = today
				}
				site.mu.Unlock()
				r.skipped.Add(int64(day))
				r.crawl(CrawlOptions{Scheduled: true}, "http://a.test/")
				site.mu.Lock()
				for n, asked := range site.asked {
					if today-asked >= revisit.MaxRuns || c.prompt && site.changed[n] > asked {
						t.Errorf("on day %d, page %d changed on day %d and was asked for on day %d", today, n, site.changed[n], asked)
					}
				}
				site.mu.Unlock()
			}
			saved := 1 - float64(site.requests)/float64(measured*perRefresh)
			if t.Logf("%.0f%% of the requests were saved", 100*saved); saved < c.leastSaved {
				t.Errorf("want at least %.0f%%", 100*c.leastSaved)
			}
		})
	}
}

func TestAScheduleOutlastsOtherCrawls(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page("/old", "/same"), "/old": web.Page(), "/same": web.Page(), "/new": web.Page()})
	schedule := func() storage.Schedule {
		s, err := r.db.Schedule("http://a.test/")
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	r.crawl(CrawlOptions{Every: new(time.Hour), MaxPages: 50}, "http://a.test/")
	first := schedule()
	r.skipped.Add(int64(time.Minute))
	r.crawl(CrawlOptions{}, "http://a.test/")
	if s := schedule(); s.Every != time.Hour || s.MaxPages != 50 || !s.NextRun.Equal(first.NextRun) || !s.LastRun.After(first.LastRun) {
		t.Errorf("the schedule went from %+v to %+v", first, s)
	}

	site.Set(web.Routes{"/": web.Page("/same", "/new"), "/old": web.Status(http.StatusGone)})
	r.skipped.Add(int64(time.Hour))
	r.crawl(CrawlOptions{Scheduled: true}, "http://a.test/")
	events := listed(r, r.db.PageEvents(t.Context(), "a.test", 0), func(e storage.PageEvent) string { return e.Page.URL + ":" + string(e.Change) })
	wantEqual(t, "events", events, "a/:changed a/new:added a/old:removed a/same:added")

	r.crawl(CrawlOptions{Every: new(time.Duration(0))}, "http://a.test/")
	wantEqual(t, "a next run, once the schedule has ended", !schedule().NextRun.IsZero(), false)
}

func TestAScheduledRunKeepsThePagesOfABrokenSite(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Page(numbered("/", 30)...), "*": web.Page()})
	run := func(routes web.Routes) string {
		site.Set(routes)
		r.skipped.Add(int64(time.Hour))
		summary := r.crawl(CrawlOptions{Scheduled: true}, home)
		return fmt.Sprint(summary.Removed, " ", summary.KeptMissing)
	}
	r.crawl(CrawlOptions{Every: new(time.Hour)}, home)
	r.skipped.Add(int64(100 * time.Hour))
	wantEqual(t, "one page is gone", run(web.Routes{"/0": web.Status(404)}), "1 []")
	wantEqual(t, "only the seed is due", run(web.Routes{"/": web.Status(404), "*": web.Status(404)}), "0 [{a.test 1 30}]")
}
