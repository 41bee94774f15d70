package match

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/net/publicsuffix"

	"github.com/tiptoe/tiptoe/filters"
)

// visible is what a reader sees of some HTML.
type visible struct {
	// words has single spaces. An address that is written out has no host or token.
	words    string
	pictures []picture
	// links holds the addresses that its words lead to.
	links []string
}

// A picture is an image or a player, and the link around it.
type picture struct{ address, link string }

func readMarkup(markup string) (v visible) {
	if markup == "" {
		return v
	}
	var text strings.Builder
	var link string
	hidden := false
	for tokens := html.NewTokenizer(strings.NewReader(markup)); tokens.Next() != html.ErrorToken; {
		token := tokens.Token()
		switch token.Type {
		case html.TextToken:
			if !hidden {
				text.WriteString(token.Data)
			}
			if !hidden && link != "" && strings.TrimSpace(token.Data) != "" {
				v.links = append(v.links, link)
			}
			continue
		case html.CommentToken, html.DoctypeToken:
			continue
		}
		hidden = false
		if token.Type == html.StartTagToken && isAdvertBox(token) {
			skipElement(tokens, token.Data)
			text.WriteByte(' ')
			continue
		}
		switch token.DataAtom {
		case atom.Script, atom.Style, atom.Noscript:
			hidden = token.Type == html.StartTagToken
		case atom.A:
			link = attribute(token, "href")
		case atom.Img, atom.Iframe, atom.Video, atom.Audio, atom.Source, atom.Embed:
			if address := cmp.Or(attribute(token, "data-src"), attribute(token, "src")); address != "" && !isPixel(token) {
				v.pictures = append(v.pictures, picture{address, link})
			}
		case atom.B, atom.I, atom.U, atom.Em, atom.Strong, atom.Span, atom.Code, atom.Font, atom.Wbr:
		default:
			text.WriteByte(' ')
		}
	}
	words := strings.Fields(text.String())
	for i, word := range words {
		if strings.HasPrefix(word, "https://") || strings.HasPrefix(word, "http://") {
			words[i] = "/" + stablePath(word)
		}
	}
	v.words = strings.Join(words, " ")
	return v
}

// isAdvertBox reports whether an element's class or id says that it holds an advert.
func isAdvertBox(token html.Token) bool {
	switch token.DataAtom {
	case atom.Div, atom.Aside, atom.Section, atom.Ins, atom.Span, atom.A, atom.P:
	default:
		return false
	}
	for name := range strings.FieldsSeq(strings.ToLower(attribute(token, "class") + " " + attribute(token, "id"))) {
		switch name {
		case "ad", "ads", "advert", "advertisement", "adsbygoogle", "feed-ad", "rss-ad", "sponsor", "feedflare":
			return true
		}
	}
	return false
}

// skipElement reads on to the end of the element that has just begun.
func skipElement(tokens *html.Tokenizer, element string) {
	for depth := 1; depth > 0; {
		kind := tokens.Next()
		if kind == html.ErrorToken {
			return
		}
		if name, _ := tokens.TagName(); string(name) != element {
			continue
		}
		switch kind {
		case html.StartTagToken:
			depth++
		case html.EndTagToken:
			depth--
		}
	}
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func isPixel(token html.Token) bool {
	width := strings.TrimSuffix(attribute(token, "width"), "px")
	return width == "0" || width == "1"
}

// isAdvert reports whether a picture leads to a page of another site than its post's.
func (p picture) isAdvert(post string) bool {
	return p.link != "" && post != "" && site(p.link) != site(post) && !isMediaFile(stablePath(p.link))
}

func site(address string) string {
	clean, ok := filters.Clean(address)
	if !ok {
		return ""
	}
	host := filters.Host(clean)
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil {
		return domain
	}
	return host
}

// IsRevision reports whether a reader would see that an entry has changed: in
// its title, its words or its own pictures. New addresses for the same pictures,
// adverts and changes to the markup do not count.
func IsRevision(before, after Entry) bool {
	if !slices.Equal(strings.Fields(before.Title), strings.Fields(after.Title)) {
		return true
	}
	for _, markup := range [][2]string{{before.Summary, after.Summary}, {before.Content, after.Content}} {
		if markup[0] == markup[1] {
			continue
		}
		was, is := readMarkup(markup[0]), readMarkup(markup[1])
		// The site may have moved, and left its pictures behind.
		links := []string{before.Link, after.Link}
		if was.words != is.words || !slices.Equal(was.ownPictures(links), is.ownPictures(links)) {
			return true
		}
	}
	return false
}

// ownPictures returns the file names of the pictures that belong to the post at
// one of these links: all of them if it has no words, and else those of its site.
func (v visible) ownPictures(links []string) (names []string) {
	for _, p := range v.pictures {
		name := lastPart(stablePath(p.address))
		own := slices.ContainsFunc(links, func(link string) bool {
			return !p.isAdvert(link) && (v.words == "" || site(p.address) == site(link) && isMediaFile(name))
		})
		if own {
			names = append(names, name)
		}
	}
	return names
}
