package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) markCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "mark read|unread|starred|unstarred SEQ...",
		Short:     "Mark items as read or starred, or take the mark away",
		Long:      "Mark items, by the seq that `tiptoe items` shows. Pruning keeps starred items.",
		Example:   "  tiptoe mark read 12 13\n  tiptoe mark starred 12 && tiptoe items --starred",
		ValidArgs: []string{"read", "unread", "starred", "unstarred"},
		Args:      takes(2, -1, "a mark and the seqs of items"),
		RunE:      a.inspect(a.mark),
	}
}

func (a *app) mark(ctx context.Context, c service.Client, args []string) error {
	var mark service.Mark
	if err := choice(&mark.Mark, storage.Marks()...).Set(args[0]); err != nil {
		return usagef("unknown mark %q: %w", args[0], err)
	}
	for _, typed := range args[1:] {
		seq, err := strconv.ParseUint(typed, 10, 64)
		if err != nil {
			return usagef("%q is not the seq of an item; `%s` shows them", typed, a.suggest("items"))
		}
		mark.Seqs = append(mark.Seqs, seq)
	}
	slices.Sort(mark.Seqs)
	mark.Seqs = slices.Compact(mark.Seqs)
	unknown, err := service.Apply(ctx, c, mark)
	if err != nil {
		return err
	}
	a.console.Note("Marked %s as %s.", console.Count(len(mark.Seqs)-len(unknown), "item"), mark.Mark)
	if len(unknown) > 0 {
		return fmt.Errorf("no item has the seq %s; it may have been pruned", strings.ReplaceAll(strings.Trim(fmt.Sprint(unknown), "[]"), " ", " or "))
	}
	return nil
}
