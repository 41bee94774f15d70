package page

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

const site = "https://example.org"

func parse(text string) Page { return Parse([]byte(text), site+"/dir/page", "tiptoe") }

func TestLinks(t *testing.T) {
	// In want, a leading ! marks a link that is not to be followed.
	for _, c := range []struct{ name, text, want string }{
		{"sources", `<a href=a><AREA HREF=/b><frame src=/c><iframe src=/d></iframe><link rel=next href=/e><link rel="alternate" hreflang=de href=/f><img src=/no>`, "/dir/a /b /c /d /e /f"},
		{"repeats", `<a href=a><a href="./a#x"><a href="a?utm_source=x"><a href=#top><a href=" #x"><a href=""><a>`, "/dir/a"},
		{"spaces", "<a href=' /a\n'><a href='/a #x'>", "/a /a%20"},
		{"references", `<a href="/q?a=1&amp;b&copy=2"><a href="&#47;r">`, "/q?a=1&b&copy=2 /r"},
		{"other schemes", `<a href="mailto:a@b"><a href="javascript:go()">`, ""},
		{"late base", `<a href=a><base target=x><base href=/one/><base href=/two/>`, "/one/a"},
		{"bad base", `<base href="about:blank"><a href=a>`, "/dir/a"},
		{"not markup", `<!-- <a href=a> --><script>"<a href=b>"</script><textarea><a href=c></textarea><p title="<a href=d>">`, ""},
		{"not swallowed", `<script src=x /><title/><noframes><a href=/a></noframes><noscript><a href=/b></noscript>`, "/a /b"},
		{"nofollow", `<a rel="x NoFollow" href=/a><a rel=ugc href=/b><a rel=sponsored href=/c><noindex><a href=/d></noindex><a href=/e>`, "!/a !/b !/c !/d /e"},
		{"plain wins", `<a rel=nofollow href=/a><a href=/a><a rel=ugc href=/b><a href=../b><a href=/c><a rel=ugc href=/c>`, "/a /b /c"},
		{"refresh", `<meta http-equiv=Refresh content="0; URL = '/a?b=c'"><meta http-equiv=refresh content="1.5,/d?e=f"><meta http-equiv=refresh content=30>`, "/a?b=c /d?e=f"},
		{"for machines", `<link rel="alternate stylesheet" href=/a><link rel=alternate type=text/xml+oembed href=/b><link rel=alternate type=application/json href=/wp-json/1>`, ""},
		{"advertised feed", `<a href=/f><link rel=alternate type=application/rss+xml href=/f>`, ""},
	} {
		var got []string
		for _, link := range parse(c.text).Links {
			got = append(got, map[bool]string{true: "!"}[link.NoFollow]+strings.TrimPrefix(link.URL, site))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q; want %q", c.name, got, c.want)
		}
	}
}

const fullHead = `<html lang=en-GB><svg><title>Logo</title></svg><title> Fish &amp;
	chips </title><title>Second</title>
	<meta property=og:description content=Social><meta name=Description content="A meal">
	<meta name=ROBOTS content=noindex><meta name=TipToe content=nofollow><meta name=otherbot content=none>
	<meta name=TDM-Reservation content=1><meta property=og:image content=/big.png>
	<meta property=article:published_time content=2026-03-01T12:00:00+02:00>
	<link rel=canonical href=/page><link rel="shortcut icon" href=/16.ico><link rel=apple-touch-icon href=/touch.png>
	<link rel=icon sizes="48x48 192X192" href=/192.png><link rel=mask-icon href=/mask.svg>
	<link rel=alternate type="application/RSS+xml; charset=utf-8" title="Blog » Post Comments Feed" href=feed/>
	<link rel=alternate type=application/json href=/feed.json><link rel=feed href=feed://example.org/all>
	<link rel=alternate type=application/json href=/api/1><link rel=feed href=/feed.json><a href=/a>`

func TestMetadataOutlivesTheText(t *testing.T) {
	text := []byte(fullHead)
	got := Parse(text, site+"/dir/page", "tiptoe")
	clear(text)
	want := Page{
		Title: "Fish & chips", Language: "en-GB", Canonical: site + "/page", Description: "A meal", Image: site + "/big.png",
		Robots:    []string{"noindex", "nofollow"},
		Signals:   []Meta{{"tdm-reservation", "1"}},
		Links:     []Link{{URL: site + "/a"}},
		Feeds:     []FeedLink{{site + "/dir/feed/", "Blog » Post Comments Feed", true}, {URL: site + "/feed.json"}, {URL: site + "/all"}},
		Icons:     []string{site + "/192.png", site + "/touch.png", site + "/16.ico"},
		Published: time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC),
	}
	want.Fingerprint = parse(fullHead).Fingerprint
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAPageWithNoAddressKeepsAbsoluteLinks(t *testing.T) {
	got := Parse([]byte(`<a href=a><a href=http://h/b>`), "", "").Links
	if !slices.Equal(got, []Link{{URL: "http://h/b"}}) {
		t.Errorf("got %v", got)
	}
}

func manyLinks(n int) []byte {
	var text []byte
	for i := range n {
		text = fmt.Appendf(text, `<a href="p%d">x</a>`, i)
	}
	return text
}

func TestLimits(t *testing.T) {
	if title := parse("<title>" + strings.Repeat("語", 100_000)).Title; title == "" || len(title) > maxTitle || !utf8.ValidString(title) {
		t.Errorf("a title of %d bytes", len(title))
	}
	if p := Parse(manyLinks(MaxLinks+1), site, ""); len(p.Links) != MaxLinks || !p.Truncated {
		t.Errorf("%d links, truncated: %v", len(p.Links), p.Truncated)
	}
	if p := Parse(manyLinks(10_000), site+"/"+strings.Repeat("x", 10_000)+"/", ""); !p.Truncated {
		t.Errorf("%d links of 10 kB were all kept", len(p.Links))
	}
}

func BenchmarkParseManyLinks(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			text := manyLinks(n)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Parse(text, site, "tiptoe")
			}
		})
	}
}

func FuzzAnyPage(f *testing.F) {
	f.Add([]byte(fullHead))
	f.Add([]byte(`<meta http-equiv=refresh content="0;url='a"><a href=rss><img alt=RSS></a><pre>x</pre>`))
	f.Add([]byte(`</f>; rel="alternate"; type=application/rss+xml; title="a\"b", <x>`))
	f.Fuzz(func(t *testing.T, text []byte) {
		text = bytes.ToValidUTF8(text, nil)
		seen := map[string]bool{}
		for _, link := range Parse(text, site, "tiptoe").Links {
			if seen[link.URL] || !strings.HasPrefix(link.URL, "http") || strings.Contains(link.URL, "#") {
				t.Fatalf("%q is a repeat or not clean", link.URL)
			}
			seen[link.URL] = true
		}
		if len(FeedAnchors(text, site)) > maxAnchors || len(HeaderFeeds([]string{string(text)}, site)) > maxListed {
			t.Fatal("too many feeds")
		}
	})
}
