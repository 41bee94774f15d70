// Package blogroll makes a file of each blog's latest post for a static site,
// in the format of lhasaRSS, and keeps daily logs of its problems.
//
// It reads its previous output as well as the database, since a scheduled CI
// job starts with no database.
package blogroll

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/internal/upload"
)

const updatedLayout = "2006年01月02日 15:04:05"

// An Entry is one blog with its latest post. What is unknown is empty, never
// null, since pages written for lhasaRSS expect strings.
type Entry struct {
	BlogName  string `json:"blog_name"`
	Title     string `json:"title"`
	Published string `json:"published"`
	Link      string `json:"link"`
	Avatar    string `json:"avatar"`
	// Feed is the blog's address in the list. lhasaRSS does not write it.
	Feed string `json:"feed"`
}

type jsonFile struct {
	Items   []Entry `json:"items"`
	Updated string  `json:"updated"`
}

// An Output is a blogroll's file, as it was before this run.
type Output struct {
	// Entries are those that the file holds.
	Entries []Entry
	// Damage, if set, says why the file is not a blogroll.
	Damage error

	dest  upload.Destination
	sound bool
}

// ReadOutput reads the previous output, which need not exist. One that cannot
// be reached is an error: without it, blogs could be lost.
func ReadOutput(ctx context.Context, dest upload.Destination) (*Output, error) {
	data, err := dest.Read(ctx)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot tell what the blogroll holds now, so it was left as it is: %w", err)
	}
	output := &Output{dest: dest}
	if len(bytes.TrimSpace(data)) > 0 {
		output.Entries, output.Damage = parseItems[Entry](data)
		output.sound = output.Damage == nil
	}
	return output, nil
}

// parseItems reads {"items": [...]}, the shape of both a blogroll and an avatar map.
func parseItems[Item any](data []byte) (items []Item, _ error) {
	var outer struct {
		Items json.RawMessage `json:"items"`
	}
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &outer)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not JSON, at byte %d: %w", syntax.Offset, err)
	}
	if err != nil || outer.Items == nil {
		return nil, errors.New(`it is not an object with "items"`)
	}
	if json.Unmarshal(outer.Items, &items) != nil {
		return nil, errors.New(`its "items" is not a list of objects that hold strings`)
	}
	return items, nil
}

// Replace writes a roll, unless that would change no entry, or would lose
// entries only because feeds could not be fetched.
func (o *Output) Replace(ctx context.Context, roll *Roll, now time.Time) (written bool, err error) {
	switch {
	case o.sound && slices.Equal(o.Entries, roll.Entries):
		return false, nil
	case roll.Succeeded == 0 && len(roll.Empty) == 0 && len(roll.Entries) < max(len(o.Entries), 1):
		return false, nil
	case o.Damage != nil && roll.missing > 0:
		return false, fmt.Errorf("%s was left as it is, since %w, and a new one would lack %d of the blogs; repair it or delete it", o.dest, o.Damage, roll.missing)
	}
	return o.dest.Write(ctx, func(w io.Writer) error {
		// The encoder escapes < and >, so the file is safe to paste into a script element.
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(jsonFile{Items: append([]Entry{}, roll.Entries...), Updated: now.Format(updatedLayout)})
	})
}
