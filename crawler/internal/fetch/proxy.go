package fetch

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
)

// A proxyError is an answer that a proxy gave in the site's place.
type proxyError struct{ status int }

func (e proxyError) Error() string {
	_, status := filters.CheckStatus(e.status)
	if e.status == http.StatusProxyAuthRequired {
		status += "; put the user and password in HTTP_PROXY and HTTPS_PROXY"
	}
	return "the proxy, not the site, answered " + status
}

// concernsHost reports whether the proxy tried the host and failed.
func (e proxyError) concernsHost() bool {
	return e.status >= http.StatusInternalServerError && e.status != http.StatusNetworkAuthenticationRequired
}

// proxyMarks holds the headers by which proxies sign their own error pages.
var proxyMarks = []struct{ header, holds string }{
	{"Proxy-Status", "error="}, // RFC 9209
	{"X-Squid-Error", ""},
	{"Server", "tinyproxy"},
	{"Server", "mitmproxy"},
}

// checkProxy returns a proxyError if a response is a proxy's own. Only a proxy
// sends 407 or 511, even one that we were not told of.
func checkProxy(response *http.Response, proxied bool) error {
	status := response.StatusCode
	own := status == http.StatusProxyAuthRequired || status == http.StatusNetworkAuthenticationRequired
	if proxied && response.TLS == nil && status >= http.StatusBadRequest {
		for _, mark := range proxyMarks {
			value := response.Header.Get(mark.header)
			own = own || value != "" && strings.Contains(value, mark.holds)
		}
	}
	if own {
		return proxyError{status}
	}
	return nil
}

func checkTunnel(_ context.Context, _ *url.URL, _ *http.Request, response *http.Response) error {
	if response.StatusCode != http.StatusOK {
		return proxyError{response.StatusCode}
	}
	return nil
}
