package web

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"path"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/internal/web/greader"
	"github.com/tiptoe/tiptoe/internal/web/request"
)

// Access says who may use a Site, and where it is.
type Access struct {
	// Password, if set, is asked of every request but the health check.
	Password string
	ReadOnly bool
	// Hosts are the names that a Host header may have, besides localhost and
	// loopback addresses. Exposed admits every other IP address too.
	Hosts   []string
	Exposed bool
	// BasePath is where a proxy puts the site, as CleanBasePath returns it.
	BasePath string
}

// CleanBasePath returns a path prefix with a slash before it and none after.
// It refuses one that could turn a link into another site's.
func CleanBasePath(prefix string) (string, error) {
	plain := func(r rune) bool {
		return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || strings.ContainsRune("-._~/", r)
	}
	clean := "/" + strings.TrimSuffix(strings.TrimPrefix(prefix, "/"), "/")
	if len(clean) > 200 || path.Clean(clean) != clean || strings.ContainsFunc(clean, func(r rune) bool { return !plain(r) }) {
		return "", fmt.Errorf("%.200q is not a plain path such as /rss", prefix)
	}
	return strings.TrimSuffix(clean, "/"), nil
}

// admits reports whether a Host header names this site. A page that rebinds its
// own name to our address sends that name, and so is kept out.
func (a Access) admits(header string) bool {
	host := hostOf(header)
	if address, err := netip.ParseAddr(host); err == nil && (a.Exposed || address.IsLoopback()) {
		return true
	}
	return host == "localhost" || slices.ContainsFunc(a.Hosts, func(allowed string) bool { return hostOf(allowed) == host })
}

func hostOf(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(hostPort, "[]"), "."))
}

// guard sets the headers that every answer has, and refuses what must not reach next.
func (s *Site) guard(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", request.BasePolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Robots-Tag", "none")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Cache-Control", "private, no-cache")

		base, err := CleanBasePath(cmp.Or(s.Access.BasePath, r.Header.Get("X-Forwarded-Prefix")))
		r = request.WithBase(s.withoutBasePath(r), base)
		// Apps and agents also read by POST, so their handlers refuse changes themselves.
		fromApp := greader.Handles(r.URL.Path)
		writes := r.Method != http.MethodGet && r.Method != http.MethodHead && !fromApp && r.URL.Path != mcpPath
		var refusal *request.Problem
		switch {
		case !s.Access.admits(r.Host):
			refusal = request.Forbidden("This server does not answer to the name %q. Start it with --allow-host NAME if it should.", hostOf(r.Host))
		case err != nil:
			refusal = request.BadRequest("X-Forwarded-Prefix: %v.", err)
		case crossOrigin.Check(r) != nil:
			refusal = request.Forbidden("Another site cannot change anything here. Use this site's own forms.")
		case r.URL.Path != "/healthz" && !fromApp:
			refusal = s.checkPassword(w, r)
		}
		if refusal == nil && writes && s.Access.ReadOnly {
			refusal = request.Forbidden("This server is read-only. Use `tiptoe add` and `tiptoe remove` on its machine.")
		}
		if refusal != nil {
			refusal.SendBare(w, r)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, request.MaxBody)
		next.ServeHTTP(w, r)
	})
}

// withoutBasePath takes the prefix off a request's path, unless the proxy has.
// A prefix such as /feeds also starts some routes, so the routes decide.
func (s *Site) withoutBasePath(r *http.Request) *http.Request {
	base := s.Access.BasePath
	rest, ok := strings.CutPrefix(r.URL.Path, base)
	if base == "" || !ok || rest != "" && rest[0] != '/' {
		return r
	}
	inner := r.Clone(r.Context())
	inner.URL.Path, inner.URL.RawPath = cmp.Or(rest, "/"), strings.TrimPrefix(r.URL.RawPath, base)
	if s.hasRoute(r) && (rest == "" || !s.hasRoute(inner)) {
		return r
	}
	return inner
}

func (s *Site) hasRoute(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return pattern != "" && pattern != "GET /" || r.URL.Path == mcpPath || greader.Handles(r.URL.Path)
}
