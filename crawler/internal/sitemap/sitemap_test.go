package sitemap

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

const site = "https://a.test"

func paths(s *Sitemap) string {
	var all []string
	for _, entry := range s.Entries {
		all = append(all, strings.TrimPrefix(entry.URL, site))
	}
	return strings.Join(all, " ")
}

func mustParse(t *testing.T, body string) *Sitemap {
	t.Helper()
	s, err := Parse([]byte(body), site+"/sitemap.xml", "text/xml")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestParse(t *testing.T) {
	urlset := func(inner string) string { return "<urlset>" + inner + "</urlset>" }
	tests := []struct{ name, body, paths, note string }{
		{"sound", `<?xml version="1.0"?><urlset xmlns="x"><url><loc>
			https://a.test/1?utm_source=x#top </loc></url><url><loc>/2</loc></url></urlset>`, "/1 /2", ""},
		{"empty", "<urlset/>", "", ""},
		{"ampersands", urlset("<url><loc>/?a=1&copy=2&amp;b=3&#38;reg;</loc></url>"), "/?a=1&copy=2&b=3&reg;", ""},
		{"CDATA", urlset("<url><loc> <![CDATA[/?a&amp;b]]> </loc></url>"), "/?a&amp;b", ""},
		{"comments", urlset("<!-- <url><loc>/no</loc></url> --><url><loc>/a<!-- x -->b</loc></url>"), "/ab", ""},
		{"prefixes", "<s:urlset><s:url><s:loc>/1</s:loc><i:loc>/no</i:loc></s:url></s:urlset>", "/1", ""},
		{"leading junk", "\ufeff\n<b>Warning</b>: <loc>/no</loc>" + urlset("<url><loc>/1</loc></url>"), "/1", ""},
		{"extensions", urlset(`<url><image:image><image:loc>/no</image:loc></image:image><video xmlns="v"><title/><loc>/no</loc></video>
			<xhtml:link href="/no"/><loc>/1</loc></url>`), "/1", ""},
		{"missing tags", urlset("<url><loc>/1<url><loc>/2</loc><loc>/3</loc>"), "/1 /2 /3", ""},
		{"declared charset", `<?xml version="1.0" encoding="windows-1251"?>` + urlset("<url><loc>/\xe4\xe0</loc></url>"), "/%D0%B4%D0%B0", ""},
		{"unusable entries", urlset("<url><loc>ftp://a.test/</loc></url><url><loc/></url><url><loc>/1</loc></url>"), "/1", "entries without an http(s) address: 2"},
	}
	for _, test := range tests {
		if s := mustParse(t, test.body); paths(s) != test.paths || s.Note != test.note || s.Index {
			t.Errorf("%s: got %+v", test.name, s)
		}
	}
}

func TestIndex(t *testing.T) {
	if s := mustParse(t, "<sitemapindex><sitemap><loc>/1.xml.gz</loc></sitemap></sitemapindex>"); !s.Index || paths(s) != "/1.xml.gz" {
		t.Errorf("got %+v", s)
	}
}

func TestOtherDocumentsAreRefused(t *testing.T) {
	if _, err := Parse([]byte("<html><loc>/1</loc></html>"), site, ""); !errors.Is(err, ErrNotSitemap) {
		t.Errorf("got %v", err)
	}
}

func TestACutNeverYieldsHalfAnAddress(t *testing.T) {
	const body = "<urlset><url><loc>/one</loc></url><url><loc><![CDATA[/two]]></loc></url></urlset>"
	for end := len("<urlset>"); end < len(body); end++ {
		want := strings.Join([]string{"/one", "/two"}[:strings.Count(body[:end], "</loc>")], " ")
		if s := mustParse(t, body[:end]); paths(s) != want || !strings.Contains(s.Note, "cut off") {
			t.Errorf("%q: got %+v", body[:end], s)
		}
	}
}

func TestLastMod(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-04":                  "2026-03-04 00:00:00",
		"2026-03":                     "2026-03-01 00:00:00",
		"2026-03-04T05:06+02:00":      "2026-03-04 03:06:00",
		"2026-03-04T05:06:07.123Z":    "2026-03-04 05:06:07",
		"2026-03-04 05:06:07 +0100":   "2026-03-04 04:06:07",
		"2026-03-04T05:06:07":         "2026-03-04 05:06:07",
		"1970-01-01T00:00:00+00:00":   "0001-01-01 00:00:00",
		"the day before the day last": "0001-01-01 00:00:00",
	} {
		s := mustParse(t, "<urlset><url><lastmod>"+text+"</lastmod><loc>/1</loc></url><url><loc>/2</loc></url></urlset>")
		if got := s.Entries[0].LastMod.Format(time.DateTime); got != want || !s.Entries[1].LastMod.IsZero() {
			t.Errorf("%s: got %+v", text, s.Entries)
		}
	}
}

func generate(entries int) string {
	var body strings.Builder
	body.WriteString("<urlset>")
	for i := range entries {
		fmt.Fprintf(&body, "<url><loc>%s/%d</loc><lastmod>2026-03-04</lastmod></url>", site, i)
	}
	return body.String() + "</urlset>"
}

func TestEntriesAreLimited(t *testing.T) {
	if s := mustParse(t, generate(MaxEntries+5)); len(s.Entries) != MaxEntries || !strings.Contains(s.Note, "only the first") {
		t.Errorf("%d entries, note %q", len(s.Entries), s.Note)
	}
}

func TestParseText(t *testing.T) {
	s, ok := ParseText([]byte("\ufeffhttps://a.test/1\r\n\r\n  https://a.test/2 \rnonsense"))
	if !ok || paths(s) != "/1 /2" || s.Note == "" {
		t.Errorf("got %+v, %v", s, ok)
	}
	for _, body := range []string{"", "Not found", "<html>\nhttps://a.test/1", "See\nhttps://a.test/1\nfor more"} {
		if _, ok := ParseText([]byte(body)); ok {
			t.Errorf("%q was taken for a sitemap", body)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("<s:urlset><url><loc><![CDATA[/a]]>&#38;&b</loc><lastmod>2026-03-04 05:06</lastmod><i:image></url>"))
	f.Add([]byte("https://a.test/1\nhttp://b.test"))
	f.Fuzz(func(t *testing.T, body []byte) {
		fromXML, _ := Parse(body, site, "")
		fromText, _ := ParseText(body)
		for _, s := range []*Sitemap{fromXML, fromText} {
			if s == nil {
				continue
			}
			for _, entry := range s.Entries {
				if _, ok := filters.Clean(entry.URL); !ok {
					t.Errorf("%q is no address", entry.URL)
				}
			}
		}
	})
}

func BenchmarkParse(b *testing.B) {
	body := []byte(generate(50_000))
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		if _, err := Parse(body, site, ""); err != nil {
			b.Fatal(err)
		}
	}
}

func TestAnEntryWithNoLoc(t *testing.T) {
	s := mustParse(t, "<sitemapindex><sitemap>\n"+site+"/1.xml\n<lastmod>2026</lastmod></sitemap><sitemap>"+site+"/no<loc>/2.xml</loc></sitemap><sitemap>none</sitemap></sitemapindex>")
	if paths(s) != "/1.xml /2.xml" {
		t.Errorf("got %q", paths(s))
	}
}
