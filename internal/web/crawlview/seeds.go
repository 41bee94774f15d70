package crawlview

import (
	"net/http"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

const mostMaxPages = 10_000_000

type seedsPage struct {
	listPage[seedRow]
	// Fault says what is wrong with the form, whose fields are then as they were typed.
	Fault                       string
	URL, Scope, Every, MaxPages string
}

type seedRow struct {
	service.SeedStatus
	Every string
	// Due says that a run is waiting for its turn.
	Due bool
}

func (s *site) seedList(w http.ResponseWriter, r *request.Request) error {
	return s.renderSeeds(w, r, &seedsPage{})
}

func (s *site) renderSeeds(w http.ResponseWriter, r *request.Request, p *seedsPage) (err error) {
	window := r.Page(rowsPerPage)
	if p.Frame, err = s.crawlFrame(w, r, "Seeds"); err != nil {
		return err
	}
	part, err := service.Page(r.Context(), s.Service, service.SeedList{}, window)
	if err != nil {
		return err
	}
	for _, status := range part.Rows {
		next := status.Schedule.NextRun
		row := seedRow{SeedStatus: status, Due: !next.IsZero() && !next.After(time.Now())}
		if status.Schedule.Every > 0 {
			row.Every = console.Duration(status.Schedule.Every)
		}
		if row.Running || row.Due {
			p.Refresh = 3
		}
		p.Rows = append(p.Rows, row)
	}
	if p.Pager = r.Pager(window, part.Next != ""); p.Fault != "" {
		p.Status, p.Path, p.Refresh = http.StatusBadRequest, "/crawl/seeds", 0
	}
	return s.Render(w, "seeds", p)
}

// startCrawl has the server crawl a seed now, and schedules it if the form says how often.
func (s *site) startCrawl(w http.ResponseWriter, r *request.Request) error {
	plan := service.PlanCrawl{Seed: readSeed(r), Now: true}
	if r.Text("every") != "" {
		plan.Every = new(readEvery(r))
	}
	if r.Text("max_pages") != "" {
		plan.MaxPages = new(r.Number("max_pages", 0, 1, mostMaxPages))
	}
	return s.plan(w, r, plan)
}

// scheduleCrawl changes how often a seed is crawled.
func (s *site) scheduleCrawl(w http.ResponseWriter, r *request.Request) error {
	return s.plan(w, r, service.PlanCrawl{Seed: readSeed(r), Every: new(readEvery(r))})
}

func (s *site) plan(w http.ResponseWriter, r *request.Request, plan service.PlanCrawl) error {
	if fault := r.TakeProblem(); fault != "" {
		return s.renderSeeds(w, r, &seedsPage{Fault: fault, URL: r.Typed("url"), Scope: r.Typed("scope"), Every: r.Typed("every"), MaxPages: r.Typed("max_pages")})
	}
	if _, err := service.Apply(r.Context(), s.Service, plan); err != nil {
		return err
	}
	return request.Redirect(w, r.Link("/crawl/seeds"))
}

func readSeed(r *request.Request) storage.Seed {
	typed := r.RequiredAddress("url")
	clean, login, _ := filters.ParseAddress(typed) // RequiredAddress has refused one that is wrong.
	if login != nil {
		r.Refuse("url", "has a password, which only `tiptoe crawl` can use")
	}
	return storage.Seed{URL: clean, Scope: request.Choice(r, "scope", filters.Prefix, filters.SameHost, filters.SameDomain), Untrusted: true}
}

func readEvery(r *request.Request) time.Duration {
	text := r.Text("every")
	if text == "" {
		return 0
	}
	every, err := console.ParseDuration(text)
	if err != nil || every != 0 && every < service.MinEvery {
		r.Refuse("every", "must be a time such as 6h, 1d or 1w")
	}
	return every
}

func (s *site) stopCrawl(w http.ResponseWriter, r *request.Request) error {
	stop := service.StopCrawl{URL: r.RequiredAddress("url")}
	if r.Err != nil {
		return r.Err
	}
	if _, err := service.Apply(r.Context(), s.Service, stop); err != nil {
		return err
	}
	return request.Redirect(w, r.Link("/crawl/seeds"))
}
