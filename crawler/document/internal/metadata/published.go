package metadata

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// dateWords are in the classes of elements that show a date.
var dateWords = []string{"date", "publish", "posted", "byline", "post-meta", "entry-meta", "timestamp"}

// dateMetas name the meta elements that give the date of publication, best first.
var dateMetas = []string{
	"article:published_time", "og:published_time", "og:article:published_time", "datepublished", "citation_publication_date", "citation_date",
	"parsely-pub-date", "sailthru.date", "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "dcterms.date",
	"publish_date", "publish-date", "publishdate", "published_time", "published", "pubdate", "date", "datecreated",
}

// revisionWords mark a date as that of a later change.
var revisionWords = []string{"update", "modified", "edited", "revised", "reviewed", "joined"}

// published returns the first date of publication that the page states.
func (p *page) published() string {
	stated := []string{p.data.text("datePublished")}
	for _, name := range dateMetas {
		stated = append(stated, p.first(name))
	}
	for _, value := range append(stated, p.data.text("dateCreated")) {
		if date, ok := findDate(value); ok {
			return date
		}
	}
	var others []string // the texts of dates that their markup shows to be of something else
	for _, n := range p.nearHeading(p.dates) {
		date, ok := findDate(cmp.Or(dom.Attr(n, "datetime"), dom.Attr(n, "content"), dom.Attr(n, "title")) + " " + spacedText(n))
		switch {
		case !ok:
		case isRevision(n), n.Parent.DataAtom == atom.P && dom.Attr(n.Parent, "class") == "" && isSentence(dom.Line(n.Parent)):
			others = append(others, dom.Line(n))
		default:
			return date
		}
	}
	previous := ""
	for _, line := range p.linesByHeading() {
		if date, ok := findDate(line); ok && !isSentence(line) && !slices.Contains(others, line) && !containsAny(strings.ToLower(previous+line), revisionWords...) {
			return date
		}
		previous = line
	}
	return ""
}

// isSentence is true of a line that is about something else than the page's own date.
func isSentence(line string) bool {
	const longest, mostWords = 70, 4
	line = strings.ToLower(line)
	isProse := len(line) > longest || strings.HasSuffix(line, ".") && !strings.HasSuffix(line, ".m.") && len(words(line)) > mostWords
	return isProse && !containsAny(line[:min(len(line), longest/2)], "published", "posted", "written", "by ")
}

// isRevision reports whether an element's date is labelled as that of a change, and not also as that of publication.
func isRevision(n *html.Node) bool {
	label := dom.Attr(n, "class") + dom.Attr(n, "itemprop") + dom.Text(n)
	const longestLabel = 30
	if dom.IsShort(n.Parent, dom.Weight(n)+longestLabel/2) {
		label += dom.Attr(n.Parent, "class")
	}
	if n.PrevSibling != nil && dom.Weight(n.PrevSibling) <= longestLabel {
		label += dom.Text(n.PrevSibling)
	}
	label = strings.ToLower(label)
	return containsAny(label, revisionWords...) && !containsAny(label, "published", "posted")
}

// spacedText keeps apart the pieces of text in an element.
func spacedText(n *html.Node) string {
	var pieces []string
	for _, text := range dom.Outermost(n, func(n *html.Node) bool { return n.Type == html.TextNode }) {
		pieces = append(pieces, text.Data)
	}
	return dom.OneLine(strings.Join(pieces, " "))
}

// monthNames has each month's names in English, German, French, Spanish, Italian,
// Portuguese and Dutch. The first three or more letters of a name stand for it.
var monthNames = [12]string{
	"january januar janvier enero gennaio janeiro januari",
	"february februar février febrero febbraio fevereiro februari",
	"march märz mars marzo março maart",
	"april avril abril aprile",
	"may mai mayo maggio maio mei",
	"june juni juin junio giugno junho",
	"july juli juillet julio luglio julho",
	"august août agosto augustus",
	"september septembre septiembre settembre setembro",
	"october oktober octobre octubre ottobre outubro",
	"november novembre noviembre novembro",
	"december dezember décembre diciembre dicembre dezembro",
}

// datePatterns are the ways to write a day. In the last, a day and a month may be in either order.
var datePatterns = sync.OnceValue(func() []*regexp.Regexp {
	const day, month, year = `(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?`, `(?P<month>\pL{3,10})\.?`, `(?P<year>\d{4})`
	return []*regexp.Regexp{
		regexp.MustCompile(`\b` + year + `[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)(?:\D|$)`),
		regexp.MustCompile(month + ` ` + day + ` ?,? ` + year + `\b`),
		regexp.MustCompile(`\b` + day + `[ -](?:of |de )?` + month + `,?[ -](?:de )?` + year + `\b`),
		regexp.MustCompile(`\b(?P<day>\d\d?)(?P<mark>[-/.])(?P<month>\d\d?)[-/.]` + year + `\b`),
	}
})

var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04Z07:00", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05 -0700", time.RFC1123Z}

// findDate returns the first date in some text, in the form of [Metadata.Published].
func findDate(text string) (date string, ok bool) {
	const longest = 400
	if len(text) > longest || !strings.ContainsAny(text, "12") {
		return "", false
	}
	firstWord, _, _ := strings.Cut(text, " ")
	for _, layout := range timeLayouts {
		for _, value := range []string{text, firstWord} {
			if t, err := time.Parse(layout, value); err == nil {
				return t.Format(time.RFC3339), isPlausible(t)
			}
		}
	}
	earliest := len(text)
	for _, pattern := range datePatterns() {
		for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
			part := func(name string) string { return string(pattern.ExpandString(nil, "$"+name, text, match)) }
			if t, ok := dayOf(part("year"), part("month"), part("day"), part("mark")); ok && match[0] < earliest {
				date, earliest = t.Format(time.DateOnly), match[0]
			}
		}
	}
	return date, date != ""
}

// dayOf checks the parts of a date. Where a mark other than a dot parts a day
// from a month, it takes only a date that reads one way.
func dayOf(yearText, monthText, dayText, mark string) (time.Time, bool) {
	year, _ := strconv.Atoi(yearText)
	day, _ := strconv.Atoi(dayText)
	month, err := strconv.Atoi(monthText)
	if err != nil {
		month = 1 + slices.IndexFunc(monthNames[:], func(names string) bool { return strings.Contains(" "+names, " "+strings.ToLower(monthText)) })
	}
	switch {
	case mark == "" || mark == ".":
	case month > 12:
		day, month = month, day
	case day <= 12 && day != month:
		return time.Time{}, false
	}
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t, t.Day() == day && int(t.Month()) == month && isPlausible(t)
}

// isPlausible is false of what an unset field gives.
func isPlausible(t time.Time) bool {
	return t.Year() > 1000 && t.Year() < 2200 && t.Sub(time.Unix(0, 0)).Abs() > 24*time.Hour
}
