package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/politeness"
)

func (a *app) robotsCommand() *cobra.Command {
	var agent string
	command := &cobra.Command{
		Use:     "robots FILE|-|URL URL",
		Short:   "Say whether a robots.txt allows a URL",
		Example: "  tiptoe robots robots.txt https://example.org/private/\n  tiptoe robots https://example.org/robots.txt /search --agent otherbot",
		Args:    takes(2, 2, "a robots.txt and a URL"),
	}
	command.Flags().StringVar(&agent, "agent", "", "the `TOKEN` whose rules apply (default the user agent's)")
	network := addNetworkFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		config, err := network.config()
		if err != nil {
			return err
		}
		address := args[1]
		if strings.HasPrefix(address, "/") {
			address = "https://site.invalid" + address
		}
		if address, err = service.CleanAddress(address); err != nil {
			return err
		}
		body, err := a.readRobots(command, config, args[0])
		refused, _ := errors.AsType[*crawler.RefusedError](err)
		switch {
		case refused == nil && err != nil:
			return err
		case refused != nil && (refused.Reason != filters.HTTPStatus || politeness.IsFailure(refused.Status)):
			return a.printVerdict(politeness.Verdict{}, "robots.txt is unreachable: "+refused.Detail)
		case refused != nil:
			return a.printVerdict(politeness.Verdict{Allowed: true}, "there is no robots.txt: "+refused.Detail)
		}
		override(!command.Flags().Changed("agent"), &agent, config.UserAgent)
		return a.printVerdict(politeness.ParseRobots(body, politeness.ProductToken(agent)).Check(filters.RequestTarget(address)), "")
	}
	return command
}

func (a *app) readRobots(command *cobra.Command, config crawler.Config, source string) (body []byte, err error) {
	if isFile(source) {
		if body, err = a.readSource(source, politeness.MaxRobotsSize+1); err != nil {
			return nil, usageError{err}
		}
		return body, nil
	}
	address, err := service.CleanAddress(source)
	if err != nil {
		return nil, err
	}
	if filters.RequestTarget(address) == "/" {
		address += "robots.txt"
	}
	err = withCrawler(nil, config, func(c *crawler.Crawler) (err error) {
		body, err = c.Download(command.Context(), address)
		return err
	})
	return body, err
}

func (a *app) printVerdict(v politeness.Verdict, detail string) error {
	if a.json {
		return a.printJSON(struct {
			Allowed bool    `json:"allowed"`
			Rule    *string `json:"rule"`
			Line    *int    `json:"line"`
			Detail  *string `json:"detail"`
		}{v.Allowed, report.Null(v.Rule), report.Null(v.Line), report.Null(detail)})
	}
	answer := "no"
	if v.Allowed {
		answer = "yes"
	}
	if v.Rule != "" {
		detail = fmt.Sprintf("line %d, %s", v.Line, v.Rule)
	} else if detail == "" {
		detail = "no rule matches"
	}
	_, err := fmt.Fprintf(a.console, "%s: %s\n", answer, console.Line(detail))
	return err
}
