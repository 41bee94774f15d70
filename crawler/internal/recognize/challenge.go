// Package recognize tells the answers that are not the page asked for: bot
// checks, consent walls, and "not found" pages that come with status 200.
//
// A wrong verdict loses a page, so each needs two signs: a telling mark or
// wording, and a page with little else on it.
package recognize

import (
	"bytes"
	"net/http"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/page"
	"github.com/tiptoe/tiptoe/filters"
)

const (
	// A page with more text than this is no vendor's check, whatever scripts it loads.
	maxCheckText = 2500
	// Wording proves less than a vendor's mark, so it needs a smaller page.
	maxNoticeText = 700
	// A page with no more text than this leaves it all to a script.
	maxScriptOnlyText = 40
	// A consent wall explains itself at length.
	maxWallText = 5000
	// A page with more links than this has a site's menus around it.
	maxCheckLinks = 8
	maxWallLinks  = 20
)

// ChallengeHeader describes the bot check that a response's header announces, or returns "".
func ChallengeHeader(status int, header http.Header) string {
	for _, v := range vendors {
		values := header[v.header]
		if len(values) > 0 && (v.values == nil && status != http.StatusOK || slices.Contains(v.values, strings.ToLower(values[0]))) {
			return v.describe()
		}
	}
	return ""
}

// Challenge describes the bot check or consent wall that a page is, or returns "".
// markup is the text from which p was parsed.
func Challenge(url string, p *page.Page, markup []byte) string {
	if p.TextSize > maxWallText || len(p.Links) > maxWallLinks {
		return ""
	}
	// Searching for the marks is dear, and a check either runs a script or says little.
	mayBeCheck := p.TextSize <= maxNoticeText || p.Scripted && p.TextSize <= maxCheckText
	for _, v := range vendors {
		if (v.consent || mayBeCheck) && v.marks(url, markup) {
			return v.describe()
		}
	}
	switch {
	case p.TextSize <= maxNoticeText && len(p.Links) <= maxCheckLinks && isBotCheck(url, p, markup):
		return vendor{}.describe()
	case isConsentWall(p, markup):
		return vendor{consent: true}.describe()
	}
	return ""
}

func (v vendor) describe() string {
	what := "a bot check"
	if v.consent {
		what = "a consent wall"
	}
	if v.name != "" {
		what += " (" + v.name + ")"
	}
	return "the site refuses crawlers: it answered with " + what
}

func (v vendor) marks(url string, markup []byte) bool {
	if v.address != "" && strings.HasPrefix(url, v.address) {
		return true
	}
	return slices.ContainsFunc(v.markup, func(mark string) bool {
		// A page that shows the mark to its reader is about the check.
		return bytes.Contains(markup, []byte(mark)) && !strings.Contains(document.PlainText(string(markup)), mark)
	})
}

// isBotCheck knows a check of no known vendor by what it says and what it asks for.
func isBotCheck(url string, p *page.Page, markup []byte) bool {
	// A check stands in for every page of its site, and so leads to none of them.
	alone := !slices.ContainsFunc(p.Links, func(link page.Link) bool { return link.URL != url && filters.Host(link.URL) == filters.Host(url) })
	titled := isTitled(p, checkTitles)
	named := titled || containsAny(plain(p.Title+"\n"+p.Heading), checkPhrases)
	if !named && (!alone || !p.Scripted) {
		return false
	}
	lines, lower := document.PlainText(string(markup)), strings.ToLower(string(markup))
	opens := slices.ContainsFunc(strings.Split(p.Title+"\n"+lines, "\n"), func(line string) bool { return hasAnyPrefix(plain(line), checkOpenings) })
	says := containsAny(plain(lines), checkPhrases) || containsAny(lower, checkDemands)
	acts := p.Forward != "" || containsAny(lower, checkActions) || asksForScripts(lower)
	onlyScript := p.Scripted && p.TextSize <= maxScriptOnlyText
	return named && acts && says || alone && (titled && (says || onlyScript) || opens && (acts || named && lines != ""))
}

// asksForScripts reports whether a noscript element speaks of JavaScript. Most only count visitors.
func asksForScripts(lower string) bool {
	return slices.ContainsFunc(strings.Split(lower, "<noscript")[1:], func(rest string) bool {
		content, _, _ := strings.Cut(rest, "</noscript")
		return strings.Contains(content, "javascript")
	})
}

// isConsentWall tells a page that is only the question from one that carries
// a banner, and from a cookie policy.
func isConsentWall(p *page.Page, markup []byte) bool {
	opensWall := func(text string) bool { return hasAnyPrefix(plain(text), wallOpenings) }
	namesWall := func(text string) bool { return opensWall(text) || slices.Contains(wallTitles, plain(text)) }
	// A banner's own heading may be the first of an ordinary page, and a page about consent may have a wall's title.
	title := titleParts(p.Title)
	named := slices.ContainsFunc(title, opensWall) ||
		p.TextSize <= maxCheckText && len(p.Links) <= maxCheckLinks && slices.ContainsFunc(title, namesWall) && !bytes.Contains(markup, []byte("<article")) ||
		p.TextSize <= maxNoticeText && namesWall(p.Heading)
	if !named {
		return false
	}
	lower := strings.ToLower(string(markup))
	text := strings.ToLower(document.PlainText(string(markup)))
	return strings.Contains(text, "cookie") && containsAny(lower, wallAnswers) && containsAny(lower, []string{"<form", "<button"})
}
