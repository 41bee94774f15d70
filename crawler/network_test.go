package crawler

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	web "github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func packed[W io.WriteCloser](text string, open func(io.Writer) W) string {
	var out bytes.Buffer
	w := open(&out)
	io.WriteString(w, text)
	w.Close()
	return out.String()
}

func TestCompressionGoesByTheBytes(t *testing.T) {
	r := newRig(t)
	routes, want := web.Routes{}, map[string]string{}
	for _, page := range []string{"<html>short</html>", "<html>" + strings.Join(numbered("word ", 9000), ",") + "</html>"} {
		gzipped := packed(page, gzip.NewWriter)
		for _, body := range []string{
			page, gzipped, gzipped + "<!-- cached by a plugin -->", packed(gzipped, gzip.NewWriter), packed(page, zlib.NewWriter), packed(page, brotli.NewWriter),
			packed(page, func(w io.Writer) *flate.Writer { f, _ := flate.NewWriter(w, 6); return f }),
			packed(page, func(w io.Writer) *zstd.Encoder { z, _ := zstd.NewWriter(w); return z }),
		} {
			for _, label := range []string{"identity", "gzip", "deflate", "br", "zstd"} {
				path := fmt.Sprint("/", len(routes), label)
				routes[path], want[path] = web.With("Content-Encoding", label, web.Body("text/html", body)), page
			}
		}
	}
	routes["/"] = web.Page(slices.Collect(maps.Keys(want))...)
	r.site("a", routes)
	r.crawl(CrawlOptions{}, home)
	for path, page := range want {
		stored, _ := r.db.PageAt("http://a.test" + path)
		if body, _ := r.db.Body(stored.SHA256); string(body) != page {
			t.Errorf("%s: %+v", path, r.record("http://a.test"+path))
		}
	}
}

// raw answers with bytes of its own, and then closes the connection or resets it.
func raw(answer string, reset bool) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			panic(http.ErrAbortHandler) // HTTP/2 resets the stream.
		}
		io.WriteString(conn, answer)
		if secured, ok := conn.(*tls.Conn); ok && reset {
			conn = secured.NetConn()
		}
		if reset {
			_ = conn.(*net.TCPConn).SetLinger(0)
		}
		conn.Close()
	}
}

func endless(start string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		_, err := io.WriteString(w, start)
		for sent := 0; err == nil && sent < 64<<20; sent += 1 << 16 {
			_, err = w.Write(bytes.Repeat([]byte("x"), 1<<16))
		}
	}
}

func TestABadResponseCostsOneURL(t *testing.T) {
	stall := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	faults := map[string]struct {
		reply http.HandlerFunc
		want  string
	}{
		"/reset":        {raw("", true), "failed network"},
		"/silent":       {raw("", false), "failed network"},
		"/garbled":      {raw("\x00\x1b[31m not HTTP\r\n\r\n", false), "failed network"},
		"/cut":          {raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n<html>", false), "failed network"},
		"/cut-gzip":     {web.Body("text/html", packed("<html>"+strings.Repeat("words ", 99), gzip.NewWriter)[:30]), "failed network"},
		"/huge-header":  {web.With("X-Huge", strings.Repeat("x", 300<<10), web.Page()), "failed network"},
		"/endless":      {endless("<html>"), "rejected too-large"},
		"/endless-junk": {endless(""), "rejected not-a-document"},
		"/bomb":         {web.Body("text/html", packed("<html>"+strings.Repeat(" ", 4<<20), gzip.NewWriter)), "rejected too-large"},
		"/unasked-304":  {web.Status(304), "rejected http-status"},
	}
	for _, protocol := range []string{"plain", "HTTP/1.1", "HTTP/2.0"} {
		t.Run(protocol, func(t *testing.T) {
			r := newRig(t)
			r.config.Attempts, r.config.MaxBody = 1, 3<<20
			routes, links := web.Routes{"/stalled": stall, "*": web.Page()}, []string{}
			for path, fault := range faults {
				routes[path], links = fault.reply, append(links, path, "/after"+path)
			}
			routes["/"] = func(w http.ResponseWriter, request *http.Request) {
				wantEqual(t, "protocol", request.Proto, strings.Replace(protocol, "plain", "HTTP/1.1", 1))
				web.Page(links...)(w, request)
			}
			site := web.NewUnstarted(t, routes)
			site.Config.ErrorLog = log.New(io.Discard, "", 0)
			if site.EnableHTTP2 = protocol == "HTTP/2.0"; protocol == "plain" {
				site.Start()
			} else {
				site.StartTLS()
				r.config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
				r.config.TLS.RootCAs.AddCert(site.Certificate())
			}
			// Only the request that never ends has a short timeout. The last one follows it on the same connections.
			hasty := r.config
			hasty.Timeout = 200 * time.Millisecond
			r.with(func(c *Crawler) error {
				impatient, err := c.With(hasty)
				if err != nil {
					return err
				}
				defer impatient.Close()
				crawl := func(c *Crawler, path string, depth int) error {
					_, err := c.Crawl(t.Context(), CrawlOptions{Seeds: []storage.Seed{{URL: site.At(path), Depth: &depth}}})
					return err
				}
				return errors.Join(crawl(c, "/", 1), crawl(impatient, "/stalled", 0), crawl(c, "/after/stalled", 0))
			})
			r.wantWhy(site.At("/stalled"), "failed timeout")
			r.wantWhy(site.At("/after/stalled"), "page")
			for path, fault := range faults {
				r.wantWhy(site.At(path), fault.want)
				r.wantWhy(site.At("/after"+path), "page")
				wantEqual(t, "requests for "+path, len(site.Hits(path)), 1)
			}
		})
	}
}

func TestABadCertificateIsANamedFailure(t *testing.T) {
	r := newRig(t)
	site := web.NewUnstarted(t, web.Routes{"*": web.Page()})
	site.Config.ErrorLog = log.New(io.Discard, "", 0)
	site.StartTLS()
	seed := r.crawl(CrawlOptions{}, site.At("/")).Seeds[0]
	if seed.State != "failed" || !strings.Contains(seed.Detail, "TLS: bad certificate") || len(site.Hits()) > 0 {
		t.Errorf("the seed: %+v", seed)
	}
}

func TestURLsGoOutAsWritten(t *testing.T) {
	r := newRig(t)
	// net/http's server would refuse some of these, so read the request lines raw.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"/robots.txt", "/", "/100%", "/a%2fb", "/a|b[c]", "//double", "/q?b=%zz&a", "/empty?"}
	targets := make(chan string, len(want))
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := make([]byte, 4096)
			n, _ := conn.Read(request)
			targets <- strings.Fields(string(request[:n]))[1]
			fmt.Fprint(conn, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n<html>")
			for _, target := range want[2:] {
				fmt.Fprintf(conn, `<a href="http://%s%s">x</a>`, listener.Addr(), target)
			}
			conn.Close()
		}
		close(targets)
	}()
	r.crawl(CrawlOptions{}, "http://"+listener.Addr().String())
	listener.Close()
	for _, target := range want {
		wantEqual(t, "the request's target", <-targets, target)
	}
}

func TestInternationalNamesAndIPv6(t *testing.T) {
	r := newRig(t)
	r.site("xn--bcher-kva", web.Routes{"/": web.Page("http://BÜCHER.test/käse"), "*": web.Page()})
	r.crawl(CrawlOptions{}, "http://bücher.test/")
	wantEqual(t, "pages", r.pages(), "xn--bcher-kva/ xn--bcher-kva/k%C3%A4se")

	listener, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skipf("no IPv6 loopback: %v", err)
	}
	site := web.NewUnstarted(t, web.Routes{"*": web.Page("/next")})
	site.Listener.Close()
	site.Listener, r.config.AllowPrivate = listener, false
	site.Start()
	r.crawl(CrawlOptions{}, site.At("/"))
	r.wantWhy(site.At("/next"), "page")
}

func TestCheckStopsAtTheGateThatRefuses(t *testing.T) {
	r := newRig(t)
	r.site("a", web.Routes{"/robots.txt": web.Text("User-agent: *\nDisallow: /no"), "/pdf": web.Body("application/pdf", "x"), "/feed": rss("", "1")})
	r.with(func(c *Crawler) error {
		for path, want := range map[string]string{"no": "robots false", "missing": "status false", "pdf": "type false", "feed": "parse true"} {
			report, err := c.Check(t.Context(), home+path)
			if err != nil {
				return err
			}
			last := report.Gates[len(report.Gates)-1]
			wantEqual(t, path, fmt.Sprint(last.Gate, " ", last.Passed), want)
		}
		return nil
	})
}

func TestWhatFollowsTheLastGzipMemberIsIgnored(t *testing.T) {
	r := newRig(t)
	var members bytes.Buffer
	for _, part := range []string{"<html><title>Two ", "members</title>"} {
		packer := gzip.NewWriter(&members)
		packer.Write([]byte(part))
		packer.Close()
	}
	r.site("a", web.Routes{"/": web.With("Content-Encoding", "gzip", web.Body("text/html", members.String()+"\n"))})
	r.crawl(CrawlOptions{}, home)
	page, _ := r.db.PageAt(home)
	wantEqual(t, "the title", page.Title, "Two members")
}

func TestALocationInALegacyCharsetKeepsItsBytes(t *testing.T) {
	r := newRig(t)
	site := r.site("a", web.Routes{"/": web.Redirect(302, "/caf\xe9")})
	r.crawl(CrawlOptions{}, home)
	wantEqual(t, "requests", site.Paths(), []string{"/", "/caf%E9"})
}
