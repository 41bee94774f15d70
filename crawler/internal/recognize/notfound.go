package recognize

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
)

const (
	// A line this long, in bytes, is a sentence rather than part of a menu.
	proseLine = 80
	// A page with more prose than this has something to say.
	maxNotFoundProse = 400
	// So has one with more text than this outside its links, in lines of any length.
	maxNotFoundText = 1000
	// A page with no title to go by is read whole, if its text is this short.
	maxBareNotice = 120
)

// notFoundNotices are whole titles, less the words in noticeFillers.
var notFoundNotices = []string{
	"not found", "page not found", "file not found", "document not found", "article not found", "post not found", "product not found",
	"content not found", "url not found", "resource not found", "page could not be found", "page cannot be found", "page cant be found", "page couldnt be found",
	"page does not exist", "page doesnt exist", "page no longer exists", "no such page", "page isnt available", "page not available", "file or directory not found",
	"couldnt find page", "cant find page",
	"could not find page", "cannot find page",
	"seite nicht gefunden", "seite wurde nicht gefunden", "page introuvable", "page non trouvée", "página no encontrada",
	"página não encontrada", "pagina non trovata", "pagina niet gevonden", "nie znaleziono strony", "strona nie została znaleziona",
	"sidan hittades inte", "stránka nenalezena", "sayfa bulunamadı", "страница не найдена", "сторінку не знайдено",
	"ページが見つかりません", "ページが見つかりませんでした", "お探しのページは見つかりませんでした", "页面不存在", "页面未找到", "找不到页面", "找不到網頁",
	"페이지를 찾을 수 없습니다",
}

var noticeFillers = []string{
	"404", "error", "http", "oops", "whoops", "sorry", "but", "the", "this", "that", "we", "was", "requested", "you", "youre", "are", "were",
	"looking", "for", "seem", "to", "fehler", "erreur", "ошибка",
}

// NotFound says why a page is a "not found" notice, or returns "".
// markup is the text from which p was parsed.
func NotFound(url string, p *page.Page, markup []byte) string {
	said := ""
	_, afterName, _ := strings.Cut(p.Title, ": ")
	switch {
	case slices.ContainsFunc(titleParts(p.Title), isNotice), isNotice(afterName) && strings.Contains(plain(afterName), "page"):
		said = p.Title
	case isNotice(p.Heading), strings.Contains(p.Title+p.Heading, "404"): // The notice must also be shown, and not wait in a template.
	case p.TextSize > maxBareNotice || len(p.Links) > maxCheckLinks || !mayBeBareNotice(markup):
		return ""
	}
	if isAboutErrors(url) {
		return ""
	}
	prose, unlinked, linkTexts := 0, 0, map[string]bool{}
	for _, link := range p.Links {
		linkTexts[plain(link.Text)] = true
	}
	for line := range strings.Lines(document.PlainText(string(markup))) {
		if len(line) >= proseLine {
			prose += len(line)
		}
		if linkTexts[plain(line)] {
			continue
		}
		unlinked += len(line)
		if said == "" && isNotice(line) {
			said = strings.TrimSpace(line)
		}
	}
	if said == "" || prose > maxNotFoundProse || unlinked > maxNotFoundText {
		return ""
	}
	return fmt.Sprintf("status 200, but the page says %.80q", said)
}

// mayBeBareNotice spares most small pages the cost of being read.
func mayBeBareNotice(markup []byte) bool {
	return slices.ContainsFunc([]string{"ound", "OUND", "exist", "find", "such", "404"}, func(part string) bool { return bytes.Contains(markup, []byte(part)) })
}

func isNotice(text string) bool {
	const longest = 120
	if len(text) > longest {
		return false
	}
	words := strings.Fields(plain(text))
	if all := strings.Join(words, " "); all == "error 404" || all == "404 error" {
		return true
	}
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(noticeFillers, word) })
	return slices.Contains(notFoundNotices, strings.Join(words, " "))
}

// isAboutErrors reports whether an address is like /docs/errors/not-found,
// which documents the error. A site's own /404.html is not.
func isAboutErrors(url string) bool {
	path, _, _ := strings.Cut(strings.ToLower(filters.RequestTarget(url)), "?")
	folder, name, _ := strings.Cut(strings.Trim(path, "/"), "/")
	if name == "" || len(folder) <= len("en") {
		return false
	}
	return containsAny(name, []string{"not-found", "not_found", "notfound"}) ||
		strings.Contains(name, "404") && containsAny(path, []string{"doc", "status", "errors", "code", "wiki", "help", "api", "ref", "glossary"})
}
