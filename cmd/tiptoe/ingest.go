package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) ingestCommand() *cobra.Command {
	var address string
	config := crawler.DefaultConfig()
	command := &cobra.Command{
		Use:     "ingest FILE --feed URL",
		Short:   "Store a saved feed document, with no network",
		Example: "  tiptoe ingest saved.xml --feed https://example.org/feed.xml",
		Args:    takes(1, 1, "one file, or - for standard input"),
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := service.CleanAddress(address); err != nil {
				return err
			}
			file, err := a.openSource(args[0])
			if err = cmp.Or(err, config.Validate()); err != nil {
				return usageError{err}
			}
			defer file.Close()
			return a.hold(command, func(svc *service.Service) error {
				return withCrawler(svc.DB, config, func(c *crawler.Crawler) error {
					result, err := c.Ingest(command.Context(), file, address)
					if err != nil {
						return fmt.Errorf("%s: %w", args[0], err)
					}
					display := &pollDisplay{app: a, headlines: pollHeadlines}
					if display.show(result); result.Feed.Reason != "" {
						return fmt.Errorf("%s: %s", args[0], cause(result.Feed.Reason, result.Feed.Detail))
					}
					return display.err
				})
			})
		},
	}
	command.Flags().StringVar(&address, "feed", "", "the `URL` of the feed that the document is of")
	command.Flags().BoolVar(&config.Strict, "strict", false, "refuse the feeds and items that would need repair")
	command.Flags().Var(sizeFlag{&config.MaxBody}, "max-body", "largest document, after decompression")
	_ = command.MarkFlagRequired("feed") // It was just defined.
	return command
}
