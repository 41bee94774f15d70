package article

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
)

// pageParameters are the names under which a query gives the number of a page.
var pageParameters = []string{"page", "paged", "pg", "pagenum", "page_num", "pagewanted", "pagina", "seite", "strona"}

// pageMarks are what a path puts between an article's name and the number of a page.
var pageMarks = []string{"/", "/page/", "/page", "/page-", "/p", "/seite-", "-page-", "_page"}

// readMorePhrases are how the text of a link to the whole of an article starts.
var readMorePhrases = []string{
	"read more", "continue reading", "keep reading", "read the rest", "read the full", "read full", "full story", "full article",
	"weiterlesen", "lire la suite", "leer más", "seguir leyendo", "continua a leggere", "leia mais", "lees verder",
	"czytaj dalej", "читать далее", "читать дальше", "続きを読む", "阅读全文", "閱讀全文",
}

// target returns where a link leads, with no fragment, or "" if that is not on the web.
func target(element document.Element) string {
	href, _ := element.Attr("href")
	address, _ := filters.Clean(href)
	return address
}

// A link may lead to another page of an article.
type link struct {
	address string
	label   string // the number that its text gives, if any
	isNext  bool
}

// numberedLinks returns the links that say "next", or give a number.
func numberedLinks(page *document.Document) (links []link) {
	const most = 200
	elements, _ := page.Find("link[rel~=next], a[href]") // The selector is sound.
	for _, element := range elements {
		rel, _ := element.Attr("rel")
		words := strings.Fields(strings.ToLower(element.Text()))
		l := link{isNext: slices.Contains(strings.Fields(rel), "next") || len(words) <= 3 && slices.Contains(words, "next")}
		if at := slices.IndexFunc(words, func(word string) bool { return strings.Trim(word, "0123456789") == "" }); at >= 0 && len(words) <= 2 {
			l.label = words[at]
		}
		if (l.isNext || l.label != "") && len(links) < most {
			l.address = target(element)
			links = append(links, l)
		}
	}
	return links
}

// pageLink returns the link to an article's page of some number, or "". Blogs
// give rel=next to the next post too, so the address must be that of the first
// page with the number added.
func pageLink(links []link, first string, number int) string {
	start, err := url.Parse(first)
	if err != nil {
		return ""
	}
	digits := strconv.Itoa(number)
	for _, l := range links {
		next, err := url.Parse(l.address)
		if err != nil || next.Host != start.Host || !l.isNext && l.label != digits {
			continue
		}
		if addsToQuery(start, next, digits) || addsToPath(start, next, digits, l.label == digits) {
			return l.address
		}
	}
	return ""
}

func addsToQuery(first, next *url.URL, digits string) bool {
	before, after := first.Query(), next.Query()
	for _, name := range pageParameters {
		if after.Get(name) == digits && (!before.Has(name) || before.Get(name) == "1") {
			before.Del(name)
			after.Del(name)
			// A feed's link often has more in its query, to count its readers.
			maps.DeleteFunc(after, func(key string, values []string) bool { return slices.Equal(before[key], values) })
			return first.Path == next.Path && len(after) == 0 && (first.Path != "/" || len(next.Query()) > 1)
		}
	}
	return false
}

func addsToPath(first, next *url.URL, digits string, isNumbered bool) bool {
	bare := func(u *url.URL) string {
		name := strings.TrimSuffix(u.Path, "/")
		if extension := path.Ext(name); strings.Contains(extension, "htm") || extension == ".php" {
			return strings.TrimSuffix(name, extension)
		}
		return name
	}
	rest, sameStart := strings.CutPrefix(bare(next), bare(first))
	mark, hasNumber := strings.CutSuffix(rest, digits)
	// "pears-2" may as well be a second post of the same name.
	return bare(first) != "" && sameStart && hasNumber && (slices.Contains(pageMarks, mark) || isNumbered && (mark == "-" || mark == "_"))
}

// readMoreLink returns the one address that a page invites to read on at, or
// "". A page with several lists other articles.
func readMoreLink(page *document.Document) (found string) {
	links, _ := page.Find("a[href]:not(nav a, aside a)") // The selector is sound.
	for _, element := range links {
		text := strings.ToLower(strings.TrimLeft(element.Text(), "([…»→. "))
		if !slices.ContainsFunc(readMorePhrases, func(phrase string) bool { return strings.HasPrefix(text, phrase) }) {
			continue
		}
		switch address := target(element); {
		case address == "" || address == page.URL():
		case found != "" && found != address:
			return ""
		default:
			found = address
		}
	}
	return found
}
