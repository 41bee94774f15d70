package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
)

const (
	// Files are looked at, not watched: that also works through links, mounts
	// and editors that replace the file.
	fileCheckEvery = 500 * time.Millisecond
	// A changed file is read once it has stood still for settling. One that has lost
	// addresses or ends within a line may be half written, and must stand for longer.
	settling        = 500 * time.Millisecond
	settlingInDoubt = 3 * time.Second

	downloadEvery = 15 * time.Minute
	downloadRetry = time.Minute
)

// Lists are the lists of subscriptions that a Daemon follows.
type Lists struct {
	sources []*source
	log     service.Log
}

// A source is one list, as it was when last sound.
type source struct {
	// name is for messages, and has no password. Either path or url may be set.
	name, path, url string
	list            lists.List
	// whole says that the list has been read, and has no new faults that may hide an address.
	whole bool
	// unusable says that its latest version is missing, blank or faulty, so that list is an earlier one.
	unusable bool

	// stamp is the file as last seen, or nil if it was missing, since stampedAt.
	stamp     fs.FileInfo
	stampedAt time.Time
	// readAt is when the list is next to be read, or zero.
	readAt time.Time
}

// ReadLists reads the lists that are files or, for "-", stdin. Those that are
// URLs are left for the Daemon to download.
func ReadLists(names []string, stdin io.Reader, log service.Log) (*Lists, error) {
	l := &Lists{log: log}
	for _, name := range names {
		s := &source{name: name}
		var data []byte
		var err error
		switch {
		case strings.Contains(name, "://"):
			if s.name, _, err = filters.ParseAddress(name); err != nil {
				return nil, err
			}
			s.url, s.readAt, l.sources = name, time.Now(), append(l.sources, s)
			continue
		case name == "-":
			s.name = "on standard input"
			data, err = readAll(stdin)
		default:
			// A pipe can be read only once.
			if s.stamp, _ = os.Stat(name); s.stamp != nil && s.stamp.Mode().IsRegular() {
				s.path = name
			}
			data, err = readFile(name)
		}
		var list lists.List
		if err == nil {
			list, err = lists.Parse(data)
		}
		switch {
		case errors.Is(err, lists.ErrEmpty) && s.path != "":
			log.Warn("list %s is empty; addresses written into it will be followed", s.name)
		case err != nil:
			return nil, fmt.Errorf("list %s: %w", s.name, err)
		default:
			l.accept(s, list)
		}
		l.sources = append(l.sources, s)
	}
	return l, nil
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, cause.Err
	}
	defer func() { _ = file.Close() }() // It was only read.
	return readAll(file)
}

func readAll(r io.Reader) ([]byte, error) { return io.ReadAll(io.LimitReader(r, lists.MaxSize+1)) }

func (l *Lists) accept(s *source, list lists.List) {
	if !slices.Equal(list.Warnings, s.list.Warnings) {
		for _, warning := range list.Warnings {
			l.log.Warn("list %s: %s", s.name, warning)
		}
	}
	s.whole = list.Skipped <= s.list.Skipped
	s.list, s.unusable = list, false
}

// rereadFile returns a file's new list, if it has changed and then stood still.
func (s *source) rereadFile(now time.Time) (list lists.List, changed bool, err error) {
	if s.restamp(now) || s.readAt.IsZero() || now.Before(s.readAt) {
		return list, false, nil
	}
	s.readAt = time.Time{}
	data, err := readFile(s.path)
	if err == nil {
		list, err = lists.Parse(data)
	}
	if s.restamp(now) {
		return list, false, nil
	}
	doubtful := err != nil || loses(s.list, list) || !bytes.HasSuffix(data, []byte("\n"))
	if sure := s.stampedAt.Add(settlingInDoubt); doubtful && now.Before(sure) {
		s.readAt = sure // Its writer may not have finished.
		return list, false, nil
	}
	return list, err == nil, err
}

// restamp reports whether the file has changed since it was last looked at.
func (s *source) restamp(now time.Time) bool {
	was := s.stamp
	s.stamp, _ = os.Stat(s.path) // Reading it will tell the cause.
	same := was == nil && s.stamp == nil || was != nil && s.stamp != nil && os.SameFile(was, s.stamp) &&
		was.Size() == s.stamp.Size() && was.ModTime().Equal(s.stamp.ModTime()) && was.Mode() == s.stamp.Mode()
	if !same {
		s.stampedAt, s.readAt = now, now.Add(settling)
	}
	return !same
}

// loses reports whether a list lacks an address that it had.
func loses(before, after lists.List) bool {
	kept := map[string]bool{}
	for _, entry := range after.Entries {
		kept[entry.URL] = true
	}
	return slices.ContainsFunc(before.Entries, func(entry lists.Entry) bool { return !kept[entry.URL] })
}

// download returns a URL's list, and plans the next download.
func (d *Daemon) download(ctx context.Context, s *source) (lists.List, error) {
	s.readAt = time.Now().Add(downloadRetry)
	data, err := d.service.Crawler.Download(ctx, s.url)
	if err != nil {
		return lists.List{}, err
	}
	s.readAt = time.Now().Add(downloadEvery)
	return lists.Parse(data)
}
