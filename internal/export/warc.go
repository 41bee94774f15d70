package export

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strconv"

	"github.com/google/uuid"
	"github.com/klauspost/compress/gzip"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// WARC writes pages as WARC 1.1: a warcinfo record, and then a response for each
// page and for each of the redirects that lead to it. Every record is a gzip
// member of its own. Removals leave no record.
func (e Exporter) WARC(w io.Writer, changes Changes, redirects iter.Seq2[storage.URL, error]) error {
	byTarget := map[string][]storage.URL{}
	for u, err := range redirects {
		if err != nil {
			return err
		}
		byTarget[u.Detail] = append(byTarget[u.Detail], u)
	}
	archive := warcWriter{out: w, zip: gzip.NewWriter(w)}
	err := e.eachCapture(changes, func(c capture) error {
		if c.removed {
			return nil
		}
		defer e.Progress()
		if c.Rendered() { // An archive holds what the site sent.
			var err error
			if c.body, err = e.Store.Body(c.Served.SHA256); err != nil {
				return fmt.Errorf("read the page %s: %w", c.URL, err)
			}
		}
		for queue := []capture{c}; len(queue) > 0; queue = queue[1:] {
			if err := archive.writeResponse(queue[0]); err != nil {
				return err
			}
			for _, u := range byTarget[queue[0].URL] {
				queue = append(queue, redirectCapture(u))
			}
			delete(byTarget, queue[0].URL)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return archive.writeInfo(epoch) // A file must have a record.
}

// redirectCapture rebuilds a redirect from its record. A page that only forwarded becomes a 302.
func redirectCapture(u storage.URL) capture {
	if u.Status/100 != 3 || u.Status == http.StatusNotModified {
		u.Status = http.StatusFound
	}
	return capture{Page: storage.Page{URL: u.URL, Status: u.Status, FetchedAt: u.FetchedAt, Header: http.Header{"Location": {strictURI(u.Detail)}}}}
}

// responseHead returns a page's status line and header, true to its body as it
// is stored: in one piece and decompressed.
func responseHead(c capture) []byte {
	header := http.Header{}
	for name, values := range c.Header {
		switch name = http.CanonicalHeaderKey(name); name {
		case "Content-Encoding", "Transfer-Encoding", "Trailer", "Content-Md5", "Digest", "Content-Digest", "Repr-Digest":
		default:
			header[name] = values
		}
	}
	header.Set("Content-Length", strconv.Itoa(len(c.body)))
	status := cmp.Or(c.Status, http.StatusOK)
	head := bytes.NewBufferString(fmt.Sprintf("HTTP/1.1 %d %s\r\n", status, http.StatusText(status)))
	_ = header.Write(head) // A buffer takes everything.
	return append(head.Bytes(), "\r\n"...)
}

// A warcRecord has a block of a head and a payload. Only a response has a
// target and a payload.
type warcRecord struct {
	kind, date, contentType, target string
	head, payload                   []byte
}

type warcWriter struct {
	out     io.Writer
	zip     *gzip.Writer
	hasInfo bool
}

// writeInfo writes the warcinfo record, the first time that it is called.
func (w *warcWriter) writeInfo(date string) error {
	if w.hasInfo {
		return nil
	}
	w.hasInfo = true
	fields := "software: tiptoe/" + crawler.Version + "\r\n" +
		"format: WARC File Format 1.1\r\n" +
		"description: Bodies are decoded, headers are adjusted to match, and cookies are left out.\r\n"
	return w.write(warcRecord{kind: "warcinfo", date: date, contentType: "application/warc-fields", head: []byte(fields)})
}

func (w *warcWriter) writeResponse(c capture) error {
	date := cmp.Or(timestamp(c.FetchedAt), epoch)
	if err := w.writeInfo(date); err != nil {
		return err
	}
	return w.write(warcRecord{
		kind: "response", date: date, contentType: "application/http;msgtype=response",
		target: strictURI(filters.Origin(c.URL) + filters.RequestTarget(c.URL)), head: responseHead(c), payload: c.body,
	})
}

func (w *warcWriter) write(r warcRecord) error {
	block := sha256.New()
	block.Write(r.head)
	block.Write(r.payload)
	digest := block.Sum(nil)
	// The same capture has the same id in every export.
	id := uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s %s %x", r.target, r.date, digest))

	header := fmt.Appendf(nil, "WARC/1.1\r\nWARC-Type: %s\r\nWARC-Record-ID: <%s>\r\nWARC-Date: %s\r\n", r.kind, id.URN(), r.date)
	if r.target != "" {
		header = fmt.Appendf(header, "WARC-Target-URI: %s\r\nWARC-Payload-Digest: sha256:%x\r\n", r.target, sha256.Sum256(r.payload))
	}
	header = fmt.Appendf(header, "WARC-Block-Digest: sha256:%x\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
		digest, r.contentType, len(r.head)+len(r.payload))

	w.zip.Reset(w.out)
	for _, part := range [][]byte{header, r.head, r.payload, []byte("\r\n\r\n")} {
		if _, err := w.zip.Write(part); err != nil {
			return err
		}
	}
	return w.zip.Close()
}
