package fetch

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/http2"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

func fetchWith(t *testing.T, f *Fetcher, address string) Outcome {
	t.Helper()
	defer f.Close()
	queue := &listQueue{visits: []Visit{visitOf(Request{URL: address})}}
	if err := f.Work(t.Context(), queue, 1); !errors.Is(err, errNoMoreVisits) {
		t.Fatal(err)
	}
	return queue.outcomes[0]
}

func trusting(root *x509.Certificate) *Fetcher {
	roots := x509.NewCertPool()
	roots.AddCert(root)
	return New(Options{TLS: &tls.Config{RootCAs: roots}})
}

func TestAServerWithOnlyRSAKeyExchange(t *testing.T) {
	site := web.NewUnstarted(t, web.Routes{"/": web.Page()})
	site.TLS = &tls.Config{MaxVersion: tls.VersionTLS12, CipherSuites: []uint16{tls.TLS_RSA_WITH_AES_128_GCM_SHA256}}
	site.StartTLS()
	if o := fetchWith(t, trusting(site.Certificate()), site.At("/")); o.Page == nil {
		t.Errorf("%s: %s", o.Reason, o.Detail)
	}
}

func TestAMissingIntermediateIsNamed(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	issue := func(name string, issuer *x509.Certificate) *x509.Certificate {
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
			IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IssuingCertificateURL: []string{"http://ca.test/"},
		}
		if issuer == nil {
			issuer = template
		}
		der, _ := x509.CreateCertificate(rand.Reader, template, issuer, &key.PublicKey, key)
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			t.Fatal(err)
		}
		return certificate
	}
	root := issue("Root", nil)
	for leaf, missing := range map[*x509.Certificate]bool{issue("Leaf", issue("Middle", root)): true, issue("Self", nil): false} {
		site := web.NewUnstarted(t, nil)
		site.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}}}
		site.Config.ErrorLog = log.New(io.Discard, "", 0)
		site.StartTLS()
		if o := fetchWith(t, trusting(root), site.At("/")); o.Reason != filters.Network || strings.Contains(o.Detail, `intermediate certificate "Middle"`) != missing {
			t.Errorf("%s: %s", o.Reason, o.Detail)
		}
	}
}

func TestARefusedStreamIsUnprocessedAndNotResent(t *testing.T) {
	var streams atomic.Int64
	site := web.NewUnstarted(t, nil)
	site.EnableHTTP2 = true
	site.Config.TLSNextProto = map[string]func(*http.Server, *tls.Conn, http.Handler){"h2": func(_ *http.Server, conn *tls.Conn, _ http.Handler) {
		_, _ = io.CopyN(io.Discard, conn, int64(len(http2.ClientPreface)))
		frames := http2.NewFramer(conn, conn)
		_ = frames.WriteSettings()
		for frame, err := frames.ReadFrame(); err == nil; frame, err = frames.ReadFrame() {
			if frame.Header().Type == http2.FrameHeaders {
				streams.Add(1)
				_ = frames.WriteRSTStream(frame.Header().StreamID, http2.ErrCodeRefusedStream)
			}
		}
	}}
	site.StartTLS()
	if o := fetchWith(t, trusting(site.Certificate()), site.At("/")); !o.Unprocessed || streams.Load() != 1 {
		t.Errorf("%+v, after %d streams", o, streams.Load())
	}
}

func TestAProxysOwnAnswers(t *testing.T) {
	for name, c := range map[string]struct {
		address string
		answer  http.HandlerFunc
		reason  filters.Reason
		byProxy bool
	}{
		"407":                {"http://a.test/", web.Status(407), filters.Network, true},
		"a refused tunnel":   {"https://a.test/", web.Status(403), filters.Network, true},
		"a failed tunnel":    {"https://a.test/", web.Status(502), filters.Network, false},
		"a signed 403":       {"http://a.test/", web.With("X-Squid-Error", "ERR_ACCESS_DENIED 0", web.Status(403)), filters.Network, true},
		"the site's own 404": {"http://a.test/", web.With("Proxy-Status", "cache", web.Status(404)), filters.HTTPStatus, false},
	} {
		proxy, f := web.New(t, web.Routes{"*": c.answer}), New(Options{})
		f.proxyFor = func(*url.URL) (*url.URL, error) { return url.Parse(proxy.URL) }
		if o := fetchWith(t, f, c.address); o.Reason != c.reason || o.ByProxy != c.byProxy || (o.Status == 0) != strings.Contains(o.Detail, "the proxy, not the site") {
			t.Errorf("%s: %+v", name, o)
		}
	}
}

func TestAChallengeByItsHeaderAlone(t *testing.T) {
	site := web.New(t, web.Routes{"/": web.With("X-Amzn-Waf-Action", "challenge", web.Status(202))})
	if o := fetchWith(t, New(Options{}), site.At("/")); o.Reason != filters.Challenge || o.Failed() || !strings.Contains(o.Detail, "refuses crawlers") {
		t.Errorf("%+v", o)
	}
}
