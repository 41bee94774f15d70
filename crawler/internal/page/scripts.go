package page

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/filters"
)

const (
	// A page with more text than shellText is of use as it is, whatever its scripts add.
	shellText = 1500
	// One with less than emptyText says no more than "Loading".
	emptyText = 40
)

// mountIDs are the ids of the elements that frameworks fill.
var mountIDs = []string{"root", "app", "__next", "__nuxt", "___gatsby", "q-app", "svelte", "react-root", "app-root", "swagger-ui", "redoc", "content", "main"}

// NeedsScripts reports whether a page is a shell that its scripts are to fill.
// It has a script, and either next to nothing else, or little text around an
// empty place for the content. p is the page as parsed from text.
func NeedsScripts(p *Page, text []byte) bool {
	if p.TextSize > shellText || p.Forward != "" || !bytes.Contains(text, []byte("<script")) && !bytes.Contains(text, []byte("<SCRIPT")) {
		return false
	}
	s := readShell(text)
	return s.scripts && (s.emptyMount || s.text < emptyText && !s.content)
}

// A shell is what tells whether a page needs its scripts.
type shell struct {
	scripts    bool
	text       int  // bytes, outside the title and noscript
	content    bool // it has a link, a picture or a form
	emptyMount bool
}

func readShell(text []byte) (s shell) {
	var mount string // the name of the open element that may be a mount
	var depth, textBefore int
	for z := html.NewTokenizer(bytes.NewReader(text)); z.Next() != html.ErrorToken; {
		switch t := z.Token(); {
		case t.Type == html.TextToken:
			s.text += len(strings.TrimSpace(t.Data))
		case t.Type == html.EndTagToken && t.Data == mount:
			if depth--; depth == 0 {
				s.emptyMount, mount = s.emptyMount || s.text-textBefore < emptyText, ""
			}
		case t.Type != html.StartTagToken && t.Type != html.SelfClosingTagToken:
		case slices.Contains([]atom.Atom{atom.Script, atom.Style, atom.Title, atom.Noscript}, t.DataAtom):
			kind := strings.ToLower(attributeOf(t, "type"))
			s.scripts = s.scripts || t.DataAtom == atom.Script && (kind == "" || kind == "module" || strings.HasSuffix(kind, "script"))
			z.Next() // This is its text, or its end.
		case slices.Contains([]atom.Atom{atom.A, atom.Img, atom.Form, atom.Video, atom.Iframe, atom.H1}, t.DataAtom):
			if s.content = true; t.DataAtom != atom.Img { // A picture may be a spinner.
				mount = ""
			}
		case t.Data == mount:
			depth++
		case mount == "" && (t.DataAtom == atom.Main || t.Data == "app-root" || slices.Contains(mountIDs, attributeOf(t, "id"))):
			mount, depth, textBefore = t.Data, 1, s.text
		}
	}
	return s
}

func attributeOf(t html.Token, key string) string {
	for _, a := range t.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

// Routes returns the links of a rendered page that lead to a route, such as
// "#/guide". Each is a clean URL followed by its [filters.FragmentRoute].
func Routes(text []byte, url string) (routes []Link) {
	base, ok := filters.NewBase(url)
	if !ok || !bytes.Contains(text, []byte("#/")) && !bytes.Contains(text, []byte("#!")) {
		return nil
	}
	at := map[string]int{}
	for z := html.NewTokenizer(bytes.NewReader(text)); z.Next() != html.ErrorToken && len(routes) < MaxLinks; {
		t := z.Token()
		href := strings.TrimSpace(attributeOf(t, "href"))
		route := filters.FragmentRoute(href)
		if t.DataAtom != atom.Base && (t.DataAtom != atom.A || route == "") {
			continue
		}
		address, ok := base.Resolve(href)
		noFollow := slices.Contains(strings.Fields(strings.ToLower(attributeOf(t, "rel"))), "nofollow")
		switch i, known := at[address+route]; {
		case !ok:
		case t.DataAtom == atom.Base:
			base, _ = filters.NewBase(address)
		case known:
			routes[i].NoFollow = routes[i].NoFollow && noFollow
		default:
			at[address+route] = len(routes)
			routes = append(routes, Link{URL: address + route, NoFollow: noFollow})
		}
	}
	return routes
}
