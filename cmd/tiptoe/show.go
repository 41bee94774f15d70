package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/textdiff"
	"github.com/tiptoe/tiptoe/storage"
)

// A view is one of the forms in which show prints a page or an item.
type view struct {
	raw, rendered, text, markdown, headers, diff bool
	selection                                    document.Selection
}

func (a *app) showCommand() *cobra.Command {
	var v view
	command := &cobra.Command{
		Use:     "show URL|SEQ",
		Short:   "Show one stored page or item",
		Example: "  tiptoe show https://example.org/about\n  tiptoe show https://example.org/about --raw > about.html\n  tiptoe show https://example.org/about --markdown --select article --drop .share",
		Args:    takes(1, 1, "one URL, or an item's seq"),
		RunE:    a.inspect(func(ctx context.Context, c service.Client, args []string) error { return a.show(ctx, c, args[0], v) }),
	}
	command.Flags().BoolVar(&v.raw, "raw", false, "print the body's exact bytes")
	command.Flags().BoolVar(&v.rendered, "rendered", false, "print the document that the page's scripts built")
	command.Flags().BoolVar(&v.text, "text", false, "print only the main text")
	command.Flags().BoolVar(&v.markdown, "markdown", false, "print the main content as Markdown, under front matter")
	command.Flags().BoolVar(&v.headers, "headers", false, "print the response's status and headers")
	addSelectionFlags(command, &v.selection)
	command.Flags().BoolVar(&v.diff, "diff", false, "print the last change in its text, as a unified diff")
	command.MarkFlagsMutuallyExclusive("raw", "rendered", "text", "markdown", "headers", "diff")
	for _, name := range []string{"all", "select", "drop"} {
		command.MarkFlagsMutuallyExclusive("raw", "rendered", "headers", "diff", name)
	}
	return command
}

func (a *app) show(ctx context.Context, c service.Client, typed string, v view) error {
	if err := checkSelection(v.selection); err != nil {
		return err
	}
	which := service.Show{URL: typed}
	if seq, err := strconv.ParseUint(typed, 10, 64); err == nil {
		which.Seq = seq
	}
	if v.diff {
		return a.showDiff(ctx, c, which)
	}
	shown, err := service.Get(ctx, c, which)
	switch {
	case err != nil:
		return a.orNotStored(err, which)
	case v.raw:
		return a.printRaw(shown.Raw())
	case v.rendered && (shown.Page == nil || !shown.Page.Rendered()):
		return errors.New("this page was not rendered; --raw prints it as it was served, and `crawl --render` renders it")
	case v.rendered:
		return a.printRaw(shown.Body)
	case shown.Item != nil:
		return a.showItem(ctx, *shown.Item, v)
	}
	return a.showPage(ctx, *shown.Page, shown.Body, v)
}

func (a *app) orNotStored(err error, which service.Show) error {
	switch address, _ := service.CleanAddress(which.URL); {
	case !errors.Is(err, storage.ErrNotFound):
		return err
	case which.Seq != 0:
		return fmt.Errorf("no item has the seq %d; `%s` lists the items", which.Seq, a.suggest("items"))
	default:
		return fmt.Errorf("no page or item is stored for %s; `%s` says why", address, a.suggest("why", address))
	}
}

func (a *app) showPage(ctx context.Context, page storage.Page, body []byte, v view) error {
	if v.headers {
		return a.showHeaders(page)
	}
	doc, err := export.Parse(ctx, page, body)
	if err != nil {
		return fmt.Errorf("%s: %w", page.URL, err)
	}
	content, err := a.contentOf(doc, v.selection)
	switch {
	case err != nil:
		return err
	case v.markdown:
		return a.printMarkdown(export.PageMarkdown(page, content))
	case a.json:
		return a.printJSON(report.OfShownPage(page, doc, content))
	case v.text:
		return a.printText(content.Text())
	}
	m := doc.Metadata()
	return a.printDocument(content.Text(),
		[2]string{"URL", page.URL}, [2]string{"Title", page.Title}, [2]string{"Authors", strings.Join(m.Authors, ", ")},
		[2]string{"Published", m.Published}, [2]string{"Fetched", console.When(page.FetchedAt)},
		[2]string{"Size", console.Size(page.Raw().Size)}, [2]string{"Signals", strings.Join(page.Signals, ", ")})
}

func (a *app) showHeaders(page storage.Page) error {
	if a.json {
		return a.printJSON(struct {
			Status  int         `json:"status"`
			Headers http.Header `json:"headers"`
		}{page.Status, page.Header})
	}
	lines := []string{fmt.Sprintf("HTTP %d %s", page.Status, http.StatusText(page.Status))}
	for _, name := range slices.Sorted(maps.Keys(page.Header)) {
		for _, value := range page.Header[name] {
			lines = append(lines, name+": "+value)
		}
	}
	return a.printText(strings.Join(lines, "\n"))
}

func (a *app) showItem(ctx context.Context, item storage.Item, v view) error {
	if v.selection.Select != "" || v.selection.Drop != "" {
		doc, err := document.Parse(ctx, []byte(export.ItemMarkup(item)), item.Link, "text/html; charset=utf-8")
		if err != nil {
			return err
		}
		v.selection.All = true // An item has no menus.
		content, err := a.contentOf(doc, v.selection)
		if err != nil {
			return err
		}
		item.Content, item.Summary, item.Article.HTML, item.Article.Text = content.HTML(), "", content.HTML(), content.Text()
	}
	switch {
	case v.headers:
		return fmt.Errorf("%s is stored as a feed's item, which has no headers", item.Link)
	case v.markdown:
		return a.printMarkdown(export.ItemMarkdown(item))
	case a.json:
		return a.printJSON(report.OfItem(item))
	}
	text := cmp.Or(item.Article.Text, document.PlainText(cmp.Or(item.Content, item.Summary)))
	if v.text {
		return a.printText(text)
	}
	return a.printDocument(text,
		[2]string{"Link", item.Link}, [2]string{"Title", item.Title}, [2]string{"Feed", item.Feed},
		[2]string{"Date", console.When(item.Date)}, [2]string{"Authors", strings.Join(item.Authors, ", ")},
		[2]string{"Signals", strings.Join(item.Article.Signals(), ", ")})
}

func (a *app) printDocument(text string, fields ...[2]string) error {
	return cmp.Or(a.printFields(fields...), a.printText("\n"+text))
}

func (a *app) printText(text string) error {
	_, err := fmt.Fprintln(a.console, console.Text(text))
	return err
}

func (a *app) printMarkdown(text string) error {
	if a.json {
		return a.printJSON(struct {
			Markdown string `json:"markdown"`
		}{text})
	}
	return a.printRaw([]byte(text))
}

// printRaw prints exact bytes, except to a terminal, which they could take over.
func (a *app) printRaw(body []byte) error {
	if a.console.OnTerminal() {
		return a.printText(string(body))
	}
	_, err := a.console.Write(body)
	return err
}

// showDiff prints the last change to a page or an item.
func (a *app) showDiff(ctx context.Context, c service.Client, which service.Show) error {
	v, err := service.Get(ctx, c, service.Versions(which))
	if err != nil {
		return a.orNotStored(err, which)
	}
	label := func(at time.Time) string {
		if at.IsZero() {
			return v.URL
		}
		return v.URL + "\t" + at.UTC().Format(time.RFC3339)
	}
	diff := textdiff.Unified(label(v.BeforeAt), label(v.AfterAt), v.Before, v.After)
	switch {
	case a.json:
		return a.printJSON(report.Diff{URL: v.URL, FetchedAt: report.Time(v.AfterAt), PreviousFetchedAt: report.Time(v.BeforeAt), Diff: report.Null(diff)})
	case !v.Changed:
		a.console.Note("%s has not changed since it was first stored.", v.URL)
	case diff == "":
		a.console.Note("The text of %s is the same: only its links or pictures changed.", v.URL)
	default:
		return a.printText(strings.TrimSuffix(diff, "\n"))
	}
	return nil
}
