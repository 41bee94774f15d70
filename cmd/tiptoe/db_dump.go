package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) dumpCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "dump [BUCKET]",
		Short:   "Print the keys and decoded records as JSON Lines",
		Long:    "Print the keys and decoded records of one bucket, or of all, as JSON Lines.\nKeys are in hex. Passwords and other secrets are left out.",
		Example: "  tiptoe db dump hosts\n  tiptoe db dump urls | grep -F '\"https://example.org/\"'",
		Args:    takes(0, 1, "at most one bucket"),
		RunE: a.inspect(func(ctx context.Context, c service.Client, args []string) error {
			buckets, err := service.Get(ctx, c, service.Buckets{})
			if err != nil {
				return err
			}
			if len(args) > 0 {
				if !slices.Contains(buckets, args[0]) {
					return usagef("%s has no bucket %q; it has %s", a.dbPath, args[0], strings.Join(buckets, ", "))
				}
				buckets = args
			}
			out := bufio.NewWriterSize(a.console, 64<<10)
			return cmp.Or(dump(ctx, c, buckets, out), out.Flush())
		}),
	}
}

func dump(ctx context.Context, c service.Client, buckets []string, out *bufio.Writer) error {
	type record struct {
		Bucket  string          `json:"bucket"`
		Key     string          `json:"key"`
		KeyText *string         `json:"key_text"`
		Value   json.RawMessage `json:"value"`
		Problem *string         `json:"problem"`
	}
	encoder := report.NewEncoder(out)
	for _, bucket := range buckets {
		for row, err := range service.Each(ctx, c, service.Dump{Bucket: bucket}) {
			if err == nil {
				err = encoder.Encode(record{bucket, hex.EncodeToString(row.Key), report.Null(row.KeyText), row.Value, report.Null(row.Problem)})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
