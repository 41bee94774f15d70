// Package demo is the small web that `tiptoe demo` crawls: a blog, a manual and
// an almanac, with one of each thing that real sites get wrong.
//
// All its hosts share one listener on 127.0.0.1, and are told apart by name.
package demo

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"time"
)

const (
	blogHost   = "blog.orchard.example"
	manualHost = "docs.orchard.example"
	// FlakyHost has a short outage.
	FlakyHost = "almanac.example"

	// Forbidden is a URL that robots.txt forbids.
	Forbidden = "http://" + blogHost + "/drafts/cider"
	// Article is a page worth reading.
	Article = "http://" + blogHost + "/posts/winter-pruning"
	// ListPage lists posts, and has no feed.
	ListPage = "http://" + blogHost + "/market"
)

// Hosts returns the names of the hosts.
func Hosts() []string { return []string{blogHost, manualHost, FlakyHost} }

// Seeds returns the home pages.
func Seeds() (seeds []string) {
	for _, host := range Hosts() {
		seeds = append(seeds, "http://"+host+"/")
	}
	return seeds
}

// A Web is the demo's server.
type Web struct {
	server  *http.Server
	address netip.AddrPort
}

// Start starts serving on a free port of 127.0.0.1.
func Start() (*Web, error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("the demo cannot listen on loopback: %w", err)
	}
	mux, today := http.NewServeMux(), time.Now().UTC().Truncate(time.Hour)
	site{mux, blogHost, "The Orchard Diary"}.blog(today)
	site{mux, manualHost, "Ladder manual"}.manual(today)
	site{mux, FlakyHost, "The Grower's Almanac"}.almanac()
	web := &Web{&http.Server{Handler: mux, ReadHeaderTimeout: 5 * time.Second}, listener.Addr().(*net.TCPAddr).AddrPort()}
	go web.server.Serve(listener) //nolint:errcheck // It ends when the server is closed.
	return web, nil
}

// Addresses returns where to connect for each host.
func (w *Web) Addresses() map[string]netip.AddrPort {
	addresses := map[string]netip.AddrPort{}
	for _, host := range Hosts() {
		addresses[host] = w.address
	}
	return addresses
}

// Close stops the server.
func (w *Web) Close() { _ = w.server.Close() }

// A site is one host's part of the server.
type site struct {
	mux        *http.ServeMux
	host, name string
}

const htmlType = "text/html; charset=utf-8"

func (s site) handle(path string, handler http.HandlerFunc) {
	if path[len(path)-1] == '/' {
		path += "{$}"
	}
	s.mux.HandleFunc(s.host+path, handler)
}

func (s site) file(path, contentType, body string) {
	s.handle(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		fmt.Fprint(w, body)
	})
}

func (s site) html(title, head, body string) string {
	return fmt.Sprintf(`<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><title>%[1]s</title>%[2]s</head>
<body>
<nav><a href="/">%[4]s</a></nav>
<main><h1>%[1]s</h1>
%[3]s
</main>
</body>
</html>
`, title, head, body, s.name)
}

func (s site) page(path, title, head, body string) { s.file(path, htmlType, s.html(title, head, body)) }

func listItem(path, title string) string {
	return fmt.Sprintf("<li><a href=%q>%s</a></li>\n", path, title)
}
