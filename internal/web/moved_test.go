package web

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestAnAdoptionShowsAndCanBeUndone(t *testing.T) {
	g := newRig(t, rigOptions{})
	site := testweb.New(t, nil)
	old, found := site.At("/old"), site.At("/found")
	g.store(storage.Feed{URL: found, FormerURLs: []string{old}, Subscribed: true, Adoption: storage.Adoption{From: old}})
	g.get("/f/1").is(http.StatusOK, "stopped working at", old)
	g.get("/feeds/1").is(http.StatusOK, "Go back to the earlier address")
	g.post("/feeds/1/undo-move", nil).is(http.StatusSeeOther)
	g.get("/feeds/1").is(http.StatusOK, old).lacks(found, "Go back")
}

func TestTheFormNamesTheWayToAForbiddenFeed(t *testing.T) {
	g := newRig(t, rigOptions{allowPrivate: true})
	site := testweb.New(t, testweb.Routes{"/": testweb.Advertise("/feed"), "/robots.txt": testweb.Text("User-agent: *\nDisallow: /feed")})
	g.post("/add", url.Values{"url": {site.URL}}).is(http.StatusUnprocessableEntity, "--ignore-robots", site.At("/feed")).lacks("Follow its sitemap")
}
