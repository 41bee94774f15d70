package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func TestUpdateIndexesOnlyWhatChanged(t *testing.T) {
	l := newLab(t)
	l.finds(Query{Text: "old"})
	l.ingest(labFeed, post("edited", "old"), post("kept", "old"))
	l.ingest("https://purged.example/", post("purged", "old"))
	l.putPage(1, "changed", "text/html", "old one")
	l.putPage(2, "removed", "text/html", "old two")
	l.finds(Query{Text: "old"}, "edited", "kept", "purged", "changed", "removed")
	if changes := l.update(); changes != 0 {
		t.Errorf("%d changes where there were none", changes)
	}

	l.ingest(labFeed, post("edited", "new"))
	l.editFeed("https://purged.example/", func(tx *storage.Tx, feed storage.Feed) { tx.PurgeFeed(feed.ID) })
	l.putPage(1, "changed", "text/html", "new")
	l.putPage(3, "fleeting", "text/html", "old three")
	l.change(func(tx *storage.Tx) {
		tx.RemovePage(storage.NewURLID(1, 2))
		tx.RemovePage(storage.NewURLID(1, 3))
	})
	if stale, err := l.index.Search(t.Context(), Query{Text: "old"}); err != nil || stale.Total != 3 || len(stale.Hits) != 3 {
		t.Errorf("before the update, what has gone should be dropped: %q, %v", titlesOf(stale), err)
	}
	if first, second := l.update(), l.update(); first != 6 || second != 0 {
		t.Errorf("indexed %d changes and then %d, want 6 and 0", first, second)
	}
	l.finds(Query{Text: "old"}, "kept")
	l.finds(Query{Text: "new"}, "edited", "changed")
}

func (l *lab) ingestMany(count int) {
	entries := make([]storage.Entry, count)
	for i := range entries {
		entries[i] = post(fmt.Sprint("post", i), "word")
	}
	l.ingest(labFeed, entries...)
}

func TestAnInterruptedUpdateResumes(t *testing.T) {
	l := newLab(t)
	l.ingestMany(batchRecords + 10)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := l.index.Update(ctx, func(done, _ int) {
		if done == 0 {
			return
		}
		if during, err := l.index.Search(ctx, Query{Text: "word"}); err != nil || during.Total != done {
			t.Errorf("after %d changes a search found %d, %v", done, during.Total, err)
		}
		cancel()
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	l.must(os.WriteFile(filepath.Join(l.folder().storePath(), "0000000000ff.zap"), []byte("half a segm"), 0o600))
	if changes := l.update(); changes != 10 {
		t.Errorf("resumed with %d changes, want 10", changes)
	}
	if total := l.search(Query{Text: "word"}).Total; total != batchRecords+10 {
		t.Errorf("found %d", total)
	}
}

// spoil rewrites the index's files that match a pattern. With unseen, their times stay as they were.
func (l *lab) spoil(pattern string, unseen bool, rewrite func([]byte) []byte) {
	paths, err := filepath.Glob(filepath.Join(string(l.folder()), pattern))
	if err != nil || len(paths) == 0 {
		l.t.Fatalf("no file matches %s: %v", pattern, err)
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		l.must(err)
		content, err := os.ReadFile(path)
		l.must(err)
		l.must(os.WriteFile(path, rewrite(content), 0o600))
		modified := info.ModTime()
		if !unseen {
			modified = modified.Add(time.Second)
		}
		l.must(os.Chtimes(path, modified, modified))
	}
}

func (l *lab) reseal(edit func(*manifest)) {
	saved, err := l.folder().readManifest()
	l.must(err)
	edit(&saved)
	l.must(l.folder().writeManifest(saved))
}

func TestADamagedIndexIsRebuilt(t *testing.T) {
	halve := func(content []byte) []byte { return content[:len(content)/2] }
	garble := func(from, to int) func([]byte) []byte {
		return func(content []byte) []byte {
			for i := len(content) * from / 100; i < len(content)*to/100; i++ {
				content[i] = 0xff
			}
			return content
		}
	}
	for name, damage := range map[string]func(*lab){
		"missing":              func(l *lab) { l.must(os.RemoveAll(string(l.folder()))) },
		"no store":             func(l *lab) { l.must(os.RemoveAll(l.folder().storePath())) },
		"short segment":        func(l *lab) { l.spoil("bleve/*.zap", false, halve) },
		"short manifest":       func(l *lab) { l.spoil("seal.json", false, halve) },
		"unseen in the root":   func(l *lab) { l.spoil("bleve/root.bolt", true, garble(0, 100)) },
		"unseen in its pages":  func(l *lab) { l.spoil("bleve/root.bolt", true, garble(13, 100)) },
		"unseen in a footer":   func(l *lab) { l.spoil("bleve/*.zap", true, garble(90, 100)) },
		"unseen until a query": func(l *lab) { l.spoil("bleve/*.zap", true, garble(0, 20)) },
		"unseen in postings":   func(l *lab) { l.spoil("bleve/*.zap", true, garble(20, 90)) },
		"killed and cut short": func(l *lab) {
			l.must(os.Remove(l.folder().manifestPath()))
			l.spoil("bleve/*", false, halve)
		},
	} {
		for _, grown := range []int{0, 1} {
			t.Run(fmt.Sprint(name, "/", grown), func(t *testing.T) {
				l := newLab(t)
				l.ingestMany(50)
				l.update()
				damage(l)
				l.ingestMany(50 + grown)
				if results := l.search(Query{Text: "word"}); results.Total != 50+grown || len(results.Hits) != DefaultLimit {
					t.Errorf("found %d of %d", len(results.Hits), results.Total)
				}
			})
		}
	}
}

func TestChecksumsAreComparedBeforeWriting(t *testing.T) {
	l := newLab(t)
	l.ingestMany(5)
	l.update()
	l.spoil("bleve/*.zap", true, func(content []byte) []byte {
		content[0] ^= 1
		return content
	})
	l.ingestMany(6)
	if changes := l.update(); changes != 6 {
		t.Errorf("indexed %d changes, want all 6", changes)
	}
}

func TestAnIndexOfAnotherLayoutIsRebuilt(t *testing.T) {
	l := newLab(t)
	l.ingestMany(5)
	l.update()
	l.reseal(func(s *manifest) {
		s.State.Layout--
		e, err := openEngine(l.folder().storePath(), false)
		l.must(err)
		l.must(e.commit(batchOf(nil, nil, &lengths{}), s.State))
		l.must(e.close())
	})
	if changes := l.update(); changes != 5 {
		t.Errorf("indexed %d changes, want all 5", changes)
	}
}

func TestAnIndexOfAnotherDatabaseIsRebuilt(t *testing.T) {
	l := newLab(t)
	l.ingest(labFeed, post("same", "former"))
	l.update()
	l.close()
	l.must(os.Remove(l.path))
	l.open()
	l.ingest(labFeed, post("same", "present"))
	l.finds(Query{Text: "present"}, "same")
}

func TestARestoredBackupIsFollowed(t *testing.T) {
	for _, later := range [][]string{{}, {"b"}, {"b", "c"}} {
		l := newLab(t)
		l.ingest(labFeed, post("kept", "word"))
		restore := l.backup()
		l.ingest(labFeed, post("lost", "word"))
		l.update()
		restore()
		for _, title := range later {
			l.ingest(labFeed, post(title, "word new"))
		}
		l.finds(Query{Text: "lost"})
		l.finds(Query{Text: "new"}, later...)
	}
}

func TestIndexesShareOneFolder(t *testing.T) {
	l := newLab(t)
	l.ingestMany(100)
	second, err := Open(l.path, l.db)
	l.must(err)
	var searchers sync.WaitGroup
	for i, index := range []*Index{l.index, l.index, second, second} {
		searchers.Go(func() {
			for round := range 5 {
				own := fmt.Sprint("own", i, "x", round)
				l.ingest(labFeed, post(own, ""))
				updateErr := index.Update(t.Context(), nil)
				if results, err := index.Search(t.Context(), Query{Text: own}); err != nil || updateErr != nil || results.Total != 1 {
					t.Errorf("found %s %d times: %v, %v", own, results.Total, updateErr, err)
				}
			}
		})
	}
	searchers.Wait()
	l.must(second.Close())
	if err := second.Update(t.Context(), nil); !errors.Is(err, errClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestAFolderThatCannotBeWritten(t *testing.T) {
	l, home := newLab(t), t.TempDir()
	l.ingest(labFeed, post("found", "word"))
	// Permissions do not bind root, while a file in the way binds everyone.
	blocker := string(l.folder())
	l.must(os.WriteFile(blocker, nil, 0o600))
	setCache := func(path string) {
		for _, name := range []string{"XDG_CACHE_HOME", "HOME", "LocalAppData"} {
			t.Setenv(name, path)
		}
	}
	setCache(home)
	l.finds(Query{Text: "word"}, "found")
	setCache(blocker)
	if err := l.index.Update(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "neither beside the database") {
		t.Errorf("got %v", err)
	}
}
