package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// addresses are what a command is given as arguments and in lists.
type addresses struct {
	sources []string
	entries []lists.Entry
	crawls  []lists.Crawl
	// fromArgs is how many of the entries, the first, were arguments.
	fromArgs int
	// remote holds the lists that are still to be downloaded.
	remote []string
	// incomplete says that a list has a line that could not be read.
	incomplete bool
}

func addListFlag(command *cobra.Command) *addresses {
	in := &addresses{}
	command.Flags().StringArrayVarP(&in.sources, "input", "i", nil, "read addresses from a `LIST`: a file, - or a URL, as lines, OPML or CSV (repeatable)")
	return in
}

// given reports whether the user gave any argument or list.
func (in *addresses) given() bool { return len(in.entries)+len(in.sources) > 0 }

// readLocal reads the arguments and the lists that need no network, so that
// wrong usage is refused before anything is created.
func (a *app) readLocal(in *addresses, args []string) error {
	for _, typed := range args {
		if info, err := os.Stat(typed); err == nil && info.Mode().IsRegular() {
			return usagef("%s is a file; to read addresses from it use -i %[1]s", typed)
		}
		clean, login, err := filters.ParseAddress(typed)
		if err != nil {
			return usageError{err}
		}
		in.entries = append(in.entries, lists.Entry{URL: clean + filters.FragmentRoute(typed), Login: login})
	}
	in.fromArgs = len(in.entries)
	for _, source := range in.sources {
		if isURL(source) {
			if _, _, err := filters.ParseAddress(source); err != nil {
				return usageError{err}
			}
			in.remote = append(in.remote, source)
			continue
		}
		data, err := a.readSource(source, lists.MaxSize+1)
		if err == nil {
			err = a.takeList(in, source, data)
		}
		if err != nil {
			return usageError{err}
		}
	}
	return nil
}

// readRemote downloads the lists that are URLs.
func (a *app) readRemote(ctx context.Context, in *addresses, download func(context.Context, string) ([]byte, error)) error {
	for _, source := range in.remote {
		data, err := download(ctx, source)
		if err != nil {
			return fmt.Errorf("cannot read the list: %w", err)
		}
		name, _, _ := filters.ParseAddress(source) // Without its password.
		from := len(in.entries)
		if err := a.takeList(in, name, data); err != nil {
			return err
		}
		for i := from; i < len(in.entries); i++ {
			in.entries[i].Render = storage.RenderNever // Someone else's list may not start a browser.
		}
	}
	return nil
}

func (a *app) takeList(in *addresses, name string, data []byte) error {
	if name == "-" {
		name = "on standard input"
	}
	list, err := lists.Parse(data)
	for _, warning := range list.Warnings {
		a.console.Warn("list %s: %s", name, warning)
	}
	if err == nil && len(list.Entries)+len(list.Crawls) == 0 {
		err = errors.New("it holds no addresses")
	}
	if err != nil {
		return fmt.Errorf("list %s: %w", name, err)
	}
	in.crawls = append(in.crawls, list.Crawls...)
	in.entries, in.incomplete = append(in.entries, list.Entries...), in.incomplete || list.Skipped > 0
	return nil
}

func isURL(source string) bool { return strings.Contains(source, "://") }

// openSource opens a file, or standard input for "-".
func (a *app) openSource(source string) (io.ReadCloser, error) {
	if source == "-" {
		return io.NopCloser(a.stdin), nil
	}
	file, err := os.Open(source)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", source, cause.Err)
	}
	return file, err
}

func (a *app) readSource(source string, limit int64) ([]byte, error) {
	file, err := a.openSource(source)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit))
}

// withLogin puts an entry's login back into its address, for the crawler to take out.
func withLogin(address string, login *url.Userinfo) string {
	if login == nil {
		return address
	}
	return strings.Replace(address, "://", "://"+login.String()+"@", 1)
}

func (in *addresses) urls() (urls []string) {
	for _, entry := range in.entries {
		urls = append(urls, withLogin(entry.URL, entry.Login))
	}
	return urls
}

func (in *addresses) subscriptions() (subscriptions []crawler.Subscription) {
	for i, entry := range in.entries {
		s := crawler.Subscription{}
		if i >= in.fromArgs {
			s = service.SubscriptionOf(entry)
		}
		s.URL = withLogin(entry.URL, entry.Login)
		subscriptions = append(subscriptions, s)
	}
	return subscriptions
}

// readRequired is readLocal for a command that needs at least one address.
func (a *app) readRequired(in *addresses, args []string) error {
	if len(args)+len(in.sources) == 0 {
		return usagef("give a URL, or a list with -i")
	}
	return a.readLocal(in, args)
}
