package page

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestForward(t *testing.T) {
	article := strings.Repeat("Pears are pruned in winter. ", 30)
	meta := func(content string) string { return `<meta http-equiv=refresh content="` + content + `">` }
	for _, c := range []struct{ name, text, header, want string }{
		{"at once", meta("0; url=/new") + article, "", "/new"},
		{"header", "<base href=/base/>" + meta("0;/meta"), "0; url=new", "/dir/new"},
		{"a notice", meta("5;URL='/new'") + "We have moved.", "", "/new"},
		{"a notice without scripts", "<noscript>" + meta("1;/new") + "</noscript>Redirecting", "", "/new"},
		{"an article that moves on later", meta("5;/next") + article, "", ""},
		{"an article's version without scripts", "<noscript>" + meta("0;/plain") + "</noscript>" + article, "", ""},
		{"a session's end", meta("1800;/logout"), "", ""},
		{"a reload", meta("0; url=page"), "30", ""},
		{"no web address", meta("0; url=app://open"), "", ""},
	} {
		p := ParseFrom([]byte(c.text), Source{URL: site + "/dir/page", Refresh: c.header})
		if got := strings.TrimPrefix(p.Forward, site); got != c.want {
			t.Errorf("%s: got %q; want %q", c.name, got, c.want)
		}
		if c.want != "" && !slices.ContainsFunc(p.Links, func(l Link) bool { return l.URL == p.Forward }) {
			t.Errorf("%s: the links are %v", c.name, p.Links)
		}
	}
}

func TestAQueryIsSentInThePagesCharset(t *testing.T) {
	for _, c := range []struct{ charset, ref, want string }{
		{"gbk", "/苹?q=苹果&n=1#果", "/%E8%8B%B9?q=%C6%BB%B9%FB&n=1"},
		{"shift_jis", "/?q=表ア", "/?q=%95%5C%83A"},
		{"windows-1252", "/?q=é&r=%C3%A9&s=я", "/?q=%E9&r=%C3%A9&s=%26%231103%3B"},
		{"utf-16le", "/?q=é", "/?q=%C3%A9"},
		{"utf-8", "/?q=é", "/?q=%C3%A9"},
	} {
		p := ParseFrom([]byte(`<a href="`+c.ref+`">`), Source{URL: site + "/", Charset: c.charset})
		if got := p.Links[0].URL; got != site+c.want {
			t.Errorf("%s: got %s; want %s", c.charset, got, c.want)
		}
	}
}

func TestFingerprint(t *testing.T) {
	for pattern, seen := range map[string]bool{
		`<script nonce=%d>ray=%[1]d</script>`:         false,
		`<input type=hidden name=csrf value=%d>`:      false,
		`<meta name=csrf-token content=%d>`:           false,
		`<!-- served in %d ms -->`:                    false,
		`<link rel=stylesheet href="/a.css?v=%d">`:    false,
		`<style>.c%d{}</style>`:                       false,
		`<p id=p%d>`:                                  false,
		`<a href="/cart?_wpnonce=%d">Cart</a>`:        false,
		`<img src="/a.png?w=9&amp;X-Amz-Expires=%d">`: false,
		`<p>Pears%*s<b>ripen</b>`:                     false,
		`<noscript><img src="/count?visit=%d">`:       false,
		`<img src="/photo.php?t=%d">`:                 true,
		`<p>%d pears`:                                 true,
		`<title>Issue %d</title>`:                     true,
		`<img src=/strip%d.png>`:                      true,
		`<img src="/photo.php?id=%d">`:                true,
		`<img src=/blank.gif data-src=/%d.jpg>`:       true,
		`<a href=/tool-%d.zip>Download</a>`:           true,
		`<xmp>%d</xmp>`:                               true,
	} {
		version := func(n int) uint64 {
			if strings.Contains(pattern, "%*s") {
				return parse(fmt.Sprintf(pattern, n, "")).Fingerprint
			}
			return parse(fmt.Sprintf(pattern, n)).Fingerprint
		}
		if differs := version(1) != version(2); differs != seen {
			t.Errorf("%s: a change alters the fingerprint: %v", pattern, differs)
		}
	}
}

func TestAskingForLinesChangesNothingElse(t *testing.T) {
	text := []byte("<h1> Pears &amp; <b>plums</b></h1><h1>Second</h1><td>a<td>b")
	plain, lined := Parse(text, site+"/", ""), ParseFrom(text, Source{URL: site + "/", Lines: true})
	if plain.Fingerprint != lined.Fingerprint || plain.Heading != "Pears & plums" || len(lined.Lines) != 3 {
		t.Errorf("got %+v and %+v", plain, lined)
	}
}

func TestLinesLeaveOutTheAddressAndTheTime(t *testing.T) {
	lines := func(path, text string) []Line {
		return ParseFrom([]byte(text), Source{URL: site + path, Lines: true}).Lines
	}
	a := lines("/list?colour=red&page=7", "<title>Red, page 7</title><p>Nothing here<a>Next: 8</a><p>At 10:00:01")
	b := lines("/list?colour=blue&page=20", "<title>Blue, page 20</title><p>Nothing here<a>Next: 21</a><p>At 10:00:02")
	if len(a) != 3 || !slices.Equal(a, b) {
		t.Errorf("got %v and %v", a, b)
	}
	a, b = lines("/", "<tr><td>Rain<td>12.5<td>3"), lines("/", "<tr><td>Rain<td>12.5<td>4")
	if a[0].Wording != b[0].Wording || a[0].Whole == b[0].Whole || a[0].Words != 1 || a[0].Figures != 2 {
		t.Errorf("got %v and %v", a, b)
	}
}

func FuzzParseFrom(f *testing.F) {
	f.Add([]byte(`<h1>a 1.2</h1><img src="a?t=1"><a href="?é">`), "0;/a")
	f.Fuzz(func(t *testing.T, text []byte, refresh string) {
		source := Source{URL: site + "/1?a=%", Charset: "gbk", Refresh: refresh}
		plain := ParseFrom(text, source)
		source.Lines = true
		if lined := ParseFrom(text, source); lined.Fingerprint != plain.Fingerprint || plain.TextSize > len(text) {
			t.Errorf("got %+v and %+v", plain, lined)
		}
	})
}

func TestCollapseSpaceAgreesWithFields(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SliceOfN(rapid.SampledFrom([]byte("abcdefg!\x7f\x80\xa0\xff \n\x00")), 0, 80).Draw(t, "text")
		want := bytes.Join(bytes.FieldsFunc(text, func(r rune) bool { return r <= ' ' }), []byte(" "))
		if got := collapseSpace(text); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
