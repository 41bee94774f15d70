// Package reader serves the feed reader: timelines, articles, and the pages
// that add and manage feeds.
package reader

import (
	"embed"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// Templates holds the pages' templates, for [view.New].
//
//go:embed templates
var Templates embed.FS

// maxFetches bounds the forms that are waiting for the network.
const maxFetches = 8

type site struct {
	*view.View
	sanitizer sanitizer
	fetches   chan struct{}
	fetchWait time.Duration
}

// Routes returns the reader's routes. fetchWait is how long a form waits for the network.
func Routes(v *view.View, fetchWait time.Duration) request.Routes {
	s := &site{v, newSanitizer(), make(chan struct{}, maxFetches), fetchWait}
	return request.Routes{
		"GET /{$}":                s.timeline,
		"GET /t/{tag...}":         s.timelineOrAtom,
		"GET /f/{feed...}":        s.timelineOrAtom,
		"GET /i/{seq}":            s.article,
		"GET /i/{seq}/changes":    s.changes,
		"GET /i/{seq}/thumbnail":  s.thumbnail,
		"GET /feeds":              s.feedList,
		"GET /feeds.opml":         s.exportOPML,
		"POST /feeds/import":      s.importOPML,
		"GET /feeds/{feed}":       s.feedSettings,
		"POST /feeds/{feed}":      s.editFeed,
		"POST /feeds/{feed}/poll": s.pollFeed,
		"POST /feeds/{feed}/end":  s.unsubscribe,
		"GET /rules":              s.ruleList,
		"POST /rules":             s.addRule,
		"POST /rules/remove":      s.removeRule,
		"GET /discover":           s.directory,
		"GET /add":                s.addForm,
		"POST /add":               s.discover,
		"POST /subscribe":         s.subscribe,

		"POST /feeds/{feed}/undo-move": s.undoMove,
		"POST /feeds/{feed}/media":     s.alwaysLoadMedia,

		"GET /unread":        s.timeline,
		"GET /starred":       s.timeline,
		"GET /all.atom":      s.atom,
		"GET /unread.atom":   s.atom,
		"GET /starred.atom":  s.atom,
		"POST /read":         s.markAllRead,
		"POST /i/{seq}/mark": s.mark,
	}
}
