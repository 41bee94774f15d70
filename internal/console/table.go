package console

import (
	"io"
	"strings"

	"github.com/mattn/go-runewidth"
)

// A table measures its columns on this many rows, and then streams the rest.
const measuredRows = 500

const gap = "  "

// A Table writes aligned rows in constant memory. Its cells may hold fetched text.
type Table struct {
	// Width, if set, is the longest line. Nothing is cut: the last column is wrapped,
	// and the widest columns go on lines of their own until the rest fit.
	Width int

	names []string
	// below holds the columns that go on lines of their own.
	below  []bool
	out    io.Writer
	held   [][]string
	widths []int
	// headings is how many of the held rows are headings, which an empty table leaves out.
	headings  int
	streaming bool
}

// NewTable returns a Table with headings, if any are given. On a [Console], it fits the terminal.
func NewTable(out io.Writer, headings ...string) *Table {
	t := &Table{out: out, names: headings}
	if terminal, ok := out.(interface{ Width() int }); ok {
		t.Width = terminal.Width()
	}
	if len(headings) > 0 {
		t.held, t.headings = [][]string{headings}, 1
	}
	return t
}

// Row adds a row.
func (t *Table) Row(cells ...string) error {
	for i, cell := range cells {
		cells[i] = Line(cell)
	}
	if t.streaming {
		return t.write(cells, false)
	}
	if t.held = append(t.held, cells); len(t.held) > measuredRows {
		return t.Flush()
	}
	return nil
}

// Flush writes the rows that are held.
func (t *Table) Flush() error {
	if len(t.held) <= t.headings {
		return nil
	}
	rows, headings := t.held, t.headings
	t.held, t.headings, t.streaming = nil, 0, true
	for _, row := range rows {
		for i, cell := range row {
			if i == len(t.widths) {
				t.widths = append(t.widths, 0)
			}
			t.widths[i] = max(t.widths[i], runewidth.StringWidth(cell))
		}
	}
	t.fit()
	for i, row := range rows {
		if err := t.write(row, i < headings); err != nil {
			return err
		}
	}
	return nil
}

// fit chooses the columns that go below the others.
func (t *Table) fit() {
	const leastLast = 30 // A narrower column of wrapped text is hard to read.
	t.below = make([]bool, len(t.widths))
	for t.Width > 0 {
		total, widest, last := 0, -1, -1
		for i, width := range t.widths {
			if !t.below[i] {
				total, last = total+width+len(gap), i
				if widest < 0 || width >= t.widths[widest] {
					widest = i
				}
			}
		}
		if last < 0 || total-len(gap)-t.widths[last]+min(t.widths[last], leastLast) <= t.Width {
			return
		}
		t.below[widest] = true
	}
}

func (t *Table) write(row []string, heading bool) error {
	const widest = 80 // One long address should not push every other row apart.
	var line, below strings.Builder
	var beside []int
	for i, cell := range row {
		switch {
		case i >= len(t.below) || !t.below[i]:
			beside = append(beside, i)
		case heading || cell == "" || cell == "-":
		case i < len(t.names):
			below.WriteString(t.wrap(gap+t.names[i]+": ", cell))
		default:
			below.WriteString(t.wrap(gap, cell))
		}
	}
	last := ""
	for n, i := range beside {
		switch {
		case n == len(beside)-1:
			last = row[i]
		case i < len(t.widths):
			line.WriteString(runewidth.FillRight(row[i], min(t.widths[i], widest)) + gap)
		default:
			line.WriteString(row[i] + gap)
		}
	}
	_, err := io.WriteString(t.out, t.wrap(line.String(), last)+below.String())
	return err
}

// wrap returns the lines of a text that follows a prefix. It breaks at a space if it can.
func (t *Table) wrap(prefix, text string) string {
	var lines strings.Builder
	indent := runewidth.StringWidth(prefix)
	for room := t.Width - indent; room > 1 && runewidth.StringWidth(text) > room; {
		part := runewidth.Truncate(text, room, "")
		if space := strings.LastIndexByte(part, ' '); space > 0 {
			part = part[:space+1]
		}
		if part == "" {
			break
		}
		lines.WriteString(strings.TrimRight(prefix+part, " ") + "\n")
		prefix, text = strings.Repeat(" ", indent), text[len(part):]
	}
	return lines.String() + strings.TrimRight(prefix+text, " ") + "\n"
}
