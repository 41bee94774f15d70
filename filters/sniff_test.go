package filters

import (
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

const phpWarning = "<br />\n<b>Warning</b>:  Undefined index in <b>/srv/x.php</b> on line <b>3</b><br />\n"

var roots = []struct {
	name, before, root string
	kind               Kind
}{
	{"doctype", "\n", "<!DOCTYPE\nHTML PUBLIC>", Page},
	{"xhtml", `<?xml version="1.0"?>`, `<html xmlns="x">`, Page},
	{"feed inside html", "", "<HTML><rss>", Page},
	{"injected script", `<script>write("<rss>")</SCRIPT>`, "<html>", Page},
	{"BOM and comment", "\ufeff <!-- <html> -->", "<feed>", Feed},
	{"internal subset", `<!DOCTYPE rss [<!ENTITY a "><html>"><!-- it's -->]>`, "<rss>", Feed},
	{"prefix", "", `<a10:feed xmlns:a10="x">`, Feed},
	{"junk", "ok\n<?xml version='1.0'?>", "<rss\n>", Feed},
	{"warnings", strings.Repeat(phpWarning, 20), "<rss>", Feed},
	{"warning in a box", "<div><h4>A PHP Error was encountered</h4><p>Oops</p></div>", "<rss>", Feed},
	{"RSS 1.0", "", `<rdf:RDF xmlns="http://purl.org/rss/1.0/">`, Feed},
	{"JSON version", phpWarning, `{"version" : "https:\/\/jsonfeed.org\/version\/1"`, Feed},
	{"JSON items", " ", `{"title":"\"}","author":{"a":[]},"items": [`, Feed},
	{"sitemap", "", "<urlset/>", Sitemap},
	{"sitemap index", "", "<sm:sitemapindex>", Sitemap},
	{"starts at head", "<!-- x -->\n", "<HEAD>", Page},
	{"starts at title", `<meta charset="utf-8">`, "<title>A</title>", Page},
	{"starts at body", "", "<body bgcolor=white>", Page},
	{"fragment with a title", "", "<div><title>A</title>", ""},
	{"prose about a tag", "", "Write a <title> first.", ""},
	{"the rest of a feed", "", "<title>A</title><item></item>", ""},
	{"empty", "", "", ""},
	{"fragment", "", "<li>cut</li></ul>", ""},
	{"fragment about feeds", "", "<div><p>It starts with <rss>", ""},
	{"other XML", "", "<config><html>", ""},
	{"longer name", "", "<feedback>", ""},
	{"cut name", "", "<feed", ""},
	{"other RDF", "", `<rdf:RDF xmlns:c="http://purl.org/rss/1.0/modules/content/"><foaf:Person>`, ""},
	{"API", "", `{"version":"2","html":"<html>","data":{"items":[]},"items":3}`, ""},
	{"JSON array", "", `[{"items":[]}]`, ""},
	{"prose", "", strings.Repeat("Some words. ", 50) + "<html>", ""},
	{"archive", "", "PK\x03\x04\x14\x00\x00\x00a.html<html>", ""},
	{"too late", "", strings.Repeat(" ", SniffLen) + "<html>", ""},
}

func encode(t *testing.T, text, charset string) []byte {
	t.Helper()
	encoding, err := htmlindex.Get(charset)
	if err != nil {
		t.Fatal(err)
	}
	body, err := encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func TestSniff(t *testing.T) {
	for _, c := range roots {
		t.Run(c.name, func(t *testing.T) {
			body := c.before + c.root
			if kind, root := Sniff([]byte(body)); kind != c.kind || root != len(c.before) {
				t.Errorf("got %q at %d; want %q at %d", kind, root, c.kind, len(c.before))
			}
			for _, charset := range []string{"utf-16le", "utf-16be"} {
				if kind, _ := Sniff(encode(t, "\ufeff"+body, charset)); kind != c.kind {
					t.Errorf("in %s: got %q; want %q", charset, kind, c.kind)
				}
			}
		})
	}
}

func TestDecodeText(t *testing.T) {
	for _, c := range []struct{ name, text, contentType, charset string }{
		{"plain", "<p>a", "", "utf-8"},
		{"ASCII keeps its label", "<p>a", "text/html;charset=latin1", "windows-1252"},
		{"header over meta", `<meta charset="koi8-r">Привет`, `text/html; Charset="CP1251"`, "windows-1251"},
		{"BOM over header", "\ufeff<p>é", "text/html; charset=gbk", "utf-8"},
		{"UTF-16 BOM", "\ufeff続き", "text/html; charset=utf-8", "utf-16be"},
		{"false UTF-16", `<?xml version="1.0" encoding="UTF-16"?>é`, "", "utf-8"},
		{"declaration", phpWarning + `<?xml version='1.0' encoding = 'GB2312'?>品味`, "text/xml", "gbk"},
		{"http-equiv", `<META HTTP-EQUIV=Content-Type CONTENT="text/html; charset=Shift_JIS">やって`, "", "shift_jis"},
		{"late meta", "<!--" + strings.Repeat("x", 3000) + "<meta charset=gbk>--><meta charset=koi8-r>мир", "", "koi8-r"},
		{"description", `<meta name=description content="charset=gbk">é`, "", "utf-8"},
		{"unknown label", "<meta charset=big5>訂閱", "text/html; charset=none", "big5"},
		{"UTF-8 under a single-byte label", "Crème", "text/html; charset=iso-8859-1", "utf-8"},
		{"server's default label", "<meta charset=gbk>品味江南", "text/html; charset=utf-8", "gbk"},
		{"seven-bit", "続き", "text/html; charset=iso-2022-jp", "iso-2022-jp"},
		{"detected, short", "<title>Crème brûlée</title>", "", "windows-1252"},
		{"detected French", "<p>Le café de la gare est fermé pendant l’été, à cause des travaux.", "", "windows-1252"},
		{"detected Russian", "<p>Сегодня в нашем городе открылась новая библиотека, и все жители пришли на праздник.", "", "windows-1251"},
		{"detected Japanese", "<p>今日は天気がいいので、友だちと公園へ行きました。とても楽しかったです。", "", "shift_jis"},
		{"detected Chinese", "<p>今天的天气很好，我们一起到公园去散步，大家都说这是一个美好的日子。", "", "gb18030"},
	} {
		t.Run(c.name, func(t *testing.T) {
			text, charset := DecodeText(encode(t, c.text, c.charset), c.contentType)
			if string(text) != strings.TrimPrefix(c.text, "\ufeff") || charset != c.charset {
				t.Errorf("got %.100q in %s; want %s", text, charset, c.charset)
			}
		})
	}
}

func TestABadByteCostsOneCharacter(t *testing.T) {
	if text, charset := DecodeText([]byte("Привет\xd0"), ""); string(text) != "Привет\ufffd" || charset != "utf-8" {
		t.Errorf("got %q in %s", text, charset)
	}
}

func TestUTF8IsNotCopied(t *testing.T) {
	for _, body := range [][]byte{[]byte("plain"), []byte("Crème")} {
		if text, _ := DecodeText(body, "text/html; charset=iso-8859-1"); &text[0] != &body[0] {
			t.Errorf("%q was copied", body)
		}
	}
}

func FuzzAnyBody(f *testing.F) {
	for _, c := range roots {
		if len(c.before+c.root) < 500 {
			f.Add([]byte(c.before+c.root), "text/html; charset=gbk")
		}
	}
	f.Add([]byte("<meta charset=x>\xe9\xff"), "")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		if kind, root := Sniff(body); kind != "" && root >= min(len(body), SniffLen) {
			t.Fatalf("the root is at %d of %d", root, len(body))
		}
		if text, charset := DecodeText(body, contentType); !utf8.Valid(text) || charset == "" {
			t.Fatalf("got %q in %q", text, charset)
		}
	})
}

func BenchmarkSniffAndDecode(b *testing.B) {
	body := []byte(`<!doctype html><html><meta charset="utf-8">` + strings.Repeat("<p>Mostly ASCII, with a dash — now and then.</p>", 1000))
	b.SetBytes(int64(len(body)))
	b.ReportAllocs()
	for b.Loop() {
		Sniff(body)
		DecodeText(body, "text/html")
	}
}
