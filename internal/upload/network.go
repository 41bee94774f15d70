package upload

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"
)

const (
	maxAttempts = 5
	firstWait   = 500 * time.Millisecond
	// maxWait is the longest that a service may ask us to wait. A scheduled job
	// does better to fail and run again than to hang for an hour.
	maxWait = 5 * time.Minute
	// stallTimeout bounds silence rather than a whole request, since a file may
	// have any size.
	stallTimeout = time.Minute
	// maxListed bounds the listing of one folder.
	maxListed = 1_000_000
)

var errTooMany = fmt.Errorf("the folder holds more than %d files", maxListed)

// sleeper waits for a time, or until the context ends.
type sleeper func(context.Context, time.Duration) error

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// retrier repeats a request after a temporary failure.
type retrier struct {
	sleep sleeper
	// shouldRetry reports whether an error is temporary, and the least wait that the service asks for.
	shouldRetry func(error) (wait time.Duration, again bool)
}

func (r retrier) do(ctx context.Context, attempt func() error) error {
	for n := 1; ; n++ {
		err := attempt()
		if ctx.Err() != nil && err != nil {
			return ctx.Err()
		}
		if err == nil {
			return nil
		}
		asked, again := r.shouldRetry(err)
		switch {
		case !again:
			return err
		case asked > maxWait:
			return fmt.Errorf("try again in %s: %w", asked.Round(time.Second), err)
		case n == maxAttempts:
			return fmt.Errorf("gave up after %d attempts: %w", n, err)
		}
		backoff := firstWait << (n - 1)
		if err := r.sleep(ctx, max(asked, backoff+rand.N(backoff/2))); err != nil {
			return err
		}
	}
}

// isTemporary reports whether err is a broken or silent connection.
func isTemporary(err error) bool {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok || errors.Is(err, errRedirect) {
		return false
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	_, inRequest := errors.AsType[*url.Error](err)
	_, inBody := errors.AsType[*net.OpError](err)
	return inRequest || inBody || errors.Is(err, io.ErrUnexpectedEOF)
}

var errRedirect = errors.New("the service redirected the request elsewhere: check the destination's name")

// newClient returns a client that follows a redirect only within one origin and
// only with the same method. Else credentials could leave, or a PUT that became
// a GET pass for a success.
func newClient() *http.Client {
	return &http.Client{
		Transport: newTransport(stallTimeout),
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			first := via[0]
			if len(via) > 5 || req.Method != first.Method || req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host {
				return errRedirect
			}
			return nil
		},
	}
}

func newTransport(stall time.Duration) *http.Transport {
	dialer := net.Dialer{Timeout: 15 * time.Second}
	return &http.Transport{
		Proxy:              http.ProxyFromEnvironment,
		DisableCompression: true, // A stored .gz must come back as it is.
		IdleConnTimeout:    stall / 2,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return idleTimeoutConn{conn, stall}, nil
		},
	}
}

// idleTimeoutConn fails once nothing has moved either way for a time.
type idleTimeoutConn struct {
	net.Conn
	stall time.Duration
}

func (c idleTimeoutConn) Read(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return c.Conn.Read(p)
}

func (c idleTimeoutConn) Write(p []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(c.stall)); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

// parseEndpoint reads a service's address. Its error never quotes the value.
func parseEndpoint(name, value string) (*url.URL, error) {
	u, err := url.Parse(value)
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, fmt.Errorf("%s must be an http(s) URL with no login, query or fragment", name)
	}
	return u, nil
}
