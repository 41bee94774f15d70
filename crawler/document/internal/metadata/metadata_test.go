package metadata

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func read(t *testing.T, markup string) Metadata {
	t.Helper()
	root, err := html.ParseWithOptions(strings.NewReader(markup), html.ParseOptionEnableScripting(false))
	if err != nil {
		t.Skip(err) // Only a fuzzer's markup is too deep.
	}
	return Read(root, "https://www.orchardnews.test/2020/01/02/pruning")
}

func linked(data string) string { return `<script type="application/ld+json">` + data + "</script>" }

func check(t *testing.T, field func(Metadata) string, cases map[string]string) {
	t.Helper()
	for markup, want := range cases {
		if got := field(read(t, markup)); got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func TestHeadline(t *testing.T) {
	check(t, func(m Metadata) string { return m.Headline }, map[string]string{
		"<title>Pruning | Orchard News</title>":                                           "Pruning",
		"<title>Orchard News – Pruning</title>":                                           "Pruning",
		"<title>Pears - a history</title>":                                                "Pears - a history",
		"<title>Plot: Pruning</title><a href=/>Plot</a>":                                  "Pruning",
		"<title>Pruning</title><dialog><h1>Your privacy</h1></dialog>":                    "Pruning",
		"<title>Orchard News</title>":                                                     "Orchard News",
		"<title>Pruning - Plot</title><meta property=og:site_name content=Plot>":          "Pruning",
		"<title>Ten tips</title><h1>How to prune<a href=#h>¶</a></h1>":                    "How to prune",
		"<title>Pruning pears</title><h1>Menu</h1><h1>Pruning old pears</h1>":             "Pruning old pears",
		"<title>Pruning | Orchard News</title><h1>Orchard News</h1><h2>Pruning</h2>":      "Pruning",
		"<title>Soil - The Pear Book</title><h1>The Pear Book</h1><h2>Soil</h2>":          "Soil",
		"<title>Guide - Soil</title><h1>Soil</h1>":                                        "Soil",
		linked(`{"@type":"Article","headline":"Pears &amp; plums"}`) + "<h2>Read on</h2>": "Pears & plums",
		"": "",
	})
}

func TestAuthors(t *testing.T) {
	check(t, func(m Metadata) string { return strings.Join(m.Authors, "|") }, map[string]string{
		linked(`{"@type":"BlogPosting","author":[{"name":"Ann Lee"},"Bo Wu"]}`):                        "Ann Lee|Bo Wu",
		linked(`{"@graph":[{"@type":"Article","author":{"@id":"#a"}},{"@id":"#a","name":"Ann Lee"}]}`): "Ann Lee",
		linked(`{"@type":"Product","review":{"@type":"Review","author":"A Buyer"}}`):                   "",
		"<meta name=author content='Ann Lee, Bo Wu and Cy Day'>":                                       "Ann Lee|Bo Wu|Cy Day",
		"<meta name=author content='Lee and Sons'>":                                                    "Lee and Sons",
		"<meta name=citation_author content='Lee, Ann'><meta name=citation_author content='Wu, Bo'>":   "Lee, Ann|Wu, Bo",
		"<meta property=article:author content=https://social.test/ann>":                               "",
		"<h1>T</h1><p class=byline>By <a rel=author>Ann Lee</a> on May 2, 2026":                        "Ann Lee",
		"<h1>T</h1><p>Written by Ann Lee | 5 min":                                                      "Ann Lee",
		"<meta name=author content='Orchard News'><h1>T</h1><a href=/author/ann>Ann Lee</a>":           "Ann Lee",
		"<h1>T</h1><a href=https://video.test/user/orchard>Videos</a>":                                 "",
		"<h1>T</h1><p>By <a>Ann Lee</a> and <a>Bo Wu</a>":                                              "Ann Lee|Bo Wu",
		"<h1>T</h1><a rel=author>Ann Lee</a>, <a rel=author>Bo Wu</a> <a>Pear News</a>":                "Ann Lee|Bo Wu",
		"<meta name=DC.creator content='Ann Lee'><meta name=DC.creator content='Bo Wu'>":               "Ann Lee|Bo Wu",
		linked(`{"@type":"Article","author":{"givenName":"Ann","familyName":"Lee"}}`):                  "Ann Lee",
		"<h1>T</h1><p>By the end of May all is in leaf":                                                "",
		"<h1>T</h1><div id=comments><b class=author>A Reader</b></div>":                                "",
		"<h1>T</h1><div class=author>About the author</div>":                                           "",
	})
}

func TestPublished(t *testing.T) {
	check(t, func(m Metadata) string { return m.Published }, map[string]string{
		linked(`{"@type":"Article","datePublished":"2026-07-06T23:00:00.5-07:00"}`): "2026-07-06T23:00:00-07:00",
		linked(`{"@type":"Article","dateModified":"2026-07-06"}`):                   "",
		"<meta property=article:published_time content='2026-07-06T09:00:00'>":      "2026-07-06",
		"<meta name=date content='0001-01-01T00:00:00Z'>":                           "",
		"<meta name=date content='1970-01-01'>":                                     "",
		"<h1>T</h1><time datetime=2026-07-06T09:00Z>today</time>":                   "2026-07-06T09:00:00Z",
		"<h1>T</h1><p>Updated <time>1 Aug 2026</time><p><time>6 July 2026</time>":   "2026-07-06",
		"<h1>T</h1><p>Last update <time>1 Aug 2026</time>":                          "",
		"<h1>T</h1><div class=modified><time>1 Aug 2026</time></div>":               "",
		"<h1>T</h1><p>The frost of <time>12 January 1987</time> killed them.":       "",
		"<h1>T</h1><p>We open on 5 May 2027.":                                       "",
		"<h1>T</h1><p>This was posted on <time>5 May 2026</time>.":                  "2026-05-05",
		"<h1>T</h1><footer>Built <time>5 May 2026</time></footer>":                  "",
		"<article><h1>T</h1><footer><time>5 May 2026</time></footer>":               "2026-05-05",
		"<h1>T</h1><p>Sept. 3rd, 2026":                                              "2026-09-03",
		"<h1>T</h1><p class=date>6. März 2026":                                      "2026-03-06",
		"<h1>T</h1><p class=date>2026年7月6日":                                         "2026-07-06",
		"<h1>T</h1><p class=date>7/26/2026":                                         "2026-07-26",
		"<h1>T</h1><p class=date>7/6/2026":                                          "",
		"<h1>T</h1><p class=date>February 30, 2026":                                 "",
		"<h1>T</h1><div class=related><time>6 July 2026</time></div>":               "",
		"<h1>T</h1><p>The address has a date, but the page has none.":               "",
	})
}

func TestDescriptionImageAndData(t *testing.T) {
	m := read(t, "<meta name=description content=' When to\ncut. '><meta property=og:image content=/a.jpg><meta property=og:image content=/b.jpg>"+
		linked("/*<![CDATA[*/ {\"name\": \"two\nlines\"} /*]]>*/")+linked("{broken}"))
	if m.Description != "When to cut." || m.Image != "https://www.orchardnews.test/a.jpg" {
		t.Errorf("got %q and %q", m.Description, m.Image)
	}
	if len(m.JSONLD) != 1 || string(m.JSONLD[0]) != `{"name":"two lines"}` || !maps.Equal(m.OpenGraph, map[string]string{"og:image": "/a.jpg"}) {
		t.Errorf("got %s and %v", m.JSONLD, m.OpenGraph)
	}
	if image := read(t, "<meta property=og:image content=javascript:go()>").Image; image != "" {
		t.Errorf("got %q", image)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("<title>a | b</title><h1>a</h1><p class=byline>By Ann Lee, 6 July 2026" + linked(`[{"@type":["Article"],"image":{"url":"/a"}}]`))
	f.Fuzz(func(t *testing.T, markup string) {
		m := read(t, markup)
		if _, err := json.Marshal(m); err != nil || strings.Contains(m.Headline, "\n") {
			t.Errorf("got %+v (%v)", m, err)
		}
	})
}
