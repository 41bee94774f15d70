package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/blogroll"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
)

func (a *app) blogrollCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "blogroll [-i LIST] -o DEST",
		Short: "Write each blog's latest post, for a static site",
		Long: `Poll the feeds of a list, or else the subscriptions, and write each blog's latest
post as JSON, newest first. A blog whose feed fails keeps its entry, even with no
saved database. The format is that of lhasaRSS.

DEST is a path, github://OWNER/REPO/PATH, s3://BUCKET/KEY or a COS object's URL.`,
		Example: `  tiptoe blogroll -i friends.txt -o public/data.json --default-avatar /img/friend.png
  tiptoe blogroll -o s3://site/data.json --log-dir logs
  tiptoe blogroll --lhasa-env`,
		Args: takes(0, 0, "no arguments, but a list with -i"),
	}
	job := &blogrollJob{app: a, blogrollFlags: addBlogrollFlags(command)}
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := job.prepare(); err != nil {
			return err
		}
		ctx := command.Context()
		err := job.publish(command)
		if job.log == nil || ctx.Err() != nil {
			return err
		}
		if err != nil {
			job.lines = append(job.lines, "Error: "+err.Error())
		}
		if logErr := job.log.Append(ctx, time.Now(), job.lines); logErr != nil {
			return errors.Join(err, fmt.Errorf("cannot keep the log: %w", logErr))
		}
		return err
	}
	return command
}

// A blogrollJob is one run of the command.
type blogrollJob struct {
	*app
	*blogrollFlags
	// mapErr says why the avatar map could not be downloaded.
	mapErr error
	// lines are what the log is to say.
	lines []string
}

func (j *blogrollJob) note(line string) {
	j.lines = append(j.lines, line)
	j.console.Note("%s", line)
}

func (j *blogrollJob) warn(format string, args ...any) {
	j.lines = append(j.lines, "Warning: "+fmt.Sprintf(format, args...))
	j.console.Warn(format, args...)
}

func (j *blogrollJob) publish(command *cobra.Command) error {
	ctx := command.Context()
	output, err := blogroll.ReadOutput(ctx, j.dest)
	if err != nil {
		return err
	}
	j.options.Previous = output.Entries
	var roll *blogroll.Roll
	err = j.fetchFeeds(command, j.network, func(c service.Client) (err error) {
		roll, err = j.gather(ctx, c)
		return err
	})
	if err != nil {
		return err
	}
	for _, line := range roll.Summary() {
		j.note(line)
	}
	written, err := output.Replace(ctx, roll, time.Now())
	switch {
	case err != nil:
		return err
	case !written:
		j.note(fmt.Sprintf("Left %s as it is.", j.dest))
	case output.Damage != nil:
		j.warn("replaced %s, which was no blogroll: %v", j.dest, output.Damage)
	default:
		j.note(fmt.Sprintf("Wrote %s to %s.", console.Count(len(roll.Entries), "blog"), j.dest))
	}
	return cmp.Or(j.printBlogroll(roll.Entries), j.verdict(roll))
}

// gather does all that needs the database or the blogs' sites.
func (j *blogrollJob) gather(ctx context.Context, c service.Client) (*blogroll.Roll, error) {
	if err := j.readRemote(ctx, j.in, downloader(c, nil)); err != nil {
		return nil, err
	}
	if isURL(j.avatarMap) {
		data, err := downloader(c, nil)(ctx, j.avatarMap)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err == nil {
			err = j.takeAvatarMap(data)
		}
		if j.mapErr, j.options.MapUnavailable = err, err != nil; err != nil {
			j.warn("cannot read the avatar map, so blogs keep their names and avatars: %v", err)
		}
	}
	var err error
	if j.options.Addresses, err = j.blogAddresses(ctx, c); err != nil {
		return nil, err
	}

	var polled atomic.Int64
	var finished atomic.Bool
	defer j.console.Progress(func() []string {
		if finished.Load() {
			return []string{"looking for avatars"}
		}
		return []string{console.Count(polled.Load(), "feed") + " polled"}
	})()
	poll := service.Poll{Options: crawler.PollOptions{Only: j.in.subscriptions(), Force: j.options.Force}}
	summary, err := service.Run(ctx, c, poll, func(crawler.PollResult) { polled.Add(1) })
	if err != nil {
		return nil, err
	}
	if finished.Store(true); summary.NotDue > 0 {
		j.note(fmt.Sprintf("Not due yet, and taken as last polled: %s; --force polls them now.", console.Count(summary.NotDue, "feed")))
	}
	j.options.Now = time.Now()
	store := service.NewStore(ctx, c)
	return blogroll.Build(ctx, store, store, j.options)
}

// blogAddresses returns those of the list or, with none, of the subscriptions.
func (j *blogrollJob) blogAddresses(ctx context.Context, c service.Client) (addresses []string, _ error) {
	if j.in.given() {
		for _, entry := range j.in.entries {
			addresses = append(addresses, entry.URL)
		}
		return addresses, nil
	}
	for feed, err := range service.Each(ctx, c, service.Feeds{}) {
		if err != nil {
			return nil, err
		}
		if feed.Subscribed {
			addresses = append(addresses, cmp.Or(feed.Given, feed.URL))
		}
	}
	if len(addresses) == 0 {
		return nil, fmt.Errorf("there are no subscriptions; give a list with -i, or run `%s`", j.suggest("add", "URL"))
	}
	return addresses, nil
}

func (j *blogrollJob) verdict(roll *blogroll.Roll) error {
	failed := len(roll.Failed)
	switch {
	case failed > 0 && failed == roll.Tried:
		return fmt.Errorf("every feed failed; the first, %s: %s", roll.Failed[0].Feed, roll.Failed[0].Cause)
	case len(roll.Entries) == 0 && len(roll.Deferred) > 0:
		return fmt.Errorf("no feed could be asked for yet, so try later; the first, %s: %s", roll.Deferred[0].Feed, roll.Deferred[0].Cause)
	case j.failOnError && failed > 0:
		return fmt.Errorf("%s failed, and --fail-on-error is set; the first, %s: %s", console.Count(failed, "feed"), roll.Failed[0].Feed, roll.Failed[0].Cause)
	case j.failOnError && j.mapErr != nil:
		return fmt.Errorf("the avatar map failed, and --fail-on-error is set: %w", j.mapErr)
	}
	return nil
}

func (a *app) printBlogroll(entries []blogroll.Entry) error {
	return listing[blogroll.Entry, blogroll.Entry]{
		record:   func(entry blogroll.Entry) blogroll.Entry { return entry },
		headings: []string{"PUBLISHED", "BLOG", "TITLE"},
		row: func(entry blogroll.Entry) []string {
			return []string{dash(entry.Published), console.Shorten(entry.BlogName, 32), console.Shorten(entry.Title, 72)}
		},
		none: "No blog has a post to show.",
	}.print(a, func(yield func(blogroll.Entry, error) bool) {
		for _, entry := range entries {
			if !yield(entry, nil) {
				return
			}
		}
	})
}
