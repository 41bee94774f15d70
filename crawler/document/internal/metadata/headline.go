package metadata

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/filters"
)

// separators stand between the parts of a title.
var separators = []string{" | ", " - ", " – ", " — ", " · ", " • ", " :: ", " » ", " « ", " › ", " / ", " -- ", "｜", " : ", ": "}

// headline returns the heading that agrees best with the page's titles, or
// else the best of those titles without the site's name.
func (p *page) headline() string {
	var titles []string
	for _, title := range []string{p.first("citation_title"), p.first("og:title"), p.data.text("headline"), p.first("twitter:title"), p.title} {
		if title != "" && !p.isSiteName(title) {
			titles = append(titles, p.withoutSiteName(title))
		}
	}
	best, headline := 0.0, cmp.Or(append(titles, p.title)...)
	for _, heading := range p.headings {
		const longest = 300
		if dom.Weight(heading) > longest {
			continue
		}
		text := headingText(heading)
		if text == "" || (p.isSiteName(text) || p.endsTitle(text)) && len(titles) > 0 && !slices.Contains(titles, text) {
			continue
		}
		agreement := 0.0
		for _, title := range titles {
			agreement = max(agreement, overlap(text, title))
			if first, _, ok := strings.Cut(title, " - "); ok && first == text {
				agreement = 1
			}
		}
		// Any h1 is better than a title, which is written for search engines. An h2, or a dialog's h1, must repeat one.
		score := agreement + 0.3
		if heading.DataAtom == atom.H2 || dom.Inside(heading, isDialog) {
			if score = agreement - 0.25; agreement < 0.8 {
				continue
			}
		}
		if score > best {
			best, headline, p.heading = score, text, heading
		}
	}
	return headline
}

// isDialog is also true of a hidden element, unless it has an id as React's streamed content has.
func isDialog(n *html.Node) bool {
	return n.DataAtom == atom.Dialog || dom.HasWord(n, "role", "dialog", "alertdialog") || dom.HasAttr(n, "hidden") && !strings.Contains(dom.Attr(n, "id"), "S:")
}

// endsTitle is true of the name of a book, in a title such as "Chapter - Book",
// if the chapter has a heading too.
func (p *page) endsTitle(text string) bool {
	rest, ok := strings.CutSuffix(p.title, text)
	return ok && slices.ContainsFunc(separators, func(separator string) bool {
		first, ok := strings.CutSuffix(rest, separator)
		return ok && slices.ContainsFunc(p.headings, func(n *html.Node) bool { return dom.Weight(n) <= len(first) && dom.Line(n) == first })
	})
}

// headingText leaves out a heading's permalink, and keeps its lines apart.
func headingText(heading *html.Node) string {
	heading = dom.Clone(heading)
	dom.Remove(dom.Outermost(heading, func(n *html.Node) bool {
		return dom.Is(atom.Svg, atom.Button, atom.Noscript)(n) || dom.HasAttr(n, "hidden") ||
			n.DataAtom == atom.A && strings.Contains(dom.Attr(n, "href"), "#") && len(words(dom.Text(n))) == 0
	})...)
	return dom.Line(heading)
}

// withoutSiteName removes the parts at either end of a title that name the
// site. If none is known to, a short last part is taken to.
func (p *page) withoutSiteName(title string) string {
	whole := title
	for _, separator := range separators {
		parts := strings.Split(title, separator)
		if last := len(parts) - 1; last > 0 && separator != ": " && p.mentionsSite(parts[last]) {
			title = strings.Join(parts[:last], separator)
		} else if last > 0 && p.isSiteName(parts[0]) {
			title = strings.Join(parts[1:], separator)
		}
	}
	if first, _, ok := strings.Cut(title, " | "); ok && title == whole && len(first)*2 > len(title) {
		return first
	}
	return title
}

// siteNames returns the site's names, each as its letters and digits alone.
func (p *page) siteNames() []string {
	if p.names != nil {
		return p.names
	}
	const most = 8
	names := append([]string{p.first("og:site_name"), p.first("application-name"), p.logo}, p.data.sites[:min(len(p.data.sites), most)]...)
	if clean, ok := filters.Clean(p.address); ok {
		_, host, _ := strings.Cut(filters.Origin(clean), "://")
		labels := strings.Split(strings.TrimPrefix(host, "www."), ".")
		names = append(names, strings.Join(labels, ""), labels[max(len(labels)-2, 0)], labels[max(len(labels)-3, 0)])
	}
	for i, name := range names {
		names[i] = squeezed(name)
	}
	p.names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return p.names
}

func (p *page) isSiteName(text string) bool { return slices.Contains(p.siteNames(), squeezed(text)) }

// mentionsSite is true of a short text with the site's name in it, such as "The Orchard Blog".
func (p *page) mentionsSite(text string) bool {
	const mostWords, shortestName = 5, 4
	letters := squeezed(text)
	return p.isSiteName(text) || len(words(text)) <= mostWords && slices.ContainsFunc(p.siteNames(), func(name string) bool {
		return min(len(name), len(letters)) >= shortestName && (strings.Contains(letters, name) || strings.HasPrefix(name, letters))
	})
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func squeezed(text string) string { return strings.Join(words(text), "") }

// overlap returns the share of their words that two texts have in common, from 0 to 1.
func overlap(a, b string) float64 {
	first, second := words(a), words(b)
	shared := 0
	for _, word := range first {
		if slices.Contains(second, word) {
			shared++
		}
	}
	return 2 * float64(min(shared, len(second))) / float64(max(len(first)+len(second), 1))
}
