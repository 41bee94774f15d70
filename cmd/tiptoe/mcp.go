package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/mcp"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) mcpCommand() *cobra.Command {
	var allowWrite bool
	command := &cobra.Command{
		Use:   "mcp",
		Short: "Serve an agent by the Model Context Protocol, over stdio",
		Long: `Serve an agent by the Model Context Protocol, on standard input and output. Its
tools are search, show, items, feeds, why and links. It holds the database only
during a call, so polls and crawls go on beside it. ` + "`tiptoe serve`" + ` has them at
/mcp.`,
		Example: "  tiptoe mcp --db /home/me/tiptoe.db\n  tiptoe mcp --allow-write",
		Args:    takes(0, 0, "no arguments"),
	}
	command.Flags().BoolVar(&allowWrite, "allow-write", false, "also offer the tools add and crawl, for public addresses")
	network := addNetworkFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		settings, err := network.config()
		if err != nil {
			return err
		}
		config := mcp.Config{Service: a.client()}
		if allowWrite {
			config.Writes = &mcp.Writes{Crawler: settings, Network: network.settings(), Fetch: func(ctx context.Context, use func(service.Client) error) error {
				return control.Fetch(ctx, a.dbPath, control.Options{Command: "mcp", Config: settings, Log: a.console}, use)
			}}
		}
		if a.interactive {
			a.console.Note("Waiting for an agent on standard input. Put this command in your agent's settings; Ctrl-C ends it.")
		}
		return mcp.Serve(command.Context(), config, a.stdin, a.console)
	}
	return command
}
