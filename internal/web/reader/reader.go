// Package reader serves the feed reader: timelines, articles, and the pages
// that add and manage feeds.
package reader

import (
	"embed"

	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
)

// Templates holds the pages' templates, for [view.New].
//
//go:embed templates
var Templates embed.FS

type site struct {
	*view.View
	sanitizer sanitizer
	fetches   request.FetchLimit
}

// Routes returns the reader's routes.
func Routes(v *view.View, fetches request.FetchLimit) request.Routes {
	s := &site{v, newSanitizer(), fetches}
	return request.Routes{
		"GET /{$}":          s.timeline,
		"GET /unread":       s.timeline,
		"GET /starred":      s.timeline,
		"GET /t/{tag...}":   s.timelineOrAtom,
		"GET /f/{feed...}":  s.timelineOrAtom,
		"GET /all.atom":     s.atom,
		"GET /unread.atom":  s.atom,
		"GET /starred.atom": s.atom,
		"POST /read":        s.markAllRead,

		"GET /i/{seq}":           s.article,
		"GET /i/{seq}/changes":   s.changes,
		"GET /i/{seq}/thumbnail": s.thumbnail,
		"POST /i/{seq}/mark":     s.mark,

		"GET /feeds":                    s.feedList,
		"GET /feeds.opml":               s.exportOPML,
		"POST /feeds/import":            s.importOPML,
		"GET /feeds/{feed}":             s.feedSettings,
		"POST /feeds/{feed}":            s.editFeed,
		"POST /feeds/{feed}/poll":       s.pollFeed,
		"POST /feeds/{feed}/end":        s.unsubscribe,
		"POST /feeds/{feed}/undo-move":  s.undoMove,
		"POST /feeds/{feed}/load-media": s.alwaysLoadMedia,

		"GET /add":           s.addForm,
		"POST /add":          s.findFeeds,
		"POST /subscribe":    s.subscribe,
		"GET /discover":      s.directory,
		"GET /rules":         s.ruleList,
		"POST /rules":        s.addRule,
		"POST /rules/remove": s.removeRule,
	}
}
