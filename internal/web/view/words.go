package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/storage"
)

// Day is the length of a day.
const Day = 24 * time.Hour

// A Moment is a time for people and for machines. It is zero for no time.
type Moment struct{ Text, Exact string }

// MomentOf returns a time as it is said at now.
func MomentOf(t, now time.Time) Moment {
	if t.IsZero() {
		return Moment{}
	}
	m := Moment{Exact: t.UTC().Format(time.RFC3339)}
	switch age := now.Sub(t); {
	case age < -time.Second:
		m.Text = "in " + wait(t.Sub(now))
	case age < time.Minute:
		m.Text = "just now"
	case age < 7*Day:
		m.Text = Roughly(age) + " ago"
	case t.Local().Year() == now.Year():
		m.Text = t.Local().Format("2 Jan")
	default:
		m.Text = t.Local().Format("2 Jan 2006")
	}
	return m
}

// Roughly writes a duration, rounded to its largest unit.
func Roughly(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%d s", d/time.Second)
	case d.Round(time.Minute) < time.Hour:
		return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
	case d.Round(time.Hour) < Day:
		return fmt.Sprintf("%d h", d.Round(time.Hour)/time.Hour)
	}
	return console.Count(int(d.Round(Day)/Day), "day")
}

// wait writes a time to come, for which the minutes matter even after hours.
func wait(d time.Duration) string {
	rounded := d.Round(time.Minute)
	if minutes := rounded % time.Hour; rounded > time.Hour && rounded < Day && minutes > 0 {
		return Roughly(rounded-minutes) + " " + Roughly(minutes)
	}
	return Roughly(d)
}

func span(d time.Duration) string {
	if d < time.Second {
		return max(d.Round(time.Millisecond), time.Millisecond).String()
	}
	return console.Span(d)
}

// Shorten cuts text to one line of at most so many characters.
func Shorten(text string, most int) string {
	var line strings.Builder
	for word := range strings.FieldsSeq(text) {
		if line.Len() > 0 {
			line.WriteByte(' ')
			most--
		}
		for _, r := range word {
			if most--; most < 0 {
				return console.Line(strings.TrimSpace(line.String())) + "…"
			}
			line.WriteRune(r)
		}
	}
	return console.Line(line.String())
}

// WebLink returns an address if it is http(s), and else nothing.
func WebLink(address string) string {
	if _, ok := filters.Clean(address); !ok {
		return ""
	}
	return address
}

// SiteName returns the host of an address, as people say it.
func SiteName(address string) string {
	clean, ok := filters.Clean(address)
	if !ok {
		return ""
	}
	return strings.TrimPrefix(filters.Host(clean), "www.")
}

// A Tone is how a fact is coloured.
type Tone string

const (
	good    Tone = "good"
	warning Tone = "warn"
	bad     Tone = "bad"
	neutral Tone = "neutral"
)

func toneOf(state storage.State) Tone {
	switch state {
	case storage.StatePage, storage.StateFeed, storage.StateSitemap:
		return good
	case storage.StateSkipped, storage.StateRejected:
		return warning
	case storage.StateFailed:
		return bad
	}
	return neutral
}

// reasonLabel names a reason. robots.txt is the first request to any site, so
// its failure is the site's, and has nothing to do with rules for robots.
func reasonLabel(reason filters.Reason) string {
	if reason == filters.RobotsUnreachable {
		return "site unreachable"
	}
	return string(reason)
}

// meaningOf explains a reason, with what can be done about it.
func meaningOf(reason filters.Reason) string {
	return map[filters.Reason]string{
		filters.OutOfScope:        "It is outside the crawl's scope. A wider --scope takes it up.",
		filters.Excluded:          "An --exclude pattern matches it, or no --include pattern does.",
		filters.TooDeep:           "It is further from a seed than --depth allows.",
		filters.NoFollow:          "Every link to it asks not to be followed.",
		filters.Trap:              "It looks like one of an endless series, by its address or because such pages brought nothing new.",
		filters.PrivateAddress:    "It is a private address. Name it on the command line, or use --allow-private.",
		filters.RobotsDisallow:    "The site's robots.txt forbids it.",
		filters.RobotsUnreachable: "The site seems to be down, or the address is wrong: even its robots.txt could not be fetched. Try again later.",
		filters.HostPaused:        "Its host is being given a rest. It is fetched when the pause ends.",
		filters.Timeout:           "The server did not answer in time. A longer --timeout may help.",
		filters.Network:           "The server could not be reached. Check the address, or try again later.",
		filters.RedirectLoop:      "Its redirects go round in a circle.",
		filters.Challenge:         "The site refuses crawlers: it answered with a bot check or a consent wall.",
		filters.Soft404:           "The server said that all was well, but gave its page for addresses that do not exist.",
		filters.HTTPStatus:        "The server answered with an error. Check that the address is still right.",
		filters.ContentType:       "It is not a page, a feed or a sitemap.",
		filters.TooLarge:          "It is larger than --max-body.",
		filters.NotADocument:      "Its body is not a page, a feed or a sitemap.",
		filters.NotAFeed:          "There is no feed at this address. Look for a feed link on the site.",
		filters.MalformedFeed:     "The feed is damaged beyond mending. Its publisher may not know.",
		filters.NoIndex:           "The page asks not to be stored.",
	}[reason]
}

// MaxShown bounds the bytes of an article or a stored page that one page shows.
const MaxShown = 2 << 20

// Paragraphs splits plain text at its blank lines.
func Paragraphs(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.ToValidUTF8(text[:min(len(text), MaxShown)], ""), "\n\n")
}
