package request

import (
	"strconv"

	"github.com/tiptoe/tiptoe/internal/service"
)

// Cut returns the window's part of a list that is in memory, and whether more follows.
func Cut[T any](w service.Window, all []T) (part []T, more bool) {
	all = all[min(w.Offset, len(all)):]
	return all[:min(w.Limit, len(all))], len(all) > w.Limit
}

// A Pager is the links to a page's neighbours.
type Pager struct {
	Number         int
	Previous, Next string
}

// Page reads ?page=, for pages of one size.
func (r *Request) Page(size int) service.Window {
	return service.Window{Offset: (r.Number("page", 1, 1, maxPage) - 1) * size, Limit: size}
}

// Pager returns the links to the neighbours of the page that shows a window.
func (r *Request) Pager(w service.Window, more bool) Pager {
	p := Pager{Number: w.Offset/w.Limit + 1}
	switch {
	case p.Number == 2:
		p.Previous = r.Here("page", "")
	case p.Number > 2:
		p.Previous = r.Here("page", strconv.Itoa(p.Number-1))
	}
	if more && p.Number < maxPage {
		p.Next = r.Here("page", strconv.Itoa(p.Number+1))
	}
	return p
}
