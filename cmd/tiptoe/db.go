package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) dbCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "db",
		Short:   "Verify, back up, compact, prune, merge or dump the database",
		Example: "  tiptoe db verify\n  tiptoe db backup copy.db",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usagef("db needs one of verify, backup, compact, prune, merge and dump")
		},
	}
	command.AddCommand(a.verifyCommand(), a.backupCommand(), a.compactCommand(), a.pruneCommand(), a.mergeCommand(), a.dumpCommand())
	return command
}

// result prints a command's one result: the record under --json, else the sentence.
func (a *app) result(record any, format string, args ...any) error {
	if a.json {
		return a.printJSON(record)
	}
	return a.printText(fmt.Sprintf(format, args...))
}

func (a *app) verifyCommand() *cobra.Command {
	type record struct {
		OK       bool     `json:"ok"`
		Records  int64    `json:"records"`
		Bodies   int64    `json:"bodies"`
		Problems []string `json:"problems"`
	}
	return &cobra.Command{
		Use:     "verify",
		Short:   "Check the structure, the indexes and every checksum",
		Example: "  tiptoe db verify",
		Args:    takes(0, 0, "no arguments"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, _ []string) error {
			v, err := service.Get(ctx, c, service.Verify{})
			if err != nil {
				return err
			}
			found := record{len(v.Problems) == 0, v.Records, v.Bodies, report.List(v.Problems)}
			if found.OK {
				return a.result(found, "%s is sound: %s, of which %s are bodies.", a.dbPath, console.Count(v.Records, "record"), console.Number(v.Bodies))
			}
			return errors.Join(a.result(found, "%s", strings.Join(v.Problems, "\n")), fmt.Errorf("database %s: %w", a.dbPath, storage.ErrDamaged))
		}),
	}
}

func (a *app) backupCommand() *cobra.Command {
	type record struct {
		File  string `json:"file"`
		Bytes int64  `json:"bytes"`
	}
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write a consistent copy, even while a crawl or server runs",
		Example: "  tiptoe db backup tiptoe-monday.db",
		Args:    takes(1, 1, "the file to write"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, args []string) error {
			if sameFile(args[0], a.dbPath) {
				return usagef("%s is the database itself", args[0])
			}
			size, err := service.Backup(ctx, c, args[0])
			if err != nil {
				return err
			}
			return a.result(record{args[0], size}, "Copied %s to %s (%s).", a.dbPath, args[0], console.Size(size))
		}),
	}
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (a *app) compactCommand() *cobra.Command {
	type record struct {
		Before int64 `json:"bytes_before"`
		After  int64 `json:"bytes_after"`
	}
	return &cobra.Command{
		Use:     "compact",
		Short:   "Give the file's free space back",
		Example: "  tiptoe db compact",
		Args:    takes(0, 0, "no arguments"),
		RunE: func(command *cobra.Command, _ []string) error {
			if err := a.requireDB(); err != nil {
				return err
			}
			if err := a.holdAndClose(command.Context()); err != nil { // To name the holder, if there is one.
				return err
			}
			before, after, err := storage.Compact(command.Context(), a.dbPath)
			if err != nil {
				return err
			}
			return a.result(record{before, after}, "Compacted %s from %s to %s.", a.dbPath, console.Size(before), console.Size(after))
		},
	}
}

func (a *app) mergeCommand() *cobra.Command {
	type record struct {
		Feeds int `json:"feeds"`
		Items int `json:"items"`
		Pages int `json:"pages"`
	}
	return &cobra.Command{
		Use:     "merge OTHER",
		Short:   "Add another database's feeds, items and pages",
		Long:    "Add another database's feeds, items and pages. Where both have a thing, the later\nfetch wins. Merging the same file twice adds nothing.",
		Example: "  tiptoe db merge /dev/shm/tiptoe.db",
		Args:    takes(1, 1, "the other database"),
		RunE: func(command *cobra.Command, args []string) error {
			if sameFile(args[0], a.dbPath) {
				return usagef("%s is the database itself", args[0])
			}
			other, err := storage.OpenReadOnly(args[0])
			if errors.Is(err, storage.ErrLocked) {
				return fmt.Errorf("%w; merge a copy made with `tiptoe db backup`", err)
			} else if err != nil {
				return err
			}
			defer other.Close()
			return a.hold(command, func(svc *service.Service) error {
				m, err := svc.DB.Merge(command.Context(), other)
				if err != nil {
					return err
				}
				if m.RulesLeft > 0 {
					a.console.Warn("%s of %s could not be merged; `tiptoe rules --db %[2]s` lists them", console.Count(m.RulesLeft, "rule"), args[0])
				}
				return a.result(record{m.Feeds, m.Items, m.Pages}, "Merged %s, %s and %s from %s.", console.Count(m.Feeds, "feed"), console.Count(m.Items, "item"), console.Count(m.Pages, "page"), args[0])
			})
		},
	}
}
