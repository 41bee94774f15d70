package control_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/control"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hold plays a command that holds a database, with a crawler.
func hold(t *testing.T, path string) (svc *service.Service, end func()) {
	t.Helper()
	db, err := control.Hold(t.Context(), path, nil)
	check(t, err)
	config := crawler.DefaultConfig()
	config.Delay, config.Timeout = 0, time.Minute
	c, err := crawler.New(db, config)
	check(t, err)
	svc = &service.Service{DB: db, Crawler: c}
	server, err := control.Listen(svc, "crawl")
	check(t, err)
	end = sync.OnceFunc(func() {
		server.Close()
		check(t, errors.Join(c.Close(), db.Close()))
	})
	t.Cleanup(end)
	return svc, end
}

func TestASecondHolderIsToldOfTheFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	hold(t, path)
	_, err := control.Hold(t.Context(), path, nil)
	if held, ok := errors.AsType[*control.HeldError](err); !ok || held.Holder.PID != os.Getpid() {
		t.Errorf("got %v", err)
	}
}

func TestAListGoesOnWhileHoldersComeAndGo(t *testing.T) {
	const hosts = 3500
	path := filepath.Join(t.TempDir(), "test.db")
	svc, end := hold(t, path)
	check(t, svc.DB.Update(func(tx *storage.Tx) error {
		for i := range hosts {
			tx.PutHost(storage.Host{Name: fmt.Sprintf("%04d.test", i)})
		}
		return nil
	}))
	seen := 0
	for host, err := range service.Each(t.Context(), control.Connect(path, nil), service.Hosts{}) {
		if want := fmt.Sprintf("%04d.test", seen); err != nil || host.Name != want {
			t.Fatalf("got %q and %v, want %q", host.Name, err, want)
		}
		switch seen++; seen {
		case 500:
			end()
		case 1500:
			hold(t, path) // The reader is in the middle of its list, and has no lock.
		}
	}
	if seen != hosts {
		t.Errorf("got %d hosts", seen)
	}
}

func TestCommandsAndErrorsAreTheSameWithAndWithoutAHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	c := control.Connect(path, nil)
	if _, err := service.Apply(t.Context(), c, service.Prune{}); err == nil || control.Require(path) == nil {
		t.Fatalf("a command made a database: %v", err)
	}
	svc, end := hold(t, path)
	check(t, svc.DB.Update(func(tx *storage.Tx) error {
		tx.PutFeed(storage.Feed{URL: "http://a.test/"})
		return nil
	}))
	for _, name := range []string{"held", "free"} {
		edit := service.EditFeed{Feed: service.Feed{URL: "a.test"}, Settings: service.FeedSettings{Name: &name}}
		_, err := service.Apply(t.Context(), c, edit)
		check(t, err)
		if feed, err := service.Get(t.Context(), c, edit.Feed); err != nil || feed.Name != name {
			t.Errorf("%s: got %q and %v", name, feed.Name, err)
		}
		if _, err := service.Get(t.Context(), c, service.Feed{URL: "b.test"}); !errors.Is(err, storage.ErrNotFound) {
			t.Errorf("%s, an unknown feed: got %v", name, err)
		}
		if _, err := service.Get(t.Context(), c, service.Why{URL: "ftp://a.test/"}); service.KindOf(err) != service.Invalid {
			t.Errorf("%s, a bad address: got %v", name, err)
		}
		end()
	}
}

func TestAnInterruptedJobStillSendsItsResult(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	hold(t, path)
	site := testweb.New(t, testweb.Routes{"/quick": testweb.Feed(testweb.Post("1"))})
	slow := testweb.New(t, testweb.Routes{"/slow": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	poll := service.Poll{Options: crawler.PollOptions{Only: []crawler.Subscription{
		{URL: site.At("/quick")}, {URL: strings.Replace(slow.At("/slow"), "127.0.0.1", "localhost", 1)},
	}}}
	summary, err := service.Run(ctx, control.Connect(path, nil), poll, func(crawler.PollResult) { interrupt() })
	if !errors.Is(err, context.Canceled) || summary.Ending != storage.EndInterrupted || summary.Items != 1 {
		t.Errorf("got %+v and %v", summary, err)
	}
}

func TestAWriterWaitsForAReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	_, end := hold(t, path)
	end()
	reader, err := storage.OpenReadOnly(path)
	check(t, err)
	time.AfterFunc(1500*time.Millisecond, func() { reader.Close() }) // Longer than storage's own wait.
	hold(t, path)
}

func TestNoCommandFailsWhileHoldersComeAndGo(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.db")
	_, end := hold(t, path)
	ctx, stop := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	calling.Go(func() {
		for seq := uint64(1); ctx.Err() == nil; seq++ {
			c, started := control.Connect(path, nil), time.Now()
			_, err := service.Apply(t.Context(), c, service.EditFeed{Feed: service.Feed{ID: storage.FeedID(seq)}})
			if !errors.Is(err, storage.ErrNotFound) {
				t.Errorf("call %d: %v", seq, err)
			}
			time.Sleep(time.Since(started)) // The next holder finds the lock free half of the time, on any machine.
		}
	})
	for range 10 {
		end()
		_, end = hold(t, path)
		time.Sleep(5 * time.Millisecond)
	}
	stop()
	calling.Wait()
}
