package storage

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/filters"
)

// In these tests, a page's body is the addresses that it links to.
func graphOf(db *DB) Graph {
	return Graph{db, func(_ Page, body []byte) (links []Link) {
		for _, address := range strings.Fields(string(body)) {
			links = append(links, Link{To: address, Text: "to " + address})
		}
		return links
	}}
}

// A web hands out ids as a crawl does.
type web struct {
	ids  map[string]URLID
	logs []string
	last map[string]uint32
}

func newWeb() *web { return &web{ids: map[string]URLID{}, last: map[string]uint32{}} }

func (w *web) id(tx *Tx, address string, referrer URLID) URLID {
	if host := filters.Host(address); w.ids[address] == 0 {
		if w.last[host]++; w.last[host] == 1 {
			w.logs = append(w.logs, host)
		}
		w.ids[address] = NewURLID(uint32(slices.Index(w.logs, host)+1), w.last[host])
		tx.addURL(URL{ID: w.ids[address], URL: address, State: StateSkipped, Reason: filters.OutOfScope, ReferrerID: referrer})
	}
	return w.ids[address]
}

func (w *web) page(tx *Tx, address string, targets ...string) {
	from := w.id(tx, address, 0)
	var links []Outlink
	for _, target := range targets {
		links = append(links, Outlink{To: w.id(tx, target, from), Text: "to " + target})
	}
	putPage(tx, from, address, strings.Join(targets, " "))
	tx.PutLinks(from, links)
}

func (w *web) answer(tx *Tx, u URL) {
	u.ID, u.FetchedAt = w.id(tx, u.URL, 0), day(1)
	tx.PutURL(u)
}

func linkList(t *testing.T, db *DB, q LinkQuery) string {
	t.Helper()
	links := collect(t, graphOf(db).Links(t.Context(), q), func(link Link) string {
		wantEqual(t, "text", link.Text, "to "+link.To)
		return fmt.Sprintf("%s>%s:%d", link.From, link.To, link.Status)
	})
	slices.Sort(links)
	return strings.ReplaceAll(strings.Join(links, " "), "http://", "")
}

func smallWeb(t *testing.T, db *DB) *web {
	w := newWeb()
	update(t, db, func(tx *Tx) {
		w.page(tx, "http://a/", "http://a/1", "http://a/gone", "http://b/", "http://a/", "http://a/1")
		w.page(tx, "http://a/1", "http://a/gone", "http://a/moved", "http://a/login")
	})
	update(t, db, func(tx *Tx) {
		w.page(tx, "http://b/", "http://a/gone", "http://c/")
		w.answer(tx, URL{URL: "http://a/gone", State: StateRejected, Reason: filters.HTTPStatus, Status: 404})
		w.answer(tx, URL{URL: "http://a/login", State: StateRejected, Reason: filters.HTTPStatus, Status: 401})
		w.answer(tx, URL{URL: "http://a/moved", State: StateRedirect, Detail: "http://a/gone", Status: 301})
	})
	return w
}

func wantSmallWeb(t *testing.T, db *DB) {
	t.Helper()
	for q, want := range map[LinkQuery]string{
		{From: "http://a/"}:                    "a/>a/1:0 a/>a/gone:404 a/>b/:0",
		{To: "http://a/gone"}:                  "a/1>a/gone:404 a/>a/gone:404 b/>a/gone:404",
		{Broken: true}:                         "a/1>a/gone:404 a/1>a/moved:404 a/>a/gone:404 b/>a/gone:404",
		{Broken: true, Host: "B"}:              "b/>a/gone:404",
		{Host: "b"}:                            "b/>a/gone:404 b/>c/:0",
		{From: "http://a/1", To: "http://a/1"}: "",
		{From: "http://a/1", Host: "b"}:        "",
		{From: "http://b/", Host: "a"}:         "",
		{Host: "unknown"}:                      "",
		{From: "http://b/", To: "http://c/"}:   "b/>c/:0",
		{To: "http://a/login", Broken: true}:   "",
	} {
		wantEqual(t, fmt.Sprintf("%+v", q), linkList(t, db, q), want)
	}
	count, first, err := graphOf(db).LinkedFrom(t.Context(), "http://a/gone", 1)
	wantEqual(t, "linked from", fmt.Sprint(count, len(first), err), "3 1 <nil>")
}

func TestLinksFollowTheirPages(t *testing.T) {
	db := openTest(t)
	w := smallWeb(t, db)
	wantSmallWeb(t, db)
	update(t, db, func(tx *Tx) {
		w.page(tx, "http://a/1", "http://c/")
		w.answer(tx, URL{URL: "http://b/", State: StateRejected, Reason: filters.HTTPStatus, Status: 410})
		tx.RemovePage(w.ids["http://b/"])
		tx.PutLinkCheck(w.ids["http://c/"], LinkCheck{At: day(2), Reason: filters.HTTPStatus, Status: 500})
	})
	wantEqual(t, "after a refresh", linkList(t, db, LinkQuery{Broken: true}), "a/1>c/:500 a/>a/gone:404 a/>b/:410")
	update(t, db, func(tx *Tx) { w.page(tx, "http://a/1", "http://a/gone") })
	wantEqual(t, "a link that came back", linkList(t, db, LinkQuery{To: "http://a/gone"}), "a/1>a/gone:404 a/>a/gone:404")
}

func TestAnOlderFileHasItsGraphBeforeAndAfterMigrationAndMerge(t *testing.T) {
	db := must(Open(filepath.Join(t.TempDir(), "new.db")))
	smallWeb(t, db)
	merged := openTest(t)
	must(merged.Merge(t.Context(), db))
	wantSmallWeb(t, merged)
	db.Close()

	path := writeFile(t, asFormat1(t, must(os.ReadFile(db.Path()))))
	old := must(OpenReadOnly(path))
	wantSmallWeb(t, old)
	merged = openTest(t)
	must(merged.Merge(t.Context(), old))
	wantSmallWeb(t, merged)
	old.Close()

	db = must(Open(path))
	defer db.Close()
	wantSmallWeb(t, db)
	wantEqual(t, "Build", graphOf(db).Build(t.Context(), nil), nil)
	wantSmallWeb(t, db)
	wantEqual(t, "links with no parser", len(collect(t, NewGraph(db, nil).Links(t.Context(), LinkQuery{}), func(l Link) Link { return l })), 8)
	wantSound(t, db)
}

func TestManyHostsAndCommitsReadAsOneLogEach(t *testing.T) {
	const pages, hosts = 150, 23
	db, w := openTest(t), newWeb()
	for n := range pages {
		targets := []string{"http://hub/"}
		for host := range hosts {
			targets = append(targets, fmt.Sprintf("http://h%d/%d", host, n))
		}
		update(t, db, func(tx *Tx) { w.page(tx, fmt.Sprint("http://a/", n), targets...) })
	}
	update(t, db, func(tx *Tx) { w.page(tx, "http://h7/70") })
	states := collect(t, db.URLs(t.Context(), URLQuery{Host: "h7"}), func(u URL) State { return u.State })
	wantEqual(t, "the log's length, and its page", []int{len(states), slices.Index(states, StatePage)}, []int{pages, 70})
	wantEqual(t, "why", must(db.Why("http://h9/41"))[0].URL, "http://a/41")
	wantEqual(t, "all but the pages", len(collect(t, db.LogIndex().All(t.Context(), false), func(u URL) URL { return u })), pages*hosts)

	for _, q := range []LinkQuery{{}, {To: "http://hub/"}} {
		key := func(link Link) LinkKey { return link.Key }
		all := collect(t, graphOf(db).Links(t.Context(), q), key)
		wantEqual(t, "links", len(all), map[string]int{"": pages * (hosts + 1), "http://hub/": pages}[q.To])
		q.After = all[140]
		wantEqual(t, "the rest", collect(t, graphOf(db).Links(t.Context(), q), key), all[141:])
	}
}

func TestAStateIsReadWithoutDecoding(t *testing.T) {
	for _, length := range []int{1, 23, 24, 255, 256, 771, 9000} {
		record := must(encode(newCodec(), new(bytes.Buffer), &URL{URL: strings.Repeat("x", length), State: StateFeed, Detail: "\x03dpage"}))
		wantEqual(t, fmt.Sprint("at length ", length), []bool{hasState(record, StateFeed), hasState(record, StatePage)}, []bool{true, false})
	}
}
