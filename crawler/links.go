package crawler

import (
	"github.com/tiptoe/tiptoe/crawler/internal/run"
	"github.com/tiptoe/tiptoe/storage"
)

// LinkGraph returns the links between a database's pages. It needs no Crawler, and db may be read-only.
func LinkGraph(db *storage.DB) storage.Graph { return run.LinkGraph(db) }
