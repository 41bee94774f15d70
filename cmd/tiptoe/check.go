package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) checkCommand() *cobra.Command {
	var base string
	var selection document.Selection
	var asFeed bool
	command := &cobra.Command{
		Use:     "check URL|FILE",
		Short:   "Take one address or file through every gate, with no database",
		Example: "  tiptoe check https://example.org/feed.xml\n  tiptoe check saved.xml --base https://example.org/feed.xml --json\n  tiptoe check https://example.org/news/ --as-feed",
		Args:    takes(1, 1, "one URL or file"),
	}
	command.Flags().StringVar(&base, "base", "", "the `URL` from which a file was saved")
	command.Flags().BoolVar(&asFeed, "as-feed", false, "show the items that following the page's list would give")
	addSelectionFlags(command, &selection)
	command.Flags().Lookup("select").Usage += ", or with --as-feed as the entries"
	command.MarkFlagsMutuallyExclusive("as-feed", "all")
	command.MarkFlagsMutuallyExclusive("as-feed", "drop")
	network := addNetworkFlags(command)
	network.addRenderFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		config, err := network.config()
		if err != nil {
			return err
		}
		var list *crawler.CheckListOptions
		if asFeed {
			list = &crawler.CheckListOptions{Select: selection.Select}
		}
		if err := checkSelection(selection); err != nil {
			return err
		}
		if config.Render.Mode != storage.RenderNever && isFile(args[0]) {
			return usagef("a saved file cannot be rendered, since its scripts are on its site: give the page's URL")
		}
		var result crawler.CheckReport
		err = withCrawler(nil, config, func(c *crawler.Crawler) (err error) {
			result, err = a.check(command, c, args[0], base, list)
			return err
		})
		if err == nil && result.Document != nil && (selection != document.Selection{} || result.Content.Warning() != "" || result.Text == "") {
			if result.Content, err = a.contentOf(result.Document, selection); err == nil {
				result.Text = result.Content.Text()
			}
		}
		if err == nil {
			err = a.printCheck(result)
		}
		if err == nil && result.Reason != "" {
			err = fmt.Errorf("refused: %s", cause(result.Reason, result.Detail))
		}
		return err
	}
	return command
}

func (a *app) check(command *cobra.Command, c *crawler.Crawler, target, base string, list *crawler.CheckListOptions) (crawler.CheckReport, error) {
	if !isFile(target) {
		if _, err := service.CleanAddress(target); err != nil {
			return crawler.CheckReport{}, err
		}
		if list != nil {
			list.URL = target
			return c.CheckList(command.Context(), *list)
		}
		return c.Check(command.Context(), target)
	}
	if _, err := service.CleanAddress(base); base != "" && err != nil {
		return crawler.CheckReport{}, err
	}
	file, err := a.openSource(target)
	if err != nil {
		return crawler.CheckReport{}, usageError{err}
	}
	defer file.Close()
	var result crawler.CheckReport
	if list != nil {
		list.URL, list.File = base, file
		result, err = c.CheckList(command.Context(), *list)
	} else {
		result, err = c.CheckFile(command.Context(), file, base)
	}
	if err != nil {
		err = fmt.Errorf("%s: %w", target, err)
	}
	return result, err
}

// isFile tells a file from a bare address. A name such as feed.xml that does
// not exist is a mistyped file, and must not be looked up as a host.
func isFile(target string) bool {
	if isURL(target) {
		return false
	}
	if _, err := os.Stat(target); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	first, _, _ := strings.Cut(filepath.ToSlash(target), "/")
	extensions := []string{"", ".", ".xml", ".rss", ".atom", ".rdf", ".json", ".html", ".htm", ".txt", ".gz"}
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(first))) && !strings.Contains(first, ":")
}

func (a *app) printCheck(r crawler.CheckReport) error {
	if a.json {
		return a.printJSON(report.OfCheck(r))
	}
	table := console.NewTable(a.console)
	for _, v := range r.Gates {
		if v.Passed {
			_ = table.Row(v.Gate, "pass", v.Detail) // Held until Flush.
		} else {
			_ = table.Row(v.Gate, "FAIL", cause(r.Reason, v.Detail))
		}
	}
	if err := table.Flush(); err != nil || r.Reason != "" && r.Reason != filters.NoIndex {
		return err
	}
	size := console.Count(r.Links, "link")
	if r.Kind == filters.Feed {
		size = console.Count(len(r.Entries), "item")
	}
	if r.Select != "" {
		size = fmt.Sprintf("%s at '%s'", console.Count(len(r.Entries), "item"), console.Line(r.Select))
	}
	if r.Title != "" {
		size += ": " + console.Line(r.Title)
	}
	fmt.Fprintf(a.console, "\nA %s with %s\n", r.Kind, size)
	if r.Text != "" {
		fmt.Fprintf(a.console, "\n%s\n", console.Text(r.Text))
	}
	table = console.NewTable(a.console)
	for _, entry := range r.Entries {
		if err := table.Row("", console.When(entry.Published), console.Shorten(headline(entry), 64), entry.Link); err != nil {
			return err
		}
	}
	return table.Flush()
}
