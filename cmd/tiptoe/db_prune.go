package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) pruneCommand() *cobra.Command {
	var before time.Time
	var yes bool
	command := &cobra.Command{
		Use:     "prune --older-than DURATION",
		Short:   "Delete old items and run logs",
		Long:    "Delete the items whose date is older, with their revisions and thumbnails, and old\nrun logs. Starred items are kept. Feeds remember the items, so they do not come back.",
		Example: "  tiptoe db prune --older-than 90d --yes && tiptoe db compact",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.requireDB(); err != nil {
				return err
			}
			return a.hold(command, func(svc *service.Service) error { return a.prune(command.Context(), svc, before, yes) })
		},
	}
	command.Flags().Var(sinceFlag{&before}, "older-than", "the age, or the date, from which items are kept")
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	_ = command.MarkFlagRequired("older-than") // It was just defined.
	return command
}

func (a *app) prune(ctx context.Context, c service.Client, before time.Time, yes bool) error {
	type record struct {
		Items int `json:"items"`
		Runs  int `json:"runs"`
	}
	describe := func(p storage.Pruned) string {
		return fmt.Sprintf("%s and %s from before %s", console.Count(p.Items, "item"), console.Count(p.Runs, "run log"), console.When(before))
	}
	expired, err := service.Get(ctx, c, service.Prunable{Before: before})
	if err != nil {
		return err
	}
	if !yes && expired != (storage.Pruned{}) {
		if !a.interactive {
			return usagef("this would delete %s; add --yes to do so", describe(expired))
		}
		if !a.confirm("Delete " + describe(expired) + "?") {
			return errors.New("nothing was deleted")
		}
	}
	pruned, err := service.Apply(ctx, c, service.Prune{Before: before})
	if err != nil {
		return err
	}
	return a.result(record(pruned), "Deleted %s.", describe(pruned))
}

func (a *app) confirm(question string) bool {
	fmt.Fprint(a.stderr, question, " [y/N] ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
