package crawler

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tiptoe/tiptoe/crawler/internal/cluster"
	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

// Version is tiptoe's version, which the default user agent states.
const Version = "1.1.0"

// Config holds the rules of a Crawler. Start from [DefaultConfig].
type Config struct {
	// Delay is the least time from a response's end to the next request to its host.
	Delay time.Duration
	// Timeout runs from connecting to the body's last byte.
	Timeout time.Duration
	// Attempts is the number of tries per URL. RetryWait is the wait after the
	// first, which doubles each time.
	Attempts  int
	RetryWait time.Duration
	// Pause is a host's first pause after a burst of failures.
	Pause time.Duration
	// MaxWait is the longest that a request waits for its host. Beyond that it
	// is left for a later run.
	MaxWait time.Duration
	// Concurrency is the number of hosts fetched at once.
	Concurrency int
	// MaxBody is the largest body in bytes, after decompression.
	MaxBody int64
	// UserAgent's product name is the token looked for in robots.txt.
	UserAgent string
	// Header is sent only to the hosts that the user named.
	Header http.Header
	// AllowPrivate lets every host, not only a named one, have a private address.
	AllowPrivate bool
	// Strict refuses the feeds and items that would otherwise be repaired.
	Strict bool
	// MinInterval and MaxInterval bound the time between polls of a feed.
	MinInterval, MaxInterval time.Duration

	// Render says which pages are run in a browser, whose requests keep all the
	// rules above. A subscription has a setting of its own.
	Render storage.Rendering
	// Browser is the path of Chromium or Chrome. If it is empty, the one that is installed is used.
	Browser string

	// ConnectTo sends a host name's connections to a fixed address, past DNS and proxies.
	ConnectTo map[string]netip.AddrPort
	// TLS, if set, replaces the default configuration, as for a private authority.
	TLS *tls.Config `json:"-"`
	// Logger, if set, is told of each request at the debug level, of the start and end
	// of each run at the info level, and of each host that is paused as a warning.
	Logger *slog.Logger `json:"-"`

	// Cluster, if it has a URL, hands every request to the workers on that
	// broker. ConnectTo and TLS are then each worker's own.
	Cluster Cluster
}

// DefaultConfig returns the rules that the tiptoe command starts from.
func DefaultConfig() Config {
	return Config{
		Delay:       time.Second,
		Timeout:     10 * time.Second,
		Attempts:    3,
		RetryWait:   time.Second,
		Pause:       30 * time.Second,
		MaxWait:     2 * time.Minute,
		Concurrency: 64,
		MaxBody:     fetch.DefaultMaxBody,
		UserAgent:   "tiptoe/" + Version,
		MinInterval: time.Hour,
		MaxInterval: 24 * time.Hour,
	}
}

// Validate returns an error that names the first setting that is out of range.
func (c Config) Validate() error {
	const (
		maxConcurrency = 10_000
		maxBody        = 1 << 30
	)
	switch {
	case c.Delay < 0, c.RetryWait < 0, c.Pause < 0, c.MaxWait < 0, c.MinInterval < 0:
		return errors.New("delay, retry-wait, pause, max-wait and min-interval must not be negative")
	case c.Timeout <= 0:
		return errors.New("timeout must be above zero")
	case c.Attempts < 1:
		return errors.New("attempts must be at least 1")
	case c.Concurrency < 1 || c.Concurrency > maxConcurrency:
		return fmt.Errorf("concurrency must be from 1 to %d", maxConcurrency)
	case c.MaxBody < 1 || c.MaxBody > maxBody:
		return errors.New("max-body must be from 1 byte to 1GiB")
	case c.MaxInterval < c.MinInterval:
		return errors.New("max-interval must not be below min-interval")
	case c.TLS != nil && c.TLS.InsecureSkipVerify:
		return errors.New("TLS is always verified; give a private authority in RootCAs")
	case politeness.ProductToken(c.UserAgent) == "" || !httpguts.ValidHeaderFieldValue(c.UserAgent):
		return fmt.Errorf("user-agent %q must be one line that starts with a product name", c.UserAgent)
	}
	for name, values := range c.Header {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return errors.New("a header has a character that HTTP does not allow")
			}
		}
	}
	if err := c.checkRendering(c.Render); err != nil {
		return err
	}
	if c.Cluster.URL != "" {
		return cluster.Broker(c.Cluster).Validate()
	}
	return nil
}

// rules returns the settings that go with each of a run's requests.
func (c Config) rules(named *frontier.NamedHosts) *frontier.Rules {
	return &frontier.Rules{
		Settings: fetch.Settings{UserAgent: c.UserAgent, Timeout: c.Timeout, MaxBody: c.MaxBody, Strict: c.Strict, Render: c.Render},
		Header:   c.Header.Clone(), Named: named, AllowPrivate: c.AllowPrivate, Logger: c.Logger,
		Delay: c.Delay, RetryWait: c.RetryWait, Pause: c.Pause, MaxWait: c.MaxWait, Attempts: c.Attempts,
	}
}

func (c Config) schedule() politeness.Schedule {
	return politeness.Schedule{Min: c.MinInterval, Max: c.MaxInterval}
}

// withSeed returns the Config with a seed's stored settings in place of its own.
func (c Config) withSeed(seed storage.NetworkSettings) Config {
	usual := DefaultConfig()
	c.Delay, c.AllowPrivate, c.Strict, c.Render = seed.Delay, seed.AllowPrivate, seed.Strict, seed.Render
	c.Timeout, c.MaxBody = cmp.Or(seed.Timeout, usual.Timeout), cmp.Or(seed.MaxBody, usual.MaxBody)
	c.UserAgent = cmp.Or(seed.UserAgent, usual.UserAgent)
	if seed.Contact != "" {
		c.UserAgent += " (+" + seed.Contact + ")"
	}
	return c
}

// NetworkSettings returns the Crawler's own settings as a seed stores them, apart from Render.
func (c *Crawler) NetworkSettings() storage.NetworkSettings {
	own := c.config
	return storage.NetworkSettings{Delay: own.Delay, UserAgent: own.UserAgent, AllowPrivate: own.AllowPrivate, Timeout: own.Timeout, MaxBody: own.MaxBody, Strict: own.Strict}
}
