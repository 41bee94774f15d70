package crawler_test

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestFetchThumbnails(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n"
	sharing := func(image string) http.HandlerFunc {
		return testweb.HTML(`<meta property="og:image" content="`+image+`">`, "")
	}
	site := testweb.New(t, testweb.Routes{
		"/robots.txt":  testweb.Text("User-agent: *\nDisallow: /secret"),
		"/mislabelled": testweb.Body("text/html", png),
		"/largest":     testweb.Body("image/png", png+strings.Repeat("x", 1_000_000-len(png))),
		"/too-large":   testweb.Body("image/png", png+strings.Repeat("x", 1_000_001-len(png))),
		"/svg":         testweb.Body("image/png", `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`),
		"/avif":        testweb.Text("\x00\x00\x00\x1cftypavif"),
		"/secret":      testweb.Body("image/png", png),
		"/down":        testweb.Status(http.StatusBadGateway),
		"/article":     sharing("/avif"),
		"/plain":       testweb.Page(),
	})
	cases := []struct {
		image, link, want string
		retried           bool
	}{
		{image: "/mislabelled", link: "/never-asked", want: "image/png"},
		{image: "/mislabelled", want: "image/png"},
		{image: "/largest", want: "image/png"},
		{image: "/too-large"},
		{image: "/svg"},
		{image: "/secret"},
		{image: "/missing", link: "/article", want: "image/avif"},
		{link: "/plain"},
		{image: "/down", retried: true},
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := storage.Open(filepath.Join(t.TempDir(), "thumbnails.db"))
	check(err)
	defer db.Close()
	var items []storage.Item
	check(db.Update(func(tx *storage.Tx) error {
		var entries []storage.Entry
		for i, c := range cases {
			entry := storage.Entry{ID: string(rune('a' + i)), IDSource: storage.FromGUID, Title: string(rune('a' + i)), Published: time.Unix(int64(1e9+i), 0)}
			if c.image != "" {
				entry.Image = site.At(c.image)
			}
			if c.link != "" {
				entry.Link = site.At(c.link)
			}
			entries = append(entries, entry)
		}
		feed := tx.PutFeed(storage.Feed{URL: site.At("/feed"), Given: site.At("/feed")})
		for _, entry := range entries {
			items = append(items, tx.Ingest(feed, storage.Document{Entries: []storage.Entry{entry}, SeenAt: time.Now()}).New...)
		}
		return nil
	}))
	config := crawler.DefaultConfig()
	config.Delay, config.Attempts, config.Timeout = 0, 1, 5*time.Minute
	c, err := crawler.New(db, config)
	check(err)
	defer c.Close()
	seqs := []uint64{1000}
	for _, item := range items {
		seqs = append(seqs, item.Seq)
	}
	check(c.FetchThumbnails(t.Context(), seqs))
	check(c.FetchThumbnails(t.Context(), seqs))

	tomorrow, err := db.ThumbnailStates(items, time.Now().Add(24*time.Hour))
	check(err)
	for i, want := range cases {
		got, err := db.Thumbnail(items[i].Seq)
		if got.Type != want.want || errors.Is(err, storage.ErrNotFound) != (want.want == "") ||
			(tomorrow[i] == storage.ThumbnailStored) != (want.want != "") || (tomorrow[i] == storage.ThumbnailWanted) != want.retried {
			t.Errorf("%+v: got %q, %s, %v, and tomorrow state %d", want, got.Type, got.Reason, err, tomorrow[i])
		}
	}
	if got := strings.Join(site.Paths(), " "); got != "/mislabelled /largest /too-large /svg /missing /article /avif /plain /down" {
		t.Errorf("requested %s", got)
	}
}
