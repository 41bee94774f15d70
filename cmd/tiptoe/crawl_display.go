package main

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/storage"
)

// mostNamed is how many hosts or seeds a display names before it counts the rest.
const mostNamed = 5

// crawlStatus returns the source of a crawl's progress display.
func crawlStatus(progress func() *crawler.Progress) func() []string {
	type sample struct {
		at   time.Time
		done int
	}
	const rateWindow = 5 * time.Second
	started := time.Now()
	samples := []sample{{at: started}}
	return func() []string {
		now, p := time.Now(), progress()
		for samples = append(samples, sample{now, p.Done}); len(samples) > 2 && now.Sub(samples[1].at) > rateWindow; {
			samples = samples[1:]
		}
		rate := float64(max(p.Done-samples[0].done, 0)) / now.Sub(samples[0].at).Seconds()
		lines := []string{fmt.Sprintf("%s  %s  %.1f URLs/s  %s queued  %s  %s paused",
			now.Sub(started).Round(time.Second), console.Count(p.Pages, "page"), rate,
			console.Number(p.Queued), console.Count(p.Feeds, "feed"), console.Count(len(p.Paused), "host"))}
		return slices.Concat(lines, workerLines(p.Workers), pausedLines(p.Paused, now))
	}
}

func pausedLines(hosts []storage.Host, now time.Time) (lines []string) {
	for _, host := range hosts[:min(len(hosts), mostNamed)] {
		lines = append(lines, fmt.Sprintf("  %s is paused for %s, after %s", host.Name, console.Span(max(host.PausedUntil.Sub(now), 0)), host.PauseCause))
	}
	return lines
}

func (a *app) printCrawlSummary(s crawler.CrawlSummary, paused []storage.Host) {
	count := func(state storage.State) int64 { return s.Count(string(state)) }
	pages, feeds := count(storage.StatePage)-int64(s.Unchanged), count(storage.StateFeed)
	stored := []string{console.Count(pages, "page")}
	if feeds > 0 {
		stored = append(stored, fmt.Sprintf("%s with %s", console.Count(feeds, "feed"), console.Count(s.Items, "new item")))
	}
	a.console.Heading("Stored %s in %s.", strings.Join(stored, " and "), console.Span(s.Ended.Sub(s.Started)))
	if s.ResumedRefresh {
		a.console.Note("This run went on with a refresh that was cut short, and left out what that had revisited.")
	}
	a.printRendering(s)
	if s.Unchanged > 0 {
		a.console.Note("Not modified: %s.", console.Count(s.Unchanged, "page"))
	}
	if s.Removed > 0 {
		a.console.Note("Gone or moved, and so removed: %s.", console.Count(s.Removed, "page"))
	}
	for _, kept := range s.KeptMissing {
		a.console.Warn("%s of the %s stored from %s answered 404. The site may be broken, so they were kept. If they are really gone, run the command again with --confirm-removals",
			console.Number(kept.Missing), console.Count(kept.Stored, "page"), kept.Host)
	}
	for _, feed := range s.Subscribed {
		a.console.Note("Subscribed to %s", feed)
	}
	if s.LinksChecked > 0 {
		a.console.Note("Checked %s to other sites and to files: %s broken.", console.Count(s.LinksChecked, "link"), console.Number(s.LinksBroken))
	}
	a.printProblems("Left out:", s.Run)
	if len(s.OtherDocuments) > 0 {
		a.console.Note("Some links lead to other documents, which --documents %s would store.", strings.Join(s.OtherDocuments, ","))
	}
	a.printTraps(s.Traps)

	named := 0
	for _, seed := range s.Seeds {
		if named < mostNamed && seed.Reason != "" && len(s.Seeds) > 1 {
			named++
			a.console.Warn("seed %s: %s", seed.URL, cause(seed.Reason, seed.Detail))
		}
	}
	queued := console.Count(s.Queued, "URL")
	switch s.Ending {
	case storage.EndInterrupted:
		a.console.Note("Stopped early, with %s still queued.", queued)
	case storage.EndLimit:
		a.console.Note("Reached the limit on pages, with %s still queued.", queued)
	case storage.EndWaiting:
		a.console.Note("Ended with %s queued, for hosts that are unreachable or must wait longer than --max-wait.", queued)
		for _, line := range pausedLines(paused, time.Now()) {
			a.console.Note("%s", console.Line(line))
		}
	case storage.EndDone:
		if pages+feeds+int64(s.Unchanged+s.LinksChecked) == 0 && slices.ContainsFunc(s.Seeds, func(seed storage.URL) bool { return seed.Reason == "" }) {
			a.console.Note("All that the seeds reach had been fetched already; --refresh looks for changes.")
		}
	}
}

func (a *app) printTraps(traps []crawler.Trap) {
	const mostListed = 20
	var rows [][]string
	for _, t := range traps[:min(len(traps), mostListed)] {
		evidence := fmt.Sprintf("after %s in a row with nothing new", console.Count(t.Pages, "page"))
		rows = append(rows, []string{fmt.Sprintf("%7s", console.Number(t.Links)), t.Shape, evidence})
	}
	a.console.NoteTable("Cut off as traps, which --no-traps would follow:", rows)
	if more := len(traps) - mostListed; more > 0 {
		a.console.Note("  and %s", console.Count(more, "more shape"))
	}
}

// printProblems counts what a run left out, by reason, with an example of each.
func (a *app) printProblems(heading string, run storage.Run) {
	var rows [][]string
	for _, t := range problemsOf(run) {
		example := t.Example
		if t.Detail != "" && t.Reason != filters.OutOfScope && t.Reason != filters.NoFollow {
			example += "  (" + console.Shorten(t.Detail, 100) + ")"
		}
		rows = append(rows, []string{fmt.Sprintf("%7s", console.Number(t.Count)), t.Outcome, string(t.Reason), example})
	}
	a.console.NoteTable(heading, rows)
}

// problemsOf returns a run's tallies that have a reason, the largest first.
func problemsOf(run storage.Run) []storage.Tally {
	problems := slices.DeleteFunc(slices.Clone(run.Tallies), func(t storage.Tally) bool { return t.Reason == "" })
	slices.SortFunc(problems, func(a, b storage.Tally) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
	})
	return problems
}

func (a *app) printNextSteps(s crawler.CrawlSummary, stats storage.Stats, findsFeeds bool) {
	var steps [][2]string
	if s.Queued > 0 && s.LinksChecked > 0 {
		steps = append(steps, [2]string{a.suggest("crawl", "--check-links"), "go on with the rest"})
	} else if s.Queued > 0 {
		steps = append(steps, [2]string{a.suggest("crawl"), "go on with the rest"})
	}
	if stats.Pages > 0 && !findsFeeds {
		steps = append(steps, [2]string{a.suggest("pages"), "list the pages"})
	}
	if s.Items > 0 && !findsFeeds {
		steps = append(steps, [2]string{a.suggest("items"), "list the articles"})
	}
	if findsFeeds || s.Count(string(storage.StateFeed)) > 1 {
		steps = append(steps, [2]string{a.suggest("feeds", "--discovered"), "list each site's main feed"})
	}
	if s.LinksBroken > 0 || hasTally(s.Run, filters.HTTPStatus) {
		steps = append(steps, [2]string{a.suggest("links", "--broken"), "list the broken links"})
	}
	if problems := problemsOf(s.Run); len(problems) > 0 {
		steps = append(steps, [2]string{a.suggest("urls", "--reason", string(problems[0].Reason)), "list what was left out"})
	}
	a.printSteps("Next:", steps...)
}

// printSteps suggests commands, each with what it does.
func (a *app) printSteps(heading string, steps ...[2]string) {
	var rows [][]string
	for _, step := range steps {
		rows = append(rows, []string{"  " + step[0], "# " + step[1]})
	}
	a.console.NoteTable(heading, rows)
}

// printScope says what a crawl is about to take in, since one missing slash can make that a whole site.
func (a *app) printScope(seeds []storage.Seed) {
	for _, seed := range seeds[:min(len(seeds), mostNamed)] {
		if url, ok := filters.Clean(seed.URL); ok { // Clean also drops any password.
			a.console.Note("Scope: %s", describeScope(url, seed))
		}
	}
	if more := len(seeds) - mostNamed; more > 0 {
		a.console.Note("Scope: likewise for %s.", console.Count(more, "more seed"))
	}
}

func describeScope(url string, seed storage.Seed) string {
	origin := filters.Origin(url)
	target, _, _ := strings.Cut(filters.RequestTarget(url), "?")
	folder, name := path.Split(target)
	var scope, hint string
	if seed.FindFeeds {
		return "a sample of " + origin + "/, and of the sites that it leads to"
	}
	switch seed.Scope {
	case filters.Anywhere:
		scope = "every site that links lead to, from " + url
	case filters.SameDomain:
		scope = "every host in the domain of " + origin + "/"
	case filters.SameHost:
		scope = "the whole site " + origin + "/"
	default:
		if scope = "the pages under " + origin + folder; folder == "/" {
			scope = "the whole site " + origin + "/"
		}
		if name != "" && !strings.Contains(name, ".") {
			hint = fmt.Sprintf(", unless %s redirects. For that folder alone, give %s/", target, origin+target)
		}
	}
	if seed.Depth != nil {
		scope += fmt.Sprintf(", to depth %d", *seed.Depth)
	}
	if len(seed.Include)+len(seed.Exclude) > 0 {
		scope += ", narrowed by its patterns"
	}
	return scope + hint
}
