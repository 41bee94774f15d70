package frontier

import (
	"net/netip"
	"slices"
	"time"
)

const (
	// The hosts of one server get so many requests at a time, and so many in each Delay.
	maxPerServer   = 4
	startsPerDelay = 10

	lookupLife = 30 * time.Minute
	// retryWake is how soon the next waiting host is woken, if the last one did not take its turn.
	retryWake = 10 * time.Millisecond
)

// A server is what several hosts share: an IP address, or a registered domain.
// A host with several addresses counts against each, since the dialler may choose any.
type server struct {
	name string
	// hosts counts those that share it, and visits their requests that are under way.
	hosts, visits int
	// gap is the least time from the latest request's start to nextStart.
	gap       time.Duration
	nextStart time.Time
	// ended holds when the latest visits ended. In a cluster, a visit may be made
	// well after its lease began, so the gap alone could let too many arrive together.
	ended []time.Time

	// waiting holds hosts in the order of their turns.
	waiting []*host
	timer   *time.Timer

	// pause is set for a domain.
	pause *domainPause
}

func (s *server) hasRoom(now time.Time) bool {
	return s.visits < maxPerServer && !s.allowedAt().After(now)
}

// allowedAt returns when the server's rate allows another visit.
func (s *server) allowedAt() time.Time {
	if oldest := len(s.ended) + s.visits - startsPerDelay; oldest >= 0 {
		return latest(s.nextStart, s.ended[oldest].Add(s.gap*startsPerDelay))
	}
	return s.nextStart
}

// joinServer counts a host among those of the server with this name.
func (f *Frontier) joinServer(h *host, name string) *server {
	s := f.servers[name]
	if s == nil {
		s = &server{name: name}
		f.servers[name] = s
	}
	s.hosts++
	h.servers = append(h.servers, s)
	return s
}

// leaveServers takes a host out of its servers, from the given one on.
func (f *Frontier) leaveServers(h *host, from int) {
	for _, s := range h.servers[from:] {
		if s.hosts--; s.hosts == 0 {
			delete(f.servers, s.name)
		}
	}
	h.servers = h.servers[:from]
}

// mayStart reports whether a host may have a visit now. If not, the host is
// busy until its addresses are known, its twin is free and its servers have room.
func (f *Frontier) mayStart(h *host, now time.Time) bool {
	hasTurn := h.hasTurn
	h.hasTurn = false
	if h.domain != nil && now.Sub(h.lookedUpAt) > lookupLife {
		f.lookUp(h)
		return false
	}
	if h.twin != nil && h.twin.leased {
		h.busy, h.awaitsTwin = true, true
		return false
	}
	for _, s := range h.servers {
		switch {
		case hasTurn && !s.hasRoom(now):
			s.waiting = slices.Insert(s.waiting, 0, h)
		case !hasTurn && (!s.hasRoom(now) || len(s.waiting) > 0):
			s.waiting = append(s.waiting, h)
		default:
			continue
		}
		h.busy = true
		f.wakeNext(s, now)
		return false
	}
	return true
}

// start counts a host's visit against its servers.
func (f *Frontier) start(h *host, now time.Time) {
	h.leased = true
	h.streak++
	for _, s := range h.servers {
		s.visits++
		s.gap = h.pace.Delay / startsPerDelay
		s.nextStart = now.Add(s.gap)
		f.wakeNext(s, now)
	}
}

// release ends a host's visit. Whoever waited for that goes before the host itself.
func (f *Frontier) release(h *host, now time.Time) {
	h.busy, h.leased = false, false
	if twin := h.twin; twin != nil && twin.awaitsTwin {
		twin.busy, twin.awaitsTwin = false, false
		f.schedule(twin, now)
	}
	for _, s := range h.servers {
		s.visits--
		if s.hosts > 1 && s.gap > 0 {
			s.ended = append(s.ended[max(len(s.ended)+1-startsPerDelay, 0):], now)
		}
		f.wakeNext(s, now)
	}
	f.schedule(h, now)
}

// wakeNext gives a server's first waiting host its turn, now or when there is room.
func (f *Frontier) wakeNext(s *server, now time.Time) {
	if len(s.waiting) == 0 || s.visits >= maxPerServer {
		return
	}
	wait := s.allowedAt().Sub(now)
	if wait <= 0 {
		h := s.waiting[0]
		s.waiting, wait = s.waiting[1:], max(s.gap, retryWake)
		h.busy, h.hasTurn = false, true
		f.schedule(h, now)
	}
	switch {
	case len(s.waiting) == 0:
	case s.timer != nil:
		s.timer.Reset(wait)
	default:
		s.timer = time.AfterFunc(wait, func() {
			f.mu.Lock()
			defer f.unlock()
			if f.lifetime.Err() == nil {
				f.wakeNext(s, time.Now())
			}
		})
	}
}

// wakeAll lets a server's waiting hosts learn of a pause.
func (f *Frontier) wakeAll(s *server, now time.Time) {
	waiting := s.waiting
	s.waiting = nil
	for _, h := range waiting {
		h.busy = false
		f.schedule(h, now)
	}
}

func (f *Frontier) lookUp(h *host) {
	h.busy = true
	f.background.Go(func() {
		select {
		case f.lookupSlots <- struct{}{}:
		case <-f.lifetime.Done():
			return
		}
		found := f.config.Lookup(f.lifetime, h.name)
		<-f.lookupSlots
		slices.SortFunc(found, netip.Addr.Compare)

		f.mu.Lock()
		defer f.unlock()
		f.leaveServers(h, 1) // The first is its domain.
		for _, address := range slices.Compact(found) {
			f.joinServer(h, address.String())
		}
		h.lookedUpAt, h.busy = time.Now(), false
		f.schedule(h, h.lookedUpAt)
	})
}
