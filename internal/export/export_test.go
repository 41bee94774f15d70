package export

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/storage"
)

// awkward holds what each format must escape or drop.
const awkward = "a\x00\x1b[2J\u009b\ufffe\xff <&> ]]> \"q\", 'r': #s\n---\ndate: \\ \u2028"

func noon() time.Time { return time.Date(2026, 7, 6, 12, 0, 0, 0, time.UTC) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newExporter(t *testing.T) (Exporter, *storage.DB) {
	db, err := storage.Open(filepath.Join(t.TempDir(), "test.db"))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return Exporter{Store: db, Progress: func() {}}, db
}

func ingest(t *testing.T, db *storage.DB, address string, entries ...storage.Entry) {
	t.Helper()
	must(t, db.Update(func(tx *storage.Tx) error {
		feed, known := tx.Feed(address)
		if !known {
			feed.ID = tx.PutFeed(storage.Feed{URL: address})
		}
		tx.Ingest(feed.ID, storage.Document{Entries: entries, SeenAt: noon()})
		return nil
	}))
}

func putPage(t *testing.T, db *storage.DB, place uint32, address, body string, header http.Header) {
	t.Helper()
	must(t, db.Update(func(tx *storage.Tx) error {
		id := storage.NewURLID(1, place)
		tx.PutURL(storage.URL{ID: id, URL: address, State: storage.StatePage})
		tx.PutPage(storage.Page{ID: id, URL: address, Status: http.StatusOK, FetchedAt: noon(), Header: header}, new(storage.Compressor).Compress([]byte(body)))
		return nil
	}))
}

func TestCSVCellsStayText(t *testing.T) {
	for title, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@A": "'@A", "\tx": "'\tx", " \n=1": "' \n=1", "\r=1": "'=1", "\x00=1": "'=1",
		"＝1": "'＝1", "\u200b=1": "'\u200b=1", "1=1, \"so\"\nthere": "1=1, \"so\"\nthere", "": "",
	} {
		var out bytes.Buffer
		item := storage.Item{Entry: storage.Entry{Title: title, Authors: []string{title}}}
		must(t, Exporter{Progress: func() {}}.CSV(&out, func(yield func(storage.Item, error) bool) { yield(item, nil) }))
		rows, err := csv.NewReader(&out).ReadAll()
		must(t, err)
		for _, column := range []string{"title", "authors"} {
			if got := rows[1][slices.Index(rows[0], column)]; got != want {
				t.Errorf("%s %q became %q, want %q", column, title, got, want)
			}
		}
	}
}

type parsedAtom struct {
	XMLName xml.Name `xml:"http://www.w3.org/2005/Atom feed"`
	ID      string   `xml:"id"`
	Updated string   `xml:"updated"`
	Author  string   `xml:"author>name"`
	Entries []struct {
		ID         string         `xml:"id"`
		Title      []string       `xml:"title"`
		Updated    time.Time      `xml:"updated"`
		Links      []atomLink     `xml:"link"`
		Content    *string        `xml:"content"`
		Categories []atomCategory `xml:"category"`
		Author     string         `xml:"source>author>name"`
	} `xml:"entry"`
}

func exportAtom(t *testing.T, e Exporter) (feed parsedAtom, text string) {
	t.Helper()
	var out bytes.Buffer
	must(t, e.Atom(&out, AtomFeed{Title: awkward}, e.Store.Items(t.Context(), storage.ItemQuery{After: &storage.Cursor{}})))
	must(t, xml.Unmarshal(out.Bytes(), &feed))
	return feed, out.String()
}

func TestAtomIsValidWhateverTheItemsHold(t *testing.T) {
	e, db := newExporter(t)
	if feed, _ := exportAtom(t, e); feed.ID == "" || feed.Updated != epoch || feed.Author == "" {
		t.Errorf("an empty feed lacks what RFC 4287 requires: %+v", feed)
	}
	for _, address := range []string{"https://a.test/f?token=private", "https://b.test/f"} {
		ingest(t, db, address,
			storage.Entry{ID: "1", IDSource: storage.FromGUID, Title: awkward, Summary: awkward, Categories: []string{"\x01", awkward}},
			storage.Entry{ID: "1", IDSource: storage.FromGUID, Title: "twin", Link: "https://a.test/a|b[c]%zz#d#e"},
			storage.Entry{IDSource: storage.FromContent, Enclosures: []storage.Enclosure{{URL: "https://a.test/x y", Type: "mp3", Length: -1}}})
	}
	feed, text := exportAtom(t, e)
	uri := regexp.MustCompile(`^([\w.~:/?@!$&'()*+,;=-]|%[0-9A-F]{2})+(#[^#]*)?$`)
	ids := map[string]bool{feed.ID: true}
	for _, entry := range feed.Entries {
		ids[entry.ID] = true
		linked := slices.ContainsFunc(entry.Links, func(l atomLink) bool { return l.Rel == "alternate" })
		if !uri.MatchString(entry.ID) || len(entry.Title) != 1 || entry.Updated.IsZero() || entry.Author == "" ||
			!linked && entry.Content == nil || slices.Contains(entry.Categories, atomCategory{}) {
			t.Errorf("invalid entry %+v", entry)
		}
		for _, link := range entry.Links {
			if !uri.MatchString(link.Href) || link.Type == "mp3" || link.Length < 0 {
				t.Errorf("invalid link %+v", link)
			}
		}
	}
	if len(ids) != 7 || feed.Updated != timestamp(noon()) || strings.Contains(text, "private") || printable(text) != text {
		t.Errorf("want six entries with ids of their own, and no token or control character:\n%s", text)
	}
}

func TestAtomIDOutlastsAnEdit(t *testing.T) {
	e, db := newExporter(t)
	var ids []string
	for _, title := range []string{"Draft", "Final"} {
		ingest(t, db, "https://a.test/f", storage.Entry{ID: "1", IDSource: storage.FromGUID, Title: title, Link: "https://a.test/1"})
		feed, _ := exportAtom(t, e)
		ids = append(ids, feed.Entries[0].ID+" "+feed.Entries[0].Title[0])
	}
	if strings.Replace(ids[0], "Draft", "Final", 1) != ids[1] {
		t.Errorf("got %q", ids)
	}
}

func TestFrontMatterIsYAMLWhateverTheTitle(t *testing.T) {
	for _, title := range []string{awkward, "", "null", "1e3", "- x", "{a}", "*ref", "风雪 😀\u3000\ufeff\U000e0001", " x\t"} {
		page := PageMarkdown(storage.Page{URL: "https://a.test/", Title: title, FetchedAt: noon(), Signals: []string{"noai", title}}, document.Fragment("<p>text", ""))
		front, content, _ := strings.Cut(strings.TrimPrefix(page, "---\n"), "\n---\n")
		var got struct {
			URL, Title string
			Date       time.Time
			Signals    []string
		}
		must(t, yaml.Unmarshal([]byte(front), &got))
		if want := printable(title); got.Title != want || !got.Date.Equal(noon()) || !slices.Equal(got.Signals, []string{"noai", want}) || content != "\ntext\n" {
			t.Errorf("%q reads back as %+v from:\n%s", title, got, page)
		}
	}
}

func TestItemMarkdownTakesTheFullestText(t *testing.T) {
	for want, item := range map[string]storage.Item{
		"*short*":                  {Entry: storage.Entry{Summary: "<i>short</i>"}},
		"**all of it**":            {Entry: storage.Entry{Summary: "short", Content: "<b>all of it</b>"}, Article: storage.Article{Text: "all of it"}},
		"a &lt;b&gt;\n\nand so on": {Entry: storage.Entry{Content: "a"}, Article: storage.Article{Text: "a <b>\n\nand so on"}},
	} {
		if got := ItemMarkdown(item); !strings.HasSuffix(got, "---\n\n"+want+"\n") {
			t.Errorf("want %q, got:\n%s", want, got)
		}
	}
}

func TestPagesThatChangeDuringAnExport(t *testing.T) {
	e, db := newExporter(t)
	for place := range uint32(3) {
		putPage(t, db, place+1, fmt.Sprint("https://a.test/", place), fmt.Sprint("<p>old", place), nil)
	}
	e.Progress = func() {
		putPage(t, db, 2, "https://a.test/1", "<p>between", nil) // The version before the last keeps its body.
		putPage(t, db, 2, "https://a.test/1", "<p>new1", nil)
		must(t, db.Update(func(tx *storage.Tx) error { tx.RemovePage(storage.NewURLID(1, 3)); return nil }))
	}
	var out bytes.Buffer
	must(t, e.MarkdownStream(t.Context(), &out, AsAdded(db.Pages(t.Context(), storage.PageQuery{}))))
	if got := regexp.MustCompile(`old\d|new\d|removed`).FindAllString(out.String(), -1); !slices.Equal(got, []string{"old0", "new1", "removed"}) {
		t.Errorf("got:\n%s", &out)
	}
}
