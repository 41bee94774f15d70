package storage

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// putContent stores a long page whose bytes differ each time.
func putContent(tx *Tx, id URLID, address, canonical string, fingerprint uint64) {
	tx.PutURL(URL{ID: id, URL: address, State: StateRejected})
	page := Page{ID: id, URL: address, Canonical: canonical, Fingerprint: fingerprint, TextSize: minDistinctText}
	tx.PutPage(page, new(Compressor).Compress(fmt.Append(nil, "nonce ", tx.bucket(bodyBucket).Sequence())))
}

func TestWhichPageIsTheOriginal(t *testing.T) {
	const a = "http://a.test"
	for _, c := range []struct {
		name          string
		first, second Page
		want          string
	}{
		{"the shorter", Page{URL: a + "/guide/index.html"}, Page{URL: a + "/guide/"}, "second"},
		{"the one with no query", Page{URL: a + "/?p=1"}, Page{URL: a + "/pruning", TextSize: 900}, "second"},
		{"the canonical", Page{URL: a + "/g", Canonical: a + "/guide"}, Page{URL: a + "/guide", Canonical: a + "/guide"}, "second"},
		{"a canonical with other content", Page{URL: a + "/g", Canonical: a + "/"}, Page{URL: a + "/g/", Canonical: a + "/"}, "first"},
		{"the www twin", Page{URL: "http://www.a.test/"}, Page{URL: "https://a.test/"}, "second"},
		{"a copy on another site", Page{URL: a + "/g", TextSize: 900}, Page{URL: "http://b.test/g"}, "both"},
		{"a copy that says so", Page{URL: a + "/guide"}, Page{URL: "https://b.test/", Canonical: a + "/g", TextSize: 900}, "first"},
		{"shells that scripts fill", Page{URL: a + "/a", Canonical: a + "/"}, Page{URL: a + "/b", Canonical: a + "/"}, "both"},
	} {
		db := openTest(t)
		update(t, db, func(tx *Tx) {
			for i, page := range []Page{c.first, c.second} {
				page.ID, page.Fingerprint, page.TextSize = NewURLID(uint32(i+1), 1), 7, c.first.TextSize+c.second.TextSize
				tx.PutPage(page, new(Compressor).Compress([]byte("body")))
			}
		})
		got := map[[2]string]string{{}: "both", {c.second.URL, ""}: "second", {"", c.first.URL}: "first"}[[2]string{
			must(db.Page(NewURLID(1, 1))).DuplicateOf, must(db.Page(NewURLID(2, 1))).DuplicateOf}]
		wantEqual(t, c.name, got, c.want)
		update(t, db, func(tx *Tx) {
			for i := range uint32(2) { // The test's end verifies the file.
				tx.PutURL(URL{ID: NewURLID(i+1, 1), URL: fmt.Sprintf("http://%d.test/", i), State: StateQueued})
			}
		})
	}
}

func TestChangesToDuplicates(t *testing.T) {
	db, long, short := openTest(t), NewURLID(1, 1), NewURLID(1, 2)
	var cursor Cursor
	step := func(what string, change func(*Tx), wantAll, wantDistinct string) {
		t.Helper()
		update(t, db, change)
		for distinct, want := range map[bool]string{false: wantAll, true: wantDistinct} {
			wantEqual(t, what, strings.Join(collect(t, db.PageChanges(t.Context(), PageQuery{Distinct: distinct}, cursor), func(c PageChange) string {
				return string(c.Change) + " " + strings.TrimPrefix(c.Page.URL, "http://a.test")
			}), ", "), want)
		}
		cursor.All = must(db.Stats()).LastPageChange
	}
	step("a page", func(tx *Tx) { putContent(tx, long, "http://a.test/g/", "", 1) }, "added /g/", "added /g/")
	before := must(db.Page(long)).SHA256
	step("a new nonce", func(tx *Tx) { putContent(tx, long, "http://a.test/g/", "", 1) }, "", "")
	wantEqual(t, "the bytes are replaced", must(db.Page(long)).SHA256 != before, true)
	step("a better address", func(tx *Tx) { putContent(tx, short, "http://a.test/g", "", 1) }, "added /g", "removed /g/, added /g")
	step("the original changes", func(tx *Tx) { putContent(tx, short, "http://a.test/g", "", 2) }, "changed /g", "changed /g/, changed /g")
	step("the copy follows", func(tx *Tx) { putContent(tx, long, "http://a.test/g/", "", 2) }, "changed /g/", "removed /g/")
	step("the original goes", func(tx *Tx) { tx.RemovePage(short) }, "removed /g", "changed /g/, removed /g")
}

func TestEachContentHasOneOriginal(t *testing.T) {
	db, random := openTest(t), rand.New(rand.NewPCG(1, 2))
	update(t, db, func(tx *Tx) {
		for i := range 600 {
			place := uint32(i + 1)
			if i >= 8 {
				place = 1 + random.Uint32N(8)
			}
			putContent(tx, NewURLID(1, place), fmt.Sprint("http://a.test/", place), fmt.Sprint("http://a.test/", random.IntN(9)), random.Uint64N(4))
			if random.IntN(4) == 0 {
				tx.RemovePage(NewURLID(1, place))
			}
			originals := map[uint64]int{}
			for place := range uint32(8) {
				if page, ok := tx.page(NewURLID(1, place+1)); ok && page.Fingerprint != 0 {
					originals[page.Fingerprint] += map[bool]int{true: 1}[page.DuplicateOf == ""]
				}
			}
			for content, count := range originals {
				if count != 1 {
					t.Fatalf("step %d: content %d has %d originals", i, content, count)
				}
			}
		}
	})
	wantSound(t, db)
}
