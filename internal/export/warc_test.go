package export

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/nlnwa/gowarc/v3"

	"github.com/tiptoe/tiptoe/storage"
)

type readRecord struct {
	kind, target string
	block        []byte
}

// readWARC opens each record at its own offset, as an index would, with a
// reader that checks syntax, lengths and digests.
func readWARC(t *testing.T, e Exporter) (records []readRecord) {
	t.Helper()
	var out bytes.Buffer
	redirects := e.Store.(*storage.DB).URLs(t.Context(), storage.URLQuery{State: storage.StateRedirect})
	must(t, e.WARC(&out, AsAdded(e.Store.Pages(t.Context(), storage.PageQuery{})), redirects))
	for rest := out.Bytes(); len(rest) > 0; {
		reader, err := gowarc.NewWarcFileReaderFromStream(bytes.NewReader(rest), 0, gowarc.WithStrictValidation())
		must(t, err)
		next, err := reader.Next()
		must(t, err)
		record := next.WarcRecord
		if len(next.Validation) > 0 || record.Version() != gowarc.V1_1 || !record.WarcHeader().Has(gowarc.WarcBlockDigest) {
			t.Errorf("%v: %v", record, next.Validation)
		}
		raw, err := record.Block().RawBytes()
		must(t, err)
		block, err := io.ReadAll(raw)
		must(t, err)
		records = append(records, readRecord{record.Type().String(), record.WarcHeader().Get(gowarc.WarcTargetURI), block})
		rest = rest[next.Size:]
		must(t, next.Close())
		must(t, reader.Close())
	}
	return records
}

func TestWARCHasTheRedirectsToItsPages(t *testing.T) {
	e, db := newExporter(t)
	putPage(t, db, 1, "https://a.test/page", "<html>", nil)
	must(t, db.Update(func(tx *storage.Tx) error {
		for i, u := range []storage.URL{
			{URL: "https://a.test/older", Status: 301, Detail: "https://a.test/old"},
			{URL: "https://a.test/old", Status: 200, Detail: "https://a.test/page"},
			{URL: "https://a.test/away", Status: 301, Detail: "https://b.test/"},
		} {
			u.ID, u.State = storage.NewURLID(1, uint32(i+2)), storage.StateRedirect
			tx.PutURL(u)
		}
		return nil
	}))
	var got []string
	for _, record := range readWARC(t, e)[2:] {
		got = append(got, record.target+" "+string(record.block))
	}
	if want := []string{
		"https://a.test/old HTTP/1.1 302 Found\r\nContent-Length: 0\r\nLocation: https://a.test/page\r\n\r\n",
		"https://a.test/older HTTP/1.1 301 Moved Permanently\r\nContent-Length: 0\r\nLocation: https://a.test/old\r\n\r\n",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestWARC(t *testing.T) {
	e, db := newExporter(t)
	if records := readWARC(t, e); len(records) != 1 || records[0].kind != "warcinfo" {
		t.Errorf("an empty archive holds %q", records)
	}

	const body = "<html>\xff\x00\r\n\r\nWARC/1.1\r\n"
	putPage(t, db, 1, "https://a.test/a|b", body, http.Header{
		"Content-Encoding": {"br"}, "Transfer-Encoding": {"chunked"}, "Content-Length": {"3"}, "Content-Digest": {"sha-256=:AA==:"},
		"Link": {"<a>", "<b>\r\n\r\nsplit"},
	})
	putPage(t, db, 2, "https://a.test/bare", body, nil)
	records := readWARC(t, e)
	if len(records) != 3 || records[1].kind != "response" || records[1].target != "https://a.test/a%7Cb" {
		t.Fatalf("got %q", records)
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(records[1].block)), nil)
	must(t, err)
	defer response.Body.Close()
	got, err := io.ReadAll(response.Body)
	must(t, err)
	if string(got) != body || len(response.Header) != 2 || !slices.Equal(response.Header["Link"], []string{"<a>", "<b>    split"}) {
		t.Errorf("got %q", records[1].block)
	}
}
