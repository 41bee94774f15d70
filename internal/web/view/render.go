// Package view draws the site's pages: the frame around them, the sidebar,
// the shared templates and the static files.
package view

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/internal/console"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// Config says what every page shows.
type Config struct {
	Service service.Client
	Title   string
	// Crawling says that the site belongs to `crawl --listen`, and not to a server.
	ReadOnly, Crawling bool
}

// A View draws pages.
type View struct {
	Config
	assets assets
	crawl  crawlState
	// shared holds the layout and the parts, and pages each page's template with those.
	shared    *template.Template
	pages     map[string]*template.Template
	feedDates feedDates
}

// New returns a View of the templates in the folder "templates" of each file system.
func New(config Config, pages ...fs.FS) (v *View, err error) {
	v = &View{Config: config, pages: map[string]*template.Template{}}
	if v.assets, err = loadAssets(); err != nil {
		return nil, err
	}
	v.shared, err = template.New("layout.html").Funcs(template.FuncMap{
		"number": console.Number[int64], "int64": func(n int) int64 { return int64(n) }, "count": console.Count[int64],
		"size": console.Size, "span": span, "moment": func(t time.Time) Moment { return MomentOf(t, time.Now()) },
		"reason": reasonLabel, "join": strings.Join, "meaning": meaningOf, "tone": toneOf, "web": WebLink, "site": SiteName,
	}).ParseFS(files, "templates/layout.html", "templates/parts.html")
	if err == nil {
		err = v.parse(files, "templates/problem.html")
	}
	for _, folder := range pages {
		names, _ := fs.Glob(folder, "templates/*.html") // The pattern is sound.
		for _, name := range names {
			if err == nil {
				err = v.parse(folder, name)
			}
		}
	}
	return v, err
}

func (v *View) parse(folder fs.FS, name string) error {
	page, err := v.shared.Clone()
	if err != nil {
		return err
	}
	v.pages[strings.TrimSuffix(path.Base(name), ".html")], err = page.ParseFS(folder, name)
	return err
}

// RenderProblem draws a problem as a page.
func (v *View) RenderProblem(w http.ResponseWriter, r *request.Request, p *request.Problem) error {
	f, err := v.NewFrame(w, r, "", http.StatusText(p.Status))
	if err != nil {
		return err
	}
	f.Status = p.Status
	return v.Render(w, "problem", &struct {
		Frame
		Message string
	}{f, p.Message})
}

// A Section is one of the site's main parts.
type Section string

// These are the sections.
const (
	ReaderSection Section = "reader"
	FeedsSection  Section = "feeds"
	CrawlSection  Section = "crawl"
)

// A Frame is what every page has around its own content. Pages embed it.
type Frame struct {
	Site, Title string
	Section     Section
	// Base is the prefix of links, Path the route, and Version that of the assets.
	Base, Path, Version string
	Theme               string
	Themes              []Option
	ReadOnly, Crawling  bool
	// Ended says that the crawl of `crawl --listen` is over.
	Ended bool
	// Live is the address from which the script updates the page, if it is not the page's own.
	Live string
	// Atom is the address of the page's Atom feed, if it has one.
	Atom string
	// Refresh is the seconds between the script's updates of the page's live parts, or zero.
	Refresh int
	Sidebar *Sidebar

	Status int
	// RemoteMedia lets the page load pictures from their own sites, and HasPlayer sound or video.
	RemoteMedia, HasPlayer bool
}

// An Option is one link of a set, of which one is chosen.
type Option struct {
	Name, Href string
	Chosen     bool
}

// NewFrame returns the frame of a page.
func (v *View) NewFrame(w http.ResponseWriter, r *request.Request, in Section, title string) (f Frame, err error) {
	f = Frame{
		Site: v.Title, Title: title, Section: in, Base: r.Base, Path: r.URL.Path, Version: v.assets.version,
		ReadOnly: v.ReadOnly, Crawling: v.Crawling, Ended: v.crawl.ended.Load(), Status: http.StatusOK,
	}
	f.Theme, f.Themes = Preference(w, r, "theme", "system", "light", "dark")
	var feeds []storage.FeedSummary
	// A wide crawl meets more feeds than are worth reading every second.
	if !f.Crawling || in != CrawlSection {
		feeds, err = service.Get(r.Context(), v.Service, service.FeedSummaries{})
	}
	f.Sidebar = newSidebar(r, feeds)
	return f, err
}

// Preference returns a choice that the browser remembers, the first by default.
// A parameter of the same name changes it, so that it needs no script.
func Preference(w http.ResponseWriter, r *request.Request, name string, choices ...string) (chosen string, options []Option) {
	const year = 365 * 24 * 60 * 60
	if chosen = request.Choice(r, name, choices...); chosen != "" {
		http.SetCookie(w, &http.Cookie{Name: "tiptoe-" + name, Value: chosen, Path: cmp.Or(r.Base, "/"), MaxAge: year, SameSite: http.SameSiteLaxMode})
	} else if cookie, err := r.Cookie("tiptoe-" + name); err == nil && slices.Contains(choices, cookie.Value) {
		chosen = cookie.Value
	}
	chosen = cmp.Or(chosen, choices[0])
	for _, c := range choices {
		href := r.Here(name, c)
		if r.Method == http.MethodPost {
			href = r.Link("/", name, c)
		}
		options = append(options, Option{c, href, c == chosen})
	}
	return chosen, options
}

// A Page is the data of a template: a struct that embeds a frame.
type Page interface{ framing() *Frame }

func (f *Frame) framing() *Frame { return f }

// Render draws a page. It writes nothing unless the whole page could be made.
func (v *View) Render(w http.ResponseWriter, name string, p Page) error {
	var body bytes.Buffer
	if err := v.pages[name].Execute(&body, p); err != nil {
		return err
	}
	f := p.framing()
	v.crawl.noteShown(f)
	// The page's one style element, which holds the feeds' colours, is admitted by its hash.
	colors := sha256.Sum256([]byte(f.Sidebar.Colors()))
	policy := request.BasePolicy + "; style-src 'self' 'sha256-" + base64.StdEncoding.EncodeToString(colors[:]) + "'; img-src 'self' data:"
	if f.RemoteMedia {
		policy += " https: http:"
	}
	if f.HasPlayer {
		policy += "; media-src https: http:"
	}
	w.Header().Set("Content-Security-Policy", policy)
	return request.Send(w, f.Status, "text/html; charset=utf-8", body.Bytes())
}
