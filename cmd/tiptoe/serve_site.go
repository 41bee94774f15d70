package main

import (
	"context"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web"
)

// siteFlags say where `serve` and `crawl --listen` answer, and to whom.
type siteFlags struct {
	listen, title string
	access        web.Access
}

func addSiteFlags(command *cobra.Command, address, usage string) *siteFlags {
	f, flags := &siteFlags{}, command.Flags()
	flags.StringVar(&f.listen, "listen", address, usage)
	flags.StringVar(&f.access.Password, "password", "", "ask visitors for this `PASSWORD`; TIPTOE_PASSWORD keeps it out of the process list")
	flags.BoolVar(&f.access.ReadOnly, "read-only", false, "let visitors change nothing")
	flags.StringSliceVar(&f.access.Hosts, "allow-host", nil, "a host `NAME` by which the server is reached (repeatable)")
	flags.StringVar(&f.access.BasePath, "base-path", "", "the `PATH` under which a proxy puts the site")
	return f
}

// open checks the flags and starts listening, before anything is created.
func (f *siteFlags) open() (net.Listener, error) {
	var err error
	if f.access.BasePath, err = web.CleanBasePath(f.access.BasePath); err != nil {
		return nil, usagef("--base-path: %w", err)
	}
	for i, typed := range f.access.Hosts {
		if f.access.Hosts[i], err = service.HostName(typed); err != nil {
			return nil, usagef("--allow-host: %w", err)
		}
	}
	name, _, err := net.SplitHostPort(f.listen)
	if err != nil {
		return nil, usagef("--listen takes HOST:PORT, such as 127.0.0.1:8077, and was given %q", f.listen)
	}
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, usagef("--listen: %w", err)
	}
	f.access.Exposed = !address.IP.IsLoopback()
	if f.access.Exposed && f.access.Password == "" && !f.access.ReadOnly {
		return nil, usagef("--listen %s can be reached from other machines, so it needs --password or --read-only", f.listen)
	}
	if name != "" {
		f.access.Hosts = append(f.access.Hosts, name)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// url returns the site's address for a browser on this machine.
func (f *siteFlags) url(listener net.Listener) string {
	host := listener.Addr().String()
	if address, ok := listener.Addr().(*net.TCPAddr); ok && address.IP.IsUnspecified() {
		host = "localhost:" + strconv.Itoa(address.Port)
	}
	return "http://" + host + f.access.BasePath + "/"
}

// withCrawlView serves the crawl view while crawl runs, if there is a listener.
func (a *app) withCrawlView(ctx context.Context, listener net.Listener, f *siteFlags, c service.Client, crawl func(context.Context) error) error {
	if listener == nil {
		return crawl(ctx)
	}
	// The socket is already answering for this process's service, so the view has a copy of its own.
	if own, ok := c.(*service.Service); ok {
		index, err := service.StartIndex(own.DB, a.console)
		if err != nil {
			return err
		}
		defer index.Close() //nolint:errcheck // The index is rebuilt if need be.
		c = &service.Service{DB: own.DB, Crawler: own.Crawler, Index: index}
	}
	return a.withSite(ctx, listener, f, web.Config{Service: c, Crawling: true}, crawl)
}
