// Package api serves the records of the inspection commands as JSON, under /api/v1.
package api

import (
	"cmp"
	"math"
	"net/http"
	"strconv"
	"time"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	defaultLimit = 100
	maxLimit     = 1000
	maxOffset    = 1_000_000_000
)

type api struct{ service service.Client }

// Routes returns the API's routes.
func Routes(c service.Client) request.Routes {
	a := api{c}
	return request.Routes{
		"GET /api/v1/stats":       a.stats,
		"GET /api/v1/urls":        a.urls,
		"GET /api/v1/why":         a.why,
		"GET /api/v1/links":       a.links,
		"GET /api/v1/pages":       a.pages,
		"GET /api/v1/show":        a.show,
		"GET /api/v1/feeds":       a.feeds,
		"GET /api/v1/items":       a.items,
		"GET /api/v1/items/{seq}": a.item,
		"GET /api/v1/hosts":       a.hosts,
		"GET /api/v1/seeds":       a.seeds,
		"GET /api/v1/runs":        a.runs,
		"GET /api/v1/search":      a.search,
	}
}

func readWindow(r *request.Request) service.Window {
	return service.Window{Offset: r.Number("offset", 0, 0, maxOffset), Limit: r.Number("limit", defaultLimit, 1, maxLimit)}
}

// readPart returns the rows that a request asks for, and links to those that
// follow. The request's other parameters must have been read.
func readPart[Row any](w http.ResponseWriter, r *request.Request, c service.Client, list service.List[Row]) ([]Row, error) {
	at := readWindow(r)
	at.Cursor = r.Text("cursor")
	if err := r.RefuseUnread(); err != nil {
		return nil, err
	}
	part, err := service.Page(r.Context(), c, list, at)
	if service.KindOf(err) == service.Invalid {
		return nil, request.BadRequest("Parameter \"cursor\" must be taken from the Link header of this route.")
	}
	if part.Next != "" {
		linkNext(w, r.Here("cursor", part.Next, "offset", ""))
	}
	return part.Rows, err
}

func linkNext(w http.ResponseWriter, link string) { w.Header().Set("Link", "<"+link+`>; rel="next"`) }

func sendRecords[Row, Record any](w http.ResponseWriter, rows []Row, recordOf func(Row) Record) error {
	records := make([]Record, len(rows))
	for i, row := range rows {
		records[i] = recordOf(row)
	}
	return request.SendJSON(w, http.StatusOK, records)
}

func sendList[Row, Record any](w http.ResponseWriter, r *request.Request, c service.Client, list service.List[Row], recordOf func(Row) Record) error {
	rows, err := readPart(w, r, c, list)
	if err != nil {
		return err
	}
	return sendRecords(w, rows, recordOf)
}

// get runs a query, once the request's parameters have been read.
func get[Result any](r *request.Request, c service.Client, query service.Query[Result]) (result Result, err error) {
	if err := r.RefuseUnread(); err != nil {
		return result, err
	}
	return service.Get(r.Context(), c, query)
}

func orUnknownFeed(err error) error {
	return request.OrNotFound(err, "Parameter \"feed\" names no known feed; /api/v1/feeds lists them.")
}

func (a api) stats(w http.ResponseWriter, r *request.Request) error {
	stats, err := get(r, a.service, service.Stats{})
	progress, progressErr := get(r, a.service, service.Progress{})
	if err := cmp.Or(err, progressErr); err != nil {
		return err
	}
	return request.SendJSON(w, http.StatusOK, report.OfLiveStats(stats, progress.Workers))
}

func (a api) urls(w http.ResponseWriter, r *request.Request) error {
	return sendList(w, r, a.service, service.URLs{URLQuery: r.URLQuery()}, report.OfURL)
}

func (a api) pages(w http.ResponseWriter, r *request.Request) error {
	return sendList(w, r, a.service, service.Pages{PageQuery: storage.PageQuery{Host: r.HostParam()}}, report.OfPage)
}

func (a api) hosts(w http.ResponseWriter, r *request.Request) error {
	now := time.Now()
	return sendList(w, r, a.service, service.Hosts{}, func(host storage.Host) report.Host { return report.OfHost(host, now) })
}

func (a api) seeds(w http.ResponseWriter, r *request.Request) error {
	return sendList(w, r, a.service, service.SeedList{}, func(s service.SeedStatus) report.Seed { return report.OfSeed(s.Seed, s.Schedule, s.Pages) })
}

func (a api) runs(w http.ResponseWriter, r *request.Request) error {
	return sendList(w, r, a.service, service.Runs{}, report.OfRun)
}

func (a api) feeds(w http.ResponseWriter, r *request.Request) error {
	return sendList(w, r, a.service, service.Feeds{Tag: r.Text("tag"), Status: request.Choice(r, "status", service.PollStatuses()...)}, report.OfFeed)
}

func (a api) items(w http.ResponseWriter, r *request.Request) error {
	query := storage.ItemQuery{Feed: r.Address("feed"), Tag: r.Text("tag"), Since: r.Since("since"), Unique: r.Flag("unique")}
	query.Unread, query.Starred = r.Flag("unread"), r.Flag("starred")
	if after := r.Number("after", -1, 0, math.MaxInt); after >= 0 {
		query.After = &storage.Cursor{All: uint64(after)}
	}
	withRevisions := r.Flag("revisions")
	items, err := readPart(w, r, a.service, service.Items{ItemQuery: query})
	if err != nil {
		return orUnknownFeed(err)
	}
	if !withRevisions {
		return sendRecords(w, items, report.OfItem)
	}
	var listed []storage.Item
	for revision, err := range service.WithRevisions(r.Context(), a.service, service.Rows(items)) {
		if err != nil {
			return err
		}
		listed = append(listed, revision)
	}
	return sendRecords(w, listed, report.OfItem)
}

func (a api) item(w http.ResponseWriter, r *request.Request) error {
	seq := r.Seq()
	item, err := get(r, a.service, service.Item{Seq: seq})
	if err != nil {
		return request.OrNotFound(err, "There is no item %d. It may have been pruned.", seq)
	}
	return request.SendJSON(w, http.StatusOK, report.OfItem(item))
}

// search pages by offset, since hits have ranks and no lasting order.
func (a api) search(w http.ResponseWriter, r *request.Request) error {
	at := readWindow(r)
	query := search.Query{
		Text: r.Text("query"), Kind: request.Choice(r, "kind", search.Pages, search.Items),
		Feed: r.Address("feed"), Tag: r.Text("tag"), Host: r.HostParam(), Offset: at.Offset, Limit: at.Limit,
	}
	end := at.Offset + at.Limit
	if query.Text == "" {
		r.Refuse("query", "is required")
	}
	if end > view.MaxHits {
		r.Refuse("offset", "and the limit must add up to at most %d in a search", view.MaxHits)
	}
	found, err := get(r, a.service, service.Search{Query: query, Wait: view.IndexWait})
	if service.KindOf(err) == service.Invalid {
		return request.BadRequest("Parameter \"query\": %v.", err)
	} else if err != nil {
		return orUnknownFeed(err)
	}
	w.Header().Set("X-Total-Count", strconv.Itoa(found.Total))
	w.Header().Set("X-Index-Current", strconv.FormatBool(found.Current))
	if min(found.Total, view.MaxHits) > end {
		linkNext(w, r.Here("offset", strconv.Itoa(end), "limit", strconv.Itoa(min(at.Limit, view.MaxHits-end))))
	}
	return sendRecords(w, found.Hits, report.OfHit)
}
