package blogroll

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/upload"
	"github.com/tiptoe/tiptoe/storage"
)

// A Source is a database with a crawler.
type Source interface {
	Store
	IconFinder
	Feeds(context.Context) iter.Seq2[storage.Feed, error]
	Poll(context.Context, crawler.PollOptions) (crawler.PollSummary, error)
	Download(ctx context.Context, address string) ([]byte, error)
}

// A Gather polls the blogs of a list or, if it is empty, the subscriptions.
type Gather func(source Source, list []crawler.Subscription) error

// A Job is one run: it polls the blogs, replaces the output, and keeps the log.
type Job struct {
	Options Options
	Dest    upload.Destination
	// Log is nil if none is kept.
	Log *Log
	// AvatarMapURL, if set, is where to download Options.AvatarMap.
	AvatarMapURL string
	FailOnError  bool
	Console      *console.Console

	// mapErr says why the avatar map could not be downloaded.
	mapErr error
	// lines are what the log is to say.
	lines []string
}

// Run runs the job. withSource must call its argument once, and need hold the database only for that long.
// The roll is nil if the job failed before the output was written or found to be up to date.
func (j *Job) Run(ctx context.Context, withSource func(Gather) error) (*Roll, error) {
	roll, err := j.publish(ctx, withSource)
	if j.Log == nil || ctx.Err() != nil {
		return roll, err
	}
	if err != nil {
		j.lines = append(j.lines, "Error: "+err.Error())
	}
	if logErr := j.Log.Append(ctx, time.Now(), j.lines); logErr != nil {
		err = errors.Join(err, fmt.Errorf("cannot keep the log: %w", logErr))
	}
	return roll, err
}

// SetAvatarMap reads the JSON of an avatar map.
func (j *Job) SetAvatarMap(data []byte) (err error) {
	var warnings []string
	j.Options.AvatarMap, warnings, err = ParseAvatarMap(data)
	for _, warning := range warnings {
		j.warn("avatar map: %s", warning)
	}
	return err
}

func (j *Job) note(format string, args ...any) {
	j.lines = append(j.lines, fmt.Sprintf(format, args...))
	j.Console.Note(format, args...)
}

func (j *Job) warn(format string, args ...any) {
	j.lines = append(j.lines, "Warning: "+fmt.Sprintf(format, args...))
	j.Console.Warn(format, args...)
}

func (j *Job) publish(ctx context.Context, withSource func(Gather) error) (roll *Roll, _ error) {
	output, err := ReadOutput(ctx, j.Dest)
	if err != nil {
		return nil, err
	}
	j.Options.Previous = output.Entries
	err = withSource(func(source Source, list []crawler.Subscription) (err error) {
		roll, err = j.gather(ctx, source, list)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, line := range roll.Summary() {
		j.note("%s", line)
	}
	switch written, err := output.Replace(ctx, roll, time.Now()); {
	case err != nil:
		return nil, err
	case !written:
		j.note("Left %s as it is.", j.Dest)
	case output.Damage != nil:
		j.warn("replaced %s, which was no blogroll: %v", j.Dest, output.Damage)
	default:
		j.note("Wrote %s to %s.", console.Count(len(roll.Entries), "blog"), j.Dest)
	}
	return roll, j.verdict(roll)
}

// gather does all that needs the database or the blogs' sites.
func (j *Job) gather(ctx context.Context, source Source, list []crawler.Subscription) (_ *Roll, err error) {
	if j.AvatarMapURL != "" {
		data, err := source.Download(ctx, j.AvatarMapURL)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err == nil {
			err = j.SetAvatarMap(data)
		}
		if err != nil {
			j.mapErr, j.Options.MapUnavailable = err, true
			j.warn("cannot read the avatar map, so blogs keep their names and avatars: %v", err)
		}
	}
	if j.Options.Addresses, err = addressesOf(ctx, source, list); err != nil {
		return nil, err
	}
	var polled atomic.Int64
	stop := j.Console.Progress(func() []string { return []string{console.Count(polled.Load(), "feed") + " polled"} })
	summary, err := source.Poll(ctx, crawler.PollOptions{Only: list, Force: j.Options.Force, OnFeed: func(crawler.PollResult) { polled.Add(1) }})
	stop()
	if err != nil {
		return nil, err
	}
	if summary.NotDue > 0 {
		j.note("Not due yet, and taken as last polled: %s; --force polls them now.", console.Count(summary.NotDue, "feed"))
	}
	defer j.Console.Progress(func() []string { return []string{"looking for avatars"} })()
	j.Options.Now = time.Now()
	return Build(ctx, source, source, j.Options)
}

// addressesOf returns those of the list, without their logins, or else those of the subscriptions.
func addressesOf(ctx context.Context, source Source, list []crawler.Subscription) (addresses []string, _ error) {
	for _, blog := range list {
		address, _, err := filters.ParseAddress(blog.URL)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, address)
	}
	if len(list) > 0 {
		return addresses, nil
	}
	for feed, err := range source.Feeds(ctx) {
		if err != nil {
			return nil, err
		}
		if feed.Subscribed {
			addresses = append(addresses, cmp.Or(feed.Given, feed.URL))
		}
	}
	if len(addresses) == 0 {
		return nil, errors.New("there are no subscriptions; give a list with -i, or run `tiptoe add URL`")
	}
	return addresses, nil
}

func (j *Job) verdict(roll *Roll) error {
	failed := len(roll.Failed)
	switch {
	case failed > 0 && failed == roll.Tried:
		return fmt.Errorf("every feed failed; the first, %s: %s", roll.Failed[0].Feed, roll.Failed[0].Cause)
	case len(roll.Entries) == 0 && len(roll.Deferred) > 0:
		return fmt.Errorf("no feed could be asked for yet, so try later; the first, %s: %s", roll.Deferred[0].Feed, roll.Deferred[0].Cause)
	case j.FailOnError && failed > 0:
		return fmt.Errorf("%s failed, and --fail-on-error is set; the first, %s: %s", console.Count(failed, "feed"), roll.Failed[0].Feed, roll.Failed[0].Cause)
	case j.FailOnError && j.mapErr != nil:
		return fmt.Errorf("the avatar map failed, and --fail-on-error is set: %w", j.mapErr)
	}
	return nil
}
