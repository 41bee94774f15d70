package service

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/directory"
	"github.com/tiptoe/tiptoe/storage"
)

func linkRequests() []Handler {
	return []Handler{list(Links{}), query(Directory{})}
}

// Open opens a database for writing. It migrates an older one, and builds its link graph.
func Open(ctx context.Context, path string, report func(storage.MigrationProgress)) (*storage.DB, error) {
	db, err := storage.OpenContext(ctx, path, storage.OpenOptions{OnMigration: report})
	if err != nil {
		return nil, err
	}
	if err := crawler.LinkGraph(db).Build(ctx, report); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// Links lists the links on pages. Its addresses are as a user typed them.
type Links struct{ storage.LinkQuery }

func (q Links) list(ctx context.Context, s *Service, w Window) iter.Seq2[storage.Link, error] {
	if w.Cursor != "" {
		if _, err := fmt.Sscanf(w.Cursor, "%d-%d", &q.After.From, &q.After.To); err != nil {
			return failed[storage.Link](badCursor())
		}
	}
	for _, address := range []*string{&q.From, &q.To} {
		if *address == "" {
			continue
		}
		path, err := findAt(*address, s.DB.Why)
		if err != nil {
			return failed[storage.Link](err)
		}
		*address = path[len(path)-1].URL
	}
	// A URL that redirected stands for the page at which it ended.
	if page, err := s.DB.PageAt(q.From); q.From != "" && err == nil {
		q.From = page.URL
	}
	return skip(w.Offset, crawler.LinkGraph(s.DB).Links(ctx, q.LinkQuery))
}

func (Links) cursor(link storage.Link) string {
	return fmt.Sprintf("%d-%d", link.Key.From, link.Key.To)
}

// Directory asks for the sites that the user does not follow, best first: those
// that crawls discovered or, with Suggested, those that the subscriptions link to.
type Directory struct{ Suggested bool }

func (q Directory) get(ctx context.Context, s *Service) ([]directory.Entry, error) {
	if q.Suggested {
		return directory.Suggested(ctx, s.DB)
	}
	return directory.Discovered(ctx, s.DB)
}
