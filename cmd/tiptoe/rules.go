package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) rulesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "rules",
		Short: "List, add and remove rules, which mark new items or send them",
		Example: `  tiptoe rules add quiet --match 'title:sponsored' --mark read
  tiptoe rules add releases --tag go --webhook https://ntfy.example.org/go --format ntfy
  tiptoe rules`,
		Args: takes(0, 0, "no arguments, or add or remove"),
		RunE: a.inspect(a.listRules),
	}
	command.AddCommand(a.addRuleCommand(), &cobra.Command{
		Use:     "remove NAME",
		Short:   "Delete a rule, and what it has not delivered",
		Example: "  tiptoe rules remove quiet",
		Args:    takes(1, 1, "the name of a rule"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, args []string) error {
			rule, err := service.Apply(ctx, c, service.RemoveRule{Name: args[0]})
			if err == nil && rule.Pending > 0 {
				a.console.Note("Removed the rule %q, with %s that it had not delivered.", rule.Name, console.Count(rule.Pending, "item"))
			} else if err == nil {
				a.console.Note("Removed the rule %q.", rule.Name)
			}
			return err
		}),
	})
	return command
}

func (a *app) addRuleCommand() *cobra.Command {
	var rule service.AddRule
	command := &cobra.Command{
		Use:     "add NAME",
		Short:   "Add a rule for the items that arrive from now on",
		Example: "  tiptoe rules add pears --match 'pear OR quince' --mark starred",
		Args:    takes(1, 1, "a name for the rule"),
	}
	flags := command.Flags()
	flags.StringVar(&rule.Match, "match", "", "only the items that a search for `QUERY` would find")
	flags.StringVar(&rule.Feed, "feed", "", "only the items of the feed at `URL`")
	flags.StringVar(&rule.Tag, "tag", "", "only the items of feeds with this `TAG`")
	flags.StringVar((*string)(&rule.Mark), "mark", "", "give them this `MARK`: read or starred")
	flags.StringVar(&rule.Webhook.URL, "webhook", "", "post them to this `URL`; TIPTOE_WEBHOOK keeps it out of the process list")
	flags.StringVar(&rule.Webhook.Secret, "secret", "", "sign each post with this `SECRET`, as Standard Webhooks says")
	flags.StringVar(&rule.Webhook.Format, "format", "", "the `FORMAT` of a post: json (the default), ntfy, slack or discord")
	command.RunE = func(command *cobra.Command, args []string) error {
		rule.Name = args[0]
		if err := cmp.Or(checkMatch(command, rule.Match), rule.Check()); err != nil {
			return err
		}
		// A rule may come before the first subscription.
		if a.requireDB() != nil && rule.Feed == "" {
			if err := a.holdAndClose(command.Context()); err != nil {
				return err
			}
		}
		added, err := service.Apply(command.Context(), a.client(), rule)
		if err != nil {
			return a.orUnknownFeed(err)
		}
		if a.json {
			return a.printJSON(report.OfRule(added))
		}
		a.console.Note("Added the rule %q. It acts on the items that arrive from now on.", added.Name)
		return nil
	}
	return command
}

func (a *app) listRules(ctx context.Context, c service.Client, _ []string) error {
	rules, err := service.Get(ctx, c, service.Rules{})
	if err != nil {
		return err
	}
	return listing[storage.Rule, report.Rule]{
		record:   report.OfRule,
		headings: []string{"NAME", "SELECTS", "ACTION", "MATCHED", "LAST RESULT"},
		row: func(r storage.Rule) []string {
			result := "-"
			if r.LastError != "" {
				result = fmt.Sprintf("failed: %s; %s waiting", r.LastError, console.Count(r.Pending, "item"))
			} else if !r.LastRun.IsZero() {
				result = "ok, " + console.When(r.LastRun)
			}
			selects := cmp.Or(describe("", r.Match, "feed ", r.Feed, "#", r.Tag), "all items")
			return []string{r.Name, selects, describe("mark ", string(r.Mark), "post ", r.Webhook.Format), console.Number(r.Matched), result}
		},
		none: "There are no rules; `" + a.suggest("rules", "add", "--help") + "` shows how to make one.",
	}.print(a, service.Rows(rules))
}

// describe joins pairs of a prefix and a value, leaving out those whose value is empty.
func describe(pairs ...string) string {
	var parts []string
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			parts = append(parts, pairs[i]+pairs[i+1])
		}
	}
	return strings.Join(parts, ", ")
}
