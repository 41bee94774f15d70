package main

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/export"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const exportFormatNames = "csv, opml, atom, markdown or warc"

// An exportFormat is one thing that export can write.
type exportFormat struct {
	// noun is what it holds, and flags are those that apply to it.
	noun  string
	flags []string
	// binary keeps it off a terminal.
	binary bool
	write  func(*exportJob) error
}

// exportFormatNamed returns a format. ofItems chooses between the two forms of markdown.
func exportFormatNamed(name string, ofItems bool) (format exportFormat, ok bool) {
	itemFlags := []string{"feed", "tag", "match", "since", "limit", "unread", "starred", "unique", "revisions", "after", "new", "revised"}
	pageFlags := []string{"host", "new"}
	if name == "markdown" && ofItems {
		itemFlags = slices.DeleteFunc(itemFlags, func(flag string) bool { return flag == "revisions" }) // They would share a file.
		return exportFormat{noun: "item", flags: append([]string{"items"}, itemFlags...), write: (*exportJob).itemMarkdown}, true
	}
	format, ok = map[string]exportFormat{
		"csv":      {noun: "item", flags: itemFlags, write: (*exportJob).csv},
		"atom":     {noun: "item", flags: append([]string{"title"}, itemFlags...), write: (*exportJob).atom},
		"opml":     {noun: "subscription", flags: []string{"title", "tag", "discovered"}, write: (*exportJob).opml},
		"markdown": {noun: "page", flags: append([]string{"items", "all", "select", "drop"}, pageFlags...), write: (*exportJob).markdown},
		"warc":     {noun: "page", flags: pageFlags, write: (*exportJob).warc, binary: true},
	}[name]
	return format, ok
}

// An exportJob is one run of export.
type exportJob struct {
	*app
	command    *cobra.Command
	client     service.Client
	exporter   export.Exporter
	items      *itemFilter
	pages      *service.PageSelection
	title      string
	ofItems    bool
	selection  document.Selection
	out        *exportOutput
	discovered bool
}

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export FORMAT",
		Short: "Write what is stored as " + exportFormatNames,
		Long: `Write what is stored in a format that other tools read.

  csv        items, as a table            the filters of items
  atom       items, merged into one feed  the filters of items
  opml       subscriptions                --tag, or --discovered
  markdown   pages, a file for each       --host, --new, --all, --select, --drop
             items, with --items          the filters of items
  warc       pages, as they were served   --host, --new

DEST is a path, github://OWNER/REPO/PATH, s3://BUCKET/KEY or the URL of a
Tencent COS object. For markdown it is a folder. A file is replaced whole, and
only if it would change.`,
		Example: `  tiptoe export csv --since 7d -o week.csv
  tiptoe export atom --tag go --limit 50 -o s3://feeds/go.xml
  tiptoe export markdown --new=docs -o docs`,
		ValidArgs: []string{"csv", "opml", "atom", "markdown", "warc"},
		Args:      cobra.MatchAll(takes(1, 1, "one format: "+exportFormatNames), checkExportFlags),
	}
	job := &exportJob{app: a, command: command, items: addItemFilter(command), pages: addPageFilter(command)}
	flags := command.Flags()
	flags.Lookup("new").Usage = "only the items or pages that the cursor `NAME` has not had, which then moves"
	flags.StringVar(&job.title, "title", "tiptoe", "the `TITLE` of an Atom feed or an OPML list")
	flags.BoolVar(&job.ofItems, "items", false, "write items as Markdown, and not pages")
	addSelectionFlags(command, &job.selection)
	flags.BoolVar(&job.discovered, "discovered", false, "write the feeds that crawls have discovered, in place of the subscriptions")
	dest := flags.StringP("output", "o", "-", "write to `DEST`, where - is standard output")
	command.RunE = func(_ *cobra.Command, args []string) (err error) {
		if err := checkSelection(job.selection); err != nil {
			return err
		}
		format, _ := exportFormatNamed(args[0], job.ofItems)
		override(job.discovered, &format.noun, "feed")
		if job.out, err = a.openExportOutput(*dest, format); err != nil {
			return err
		}
		if err := a.requireDB(); err != nil {
			return err
		}
		job.client = a.client()
		job.exporter = export.Exporter{
			Store: service.NewStore(command.Context(), job.client), Selection: job.selection,
			Progress: func() { job.out.done.Add(1) }, Warn: a.warnOfPage,
		}
		stop := a.console.Progress(job.out.status)
		err = format.write(job)
		stop()
		if err == nil {
			a.console.Note("%s", job.out.summary)
		}
		return err
	}
	return command
}

// checkExportFlags runs before flags are filled in from the environment, where
// a variable may be meant for another command.
func checkExportFlags(command *cobra.Command, args []string) (err error) {
	ofItems, _ := command.Flags().GetBool("items") // The flag exists.
	format, ok := exportFormatNamed(args[0], ofItems)
	if !ok {
		return usagef("unknown format %q: use %s", args[0], exportFormatNames)
	}
	command.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "output" && !slices.Contains(format.flags, flag.Name) {
			err = usagef("--%s does not apply to %s, which takes --%s", flag.Name, args[0], strings.Join(format.flags, ", --"))
		}
	})
	return err
}

// write replaces the output. It is called while a cursor is still unsaved.
func (j *exportJob) write(produce func(io.Writer) error) error {
	return j.out.write(j.command.Context(), produce)
}

func (j *exportJob) csv() error {
	return j.withItems(j.command, j.client, j.items, func(items export.Items) error {
		return j.write(func(w io.Writer) error { return j.exporter.CSV(w, items) })
	})
}

func (j *exportJob) atom() error {
	query := j.items.Query
	feed := export.AtomFeed{Title: j.title, Selection: fmt.Sprintf("%q %q %q", query.Feed, query.Tag, j.items.Cursor)}
	return j.withItems(j.command, j.client, j.items, func(items export.Items) error {
		return j.write(func(w io.Writer) error { return j.exporter.Atom(w, feed, items) })
	})
}

func (j *exportJob) opml() error {
	if j.discovered {
		return j.discoveredOPML()
	}
	return j.write(func(w io.Writer) error {
		return j.exporter.OPML(j.command.Context(), w, j.title, j.items.Query.Tag)
	})
}

func (j *exportJob) discoveredOPML() error {
	if j.command.Flags().Changed("tag") {
		return usagef("discovered feeds have no tags: give --tag or --discovered")
	}
	found, err := service.Get(j.command.Context(), j.client, service.Directory{})
	if err != nil {
		return err
	}
	entries := make([]lists.Entry, len(found))
	for i, entry := range found {
		entries[i] = lists.Entry{URL: entry.Feed.URL, Name: entry.Feed.Title}
	}
	j.out.done.Add(int64(len(entries)))
	return j.write(func(w io.Writer) error { return lists.WriteOPML(w, j.title, entries) })
}

func (j *exportJob) warc() error {
	// An archive is replayed by address, so it needs each of them.
	return j.withPages(false, func(changes export.Changes) error {
		redirects := service.Each(j.command.Context(), j.client, service.URLs{URLQuery: storage.URLQuery{State: storage.StateRedirect}})
		return j.write(func(w io.Writer) error { return j.exporter.WARC(w, changes, redirects) })
	})
}

func (j *exportJob) markdown() error {
	return j.withPages(true, func(changes export.Changes) error {
		if j.out.dest == nil {
			return j.write(func(w io.Writer) error { return j.exporter.MarkdownStream(j.command.Context(), w, changes) })
		}
		files, err := j.exporter.MarkdownFolder(j.command.Context(), *j.out.dest, changes)
		j.out.summarizeFolder(files)
		return err
	})
}

func (j *exportJob) itemMarkdown() error {
	return j.withItems(j.command, j.client, j.items, func(items export.Items) error {
		if j.out.dest == nil {
			return j.write(func(w io.Writer) error { return j.exporter.ItemStream(w, items) })
		}
		files, err := j.exporter.ItemFolder(j.command.Context(), *j.out.dest, items)
		j.out.summarizeFolder(files)
		return err
	})
}

// withPages gives write the selected pages or, under --new, their changes. distinct leaves out duplicates.
func (j *exportJob) withPages(distinct bool, write func(export.Changes) error) error {
	j.pages.Cursor, j.pages.Query.Distinct = j.items.Cursor, distinct // The one --new serves both kinds.
	// A folder may hold pages that the cursor never had: from a plain export, or from one that failed half-way.
	j.pages.Query.AllRemovals = j.out.dest != nil
	return j.pages.Read(j.command.Context(), j.client, write)
}
