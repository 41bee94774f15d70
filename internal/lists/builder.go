package lists

import (
	"cmp"
	"fmt"
	"slices"
)

const maxWarnings = 200

// builder gathers the entries and warnings of any format.
type builder struct {
	list     List
	position map[string]int // in list.Entries, by URL

	firstSkipped int // a line number, or 0
	omitted      int // warnings beyond maxWarnings
	firstOmitted int
}

// add merges a repeated address into its first entry: tags add up, and of the
// other fields the first value given stays.
func (b *builder) add(entry Entry) {
	i, known := b.position[entry.URL+entry.Route]
	if !known {
		if b.position == nil {
			b.position = map[string]int{}
		}
		b.position[entry.URL+entry.Route] = len(b.list.Entries)
		entry.Tags = slices.Clip(entry.Tags)
		b.list.Entries = append(b.list.Entries, entry)
		return
	}
	first := &b.list.Entries[i]
	first.Login = cmp.Or(first.Login, entry.Login)
	first.Name = cmp.Or(first.Name, entry.Name)
	first.Render = cmp.Or(first.Render, entry.Render)
	first.Color = cmp.Or(first.Color, entry.Color)
	first.Tags = append(first.Tags, entry.Tags...)
	first.Hidden = first.Hidden || entry.Hidden
	first.FullText = first.FullText || entry.FullText
	first.Follow, first.Article = cmp.Or(first.Follow, entry.Follow), cmp.Or(first.Article, entry.Article)
}

func (b *builder) skip(line int) {
	b.firstSkipped = cmp.Or(b.firstSkipped, line)
	b.list.Skipped++
	b.warn(line, "skipped: no http(s) address")
}

func (b *builder) warn(line int, message string) {
	if len(b.list.Warnings) == maxWarnings {
		b.omitted++
		b.firstOmitted = cmp.Or(b.firstOmitted, line)
		return
	}
	b.list.Warnings = append(b.list.Warnings, fmt.Sprintf("line %d: %s", line, message))
}

func (b *builder) finish() (List, error) {
	if len(b.list.Entries) == 0 && b.firstSkipped > 0 {
		return List{}, fmt.Errorf("the list has no http(s) address on line %d or any other: %s", b.firstSkipped, formatsHint)
	}
	if b.omitted > 0 {
		b.list.Warnings = append(b.list.Warnings, fmt.Sprintf("line %d and later: %d more warnings", b.firstOmitted, b.omitted))
	}
	for i := range b.list.Entries {
		b.list.Entries[i].Tags = distinct(b.list.Entries[i].Tags)
	}
	return b.list, nil
}

// distinct returns the tags that are neither empty nor repeated, or nil.
func distinct(tags []string) []string {
	var kept []string
	seen := map[string]bool{"": true}
	for _, tag := range tags {
		if !seen[tag] {
			seen[tag] = true
			kept = append(kept, tag)
		}
	}
	return kept
}
