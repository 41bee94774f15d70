package lists

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// summary writes a list as "-a/f=Name[colour]#tag | ... !line" to keep cases short.
func summary(list List) string {
	var parts []string
	for _, e := range list.Entries {
		s := strings.Replace(strings.TrimPrefix(e.URL, "https://"), ".test", "", 1)
		if e.Hidden {
			s = "-" + s
		}
		if e.Name != "" {
			s += "=" + e.Name
		}
		if e.Color != "" {
			s += "[" + e.Color + "]"
		}
		parts = append(parts, strings.Join(append([]string{s}, e.Tags...), "#"))
	}
	text := strings.Join(parts, " | ")
	for _, warning := range list.Warnings {
		line, _, _ := strings.Cut(strings.TrimPrefix(warning, "line "), ":")
		text += " !" + line
	}
	return text
}

func opml(body string) string {
	return `<?xml version="1.0"?><opml><head><title/></head><body>` + body + "</body></opml>"
}

type listCase struct{ name, text, want string }

func listCases() []listCase {
	return []listCase{
		{"nothing", " \n# only <html> here\n", ""},
		{"plain", "My feeds\n\n# news\nhttps://a.test/f My_Blog[#0078b9] #go #web\n- https://b.test/f Quiet\n HTTPS://C.test/f ", "a/f=My Blog[#0078b9]#go#web | -b/f=Quiet | c/f !1"},
		{"bare and feed addresses", "a.test/f\nfeed://b.test/f\nlocalhost:81/f\nc.test", "a/f | b/f | localhost:81/f | c/"},
		{"no addresses", "a.test/f\nTotal\n3.14\nme@a.test\n04/03/2026\nftp://a.test/f\nv1.2", "a/f !2 !3 !4 !5 !6 !7"},
		{"colours", "a.test/f A[teal]\nb.test/f B[EN]\nc.test/f [#abc]", "a/f=A[teal] | b/f=B[EN] | c/f[#abc]"},
		{"a feeds.txt of ssddanbrown/rss", "a.test/f #1_Blog #x\nb.test/f B[currentColor] # #y why\nc.test/f #2026 #3d_print\nd.test/f #D[red]", "a/f=#1 Blog#x | b/f=B[currentColor]#y | c/f#2026#3d_print | d/f=#D[red]"},
		{"repeats merge", "a.test/f #x\nb.test/f\n- https://A.test/f#top Name #y #x", "-a/f=Name#x#y | b/f"},
		{"as typed", "1. <https://a.test/f>,\n* \"b.test/f\" Two words # why\nC blog https://c.test/f", "a/f | b/f=Two words | c/f=C blog !3"},
		{"two on a line", "https://a.test/f https://b.test/f", "a/f | b/f !1"},
		{"aligned with tabs", "https://a.test/f\tA\t#x\n-\thttps://b.test/f\t\tB", "a/f=A#x | -b/f=B"},
		{"commas in addresses", "https://a.test/f?ids=1,2\nhttps://b.test/go,web/f", "a/f?ids=1,2 | b/go,web/f"},
		{"a comma in one address", "https://a.test/f A\nhttps://b.test/go,web", "a/f=A | b/go,web"},
		{"a comma in a title", "My feeds, 2026\nhttps://a.test/f?ids=1,2", "a/f?ids=1,2 !1"},
		{"commas in names", "https://a.test/f Salt,_pepper\nhttps://b.test/f Oil, vinegar", "a/f=Salt, pepper | b/f=Oil, vinegar"},
		{"one column", "URL\n\"https://a.test/f?x=1,2\"\nhttps://b.test/f", "a/f?x=1,2 | b/f"},
		{"a plain list through a spreadsheet", "https://a.test/f A #x,,\n\"https://b.test/f B, C\",,", "a/f=A#x | b/f=B, C"},

		{"CSV", "Name,Feed URL,Tags\n\"A, \"\"the\"\" blog\",https://a.test/f,\"go, web design\"\n,,\nB,,x\n'=C,c.test/f,#y #z", `a/f=A, "the" blog#go#web design | c/f==C#y#z !4`},
		{"semicolons under a title", "sep=;\nMy feeds;;\n\nurl;title;category\nhttps://a.test/f?x=1,2;A;go,web", "a/f?x=1,2=A#go#web !2"},
		{"TSV", "tags\tlink\tname\tcolour\thidden\n\thttps://a.test/f\tA\tred\tTRUE", "-a/f=A[red]"},
		{"the feed's column, not the site's", "Blog,Website,xmlUrl\na.test,https://a.test/,https://a.test/f", "a/f=a.test"},
		{"no header", "A,https://a.test/,https://a.test/rss\nB,https://b.test/,https://b.test/rss", "a/ | b/ !1"},
		{"no header, address first", "https://a.test/f,A\nhttps://b.test/f?x=1,B", "a/f | b/f?x=1 !1"},
		{"no header, semicolons", "https://a.test/f;A, B\nhttps://b.test/f;C,D", "a/f | b/f !1"},
		{"a feed column with a gap", "Site,RSS\nhttps://a.test/,\nhttps://b.test/,https://b.test/f", "b/f !2"},
		{"a cell of two lines", "url,name\nhttps://a.test/f,\"A\nB\"\nnone,C", "a/f=A B !4"},
		{"a stray quote", "url,name\nhttps://a.test/f,\"A\nhttps://b.test/f,B 5\" disk\nhttps://c.test/f,C", `a/f=A | b/f=B 5" disk | c/f=C`},
		{"a link formula", "url,name\n\"=HYPERLINK(\"\"https://a.test/f\"\",\"\"go\"\")\",A", "a/f=A"},

		{"OPML", opml(`<outline text="X"><outline title="Y"><outline text="A" xmlUrl="https://a.test/f" category="/P/Q,CI/CD"/></outline>
			<outline text="B" xmlUrl="b.test/f"></outline></outline><outline xmlUrl="https://c.test/f"/>`), "a/f=A#X#Y#P#Q#CI/CD | b/f=B#X | c/f"},
		{"OPML with no feeds", opml(""), ""},
		{"ill-formed OPML", opml(`<OUTLINE TEXT="Nuts & "big" bolts&nbsp;&lt;3" XMLURL='https://a.test/f?a=2&reg=eu&copy'/>`), `a/f?a=2&reg=eu&copy=Nuts & "big" bolts <3`},
		{"OPML comments and gaps", opml("<!-- <outline xmlUrl=\"https://no.test\"/> -->\n<outline type=\"rss\" xmlUrl=\"\"/>\n<outline xmlUrl=\"a.test/f\"/>"), "a/f !2"},
	}
}

func TestParse(t *testing.T) {
	encode := func(order unicode.Endianness, bom unicode.BOMPolicy) func(string) string {
		return func(s string) string {
			wide, _ := unicode.UTF16(order, bom).NewEncoder().String(s)
			return wide
		}
	}
	savings := map[string]func(string) string{
		"as is":        func(s string) string { return s },
		"BOM and CRLF": func(s string) string { return "\ufeff" + strings.ReplaceAll(s+"\n", "\n", "\r\n") },
		"CR":           func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"UTF-16":       encode(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":     encode(unicode.BigEndian, unicode.UseBOM),
	}
	for _, test := range listCases() {
		for saving, save := range savings {
			if list, err := Parse([]byte(save(test.text))); err != nil || summary(list) != test.want {
				t.Errorf("%s, %s:\n got %s, %v\nwant %s", test.name, saving, summary(list), err, test.want)
			}
		}
	}
}

func TestWhatIsNoListIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		"<!doctype html>\nhttps://a.test/f":                   "HTML page",
		"<div>\nhttps://a.test/f\n</div>":                     "HTML or XML",
		"<?xml version=\"1.0\"?><rss>\nhttps://a.test/f":      "a feed",
		"[\n\"https://a.test/f\"\n]":                          "JSON",
		"PK\x03\x04":                                          "save it as CSV",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x02": "binary",
		"\ufeff\r\n":                      "empty",
		strings.Repeat("#\n", maxLines+1): "lines: split it",
		"404: Not Found":                  "no http(s) address on line 1",
		opml("\n" + `<outline text="A xmlUrl="https://a.test/"/>`): "line 2",
		opml(`<outline text="a "b>" xmlUrl="https://a.test/f"/>`):  "damaged",
		strings.Repeat("\n", MaxSize+1):                            "larger than 32 MiB",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %q", text, err, want)
		}
	}
}

func TestEveryCutOfAnOPMLFileIsRefused(t *testing.T) {
	text := opml("\n<outline text=\"X\">\n<outline xmlUrl=\"https://a.test/f\"/>\n</outline>")
	for end := 1; end < len(text); end++ {
		if list, err := Parse([]byte(text[:end])); err == nil {
			t.Errorf("%q was read as %+v", text[:end], list)
		}
	}
}

func TestPasswordsGoNowhereButTheLogin(t *testing.T) {
	list, err := Parse([]byte("https://me:secret@a.test/f\nhttps://me:secret@/f\nb.test/f https://me:secret@c.test/f"))
	if err != nil || list.Entries[0].Login.String() != "me:secret" {
		t.Fatalf("got %+v, %v", list, err)
	}
	var out bytes.Buffer
	if err := WriteOPML(&out, "", list.Entries); err != nil {
		t.Fatal(err)
	}
	if all := fmt.Sprint(out.String(), list.Warnings); strings.Contains(all, "secret") {
		t.Errorf("a password shows in %s", all)
	}
}

func TestWarningsAreBounded(t *testing.T) {
	list, err := Parse([]byte("a.test/f\n" + strings.Repeat("x\n", 1000)))
	if err != nil || len(list.Warnings) != maxWarnings+1 || list.Warnings[maxWarnings] != "line 202 and later: 800 more warnings" {
		t.Errorf("%d warnings, %v", len(list.Warnings), err)
	}
}

func checkRoundTrip(t *testing.T, entries []Entry) {
	t.Helper()
	var out bytes.Buffer
	if err := WriteOPML(&out, "A <title> & more", entries); err != nil {
		t.Fatal(err)
	}
	list, err := Parse(out.Bytes())
	byURL := func(a, b Entry) int { return strings.Compare(a.URL, b.URL) }
	slices.SortFunc(entries, byURL)
	slices.SortFunc(list.Entries, byURL)
	if err != nil || list.Warnings != nil || !reflect.DeepEqual(list.Entries, entries) {
		t.Fatalf("wrote %+v\n read %+v, %v\n%s", entries, list, err, &out)
	}
}

func TestOPMLReadsBackWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", " ", ",", "/", `"`, "'", "&", "&amp;", "<", ">", "\n", "\x01", "\xff", "風", "#", "%", "\ufeff", `xmlUrl="`}
	text := func() (s string) {
		for range random.IntN(4) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 500 {
		entries := make([]Entry, 1+random.IntN(4))
		for i := range entries {
			entries[i] = Entry{
				URL: fmt.Sprintf("https://a.test/%d?a=1&copy=2", i), Name: text(), Tags: distinct([]string{text(), text(), text()}),
				Color: []string{"", "#0078b9", "teal"}[random.IntN(3)], Hidden: random.IntN(2) == 0,
			}
			if i == 3 {
				entries[i].Render, entries[i].Route = "always", "#/news"
			}
		}
		checkRoundTrip(t, entries)
	}
}

func FuzzParse(f *testing.F) {
	for _, test := range listCases() {
		f.Add([]byte(test.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, _ := Parse(data)
		for _, entry := range list.Entries {
			if u, err := url.Parse(entry.URL); err == nil && u.User != nil {
				t.Errorf("%q holds a login", entry.URL)
			}
		}
		for _, entry := range list.Entries {
			entry.URL, entry.Login = "https://a.test/f", nil
			checkRoundTrip(t, []Entry{entry})
		}
	})
}

func BenchmarkParse(b *testing.B) {
	var text bytes.Buffer
	for i := range 500 {
		fmt.Fprintf(&text, "https://a%d.test/feed.xml\n", i)
	}
	for b.Loop() {
		if _, err := Parse(text.Bytes()); err != nil {
			b.Fatal(err)
		}
	}
}
