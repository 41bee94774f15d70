// Package crawlview serves the pages that show a crawl: its totals, hosts,
// URLs, pages and runs, and why any URL was or was not fetched.
package crawlview

import (
	"embed"

	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// Templates holds the pages' templates, for [view.New].
//
//go:embed templates
var Templates embed.FS

type site struct{ *view.View }

// Routes returns the crawl view's routes.
func Routes(v *view.View) request.Routes {
	s := &site{v}
	return request.Routes{
		"GET /crawl":              s.crawlOverview,
		"GET /crawl/hosts":        s.hostList,
		"GET /crawl/urls":         s.urlList,
		"GET /crawl/runs":         s.runList,
		"GET /crawl/pages":        s.pageList,
		"GET /crawl/page":         s.storedPage,
		"GET /crawl/seeds":        s.seedList,
		"POST /crawl/start":       s.startCrawl,
		"POST /crawl/schedule":    s.scheduleCrawl,
		"POST /crawl/stop":        s.stopCrawl,
		"GET /crawl/changes":      s.changeList,
		"GET /crawl/changes.atom": s.changesAtom,
		"GET /crawl/change":       s.change,
		"GET /crawl/why":          s.why,
		"GET /crawl/broken":       s.brokenLinks,
	}
}
