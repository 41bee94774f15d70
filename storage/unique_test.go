package storage

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUnique(t *testing.T) {
	for name, c := range map[string]struct {
		first, second string
		want          int
	}{
		"one link, retitled":            {"1|a|A|1", "1|a?utm_source=x|B|2", 1},
		"one title and text":            {"1|a|A|1|x", "1|//b.test/b|A|5|<p>x</p>", 1},
		"one title only":                {"1|a|A|1|x", "1|b|A|1|y", 2},
		"one title, and no text":        {"1|a|A|1", "1|b|A|1", 2},
		"a mirror of a show":            {"1|h|A|1 2|h|B|2", "1|h|A|1 2|h|B|2", 2},
		"two shows under one link":      {"1|h|A|1 2|h|B|2", "1|h|C|1 2|h|D|2", 4},
		"two first episodes":            {"1|h|A|1||x.test/a.mp3", "1|h|C|1||x.test/c.mp3", 2},
		"two posts that link home":      {"1|//x.test/|A|1", "1|//x.test/|B|1", 2},
		"a bulletin and part of a copy": {"1|a|Daily|1|x 2|b|Daily|2|x", "1|c|Daily|2|x 2|d|Daily|3|x", 3},
	} {
		db := openTest(t)
		for feed, specs := range []string{c.first, c.second} {
			var entries []Entry
			for spec := range strings.FieldsSeq(specs) {
				entries = append(entries, entry(spec))
			}
			ingest(t, db, string(rune('a'+feed)), entries...)
		}
		wantEqual(t, name, len(strings.Fields(titles(t, db, ItemQuery{Unique: true}))), c.want)
	}
}

func TestUniqueGoesByTheArticlesAddress(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "blog", entry("1|a|A|1"), entry("2|b|B|2"))
	ingest(t, db, "proxy", entry("1|r1|redirected|3"), entry("2|r2|syndicated|4"), entry("3|r3|own|5"))
	update(t, db, func(tx *Tx) {
		tx.PutArticle(1, Article{Text: "x", Canonical: "https://example.test/"})
		tx.PutArticle(3, Article{Text: "x", URL: "https://example.test/a"})
		tx.PutArticle(4, Article{Text: "x", Canonical: "https://example.test/b"})
		tx.PutArticle(5, Article{Text: "x", Canonical: "https://example.test/"})
	})
	wantEqual(t, "unique", titles(t, db, ItemQuery{Unique: true}), "[own B A]")
}

func TestItemsOfFormat1AreRecognised(t *testing.T) {
	db := openTest(t)
	ingest(t, db, "one", entry("|a|A|1|x"))
	ingest(t, db, "two", entry("|b|A|2|x"))
	path := filepath.Join(t.TempDir(), "old.db")
	wantEqual(t, "write", os.WriteFile(path, asFormat1(t, must(os.ReadFile(db.Path()))), 0o600), nil)
	for _, open := range []func(string) (*DB, error){OpenReadOnly, Open} {
		old := must(open(path))
		wantEqual(t, "unique", titles(t, old, ItemQuery{Unique: true}), "[A]")
		wantEqual(t, "known after a move", must(old.KnownEntries(1, []Entry{entry("|//new.test/z|A|1|x"), entry("|c|C|3")})), []uint64{1, 0})
		wantSound(t, old)
		old.Close()
	}
}
