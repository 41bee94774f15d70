package frontier

import (
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// So many sites of a domain, refusing within refusalLife, pause the rest.
	refusalsToPause = 3
	refusalLife     = 10 * time.Minute
	// A few users of a platform must not be able to close it for days.
	maxDomainPause = time.Hour
)

// DomainPrefix starts the name of the [storage.Host] that holds a whole domain's pause.
const DomainPrefix = "*."

// domainOf returns the name that a host's owner registered. Unlike cookies, it
// ignores the public suffix list's private section: github.io is one server.
func domainOf(name string) string {
	name = strings.TrimSuffix(name, ".")
	suffix, icann := publicsuffix.PublicSuffix(name)
	for !icann && strings.Contains(suffix, ".") {
		_, parent, _ := strings.Cut(suffix, ".")
		suffix, icann = publicsuffix.PublicSuffix(parent)
	}
	owned, ok := strings.CutSuffix(name, "."+suffix)
	if !ok {
		return name
	}
	return name[strings.LastIndexByte(owned, '.')+1:]
}

// link ties a new host to its address or its domain, and to its www twin.
func (f *Frontier) link(h *host) {
	if address, err := netip.ParseAddr(h.name); err == nil {
		f.joinServer(h, address.Unmap().String())
		return
	}
	if h.domain = f.joinServer(h, DomainPrefix+domainOf(h.name)); h.domain.pause == nil {
		stored, _ := f.config.Memory.Host(h.domain.name)
		h.domain.pause = &domainPause{until: stored.PausedUntil, cause: stored.PauseCause}
		f.notePause(h.domain)
	}
	name, isWWW := strings.CutPrefix(h.name, "www.")
	if !isWWW {
		name = "www." + name
	}
	twin := f.hosts[name]
	if twin == nil {
		if _, stored := f.config.Memory.Host(name); !stored {
			return
		}
		twin = f.host(name)
	}
	if twin.twin == nil { // www.www.example.com has none.
		h.twin, twin.twin = twin, h
	}
}

// A domainPause holds the refusals of a domain's hosts, and the pause that they bring on the rest.
type domainPause struct {
	until time.Time
	cause string
	// length is that of the last pause, until one of the hosts answers well.
	length   time.Duration
	refusals []siteRefusal
}

// A siteRefusal is a host's latest refusal, which asked us to stay away until some time.
type siteRefusal struct {
	site      string
	at, until time.Time
}

// refuse takes in a refusal, and reports whether it pauses the domain.
func (p *domainPause) refuse(r siteRefusal) bool {
	if p.until.After(r.at) {
		return false // It was under way when the pause began.
	}
	p.refusals = append(slices.DeleteFunc(p.refusals, func(earlier siteRefusal) bool {
		return earlier.site == r.site || r.at.Sub(earlier.at) > refusalLife || earlier.until.Before(r.at)
	}), r)
	if len(p.refusals) < refusalsToPause {
		return false
	}
	shortest := maxDomainPause
	for _, each := range p.refusals {
		shortest = min(shortest, each.until.Sub(each.at))
	}
	p.length = min(max(shortest, 2*p.length), maxDomainPause)
	p.until, p.refusals = r.at.Add(p.length), nil
	return true
}

// noteForDomain tells a host's domain of an answer. A plain failure is the
// host's own affair, but a rate limit or a bot check may be the platform's.
func (f *Frontier) noteForDomain(h *host, j *job, result *Result, now time.Time) {
	if h.domain == nil {
		return
	}
	pause, until := h.domain.pause, h.backoff.Until
	switch {
	case result.Reason == filters.Challenge && j.robotsOf == nil:
		until = latest(until, h.lastResponse.Add(j.Rules.Pause))
	case h.refused && until.After(h.lastResponse):
	default:
		if result.Status != 0 && result.Status < http.StatusBadRequest {
			pause.length = 0
		}
		return
	}
	if !pause.refuse(siteRefusal{strings.TrimPrefix(h.name, "www."), h.lastResponse, until}) {
		return
	}
	pause.cause = fmt.Sprintf("refusals from %d hosts of %s, the last being %s: %s", refusalsToPause, domainOf(h.name), h.name, result.Detail)
	f.notePause(h.domain)
	f.config.Memory.SaveHost(h.domain.record(), false)
	for _, s := range h.servers {
		f.wakeAll(s, now)
	}
}

func (s *server) record() storage.Host {
	return storage.Host{Name: s.name, PausedUntil: s.pause.until, PauseCause: s.pause.cause}
}
