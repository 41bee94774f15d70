package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
)

const defaultDB = "tiptoe.db"

// An app is what every command shares: its streams and the global flags.
type app struct {
	stdin io.Reader
	// interactive says that stdin is a terminal.
	interactive bool
	stderr      io.Writer
	getenv      func(string) string
	console     *console.Console

	dbPath string
	json   bool
	csv    bool
	// dbFlagged says that --db itself was given, and not its variable.
	dbFlagged bool
	// started says that the command line was accepted.
	started bool
}

// A usageError is the user's to correct by changing the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "tiptoe",
		Short: "A polite web crawler with a speciality in feeds",
		Long: `tiptoe crawls sites politely, finds and follows their feeds, stores each page
and each article once, and can say why any URL was or was not fetched.

Every flag can also be set in the environment: --max-body as TIPTOE_MAX_BODY.`,
		Example: `  tiptoe demo
  tiptoe crawl https://example.org/docs/
  tiptoe add https://example.org/ && tiptoe items --limit 10`,
		Version:           crawler.Version,
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.start,
	}
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages ", ".FlagUsagesWrapped 80 "))
	flags := root.PersistentFlags()
	flags.StringVar(&a.dbPath, "db", defaultDB, "the database's `PATH`")
	flags.BoolVar(&a.json, "json", false, "print results as JSON, one object a line")
	flags.BoolVarP(&a.console.Quiet, "quiet", "q", false, "leave only errors on standard error")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	group("Crawl", a.crawlCommand(), a.seedsCommand(), a.demoCommand(), a.workerCommand())
	group("Follow feeds", a.discoverCommand(), a.addCommand(), a.removeCommand(), a.pollCommand(), a.markCommand(), a.ingestCommand(), a.rulesCommand(), a.serveCommand())
	group("Inspect", a.statsCommand(), a.urlsCommand(), a.whyCommand(), a.linksCommand(), a.pagesCommand(), a.showCommand(), a.extractCommand(),
		a.feedsCommand(), a.itemsCommand(), a.hostsCommand(), a.runsCommand(), a.searchCommand())
	group("Publish", a.exportCommand(), a.blogrollCommand(), a.mcpCommand())
	group("Test and maintain", a.checkCommand(), a.robotsCommand(), a.dbCommand())
	root.AddCommand(a.manCommand())
	return root
}

// tightenBuiltins makes cobra's own commands refuse an unknown word, as ours do.
// It must follow SetOut, which the completions take when they are made.
func tightenBuiltins(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Example = "  tiptoe help crawl"
			command.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case "completion":
			command.Example = "  source <(tiptoe completion bash)"
			command.RunE = func(*cobra.Command, []string) error {
				return usagef("completion needs one of bash, zsh, fish and powershell")
			}
		}
	}
}

// start fills in flags from the environment, and ends the checking of the command line.
func (a *app) start(command *cobra.Command, _ []string) (err error) {
	flags := command.Flags()
	a.dbFlagged = flags.Changed("db")
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "TIPTOE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := a.getenv(name); value != "" && !flag.Changed && err == nil && flag.Name != "help" && flag.Name != "version" {
			if err = setFromVariable(flags, flag, value); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	})
	err = cmp.Or(err, command.ValidateRequiredFlags(), rewordClash(command.ValidateFlagGroups()))
	if err == nil && a.dbPath == "" {
		err = usagef("--db needs a path")
	}
	a.started = err == nil
	return err
}

// setFromVariable takes the usual words for yes and no, where a flag needs no value.
func setFromVariable(flags *pflag.FlagSet, flag *pflag.Flag, value string) error {
	if flag.NoOptDefVal != "" {
		switch strings.ToLower(value) {
		case "1", "true", "yes", "on":
			value = flag.NoOptDefVal
		case "0", "false", "no", "off":
			if flag.Value.Type() != "bool" {
				return nil
			}
			value = "false"
		default:
			if flag.Value.Type() == "bool" {
				return fmt.Errorf("want true or false, not %q", value)
			}
		}
	}
	return flags.Set(flag.Name, value)
}

// rewordClash shortens cobra's account of flags that exclude each other.
func rewordClash(err error) error {
	_, names, _ := strings.Cut(fmt.Sprint(err), "; [")
	if names, ok := strings.CutSuffix(names, "] were all set"); ok {
		return fmt.Errorf("give only one of --%s", strings.ReplaceAll(names, " ", " and --"))
	}
	return err
}

// suggest writes a command line for the user to run next, on the same database.
func (a *app) suggest(words ...string) string {
	if a.dbPath != defaultDB && a.dbPath != a.getenv("TIPTOE_DB") {
		words = append(words, "--db", a.dbPath)
	}
	line := "tiptoe"
	for _, word := range words {
		line += " " + console.Quote(word)
	}
	return line
}

// takes accepts from least to most arguments, where a negative most is any number.
func takes(least, most int, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if cursor := command.Flags().Lookup("new"); cursor != nil && cursor.Changed && len(args) == most+1 {
			return usagef("to name a cursor, write --new=%s", args[most])
		}
		if len(args) < least || most >= 0 && len(args) > most {
			return usagef("%s takes %s, and was given %s", command.Name(), what, console.Count(len(args), "argument"))
		}
		return nil
	}
}
