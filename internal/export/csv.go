package export

import (
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/storage"
)

// CSV writes items as a table with a header.
func (e Exporter) CSV(w io.Writer, items Items) error {
	var row []string
	for _, cell := range cellsOf(storage.Item{}) {
		row = append(row, cell.column)
	}
	table, err := NewTable(w, slices.Clone(row))
	if err != nil {
		return err
	}
	for item, err := range items {
		if err != nil {
			return err
		}
		for i, cell := range cellsOf(item) {
			row[i] = cell.value
		}
		if err := table.Row(row); err != nil {
			return err
		}
		e.Progress()
	}
	return table.Flush()
}

type cell struct{ column, value string }

// cellsOf returns the fields of `items --json`, with the long ones last.
func cellsOf(item storage.Item) []cell {
	var enclosures []string
	for _, enclosure := range item.Enclosures {
		enclosures = append(enclosures, enclosure.URL)
	}
	return []cell{
		{"seq", strconv.FormatUint(item.Seq, 10)},
		{"feed", item.Feed},
		{"id", item.ID},
		{"id_source", string(item.IDSource)},
		{"title", item.Title},
		{"link", item.Link},
		{"published", timestamp(item.Published)},
		{"updated", timestamp(item.Updated)},
		{"first_seen", timestamp(item.FirstSeen)},
		{"revision", strconv.Itoa(item.Revision)},
		{"authors", strings.Join(item.Authors, "\n")},
		{"categories", strings.Join(item.Categories, "\n")},
		{"enclosures", strings.Join(enclosures, "\n")},
		{"image", item.Image},
		{"summary", item.Summary},
		{"content", item.Content},
		{"text", item.Article.Text},
	}
}

// inert marks as text a cell that a spreadsheet would run. Some trim a cell
// first, and East Asian editions take the full-width signs too.
func inert(text string) string {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)
	}))
	if strings.ContainsRune("=+-@＝＋－＠", first) || strings.HasPrefix(text, "\t") {
		return "'" + text
	}
	return text
}
