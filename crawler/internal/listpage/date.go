package listpage

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/internal/dates"
)

// The patterns only find where a date stands in a text. Package dates reads it.
const (
	dayPattern   = `\b\d{1,2}(?:st|nd|rd|th|er|\.|º)?`
	monthPattern = `\pL{3,12}\.?`
	yearPattern  = `(?:19|20)\d\d`
	clockPattern = `(?:(?:T|,? | at | @ | - )\d{1,2}:\d\d(?::\d\d)?(?: ?[AaPp][Mm]\b)?(?:Z| ?[+-]\d\d:?\d\d| (?:UTC|GMT|[A-Z]{1,2}[SDE]T)\b)?)?`
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	fullDate = lazily(`(?:` + yearPattern + ` ?[-/.年년] ?(?:\d{1,2}|\pL{3}) ?[-/.月월] ?\d{1,2}` +
		`|\b\d{1,2}(?:[-/]\d{1,2}[-/]|\. ?\d{1,2}\. ?)` + yearPattern + `|\b\d\d?/\d\d?/\d\d\b|\b\d\d\.\d\d\.\d\d\b` +
		`|` + dayPattern + `[ -]?(?:de |of )?` + monthPattern + `,?[ -](?:de )?` + yearPattern +
		`|` + monthPattern + ` ` + dayPattern + `,? ` + yearPattern + `)` + clockPattern)
	// dateRange matches "Feb 1 – Jun 7, 2026" and "1 Feb – 7 Jun 2026".
	dateRange = lazily(`(` + monthPattern + ` ` + dayPattern + `|` + dayPattern + ` ` + monthPattern + `) ?(?:[-–—]|to) ?(?:` +
		monthPattern + ` )?` + dayPattern + `(?: ` + monthPattern + `)?,? (` + yearPattern + `)`)
	numericDate = lazily(`^(\d\d?)[-/](\d\d?)[-/](\d\d|\d{4})\b`)
	partialDate = lazily(`(?i)\b(?:ago|yesterday|today)\b|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.? \d\d?\b|\b\d\d? (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)
	linkDate    = lazily(`/(` + yearPattern + `)[/-](\d\d?|[a-z]{3})[/-](\d\d?)[/-]`)
)

// findDate returns the first whole date in a text, or "". Of a range, it is the start.
func findDate(text string) string {
	if !strings.ContainsAny(text, "0123456789") {
		return ""
	}
	for _, at := range fullDate().FindAllStringIndex(text, 4) {
		found := text[at[0]:at[1]]
		end := dates.Parse(found)
		if end.IsZero() && !numericDate().MatchString(found) {
			continue
		}
		if start := rangeStart(text[:at[1]]); !start.IsZero() {
			if start.After(end) {
				start = start.AddDate(-1, 0, 0)
			}
			return start.Format(time.DateOnly)
		}
		return found
	}
	if start := rangeStart(text); !start.IsZero() {
		return start.Format(time.DateOnly)
	}
	return ""
}

func rangeStart(text string) time.Time {
	if m := dateRange().FindStringSubmatch(text); m != nil {
		return dates.Parse(m[1] + " " + m[2])
	}
	return time.Time{}
}

// readDate takes the date that the card states best: in markup before in text,
// and of publication before of a later edit. It is never one from a sentence.
func (p *Page) readDate(c *card) {
	best, bestRank := "", 0
	for _, n := range c.nodes {
		found, rank := p.dateIn(c, n)
		if found == "" {
			continue
		}
		if n.near(updated) && !strings.Contains(n.attr("class"), "published") {
			rank = 1
		}
		if rank > bestRank {
			best, bestRank = found, rank
		}
	}
	if m := linkDate().FindStringSubmatch(c.link()); best == "" && c.dated && m != nil {
		// The card shows "2 days ago" or "5 March", and its link says which day that is.
		best = m[1] + "-" + m[2] + "-" + m[3]
	}
	c.setDate(best)
}

func (c *card) setDate(text string) {
	if text == "" {
		return
	}
	c.dated, c.published = true, dates.Parse(text)
	if numericDate().MatchString(text) {
		c.unclear = text
	}
}

// dateIn returns the date that one node states, and how far to trust it.
func (p *Page) dateIn(c *card, n *node) (found string, rank int) {
	const longestLine = 90
	if !n.isText() && n.DataAtom != atom.Img {
		for _, a := range n.Attr {
			stated := a.Key == "datetime" || a.Key == "content" && n.is(date) ||
				strings.HasPrefix(a.Key, "data-") && rolesIn(a.Key)&(date|updated) == date
			if stated && len(a.Val) >= len("20060102") && !dates.Parse(a.Val).IsZero() {
				return a.Val, 4
			}
		}
		if tip := n.attr("title"); tip != "" && (n.near(date) || n.chars < 20 && n.link == "") {
			if found = findDate(tip); found != "" {
				return found, 4
			}
		}
	}
	inTitle := c.titleNode != nil && c.titleNode.holds(n) && !n.is(date)
	if n.chars < 4 || n.chars > longestLine || inTitle || c.titleNode != nil && n != c.titleNode && n.holds(c.titleNode) {
		return "", 0
	}
	if n.isText() && n.parent.chars == n.chars || n.is(summary) || !n.is(date) && n.isInline() && isSentence(n.block()) {
		return "", 0
	}
	line, known := p.dateLines[n]
	if !known {
		text := p.spacedText(n)
		line = dateLine{findDate(text), n.is(date) || n.chars < 30 && partialDate().MatchString(text)}
		if strings.HasSuffix(text, ".") && n.chars > countChars(line.date)+25 {
			line.date = "" // a short sentence
		}
		p.dateLines[n] = line
	}
	c.dated = c.dated || line.partial
	if n.is(date) {
		return line.date, 3
	}
	return line.date, 2
}

// A dateLine is what a short text says of a date.
type dateLine struct {
	date    string
	partial bool
}

func isSentence(block *node) bool {
	return block.DataAtom == atom.P && block.chars-block.linkChars > 150 && block.end-block.index < 6
}

// spacedText is text with a space between elements, which a date's parts often are.
func (p *Page) spacedText(n *node) string {
	var words []string
	for _, e := range p.inside(n) {
		if e.isText() {
			words = append(words, strings.Fields(e.Data)...)
		}
	}
	return strings.ReplaceAll(strings.Join(words, " "), " ,", ",")
}

// dateFromHeadings gives undated cards the date of the heading that they stand under.
func (p *Page) dateFromHeadings(cards []*card) {
	if len(cards) == 0 {
		return
	}
	const lookBack = 40 // nodes before the first card
	at, current := max(cards[0].nodes[0].index-lookBack, 0), ""
	var scope *node
	for _, c := range cards {
		for ; at < c.nodes[0].index; at++ {
			n := p.nodes[at]
			if n.rank() < 2 && n.DataAtom != atom.Dt && !n.is(date) || n.chars > 60 || n.holds(c.element) {
				continue
			}
			text := p.spacedText(n)
			if found := findDate(text); found != "" && strings.Index(text, found) < len("Wednesday, the ") || n.rank() > 0 {
				current, scope = found, n.parent
				for scope.chars == n.chars && scope.parent != nil {
					scope = scope.parent
				}
				if n.rank() == 0 && n.DataAtom != atom.Dt && scope != c.element.parent {
					current = "" // the page's own date
				}
			}
		}
		if !c.dated && current != "" && scope.holds(c.element) {
			c.setDate(current)
		}
		at = max(at, c.nodes[len(c.nodes)-1].index+1)
	}
}

// settleDates reads dates such as 06/07/2026 in the order that others in the
// list prove, as 25/06/2026 does.
func settleDates(cards []*card) {
	dayFirst, monthFirst := false, false
	numbers := func(c *card) (a, b, year int) {
		if m := numericDate().FindStringSubmatch(c.unclear); m != nil {
			a, _ = strconv.Atoi(m[1])
			b, _ = strconv.Atoi(m[2])
			if year, _ = strconv.Atoi(m[3]); year < 100 {
				year += 2000
			}
		}
		return a, b, year
	}
	for _, c := range cards {
		a, b, _ := numbers(c)
		dayFirst, monthFirst = dayFirst || a > 12, monthFirst || b > 12
	}
	for _, c := range cards {
		if month, day, year := numbers(c); year != 0 && c.published.IsZero() && dayFirst != monthFirst {
			if dayFirst {
				month, day = day, month
			}
			c.published = dates.Parse(fmt.Sprintf("%d-%d-%d", year, month, day))
		}
	}
}
