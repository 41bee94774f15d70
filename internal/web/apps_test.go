package web

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	readState    = "user/-/state/com.google/read"
	starredState = "user/-/state/com.google/starred"
	longID       = "tag:google.com,2005:reader/item/"
)

// An app is a client of the Google Reader API that has logged in.
type app struct {
	*rig
	prefix, token string
}

func (g *rig) logIn(prefix, password string) app {
	body := g.post(prefix+"/accounts/ClientLogin", url.Values{"Email": {"anyone"}, "Passwd": {password}}).is(http.StatusOK).body
	_, token, _ := strings.Cut(body, "Auth=")
	return app{g, prefix + "/reader/api/0/", strings.TrimSpace(token)}
}

// call posts a body as it is, or without one makes a GET.
func (a app) call(path, body string) reply {
	a.t.Helper()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	return a.do(method, a.prefix+path, strings.NewReader(body), "Authorization", "GoogleLogin auth="+a.token, "Content-Type", "application/x-www-form-urlencoded")
}

type streamPage struct {
	ItemRefs     []struct{ ID string }
	Items        []struct{ ID, Title string }
	Continuation string
}

func (a app) page(path, body string) (page streamPage) {
	a.t.Helper()
	must(a.t, json.Unmarshal([]byte(a.call(path, body).is(http.StatusOK).body), &page))
	return page
}

// shows checks the titles of a stream, which it reads two at a time.
func (a app) shows(stream string, want ...string) {
	a.t.Helper()
	var got []string
	for page := (streamPage{}); ; {
		page = a.page("stream/contents/"+stream+"&n=2&c="+page.Continuation, "")
		for _, item := range page.Items {
			got = append(got, item.Title)
		}
		if page.Continuation == "" || len(got) > 100 {
			break
		}
	}
	if !slices.Equal(got, want) {
		a.t.Errorf("%s has %q, want %q", stream, got, want)
	}
}

func TestAppsNeedThePassword(t *testing.T) {
	g := newRig(t, rigOptions{access: Access{Password: "quince", ReadOnly: true}})
	g.store(storage.Feed{URL: "https://a.test/f", Title: "Orchard"}, entries("pears")...)
	for _, path := range []string{"/reader/api/0/subscription/list", "/api/greader.php/reader/atom/feed/1", "/reader/../feeds", "/api/greader.php/../../feeds", "/mcp"} {
		g.get(path).is(http.StatusUnauthorized).lacks("Orchard")
	}
	a := g.logIn("/api/greader.php/", "quince")
	a.call("stream/items/contents", "i=1").is(http.StatusOK, "pears")
	a.call("edit-tag", "i=1&a="+readState).is(http.StatusForbidden)
	g.post("/reader/api/0/stream/items/contents", url.Values{"T": {a.call("token", "").body}, "i": {"1"}}).is(http.StatusOK)
	g.post("/accounts/ClientLogin", url.Values{"Passwd": {"quince"}, "output": {"json"}}).is(http.StatusOK, `"Auth":"`+a.token)

	g.post("/accounts/ClientLogin", url.Values{"Passwd": {"wrong"}}).is(http.StatusUnauthorized, "BadAuthentication")
	a.token = "wrong"
	a.call("token", "").is(http.StatusUnauthorized)
	eventually(t, "the limit on guesses", func() bool { return a.call("token", "").status == http.StatusTooManyRequests })
}

func TestAppsReadStreams(t *testing.T) {
	g := newRig(t, rigOptions{})
	sameDay := entries("c", "d", "e")
	for i := range sameDay {
		sameDay[i].Published = time.Date(2001, 3, 1, 9, 0, 0, 0, time.UTC)
	}
	sameDay[0].Content = `<p onclick="x()">Text</p><script>x()</script>`
	g.store(storage.Feed{URL: "https://a.test/f", Tags: []string{"Go/Web"}}, entries("a", "b")...)
	g.store(storage.Feed{URL: "https://b.test/f?x=1", Hidden: true}, sameDay...)
	g.store(storage.Feed{URL: "https://c.test/f"}, entries("left")...)
	g.edit("https://c.test/f", func(feed *storage.Feed) { feed.Subscribed = false })
	a := g.logIn("", "")

	var all []string
	for _, item := range a.page("stream/contents", "").Items {
		all = append(all, item.Title)
	}
	if len(all) != 5 || all[0] != "a" {
		t.Fatalf("the reading list has %q", all)
	}
	a.shows("user/-/state/com.google/reading-list?", all...)
	a.shows(url.PathEscape("feed/https://b.test/f?x=1")+"?", all[2:]...)
	a.shows("user/1005/label/go%2Fweb?", "a", "b")
	a.shows("user/-/state/com.google/broadcast?")
	a.shows(fmt.Sprint("?ot=", time.Now().Add(-time.Hour).Unix()), all...) // They arrived now, whatever their dates.
	a.shows(fmt.Sprint("?ot=", time.Now().Add(time.Hour).Unix()))
	a.shows(fmt.Sprint("?nt=", time.Now().Add(-time.Hour).UnixMilli()))
	slices.Reverse(all)
	a.shows("?r=o", all...)
	a.call("stream/contents/feed/2", "").is(http.StatusOK, "Text").lacks("x()")
	a.call("stream/items/ids?c=junk", "").is(http.StatusBadRequest)
	a.call("stream/items/ids?s=feed/9", "").is(http.StatusNotFound)

	a.call("mark-all-as-read", "s=user/-/state/com.google/reading-list").is(http.StatusOK)
	if unread := g.titles("/api/v1/items?unread"); !slices.Equal(unread, []string{"left"}) {
		t.Errorf("only the item that the app never saw must stay unread, but these did: %q", unread)
	}
}

func TestAppsMarkItemsByEachFormOfID(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.store(storage.Feed{URL: "https://a.test/f", Tags: []string{"go"}}, entries(numbered("item", 20)...)...)
	a := g.logIn("", "")
	ids := func(query string) (ids []string) {
		for _, ref := range a.page("stream/items/ids?n=1000&"+query, "").ItemRefs {
			ids = append(ids, ref.ID)
		}
		return slices.Sorted(slices.Values(ids))
	}
	// As decimal, as Read You sends them, and as NetNewsWire does, with and without padding. The last is not stored.
	const forms = "i=10&i=0000000000000011&i=" + longID + "12&i=" + longID + "0000000000000013&i=999"
	a.call("edit-tag", forms+"&a="+readState+"&a=user/1/state/com.google/starred").is(http.StatusOK, "OK")
	a.call("edit-tag", "i=10&r="+readState+"&a=user/-/state/com.google/tracking-kept-unread").is(http.StatusOK)
	if read, starred := ids("s="+readState), ids("s="+starredState+"&xt="+readState); !slices.Equal(read, []string{"17", "18", "19"}) || !slices.Equal(starred, []string{"10"}) {
		t.Errorf("read %q, starred and unread %q", read, starred)
	}
	if items := a.page("stream/items/contents", forms).Items; len(items) != 4 || items[0].ID != longID+"0000000000000013" {
		t.Errorf("got %+v", items)
	}
	a.call("edit-tag?i=1&a="+readState, "").is(http.StatusMethodNotAllowed)
	a.call("unread-count", "").is(http.StatusOK, `"id":"feed/1","count":17`, `"id":"user/-/label/go","count":17`)

	seen, err := g.DB.Item(1)
	must(t, err)
	must(t, g.DB.Update(func(tx *storage.Tx) error {
		tx.Ingest(1, storage.Document{Entries: entries("late"), SeenAt: time.Now().Add(time.Second)})
		return nil
	}))
	a.call("mark-all-as-read", fmt.Sprint("s=user/-/label/go&ts=", seen.FirstSeen.UnixMicro())).is(http.StatusOK)
	a.shows("?xt="+readState, "late")
}

func TestAppsEditSubscriptions(t *testing.T) {
	site := testweb.New(t, testweb.Routes{"/": testweb.Advertise("/f"), "/f": testweb.Feed(testweb.Post("pears"))})
	guarded := newRig(t, rigOptions{}).logIn("", "")
	if guarded.call("subscription/quickadd", "quickadd="+site.At("/f")).is(http.StatusOK, `"numResults":0`); len(site.Hits()) > 0 {
		t.Errorf("a private address was fetched")
	}

	g := newRig(t, rigOptions{allowPrivate: true})
	a := g.logIn("", "")
	a.call("subscription/quickadd", "quickadd="+site.At("/")).is(http.StatusOK, `"numResults":1`, `"streamId":"feed/1"`)
	a.call("subscription/edit", "ac=edit&s=feed/1&t=Orchard&a=user/-/label/fruit").is(http.StatusOK)
	a.call("subscription/edit", "ac=edit&s=feed/1&a=user/-/label/trees").is(http.StatusOK)
	a.call("rename-tag", "s=user/-/label/trees&dest=user/-/label/Trees, old").is(http.StatusOK)
	a.call("subscription/list", "").is(http.StatusOK, `"title":"Orchard"`, `"label":"Trees, old"`).lacks("fruit")
	a.call("disable-tag", "s=user/-/label/Trees, old").is(http.StatusOK)
	a.call("tag/list", "").is(http.StatusOK, starredState).lacks("label/")
	a.call("subscription/edit", "ac=unsubscribe&s=feed/1").is(http.StatusOK)
	a.call("subscription/list", "").is(http.StatusOK, `"subscriptions":[]`)
	a.call("subscription/edit", "ac=subscribe&s=feed/"+site.At("/f")+"&a=user/-/label/back").is(http.StatusOK)
	a.shows("user/-/label/back?", "Post pears")
	if feed, err := g.DB.FeedByID(1); err != nil || feed.Hidden {
		t.Errorf("got %+v, %v", feed, err)
	}
}

func TestNewsboatSyncs(t *testing.T) {
	if _, err := exec.LookPath("newsboat"); err != nil {
		t.Skip("newsboat is not installed")
	}
	g, home := newRig(t, rigOptions{access: Access{Password: "quince & pear"}}), t.TempDir()
	g.store(storage.Feed{URL: "https://a.test/f", Title: "Orchard", Tags: []string{"read"}}, entries("apples", "pears", "plums")...)
	g.logIn("", "quince & pear").call("edit-tag", "i=1&a="+readState).is(http.StatusOK)
	config := filepath.Join(home, "config")
	must(t, os.WriteFile(config, fmt.Appendf(nil, "urls-source feedhq\nfeedhq-url %q\nfeedhq-login me\nfeedhq-password \"quince & pear\"\n", g.url), 0o600))
	newsboat := exec.CommandContext(t.Context(), "newsboat", "-C", config, "-c", filepath.Join(home, "cache"), "-x", "reload", "print-unread")
	newsboat.Env = []string{"HOME=" + home, "LC_ALL=C.UTF-8"}
	if out, err := newsboat.CombinedOutput(); err != nil || !strings.Contains(string(out), "2 unread") {
		t.Errorf("newsboat said %q, %v", out, err)
	}
}
