// Package lists reads lists of addresses as people keep them: plain lines, OPML,
// and tables saved by a spreadsheet. It also writes OPML.
//
// A list may stand for all of someone's subscriptions, so nothing is dropped in
// silence: a skipped line gets a warning, and a damaged file an error.
package lists

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// MaxSize is the size in bytes of the largest list that Parse accepts.
const MaxSize = 32 << 20

// maxLines is about as many rows as a spreadsheet holds.
const maxLines = 1 << 20

const formatsHint = "give one address a line, OPML or CSV"

// ErrEmpty means that a file is blank, as a failed export or download leaves it.
var ErrEmpty = errors.New("the list is empty: " + formatsHint)

// List is what a file holds.
type List struct {
	// Entries are in the file's order, one for each distinct address.
	Entries []Entry
	// Crawls are the scheduled crawls in an OPML file that tiptoe wrote.
	Crawls []Crawl
	// Warnings each start with a line number. They never quote the line, which
	// may hold a password.
	Warnings []string
	// Skipped counts the lines that gave nothing, and may have been meant as an address.
	Skipped int
}

// Entry is one address, with what the list says about it.
type Entry struct {
	// URL is absolute and clean, and holds no login.
	URL string
	// Login is the user name and password written in the address, or nil.
	Login *url.Userinfo
	// Name is what to call the feed in place of its own title.
	Name string
	// Color is "#" and hexadecimal digits, a CSS colour name, or empty.
	Color string
	// Tags are distinct, in the order first met.
	Tags []string
	// Hidden keeps the feed off the reader's home page.
	Hidden bool
	// FullText, Article and Follow are those of [storage.Feed]. Only OPML has them.
	FullText bool
	Article  storage.Selection
	Follow   storage.Follow
	// Render is the way in which it was rendered, and Route the "#/route" of its address then.
	Render storage.RenderMode
	Route  string
}

// Parse reads a list, telling its format and character set from its content.
// A file of comments is an empty list, as is an OPML file with no feeds. Any
// other file without an address is an error.
func Parse(data []byte) (List, error) {
	text, err := decode(data)
	if err != nil {
		return List{}, err
	}
	if strings.TrimSpace(text) == "" {
		return List{}, ErrEmpty
	}
	if strings.Count(text, "\n") > maxLines {
		return List{}, fmt.Errorf("the list has more than %d lines: split it", maxLines)
	}
	var list builder
	if isOPML(text) {
		err = readOPML(text, &list)
	} else if err = checkNotDocument(text); err == nil {
		if delimiter, ok := findDelimiter(text); ok {
			readTable(text, delimiter, &list)
		} else {
			readPlain(text, &list)
		}
	}
	if err != nil {
		return List{}, err
	}
	return list.finish()
}

// decode returns data as UTF-8 text whose lines end with LF.
func decode(data []byte) (string, error) {
	switch {
	case len(data) > MaxSize:
		return "", fmt.Errorf("the list is larger than %d MiB: split it", MaxSize>>20)
	case bytes.HasPrefix(data, []byte("PK\x03\x04")), bytes.HasPrefix(data, []byte("\xd0\xcf\x11\xe0")):
		return "", errors.New("this is a workbook or an archive, not a list: save it as CSV, or unpack it")
	case bytes.HasPrefix(data, []byte("%PDF-")), bytes.HasPrefix(data, []byte(`{\rtf`)):
		return "", errors.New("this is a formatted document, not a list: save it as plain text")
	}
	decoded, _ := filters.DecodeText(data, "")
	// Old editors end a file with Ctrl-Z, and joined files have a BOM inside.
	text := strings.TrimRight(string(decoded), "\x1a")
	if strings.Contains(text, "\x00") {
		return "", errors.New("this has a zero byte, as binary data does: if it is a list, save it as UTF-8 text")
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\ufeff", "").Replace(text), nil
}

// checkNotDocument returns an error for a document that was given in place of a list. Read as
// lines, it would yield whichever addresses it happens to mention.
func checkNotDocument(text string) error {
	text = strings.TrimSpace(text)
	head := text[:min(len(text), filters.SniffLen)]
	if startsAsList(head) {
		return nil
	}
	switch kind, _ := filters.Sniff([]byte(head)); {
	case kind == filters.Page:
		return errors.New("this is an HTML page, not a list of addresses: if it shows a list, use the link to the raw file")
	case kind != "":
		return fmt.Errorf("this is a %s, not a list of addresses: give its address as an argument", kind)
	case text[0] == '<':
		return errors.New("this is HTML or XML, but not OPML: " + formatsHint)
	case (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text)):
		return errors.New("this is JSON, not a list: " + formatsHint)
	}
	return nil
}

// startsAsList reports whether text opens with a comment or an address, after
// which any markup is only part of a line.
func startsAsList(text string) bool {
	for word := range strings.FieldsSeq(text) {
		_, isAddress := parseAddress(word)
		return isAddress || isTag(word)
	}
	return false
}
