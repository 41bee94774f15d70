package page

import (
	"bytes"
	"cmp"
	"strings"
	"sync"
)

// maxLinkBytes bounds a page's resolved links, which a long base could make
// far larger than the page.
const maxLinkBytes = 64 << 20

// A linkSet gathers a page's links. Most are repeats or only a fragment, and
// those cost no allocation and no URL parsing.
type linkSet struct {
	refs      []Link         // as written, less the fragment
	index     map[string]int // positions in refs, and then in the result
	truncated bool
}

var linkSets sync.Pool

func newLinkSet() *linkSet {
	if s, ok := linkSets.Get().(*linkSet); ok {
		return s
	}
	return &linkSet{index: map[string]int{}}
}

func (s *linkSet) release() {
	const worthKeeping = 1024 // clearing a larger map would tax every later page
	if len(s.refs) > worthKeeping {
		return
	}
	clear(s.refs)
	clear(s.index)
	s.refs, s.truncated = s.refs[:0], false
	linkSets.Put(s)
}

// add takes in a link. content is the markup after its start tag, or nil if it has no text.
func (s *linkSet) add(ref []byte, noFollow bool, content []byte) {
	if hash := bytes.IndexByte(ref, '#'); hash > 0 && ref[hash-1] <= ' ' && !isBlank(ref[:hash]) {
		ref = ref[:hash+1] // without the '#', the space before it would be trimmed
	} else if hash >= 0 {
		ref = ref[:hash]
	}
	if isBlank(ref) {
		return
	}
	if i, ok := s.index[string(ref)]; ok {
		s.refs[i].NoFollow = s.refs[i].NoFollow && noFollow
		if s.refs[i].Text == "" {
			s.refs[i].Text = linkText(content)
		}
		return
	}
	if len(s.refs) == MaxLinks {
		s.truncated = true
		return
	}
	link := Link{URL: string(ref), NoFollow: noFollow, Text: linkText(content)}
	s.index[link.URL] = len(s.refs)
	s.refs = append(s.refs, link)
}

// resolve returns the distinct clean URLs other than the feeds. It ends the
// gathering.
func (s *linkSet) resolve(base resolver, feeds []FeedLink) (links []Link, truncated bool) {
	if len(s.refs) == 0 {
		return nil, false
	}
	const isFeed = -1
	clear(s.index)
	for _, feed := range feeds {
		s.index[feed.URL] = isFeed
	}
	links = make([]Link, 0, len(s.refs))
	size := 0
	for _, ref := range s.refs {
		url, ok := base.resolve(ref.URL)
		if !ok {
			continue
		}
		if size += len(url); size > maxLinkBytes {
			return links, true
		}
		relative := !base.fixed && isRelative(ref.URL)
		if i, known := s.index[url]; !known {
			s.index[url] = len(links)
			links = append(links, Link{URL: url, NoFollow: ref.NoFollow, Relative: relative, Text: ref.Text})
		} else if i != isFeed {
			links[i].NoFollow = links[i].NoFollow && ref.NoFollow
			links[i].Text = cmp.Or(links[i].Text, ref.Text)
			links[i].Relative = links[i].Relative && relative
		}
	}
	return links, s.truncated
}

// isRelative reports whether a reference has neither a scheme nor a leading slash.
func isRelative(ref string) bool {
	ref = strings.TrimSpace(ref)
	return !strings.HasPrefix(ref, "/") && !strings.HasPrefix(ref, "http:") && !strings.HasPrefix(ref, "https:")
}

func isBlank(ref []byte) bool {
	for _, c := range ref {
		if c > ' ' {
			return false
		}
	}
	return true
}
