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

// waitWords are in the short texts that stand in until the scripts have run.
var waitWords = []string{"loading…", "loading...", "please wait", "enable javascript", "requires javascript"}

// NeedsScripts reports whether a page is a shell that its scripts are to fill.
// It has a script, and either next to nothing else, or little text around an
// empty place for the content. p is the page as parsed from text.
func NeedsScripts(p *Page, text []byte) bool {
	if p.TextSize > shellText || p.Forward != "" || !bytes.Contains(text, []byte("<script")) && !bytes.Contains(text, []byte("<SCRIPT")) {
		return false
	}
	s := readShell(text)
	// Where there is only a header and a footer, any empty element with a name is the place.
	return s.scripts && (s.emptyMount || s.all.isEmpty() && s.all.pictures == 0 || s.emptyNamed && s.body == amount{})
}

// A shell is what tells whether a page needs its scripts.
type shell struct {
	scripts, emptyMount, emptyNamed bool
	// body is what lies outside the header, the footer and the menus.
	all, body amount
}

// An amount measures the content of a part of a page.
type amount struct {
	text     int // bytes, outside the title and noscript
	elements int // links, forms, players and headlines
	pictures int // which may be spinners
}

func (a amount) isEmpty() bool { return a.text < emptyText && a.elements == 0 }

func (a amount) plus(b amount) amount {
	return amount{a.text + b.text, a.elements + b.elements, a.pictures + b.pictures}
}

// An openElement is one whose end tag is yet to come.
type openElement struct {
	name                      string
	isMount, isNamed, inFrame bool
	inside                    amount
}

func readShell(text []byte) (s shell) {
	const deepest = 64
	open := []openElement{{}}
	for z := html.NewTokenizer(bytes.NewReader(text)); z.Next() != html.ErrorToken; {
		var found amount
		inner := &open[len(open)-1]
		switch t := z.Token(); {
		case t.Type == html.TextToken:
			if line := strings.TrimSpace(t.Data); !isWaitText(line) {
				found.text = len(line)
			}
			if inner.name == "h1" && found.text > 0 {
				found.elements = 1
			}
		case t.Type == html.EndTagToken && t.Data == inner.name && len(open) > 1:
			s.emptyMount = s.emptyMount || inner.isMount && inner.inside.isEmpty()
			s.emptyNamed = s.emptyNamed || inner.isNamed && !inner.inFrame && inner.inside == amount{}
			open = open[:len(open)-1]
			outer := &open[len(open)-1]
			outer.inside = outer.inside.plus(inner.inside)
		case t.Type != html.StartTagToken && t.Type != html.SelfClosingTagToken:
		case slices.Contains([]atom.Atom{atom.Script, atom.Style, atom.Title, atom.Noscript}, t.DataAtom):
			kind := strings.ToLower(attributeOf(t, "type"))
			s.scripts = s.scripts || t.DataAtom == atom.Script && (kind == "" || kind == "module" || strings.HasSuffix(kind, "script"))
			z.Next() // This is its text, or its end.
		case t.DataAtom == atom.Img:
			found.pictures = 1
		case slices.Contains([]atom.Atom{atom.A, atom.Form, atom.Video, atom.Iframe}, t.DataAtom):
			if !strings.HasPrefix(attributeOf(t, "href"), "#") {
				found.elements = 1
			}
		case len(open) < deepest:
			id, isCustom := attributeOf(t, "id"), strings.Contains(t.Data, "-")
			isMount := t.DataAtom == atom.Main || t.Data == "app-root" || slices.Contains(mountIDs, id)
			isFrame := slices.Contains([]atom.Atom{atom.Header, atom.Footer, atom.Nav}, t.DataAtom)
			// Other elements may have no end tag.
			if isMount || isFrame || isCustom || t.DataAtom == atom.Div || t.DataAtom == atom.H1 {
				open = append(open, openElement{name: t.Data, isMount: isMount, isNamed: id != "" || isCustom, inFrame: isFrame || inner.inFrame})
			}
		}
		s.all, inner.inside = s.all.plus(found), inner.inside.plus(found)
		if !inner.inFrame {
			s.body = s.body.plus(found)
		}
	}
	return s
}

func isWaitText(text string) bool {
	const longest = 120
	text = strings.ToLower(text)
	return len(text) <= longest && slices.ContainsFunc(waitWords, func(word string) bool { return strings.Contains(text, word) })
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
