package normalize

import (
	"cmp"
	"iter"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// Scripts that load pictures late keep the address in one of these attributes.
var (
	lazyAttrs    = []string{"data-src", "data-lazy-src", "data-original", "data-lazy", "data-orig-src", "data-original-src", "data-actualsrc", "data-echo", "data-lazyload", "nitro-lazy-src"}
	lazySetAttrs = []string{"data-srcset", "data-lazy-srcset"}
)

// advertFrames are parts of the addresses of frames that are never content.
var advertFrames = []string{"googletagmanager.com/", "doubleclick.net/", "googlesyndication.com/", "amazon-adsystem.com/", "/recaptcha/", "facebook.com/plugins/like"}

// videoElements give the address of the video that a custom element names by its videoid.
var videoElements = map[string]string{
	"lite-youtube": "https://www.youtube.com/watch?v=",
	"lite-vimeo":   "https://vimeo.com/",
}

func (p *page) rewritePicture(img *html.Node) action {
	if isTiny(img) && lazySource(img) == "" {
		return drop
	}
	alt := dom.Attr(img, "alt")
	if dom.HasClass(img, "emoji", "wp-smiley", "twemoji") && alt != "" {
		dom.Rename(img, atom.Span)
		dom.SetChildren(img, dom.NewText(alt))
		return keep
	}
	source := p.source(img)
	if next := sibling(img, after); next != nil && next.DataAtom == atom.Noscript {
		twin := dom.First(next, dom.Is(atom.Img))
		isLazy := twin != nil && lazySource(img) == "" && (strings.Contains(dom.Attr(img, "class"), "lazy") || alt != "" && alt == dom.Attr(twin, "alt"))
		if source == "" || isLazy && !isTiny(twin) && p.source(twin) != "" && dom.Weight(next) == 0 {
			return drop // It only holds the place of the picture in there.
		}
	}
	if source != "" {
		dom.SetAttr(img, "src", source)
	}
	dom.RemoveAttr(img, "srcset")
	return keep
}

// isTiny is true of a picture or a frame that is there to count visits.
func isTiny(n *html.Node) bool {
	tiny := func(key string) bool { return dom.Attr(n, key) == "0" || dom.Attr(n, key) == "1" }
	return tiny("width") && tiny("height") && !dom.HasAttr(n, "srcset")
}

// source returns the absolute address of what an element shows, or "".
func (p *page) source(n *html.Node) string {
	references := []string{lazySource(n), dom.Attr(n, "src"), largest(dom.Attr(n, "srcset"))}
	sources := n
	switch {
	case n.DataAtom == atom.Object:
		references = append(references, dom.Attr(n, "data"))
	case n.Parent != nil && n.Parent.DataAtom == atom.Picture:
		sources = n.Parent
	}
	if s := dom.First(sources, dom.Is(atom.Source)); s != nil {
		references = append(slices.Insert(references, 1, lazySource(s)), dom.Attr(s, "src"), largest(dom.Attr(s, "srcset")))
	}
	for _, reference := range references {
		if strings.TrimSpace(reference) == "" {
			continue
		}
		if address, ok := Resolve(p.base, reference); ok {
			return address
		}
	}
	return ""
}

func lazySource(n *html.Node) string {
	for _, key := range lazyAttrs {
		// The same attributes also hold flags, such as data-lazy="true".
		if value := dom.Attr(n, key); strings.ContainsAny(value, "./") {
			return value
		}
	}
	for _, key := range lazySetAttrs {
		if value := largest(dom.Attr(n, key)); value != "" {
			return value
		}
	}
	return ""
}

// Candidates yields each address in a srcset, with its descriptor, such as "2x".
// An address may hold commas, but no spaces.
func Candidates(srcset string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		const separators = ", \t\r\n"
		for rest := strings.TrimLeft(srcset, separators); rest != ""; rest = strings.TrimLeft(rest, separators) {
			address, descriptor := rest, ""
			if end := strings.IndexAny(rest, " \t\r\n"); end >= 0 {
				address = rest[:end]
			}
			if rest = rest[len(address):]; !strings.HasSuffix(address, ",") {
				descriptor, rest, _ = strings.Cut(rest, ",")
			}
			if !yield(strings.TrimRight(address, ","), strings.TrimSpace(descriptor)) {
				return
			}
		}
	}
}

// largest returns the address of the largest picture in a srcset.
func largest(srcset string) (best string) {
	most := 0.0
	for address, descriptor := range Candidates(srcset) {
		size, err := strconv.ParseFloat(strings.TrimRight(descriptor, "wx"), 64)
		if err != nil {
			size = 1
		}
		if size > most {
			best, most = address, size
		}
	}
	return best
}

// rewriteEmbed makes a player or a frame into a link to what it shows.
func (p *page) rewriteEmbed(n *html.Node) action {
	address, kind := p.source(n), "Embedded content"
	switch prefix, custom := videoElements[n.Data]; {
	case custom:
		address, kind = prefix+url.QueryEscape(dom.Attr(n, "videoid")), "Video"
	case n.DataAtom == 0, n.DataAtom == atom.Object && address == "":
		return descend
	case n.DataAtom == atom.Video:
		kind = "Video"
	case n.DataAtom == atom.Audio:
		kind = "Audio"
	}
	if address == "" || isTiny(n) || slices.ContainsFunc(advertFrames, func(part string) bool { return strings.Contains(address, part) }) {
		return drop
	}
	dom.SetChildren(n, dom.NewText(cmp.Or(dom.OneLine(dom.Attr(n, "title")), dom.OneLine(dom.Attr(n, "aria-label")), kind)))
	dom.Rename(n, atom.A)
	n.Attr = []html.Attribute{{Key: "href", Val: address}, {Key: "class", Val: EmbedClass}}
	n.Parent.InsertBefore(dom.NewText(" "), n)
	n.Parent.InsertBefore(dom.NewText(" "), n.NextSibling)
	return keep
}
