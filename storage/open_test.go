package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"
)

// soundFile returns the bytes of a compacted database of pages and items.
func soundFile(t testing.TB) []byte {
	path := filepath.Join(t.TempDir(), "sound.db")
	db := must(Open(path))
	update(t, db, func(tx *Tx) {
		for i := range uint32(60) {
			putPage(tx, NewURLID(1, i+1), fmt.Sprint("http://a.test/", i), fmt.Sprint("the body of page ", i))
		}
	})
	ingest(t, db, "feed", post("a", 1), post("b", 2))
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	if _, _, err := Compact(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func writeFile(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "given.db")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// editedBolt returns a bbolt file after a change made behind storage's back.
func editedBolt(t *testing.T, content []byte, change func(*bolt.Tx) error) []byte {
	path := writeFile(t, content)
	file := must(bolt.Open(path, 0o600, nil))
	if err := errors.Join(file.Update(change), file.Close()); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func TestAnUnusableFileIsNamedAndLeftAlone(t *testing.T) {
	sound := soundFile(t)
	for name, c := range map[string]struct {
		content []byte
		want    error
	}{
		"text":       {[]byte("hello\n"), ErrForeign},
		"SQLite":     {append([]byte("SQLite format 3\x00"), make([]byte, 40_000)...), ErrForeign},
		"cut short":  {sound[:20_000], ErrDamaged},
		"cut sooner": {sound[:5000], ErrDamaged},
		"another program's bbolt file": {editedBolt(t, nil, func(tx *bolt.Tx) error {
			_, err := tx.CreateBucket([]byte("meta"))
			return err
		}), ErrForeign},
		"newer": {editedBolt(t, sound, func(tx *bolt.Tx) error {
			return tx.Bucket([]byte("meta")).Put([]byte(metaFormat), []byte("99"))
		}), ErrNewerFormat},
	} {
		path := writeFile(t, c.content)
		for _, open := range []func(string) (*DB, error){Open, OpenReadOnly} {
			if _, err := open(path); !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: got %v, want %v and the file's name", name, err, c.want)
			}
		}
		wantEqual(t, name+" is unchanged", bytes.Equal(must(os.ReadFile(path)), c.content), true)
	}
}

func TestAHeldFileIsRefused(t *testing.T) {
	t.Parallel()
	_, err := OpenReadOnly(openTest(t).Path())
	wantEqual(t, "ErrLocked", errors.Is(err, ErrLocked), true)
}

func TestAFailedUpdateWritesNothing(t *testing.T) {
	db, failure := openTest(t), errors.New("no")
	err := db.Update(func(tx *Tx) error {
		putPage(tx, NewURLID(1, 1), "http://a/", "body")
		return failure
	})
	wantEqual(t, "the error", errors.Is(err, failure), true)
	wantEqual(t, "pages", must(db.Stats()).Pages, 0)
}

func problemsIn(t testing.TB, content []byte) []string {
	db, err := OpenReadOnly(writeFile(t, content))
	if err != nil {
		return []string{err.Error()}
	}
	defer db.Close()
	v, err := db.Verify(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v.Problems
}

func TestVerifyFindsAFlippedByte(t *testing.T) {
	sound := soundFile(t)
	wantEqual(t, "problems in a sound file", problemsIn(t, sound), nil)
	for needle, want := range map[string]string{"the body of page 17": "http://a.test/17", "https://example.test/b": "bucket items"} {
		damaged := bytes.ReplaceAll(sound, []byte(needle), []byte(strings.Replace(needle, "t", "T", 1)))
		if problems := problemsIn(t, damaged); len(problems) == 0 || !strings.Contains(problems[0], want) {
			t.Errorf("damage to %q gave %q, want a problem that names %q", needle, problems, want)
		}
	}
}

func TestVerifyFindsABrokenIndex(t *testing.T) {
	sound := soundFile(t)
	for _, b := range []bucket{timelineBucket, linkBucket, identityBucket, digestBucket, bodyBucket, urlBucket, pageBucket, feedURLBucket, counterBucket, pageChangeBucket} {
		damaged := editedBolt(t, sound, func(tx *bolt.Tx) error {
			cursor := tx.Bucket([]byte(b.name())).Cursor()
			cursor.First()
			return cursor.Delete()
		})
		if len(problemsIn(t, damaged)) == 0 {
			t.Errorf("a key missing from %s went unnoticed", b.name())
		}
	}
}

func FuzzRecords(f *testing.F) {
	c := newCodec()
	f.Add(must(c.encoding.Marshal(Item{Entry: post("a", 1), Seq: 1, Article: Article{Text: "text"}})))
	f.Add(must(c.encoding.Marshal(Feed{URL: "http://a/", Tags: []string{"go"}, Polling: Polling{ETag: "x"}})))
	f.Add(must(c.encoding.Marshal(storedPage{Page: Page{URL: "http://a/", Header: map[string][]string{"A": {"b"}}}})))
	f.Fuzz(func(t *testing.T, data []byte) {
		value := binary.BigEndian.AppendUint32(bytes.Clone(data), crc32.ChecksumIEEE(data))
		survivesRewriting[Item](t, c, value)
		survivesRewriting[Feed](t, c, value)
		survivesRewriting[URL](t, c, value)
		survivesRewriting[storedPage](t, c, value)
		survivesRewriting[identity](t, c, value)
	})
}

// survivesRewriting checks that whatever can be read can be written and read again.
func survivesRewriting[T any](t *testing.T, c codec, value []byte) {
	record, err := decode[T](c, value)
	if err != nil {
		return
	}
	if _, err := decode[T](c, must(encode(c, new(bytes.Buffer), &record))); err != nil {
		t.Errorf("%+v cannot be read back: %v", record, err)
	}
}
