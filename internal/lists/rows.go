package lists

import (
	"bufio"
	"encoding/csv"
	"iter"
	"slices"
	"strings"
)

const (
	delimiters = "\t,;|"
	headRows   = 500 // how many rows decide a table's delimiter and columns
	maxColumns = 256 // how many columns are looked at
)

// row is a table's record that is not empty, with the line on which it starts.
type row struct {
	line  int
	cells []string
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// firstAddress returns the first column that holds an address, or -1.
func (r row) firstAddress() int { return slices.IndexFunc(r.cells, isAddressCell) }

// isComment tells a comment from a first cell such as "#" or "#1 blog".
func (r row) isComment() bool {
	rest, ok := strings.CutPrefix(r.cell(0), "#")
	return ok && (strings.HasPrefix(rest, " ") || hasScheme(rest) || len(r.cells) == 1)
}

// rows yields the records of a table. Where quotes do not pair up, it takes
// that one line by itself, so that a stray quote cannot swallow the rows below.
func rows(text string, delimiter rune) iter.Seq[row] {
	return func(yield func(row) bool) {
		buffer := bufio.NewReader(nil)
		read := func(text string, lazy bool) (cells []string, length int, err error) {
			buffer.Reset(strings.NewReader(text))
			reader := csv.NewReader(buffer)
			reader.Comma, reader.LazyQuotes, reader.TrimLeadingSpace = delimiter, lazy, delimiter != '\t'
			cells, err = reader.Read()
			return cells, int(reader.InputOffset()), err
		}
		for number := 1; text != ""; {
			line, _, _ := strings.Cut(text, "\n")
			length := min(len(line)+1, len(text))
			var cells []string
			if !strings.Contains(line, `"`) {
				cells = strings.SplitN(line, string(delimiter), maxColumns)
			} else if whole, n, err := read(text, false); err == nil {
				cells, length = whole, n
			} else if cells, _, err = read(line, true); err != nil {
				cells = []string{line}
			}
			if r := newRow(number, cells); len(r.cells) > 0 && !r.isComment() && !yield(r) {
				return
			}
			number += strings.Count(text[:length], "\n")
			text = text[length:]
		}
	}
}

func newRow(line int, cells []string) row {
	cells = cells[:min(len(cells), maxColumns)]
	empty := true
	for i, cell := range cells {
		cells[i] = strings.TrimFunc(cell, isBlank)
		empty = empty && cells[i] == ""
	}
	if empty {
		return row{}
	}
	return row{line, cells}
}

// firstRows returns the rows that decide a table's delimiter and columns.
func firstRows(text string, delimiter rune) (first []row) {
	for r := range rows(text, delimiter) {
		if first = append(first, r); len(first) == headRows {
			break
		}
	}
	return first
}

// findDelimiter reports whether text is a table, and what separates its cells.
// A header with two known headings settles it; one is not enough, since "My
// feeds, 2026" is a title.
func findDelimiter(text string) (delimiter rune, ok bool) {
	for _, candidate := range delimiters {
		if !strings.ContainsRune(text, candidate) {
			continue
		}
		head := firstRows(text, candidate)
		if header, data := splitHeader(head); len(data) > 0 && headingCount(header) > 1 {
			return candidate, true
		}
		if !ok && mostlyTabular(head, candidate) {
			delimiter, ok = candidate, true
		}
	}
	return delimiter, ok
}

// mostlyTabular tells a table with no header from plain lines, whose addresses
// and names may hold commas and semicolons too.
func mostlyTabular(head []row, delimiter rune) bool {
	tabular, plain := 0, 0
	for _, r := range head {
		if at := r.firstAddress(); at >= 0 && len(r.cells) > 1 && looksTabular(r, at, delimiter) {
			tabular++
		} else if at >= 0 || strings.Contains(r.cells[0], "://") {
			plain++
		}
	}
	return tabular > plain
}

func looksTabular(r row, at int, delimiter rune) bool {
	after := r.cells[at+1:]
	if delimiter == '\t' { // Tabs may also align a plain list.
		before := strings.Join(r.cells[:at], "")
		names := slices.DeleteFunc(slices.Clone(after), func(cell string) bool { return cell == "" || isTag(cell) })
		return (before != "" && before != "-") || len(names) > 1 || slices.ContainsFunc(names, hasScheme)
	}
	if at > 0 {
		return !strings.Contains(r.cells[0], "://")
	}
	if strings.ContainsAny(r.cells[0], delimiters) { // An earlier delimiter is the table's.
		return false
	}
	next := after[0]
	if next == "" || hasScheme(next) {
		return true
	}
	// "/tags/go,rust/feed" and "?ids=1,2" are single addresses.
	word, _, _ := strings.Cut(next, " ")
	if strings.ContainsAny(word, "/=") || strings.HasSuffix(word, ".xml") || strings.HasSuffix(word, ".rss") {
		return false
	}
	return !strings.Contains(r.cells[0], "?") || word != strings.ToLower(word)
}
