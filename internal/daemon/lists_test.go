package daemon

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/lists"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

// subscriptions describes each subscription, as "a:Name[colour]#tag" for https://a.example/.
func subscriptions(t *testing.T, db *storage.DB) string {
	var words []string
	for feed, err := range db.Feeds(t.Context()) {
		must(t, err)
		word, _, _ := strings.Cut(strings.TrimPrefix(feed.URL, "https://"), ".example")
		if feed.Hidden {
			word = "-" + word
		}
		if feed.Name+feed.Color != "" {
			word += fmt.Sprintf(":%s[%s]", feed.Name, feed.Color)
		}
		if feed.Subscribed {
			words = append(words, strings.Join(append([]string{word}, feed.Tags...), "#"))
		}
	}
	return strings.Join(words, " ")
}

// A listRig follows a file, by a fake clock, and polls nothing.
type listRig struct {
	t    *testing.T
	db   *storage.DB
	path string
	log  *journal
}

func followFile(t *testing.T, content string) listRig {
	g := listRig{t, openDB(t), filepath.Join(t.TempDir(), "feeds.txt"), &journal{}}
	g.write(content)
	l, err := ReadLists([]string{g.path}, nil, g.log)
	must(t, err)
	ended := make(chan error)
	go func() {
		ended <- New(Config{Service: &service.Service{DB: g.db}, Lists: l, Log: g.log}).followLists(t.Context())
	}()
	t.Cleanup(func() {
		if err := <-ended; !errors.Is(err, context.Canceled) {
			t.Errorf("it ended with %v", err)
		}
	})
	return g
}

func (g listRig) write(content string) { must(g.t, os.WriteFile(g.path, []byte(content), 0o600)) }

func (g listRig) after(wait time.Duration, want string) {
	g.t.Helper()
	time.Sleep(wait)
	synctest.Wait()
	if got := subscriptions(g.t, g.db); got != want {
		g.t.Fatalf("subscribed to %q, want %q", got, want)
	}
}

func TestAFilesEditsAreFollowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := followFile(t, "a.example A[teal] #x #y\n- b.example\n")
		g.after(0, "a:A[teal]#x#y -b")
		g.write("a.example #y #z\nb.example Bee\nc.example\n")
		g.after(time.Second, "a#y#z b:Bee[] c")

		must(t, os.WriteFile(g.path+"~", []byte("c.example\n"), 0o600))
		must(t, os.Rename(g.path+"~", g.path))
		g.after(5*time.Second, "c")
		g.write("# c.example\n")
		g.after(5*time.Second, "")
	})
}

func TestAFaultyFileRemovesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const whole = "a.example\nb.example\n"
		g := followFile(t, whole)
		g.after(0, "a b")
		for _, faulty := range []string{"", "no address here", `<opml><body><outline xmlUrl="https://c.example/"/><outl`, "a.example\nb,example\n"} {
			g.write(faulty)
			g.after(time.Minute, "a b")
		}
		must(t, os.Remove(g.path))
		g.after(time.Minute, "a b")
		if !g.log.has("nothing was changed") || !g.log.has("keeping 1 subscription") {
			t.Errorf("the log has only:\n%s", g.log.text.String())
		}

		g.write(whole)
		g.after(time.Minute, "a b")
		g.write("a.example\nb.exam")
		g.after(2*time.Second, "a b")
		g.write(whole + "c.exam")
		g.after(2*time.Second, "a b")
		g.write(whole + "c.example\n")
		g.after(time.Minute, "a b c")
	})
}

func TestTheListRemovesOnlyWhatItAloneAdded(t *testing.T) {
	db := openDB(t)
	c, err := crawler.New(db, quickRules())
	must(t, err)
	defer c.Close()
	add := func(address string) {
		_, err := c.Add(t.Context(), crawler.AddOptions{NoFetch: true, Subscriptions: []crawler.Subscription{{URL: address, Tags: []string{"mine"}}}})
		must(t, err)
	}
	// Each call is a new server, which knows only what the database does.
	serve := func(list, want string) {
		t.Helper()
		l, err := ReadLists([]string{"-"}, strings.NewReader(list), &journal{})
		must(t, err)
		must(t, New(Config{Service: &service.Service{DB: db}, Lists: l, Log: l.log}).applyLists(t.Context()))
		if got := subscriptions(t, db); got != want {
			t.Fatalf("subscribed to %q, want %q", got, want)
		}
	}
	add("before.example")
	add("apart.example")
	serve("before.example #x\nafter.example\nonly.example", "before#mine#x apart#mine after only")
	add("after.example")
	serve("before.example #y\nafter.example\nonly.example", "before#mine#y apart#mine after#mine only")
	serve("other.example", "before#mine#y apart#mine after#mine other")
}

func TestASiteInTheListStaysTiedToItsFeed(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/": testweb.Advertise("/feed"), "/feed": testweb.Feed(testweb.Post("one"))})
	db := openDB(t)
	c, err := crawler.New(db, quickRules())
	must(t, err)
	defer c.Close()
	apply := func(entries ...lists.Entry) (feed storage.Feed, changed bool) {
		feeds, err := New(Config{Service: &service.Service{DB: db}}).feeds(t.Context())
		must(t, err)
		if _, err = applyEntries(db, feeds, entries, true); !errors.Is(err, errUnchanged) {
			must(t, err)
		}
		feed, _ = db.Feed(site.At("/"))
		return feed, err == nil
	}
	line := lists.Entry{URL: site.At("/"), Tags: []string{"x"}}
	apply(line)
	_, err = c.Poll(t.Context(), crawler.PollOptions{})
	must(t, err)
	if feed, changed := apply(line); changed || feed.URL != site.At("/feed") {
		t.Errorf("the same list changed %+v", feed)
	}
	if feed, _ := apply(); feed.Subscribed || !feed.Hidden || len(feed.Tags) > 0 || feed.Items != 1 {
		t.Errorf("without its line it is %+v", feed)
	}
	if feed, _ := apply(line); !feed.Subscribed || feed.Hidden || !feed.HasTag("x") {
		t.Errorf("with its line back it is %+v", feed)
	}
}
