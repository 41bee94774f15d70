package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/textdiff"
	"github.com/tiptoe/tiptoe/storage"
)

// showDiff prints the last change to a page or an item.
func (a *app) showDiff(ctx context.Context, c service.Client, typed string) error {
	v, err := service.Get(ctx, c, service.Versions{URL: typed})
	if errors.Is(err, storage.ErrNotFound) {
		address, _ := service.CleanAddress(typed) // Versions has accepted it.
		return fmt.Errorf("no page or item is stored for %s; `%s` says why", address, a.suggest("why", address))
	} else if err != nil {
		return err
	}
	label := func(at time.Time) string {
		if at.IsZero() {
			return v.URL
		}
		return v.URL + "\t" + at.UTC().Format(time.RFC3339)
	}
	diff := textdiff.Unified(label(v.BeforeAt), label(v.AfterAt), v.Before, v.After)
	switch {
	case a.json:
		return a.printJSON(report.Diff{URL: v.URL, Before: report.Time(v.BeforeAt), After: report.Time(v.AfterAt), Diff: report.Null(diff)})
	case !v.Changed:
		a.console.Note("%s has not changed since it was first stored.", v.URL)
	case diff == "":
		a.console.Note("The text of %s is the same: only its links or pictures changed.", v.URL)
	default:
		return a.printText(strings.TrimSuffix(diff, "\n"))
	}
	return nil
}
