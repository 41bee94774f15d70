package article

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
)

// pageParameters are the names under which a query gives the number of a page.
var pageParameters = []string{"page", "paged", "pg", "pagenum", "page_num", "pagewanted", "pagina", "seite", "strona"}

// pageMarks are what a path puts between an article's name and the number of a page.
var pageMarks = []string{"/", "/page/", "/page", "/page-", "/p", "/seite-", "-page-", "_page"}

// nextWords are in the text of a link to what follows, and pageWords in one that calls it a page.
var (
	nextWords = []string{"next", "weiter", "nächste", "suivant", "siguiente", "successiva", "próxima", "volgende", "następna", "следующая", "次の", "次へ", "下一"}
	pageWords = []string{"page", "seite", "página", "pagina", "strona", "страница", "ページ", "页", "頁"}
)

// readMorePhrases are in the text of a link to the whole of an article.
var readMorePhrases = []string{
	"read more", "continue reading", "keep reading", "read the rest", "read the full", "read the whole", "read full", "full story", "full article",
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
	isPage  bool // its text calls it a page
}

// numberedLinks returns the links that say "next", or give a number.
func numberedLinks(page *document.Document) (links []link) {
	const most = 200
	elements, _ := page.Find("link[rel~=next], a[href]") // The selector is sound.
	for _, element := range elements {
		rel, _ := element.Attr("rel")
		text := strings.ToLower(element.Text())
		words := strings.Fields(text)
		isShort := len(words) <= 4
		l := link{isNext: slices.Contains(strings.Fields(rel), "next") || isShort && containsAny(text, nextWords), isPage: isShort && containsAny(text, pageWords)}
		if at := slices.IndexFunc(words, func(word string) bool { return strings.Trim(word, "0123456789") == "" }); at >= 0 && (len(words) <= 2 || l.isPage) {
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
// page with the number added, unless the link says that it is to a page.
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
		if addsToQuery(start, next, digits) || addsToPath(start, next, digits, l.label == digits) || renumbers(start, next, number, l.isPage) {
			return l.address
		}
	}
	return ""
}

// renumbers reports whether next is the first page's address with a page's
// number in place of its last 1, or at its end.
func renumbers(first, next *url.URL, number int, isPage bool) bool {
	digits, before, after := strconv.Itoa(number), first.RequestURI(), next.RequestURI()
	if at := strings.LastIndexByte(before, '1'); at > 0 && after == before[:at]+digits+before[at+1:] {
		return !unicode.IsDigit(rune(before[at-1])) && (isPage || strings.HasSuffix(strings.TrimRight(before[:at], "/-_"), "page"))
	}
	extension := path.Ext(first.Path)
	rest, sameStart := strings.CutPrefix(after, strings.TrimSuffix(strings.TrimSuffix(first.Path, "/"), extension))
	return isPage && sameStart && first.Path != "/" && slices.Contains([]string{"-", "_", "?p=", "/?p="}, strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(rest, "/"), extension), digits))
}

func containsAny(text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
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
	links, _ := page.Find("a[href]:not(nav a, aside a, [class*=related] a)") // The selector is sound.
	for _, element := range links {
		if class, _ := element.Attr("class"); !containsAny(strings.ToLower(element.Text()), readMorePhrases) && !strings.Contains(class, "more-link") {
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
