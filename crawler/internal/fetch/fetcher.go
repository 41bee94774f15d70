package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// IdleTimeout is how long an unused connection is kept.
const IdleTimeout = 45 * time.Second

const (
	maxHeaderBytes = 256 << 10
	// Enough to keep a connection to each host of a wide crawl. Each costs about 25 KiB.
	maxIdleConnections = 2048
	// A dial outlives the request that started it, so it needs a bound of its own.
	dialLimit = 2 * time.Minute
)

// Options adapt a Fetcher to its network. The zero value is the usual one.
type Options struct {
	// ConnectTo sends a host name's connections to a fixed address, past DNS and proxies.
	ConnectTo map[string]netip.AddrPort
	TLS       *tls.Config
}

// A Fetcher makes visits. It is safe for concurrent use.
type Fetcher struct {
	// Two pools, so that a visit that may not reach a private address never
	// inherits a connection to one.
	open, guarded *http.Transport
	proxyFor      func(*url.URL) (*url.URL, error)
	connectTo     map[string]netip.AddrPort
	memory        *memory
	// parsers bounds the documents that are unfolded in memory at once.
	parsers    chan struct{}
	compressor storage.Compressor
}

// New returns a Fetcher that uses the environment's proxy settings.
func New(options Options) *Fetcher {
	f := &Fetcher{
		proxyFor:  httpproxy.FromEnvironment().ProxyFunc(),
		connectTo: options.ConnectTo,
		memory:    newMemory(),
		parsers:   make(chan struct{}, runtime.GOMAXPROCS(0)+1),
	}
	f.open = f.newTransport(&net.Dialer{Timeout: dialLimit}, options.TLS)
	f.open.Proxy = func(r *http.Request) (*url.URL, error) { return f.proxy(r.URL) }
	f.guarded = f.newTransport(&net.Dialer{Timeout: dialLimit, Control: refusePrivate}, options.TLS)
	return f
}

// Close closes the idle connections.
func (f *Fetcher) Close() {
	f.open.CloseIdleConnections()
	f.guarded.CloseIdleConnections()
}

func (f *Fetcher) newTransport(dialer *net.Dialer, config *tls.Config) *http.Transport {
	dialer.KeepAlive = -1 // No connection idles long enough to need it.
	return &http.Transport{
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			if fixed, ok := f.connectTo[host]; ok {
				address = fixed.String()
			}
			return dialer.DialContext(ctx, network, address)
		},
		TLSClientConfig:        withRSAKeyExchange(config),
		OnProxyConnectResponse: checkTunnel,
		TLSHandshakeTimeout:    dialLimit,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           min(maxIdleConnections, descriptorLimit()/4),
		MaxIdleConnsPerHost:    1,
		IdleConnTimeout:        IdleTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
		WriteBufferSize:        1 << 10,
		HTTP2: &http.HTTP2Config{
			// The default would take 4 MiB of a body before the gates have judged it.
			MaxReceiveBufferPerStream: 256 << 10,
			// A connection that has died in silence must not swallow the retries too.
			SendPingTimeout: 15 * time.Second,
		},
	}
}

// withRSAKeyExchange adds the cipher suites that some old servers alone offer.
// They lack forward secrecy, so crypto/tls puts them last.
func withRSAKeyExchange(config *tls.Config) *tls.Config {
	if config = config.Clone(); config == nil {
		config = &tls.Config{}
	}
	if config.CipherSuites == nil {
		for _, suite := range tls.CipherSuites() {
			config.CipherSuites = append(config.CipherSuites, suite.ID)
		}
		config.CipherSuites = append(config.CipherSuites, tls.TLS_RSA_WITH_AES_128_GCM_SHA256, tls.TLS_RSA_WITH_AES_256_GCM_SHA384,
			tls.TLS_RSA_WITH_AES_128_CBC_SHA, tls.TLS_RSA_WITH_AES_256_CBC_SHA)
	}
	return config
}

func (f *Fetcher) proxy(target *url.URL) (*url.URL, error) {
	if _, fixed := f.connectTo[target.Hostname()]; fixed {
		return nil, nil
	}
	return f.proxyFor(target)
}

// guardProxied tests the target's addresses, since only the proxy's is dialled.
func (f *Fetcher) guardProxied(ctx context.Context, host string) error {
	if name := strings.TrimSuffix(host, "."); name == "localhost" || strings.HasSuffix(name, ".localhost") {
		return privateError{netip.IPv6Loopback()}
	}
	// Often only the proxy can resolve names, and then there is nothing to test.
	for _, address := range f.Lookup(ctx, host) {
		if filters.IsPrivate(address) {
			return privateError{address}
		}
	}
	return nil
}

// Lookup returns a host's addresses, or none if it cannot find them quickly.
func (f *Fetcher) Lookup(ctx context.Context, host string) []netip.Addr {
	if fixed, ok := f.connectTo[host]; ok {
		return []netip.Addr{fixed.Addr()}
	}
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i, address := range addresses {
		addresses[i] = address.Unmap()
	}
	return addresses
}

type privateError struct{ address netip.Addr }

func (e privateError) Error() string {
	return fmt.Sprintf("%s is a private address; name the host yourself, or use --allow-private", e.address)
}

// refusePrivate runs on the very address being dialled, so DNS cannot change
// its answer between the test and the connection.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	dialled, err := netip.ParseAddrPort(address)
	if err != nil {
		return errors.New("cannot tell whether " + address + " is private")
	}
	if filters.IsPrivate(dialled.Addr()) {
		return privateError{dialled.Addr()}
	}
	return nil
}
