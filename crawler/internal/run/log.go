package run

import (
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/storage"
)

// A Log is the record of one run. Change it only inside a commit, so that it
// always agrees with what is on disk.
type Log struct {
	storage.Run
	env *Env
}

// Start commits a run's start before its first request, so that the next
// process can tell if this one was killed.
func (e *Env) Start(ctx context.Context, command string) (*Log, error) {
	l := &Log{storage.Run{Command: command, Started: e.Now()}, e}
	if logger := e.Rules.Logger; logger != nil {
		logger.InfoContext(ctx, "run started", "command", command)
	}
	return l, e.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) { l.ID = tx.PutRun(l.Run) })
}

// save has the log written at the end of this commit.
func (l *Log) save(*storage.Tx) { l.env.Memory.logs[l] = true }

// Count adds one URL or feed to the run's tallies, or one.Count of them if that is set.
func (l *Log) Count(tx *storage.Tx, one storage.Tally) {
	count := max(one.Count, 1)
	one.Count = 0
	at := slices.IndexFunc(l.Tallies, func(t storage.Tally) bool { return t.Outcome == one.Outcome && t.Reason == one.Reason })
	if at < 0 {
		if one.Reason == "" {
			one.Example, one.Detail = "", ""
		}
		at, l.Tallies = len(l.Tallies), append(l.Tallies, one)
	}
	l.Tallies[at].Count += count
	l.save(tx)
}

// End commits a run's end, and returns the run with the error that ended it, if any.
func (l *Log) End(ctx context.Context, ending storage.Ending, cause error) (storage.Run, error) {
	if cause != nil {
		ending = storage.EndInterrupted
	}
	var ended storage.Run
	err := l.env.Writer.DoNow(context.WithoutCancel(ctx), func(tx *storage.Tx) {
		l.Ended, l.Ending = l.env.Now(), ending
		l.save(tx)
		ended = l.Run
	})
	if err != nil {
		return storage.Run{}, err
	}
	if logger := l.env.Rules.Logger; logger != nil {
		logger.InfoContext(ctx, "run ended", "command", l.Command, "ending", ending, "items", l.Items)
	}
	return ended, cause
}
