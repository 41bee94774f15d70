package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "why URL",
		Short:   "Say what became of a URL, why, and which links led there",
		Example: "  tiptoe why https://example.org/drafts/",
		Args:    takes(1, 1, "one URL"),
		RunE:    a.inspect(a.why),
	}
}

func (a *app) why(ctx context.Context, c service.Client, args []string) error {
	why, err := service.Get(ctx, c, service.Why{URL: args[0]})
	if errors.Is(err, storage.ErrNotFound) {
		return fmt.Errorf("%w: no page that was fetched links to it; `%s` lists the URLs that were met", err, a.suggest("urls"))
	} else if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(report.OfWhy(why.Path, why.LinkedFrom, why.Links))
	}
	u := why.Path[len(why.Path)-1]
	fields := [][2]string{{"URL", u.URL}, {"State", string(u.State) + meaningOf(u.State)}, {"Reason", string(u.Reason)}, {"Detail", u.Detail}}
	if !u.FetchedAt.IsZero() {
		fetched := console.When(u.FetchedAt)
		if u.Status != 0 {
			fetched += ", HTTP " + strconv.Itoa(u.Status)
		}
		if u.Attempts > 1 {
			fetched += fmt.Sprintf(", after %d attempts", u.Attempts)
		}
		fields = append(fields, [2]string{"Fetched", fetched})
	}
	fields = append(fields, [2]string{"Path", why.Path[0].URL})
	for i, step := range why.Path[1:] {
		line := strings.Repeat("  ", min(i, 10)) + "└ " + step.URL
		if step.Redirected {
			line += " (by redirect)"
		}
		fields = append(fields, [2]string{"", line})
	}
	if count := console.Count(why.LinkedFrom, "page"); why.LinkedFrom > 0 {
		if why.LinkedFrom > len(why.Links) {
			count += "; `" + a.suggest("links", "--to", u.URL) + "` lists all"
		}
		fields = append(fields, [2]string{"Linked from", count})
	}
	for _, link := range why.Links {
		fields = append(fields, [2]string{"", link.From})
	}
	return a.printFields(fields...)
}

func meaningOf(state storage.State) string {
	switch state {
	case storage.StateQueued:
		return " (waiting for its turn, or for the next run)"
	case storage.StateSkipped:
		return " (never requested)"
	case storage.StateRejected:
		return " (answered, but not kept)"
	case storage.StateFailed:
		return " (the next run tries again)"
	}
	return ""
}
