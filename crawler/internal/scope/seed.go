package scope

import (
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/redirect"
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

// A Seed is a stored seed, and where its redirects have led.
type Seed struct {
	Stored  storage.Seed
	Address run.Address
	// Path runs from the seed through its redirects.
	Path []string
	// Result is the URL whose record tells what came of the seed: the end of its
	// redirects, or the one at which they proved to be a loop.
	Result string

	group *group
	// anchor is where the redirects last ended. The seed's area is there, so the hops on the way open nothing.
	anchor string
}

// URL returns the last URL of the seed's path.
func (s *Seed) URL() string { return s.Path[len(s.Path)-1] }

// Redirect extends the paths of the seeds that lead through a redirect, and
// returns those seeds. known gives the target of a redirect that was met before, or nothing.
func (s *Scope) Redirect(from, to string, known func(url string) string) (moved []*Seed) {
	for _, seed := range s.byURL[from] {
		// A refresh meets the redirects that the seed has followed already.
		if next := slices.Index(seed.Path, from) + 1; next < len(seed.Path) && seed.Path[next] == to {
			continue
		}
		s.move(seed, from)
		s.move(seed, to)
		s.follow(seed, known)
		moved = append(moved, seed)
	}
	return moved
}

// Restore moves each seed and its area to where earlier runs were sent.
func (s *Scope) Restore(known func(url string) string) {
	for _, seed := range s.seeds {
		s.follow(seed, known)
		s.anchor(seed)
	}
}

// Arrive ends the paths that lead to a URL which did not redirect, and reports whether that moved the scope.
func (s *Scope) Arrive(url string) (moved bool) {
	for _, seed := range s.byURL[url] {
		s.move(seed, url)
		moved = s.anchor(seed) || moved
	}
	return moved
}

// Fail notes that the paths through a URL are a loop.
func (s *Scope) Fail(url string) {
	for _, seed := range s.byURL[url] {
		seed.Result = url
	}
}

func (s *Scope) follow(seed *Seed, known func(url string) string) {
	for hops := 0; hops < redirect.MaxHops && known(seed.URL()) != ""; hops++ {
		s.move(seed, known(seed.URL()))
	}
	seed.Result = seed.URL()
}

// anchor brings a seed's area to the end of its path, and reports whether that moved it.
func (s *Scope) anchor(seed *Seed) bool {
	seed.Result = seed.URL()
	if seed.anchor == seed.URL() {
		return false
	}
	seed.group.area.Remove(seed.anchor)
	seed.anchor = seed.URL()
	seed.group.area.Add(seed.anchor)
	s.version++
	return true
}

// move takes a seed onward to a URL, or back to one on its path.
func (s *Scope) move(seed *Seed, to string) {
	at := slices.Index(seed.Path, to)
	if at < 0 {
		seed.Path, s.byURL[to] = append(seed.Path, to), append(s.byURL[to], seed)
		return
	}
	for _, left := range seed.Path[at+1:] {
		s.byURL[left] = slices.DeleteFunc(slices.Clone(s.byURL[left]), func(other *Seed) bool { return other == seed })
		if len(s.byURL[left]) == 0 {
			delete(s.byURL, left)
		}
	}
	seed.Path = seed.Path[:at+1]
}
