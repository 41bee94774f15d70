package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) searchCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "search QUERY",
		Short: "Find pages and items by their text, best first",
		Long: `Find pages and items by their text, best first. Every word and "phrase" of the
query must occur, in any form and case, and no -word or -"phrase" may.

The first search builds an index beside the database, and later ones add what
has changed.`,
		Example: `  tiptoe search crawl delay
  tiptoe search '"connection pool" -java' --host docs.example.org
  tiptoe search 订阅 --tag blogs --json`,
		Args: takes(1, -1, "a query"),
	}
	query, flags := search.Query{Limit: search.DefaultLimit}, command.Flags()
	flags.StringVar((*string)(&query.Kind), "kind", "", "only this `KIND`: page or item")
	flags.StringVar(&query.Feed, "feed", "", "only the items of the feed at `URL`")
	flags.StringVar(&query.Tag, "tag", "", "only the items of feeds with this `TAG`")
	flags.StringVar(&query.Host, "host", "", "only the pages of this `HOST`, and the items that link to it")
	flags.Var(countFlag{&query.Limit}, "limit", "at most so many hits, or all if 0")
	flags.Var(countFlag{&query.Offset}, "offset", "skip so many hits")
	command.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if _, unknown := errors.AsType[*pflag.NotExistError](err); unknown {
			return fmt.Errorf("%w; to exclude a word, quote the whole query, as in 'go -game', or put -- before it", err)
		}
		return err
	})
	command.RunE = func(command *cobra.Command, args []string) (err error) {
		query.Text, query.Limit = strings.Join(args, " "), cmp.Or(query.Limit, math.MaxInt32)
		if query.Host, err = service.HostName(query.Host); err != nil {
			return err
		}
		results, err := a.search(command.Context(), query)
		if err != nil {
			return err
		}
		return a.printHits(query, results)
	}
	return command
}

// search shows the progress of indexing.
func (a *app) search(ctx context.Context, query search.Query) (search.Results, error) {
	var status atomic.Value
	status.Store("Searching")
	defer a.console.Progress(func() []string { return []string{fmt.Sprint(status.Load())} })()
	results, err := service.Find(ctx, a.client(), query, func(p service.IndexProgress) { status.Store("Indexing " + console.Bar(p.Done, p.Total)) })
	return results, a.orUnknownFeed(err)
}

func (a *app) printHits(query search.Query, results search.Results) error {
	emphasis := a.console.OnTerminal() && a.getenv("NO_COLOR") == "" && a.getenv("TERM") != "dumb"
	for i, hit := range results.Hits {
		var err error
		if a.json {
			err = a.printJSON(report.OfHit(hit))
		} else {
			_, err = fmt.Fprint(a.console, formatHit(query.Offset+i+1, hit, emphasis))
		}
		if err != nil {
			return err
		}
	}
	switch last := query.Offset + len(results.Hits); {
	case len(results.Hits) > 0 && last < results.Total:
		a.console.Note("Hits %d to %d of %s; --offset %[2]d shows the next, and --limit 0 all.", query.Offset+1, last, console.Number(results.Total))
	case a.json || len(results.Hits) > 0:
	case results.Total > 0:
		a.console.Note("--offset %d is past the last of %s.", query.Offset, console.Count(results.Total, "hit"))
	default:
		a.console.Note("Nothing matches.")
	}
	return nil
}

// formatHit writes a hit as a short paragraph, since a snippet is too wide for a table.
func formatHit(rank int, hit search.Hit, emphasis bool) string {
	style := func(code, text string) string {
		if text = console.Line(text); !emphasis {
			return text
		}
		return "\x1b[" + code + "m" + text + "\x1b[0m"
	}
	const bold, boldYellow, indent = "1", "1;33", "\n     "
	text := fmt.Sprintf("%3d. %s%s%s", rank, style(bold, console.Shorten(cmp.Or(hit.Title, "(untitled)"), 120)), indent, hit.Kind)
	if hit.URL != "" {
		text += "  " + console.Line(hit.URL)
	}
	var snippet strings.Builder
	for _, fragment := range hit.Snippet {
		if fragment.Match {
			snippet.WriteString(style(boldYellow, fragment.Text))
		} else {
			snippet.WriteString(console.Line(fragment.Text))
		}
	}
	if snippet.Len() > 0 && report.OfHit(hit).Snippet != hit.Title {
		text += indent + snippet.String()
	}
	return text + "\n\n"
}
