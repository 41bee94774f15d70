package blogroll

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/upload"
)

const (
	logNameLayout = time.DateOnly + ".log"
	// logLineWidth bounds what a server's message can add to a log.
	logLineWidth = 1000
)

// Summary returns the lines that say how the polls went: the totals, and then
// the problems by kind.
func (r *Roll) Summary() []string {
	lines := []string{fmt.Sprintf("%s tried, %s succeeded.", console.Count(r.Tried, "feed"), console.Number(r.Succeeded))}
	for _, kind := range []struct {
		heading  string
		problems []Problem
	}{
		{"failed", r.Failed},
		{"deferred", r.Deferred},
		{"empty", r.Empty},
		{"with no avatar", r.NoAvatar},
		{"with a broken avatar", r.BrokenAvatar},
	} {
		if len(kind.problems) > 0 {
			lines = append(lines, fmt.Sprintf("%s %s:", console.Count(len(kind.problems), "feed"), kind.heading))
		}
		for _, problem := range kind.problems {
			line := "- " + problem.Feed
			if problem.Cause != "" {
				line += " (" + problem.Cause + ")"
			}
			lines = append(lines, console.Line(line))
		}
	}
	return lines
}

// A Log is a folder with a file for each day.
type Log struct {
	Folder upload.Destination
	// Days is how many days' files are kept, besides today's.
	Days int
}

// Append adds lines to the file of now's day, in now's zone, and deletes the
// files that are too old.
func (l Log) Append(ctx context.Context, now time.Time, lines []string) error {
	var text bytes.Buffer
	for _, line := range lines {
		fmt.Fprintf(&text, "[%s] %s\n", now.Format(time.DateTime), console.Shorten(console.Line(line), logLineWidth))
	}
	file, err := l.Folder.Join(now.Format(logNameLayout))
	if err != nil {
		return err
	}
	if err := file.Append(ctx, text.Bytes()); err != nil {
		return err
	}
	return l.deleteOld(ctx, now)
}

func (l Log) deleteOld(ctx context.Context, now time.Time) error {
	names, err := l.Folder.List(ctx)
	if err != nil {
		return err
	}
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	for _, name := range names {
		day, err := time.Parse(logNameLayout, name)
		if isLog := err == nil; !isLog || int(today.Sub(day)/(24*time.Hour)) <= l.Days {
			continue
		}
		file, err := l.Folder.Join(name)
		if err == nil {
			err = file.Delete(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
