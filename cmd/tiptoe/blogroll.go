package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/internal/blogroll"
	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/upload"
)

type blogrollFlags struct {
	job                       blogroll.Job
	in                        *addresses
	output, avatarMap, logDir string
	logDays                   int
	lhasaEnv                  bool
}

func (a *app) blogrollCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "blogroll [-i LIST] -o DEST",
		Short: "Write each blog's latest post, for a static site",
		Long: `Poll the feeds of a list, or else the subscriptions, and write each blog's
latest post as JSON, newest first. A blog whose feed fails keeps its entry, even
with no saved database. The format is that of lhasaRSS.

DEST is a path, github://OWNER/REPO/PATH, s3://BUCKET/KEY or a COS object's URL.`,
		Example: `  tiptoe blogroll -i friends.txt -o public/data.json --default-avatar /img/friend.png
  tiptoe blogroll -o s3://site/data.json --log-dir logs
  tiptoe blogroll --lhasa-env`,
		Args: takes(0, 0, "no arguments, but a list with -i"),
	}
	f := &blogrollFlags{job: blogroll.Job{Console: a.console}, in: addListFlag(command), logDays: 7}
	flags, options := command.Flags(), &f.job.Options
	flags.StringVarP(&f.output, "output", "o", "", "the `DEST` of the JSON file")
	flags.BoolVar(&options.Force, "force", false, "ignore the schedule of feeds and avatars, but never robots.txt or a pause")
	flags.StringVar(&options.DateFormat, "date-format", blogroll.DefaultDateFormat, "the Go `LAYOUT` of a post's date, such as 'Jan 02, 2006'")
	flags.StringVar(&options.DefaultAvatar, "default-avatar", "", "the avatar's `URL` for a blog with none that loads")
	flags.StringVar(&f.avatarMap, "avatar-map", "", "a JSON `FILE` or URL that overrides avatars and names, by host")
	flags.StringVar(&f.logDir, "log-dir", "", "append an account of the run to the day's log in this `DEST`")
	flags.Var(countFlag{&f.logDays}, "log-days", "delete the logs that are more days old than this")
	flags.BoolVar(&f.lhasaEnv, "lhasa-env", false, "take the settings that no flag gives from lhasaRSS's environment variables")
	addFailFlag(command, &f.job.FailOnError)
	network := addNetworkFlags(command)
	network.addScheduleFlags(command)

	command.RunE = func(command *cobra.Command, _ []string) error {
		if _, err := network.config(); err != nil {
			return err
		}
		if err := f.check(a); err != nil {
			return err
		}
		ctx := command.Context()
		roll, err := f.job.Run(ctx, func(gather blogroll.Gather) error {
			return a.fetchFeeds(command, network, func(c service.Client) error {
				store := service.NewStore(ctx, c)
				if err := a.readRemote(ctx, f.in, store.Download); err != nil {
					return err
				}
				if f.in.given() && len(f.in.entries) == 0 {
					return errors.New("the list holds no feeds")
				}
				return gather(store, f.in.subscriptions())
			})
		})
		if roll == nil {
			return err
		}
		return cmp.Or(err, listing[blogroll.Entry, blogroll.Entry]{
			record:   func(entry blogroll.Entry) blogroll.Entry { return entry },
			headings: []string{"PUBLISHED", "BLOG", "TITLE"},
			row: func(entry blogroll.Entry) []string {
				return []string{dash(entry.Published), console.Shorten(entry.BlogName, 32), console.Shorten(entry.Title, 72)}
			},
			none: "No blog has a post to show.",
		}.print(a, service.Rows(roll.Entries)))
	}
	return command
}

// check fills in the job. It needs no network, so that wrong usage is refused before anything is created.
func (f *blogrollFlags) check(a *app) (err error) {
	getenv := a.getenv
	if f.lhasaEnv {
		env := blogroll.LhasaEnv(getenv)
		if err := f.takeLhasaEnv(env); err != nil {
			return usagef("--lhasa-env: %w", err)
		}
		getenv = env.Getenv
	}
	if f.output == "" || f.output == "-" {
		return usagef("give the file to write with -o DEST; --json also prints its entries")
	}
	if err := blogroll.CheckDateFormat(f.job.Options.DateFormat); err != nil {
		return usagef("--date-format: %w", err)
	}
	if f.job.Dest, err = upload.Open(f.output, getenv); err != nil {
		return usageError{err}
	}
	if err := a.spareInputs(f.output, append([]string{f.avatarMap}, f.in.sources...)...); err != nil {
		return err
	}
	if f.logDir != "" {
		f.job.Log = &blogroll.Log{Days: f.logDays}
		if f.job.Log.Folder, err = upload.Open(f.logDir, getenv); err != nil {
			return usagef("--log-dir: %w", err)
		}
	}
	if err := f.takeAvatarMap(a); err != nil {
		return usagef("--avatar-map: %w", err)
	}
	if err := a.requireDB(); err != nil && !f.in.given() {
		return fmt.Errorf("no list was given with -i, and %w", err)
	}
	return a.readLocal(f.in, nil)
}

// takeLhasaEnv fills in the settings that no flag gave.
func (f *blogrollFlags) takeLhasaEnv(env blogroll.LhasaEnv) (err error) {
	f.job.Options.DefaultAvatar = cmp.Or(f.job.Options.DefaultAvatar, env.DefaultAvatar())
	f.avatarMap = cmp.Or(f.avatarMap, env.AvatarMap())
	if !f.in.given() {
		list, err := env.List()
		if err != nil {
			return err
		}
		f.in.sources = []string{list}
	}
	if f.output == "" {
		if f.output, err = env.Output(); err != nil {
			return err
		}
	}
	if f.logDir == "" {
		// With the output elsewhere, a job need not have a repository.
		if f.logDir, err = env.LogDir(); err != nil {
			f.job.Console.Warn("no log is kept: %v", err)
		}
	}
	return nil
}

func (f *blogrollFlags) takeAvatarMap(a *app) error {
	switch {
	case f.avatarMap == "":
		return nil
	case isURL(f.avatarMap):
		f.job.AvatarMapURL = f.avatarMap
		_, err := service.CleanAddress(f.avatarMap)
		return err
	}
	data, err := a.readSource(f.avatarMap, lists.MaxSize)
	if err != nil {
		return err
	}
	return f.job.SetAvatarMap(data)
}
