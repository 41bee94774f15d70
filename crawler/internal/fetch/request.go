package fetch

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// drainLimit is how much of an unwanted body is read to keep the connection.
const drainLimit = 8 << 10

const (
	acceptDocuments = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
	acceptFeeds     = "application/rss+xml,application/atom+xml,application/feed+json,application/xml;q=0.9,*/*;q=0.8"
)

var (
	errTimeout     = errors.New("timeout")
	errNoAnswer    = errors.New("the connection was closed without an answer")
	errUnprocessed = errors.New("HTTP/2: the server refused the stream")
)

// request makes the visit's one request, through every gate up to the sniffer.
// It reports whether body then holds a whole body that awaits its route.
func (f *Fetcher) request(ctx context.Context, v *Visit, o *Outcome, body *buffer) bool {
	if !v.Deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, v.Deadline)
		defer cancel()
		if o.Lost = !time.Now().Before(v.Deadline); o.Lost {
			return false
		}
	}
	lease := ctx
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	body.clock = startClock(v.Settings.Timeout, func() { cancel(errTimeout) })
	defer body.clock.stop()

	complete := false
	response, err := f.send(withoutResending(ctx, cancel), v)
	if err == nil {
		defer response.Body.Close()
		switch {
		case o.checkHeader(v, response):
			complete, err = o.readBody(ctx, v, response, body)
		case o.mayBeChallenge(v):
			o.readChallenge(ctx, v, response, body)
		case response.ContentLength > 0 && response.ContentLength <= drainLimit:
			_, _ = io.Copy(io.Discard, response.Body)
		}
	}
	if err != nil {
		o.Lost = lease.Err() != nil
		err = cmp.Or(context.Cause(ctx), err)
		o.ByProxy, o.Unprocessed = isProxyFault(err), errors.Is(err, errUnprocessed)
		o.refuse(describe(err, v.Settings.Timeout))
	}
	return complete
}

// withoutResending stops net/http from repeating, at once and behind the
// scheduler's back, a request that died on a reused connection. Over HTTP/2,
// it repeats only what the server has said that it did not process.
func withoutResending(ctx context.Context, cancel context.CancelCauseFunc) context.Context {
	var sent, http2 atomic.Bool
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaders: func() { sent.Store(true) },
		GotConn: func(got httptrace.GotConnInfo) {
			secure, ok := got.Conn.(*tls.Conn)
			http2.Store(ok && secure.ConnectionState().NegotiatedProtocol == "h2")
		},
		GetConn: func(string) {
			if sent.Load() && http2.Load() {
				cancel(errUnprocessed)
			} else if sent.Load() {
				cancel(errNoAnswer)
			}
		},
	})
}

func (f *Fetcher) send(ctx context.Context, v *Visit) (*http.Response, error) {
	request, err := newRequest(ctx, v)
	if err != nil {
		return nil, err
	}
	proxy, err := f.proxy(request.URL)
	if err != nil {
		return nil, err
	}
	setTarget(request.URL, filters.RequestTarget(v.URL), proxy != nil)
	// The address guard works when dialling or, behind a proxy, beforehand.
	transport := f.open
	switch {
	case v.AllowPrivate:
	case proxy == nil:
		transport = f.guarded
	default:
		if err := f.guardProxied(ctx, request.URL.Hostname()); err != nil {
			return nil, err
		}
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err := checkProxy(response, proxy != nil); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// setTarget makes a request go out as its URL is written. Left to itself,
// net/url refuses "/100%" and re-encodes some paths.
func setTarget(u *url.URL, target string, proxied bool) {
	path, query, hasQuery := strings.Cut(target, "?")
	u.RawQuery, u.ForceQuery = query, hasQuery
	if decoded, err := url.PathUnescape(path); err == nil {
		u.Path, u.RawPath = decoded, path
	} else {
		u.Path = path
	}
	// Opaque is sent as it is, but one that starts with "//" is taken for a host.
	switch {
	case u.EscapedPath() == path:
	case proxied && u.Scheme == "http":
		u.Opaque = "//" + u.Host + path
	case !strings.HasPrefix(path, "//"):
		u.Opaque = path
	}
}

func newRequest(ctx context.Context, v *Visit) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, filters.Origin(v.URL), nil)
	if err != nil {
		return nil, err
	}
	header := request.Header
	set := func(name, value string) {
		if value != "" {
			header[name] = []string{value}
		}
	}
	switch {
	case v.Purpose == AsBytes || v.Purpose == AsPrefix || v.Purpose == ToCheck:
		set("Accept", "*/*")
	case v.Expect == filters.Feed:
		set("Accept", acceptFeeds)
	default:
		set("Accept", acceptDocuments)
	}
	set("Accept-Encoding", "gzip, deflate, br, zstd")
	set("User-Agent", v.Settings.UserAgent)
	v.Script.addTo(request)
	maps.Copy(header, v.Header)
	set("If-None-Match", v.ETag)
	set("If-Modified-Since", v.LastModified)
	if own := header.Get("Cookie"); own != "" && v.Cookie != "" {
		set("Cookie", own+"; "+v.Cookie)
	} else {
		set("Cookie", v.Cookie)
	}
	if v.Login != "" {
		user, password, _ := strings.Cut(v.Login, ":")
		request.SetBasicAuth(user, password)
	}
	return request, nil
}
