package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// mostColumns bounds the empty cells that spans can call for.
const mostColumns = 64

func cellsOf(n *html.Node) []*html.Node { return dom.Outermost(n, dom.Is(atom.Td, atom.Th)) }

// isLayout is true of a table that arranges a page rather than holds data.
func isLayout(table *html.Node) bool {
	cells := cellsOf(table)
	if dom.HasWord(table, "role", "presentation", "none") || len(cells) < 2 || dom.Inside(table, dom.Is(atom.Td, atom.Th)) {
		return true
	}
	if slices.ContainsFunc(cells, dom.Is(atom.Th)) {
		return false
	}
	return dom.Holds(table, dom.IsHeading) || dom.Holds(table, dom.Is(atom.Table, atom.Pre)) ||
		len(dom.Outermost(table, dom.Is(atom.Tr))) == 1 && dom.Holds(table, dom.Is(atom.Ul, atom.Ol, atom.Dl, atom.P))
}

// unwrapTable makes a table's cells into blocks that follow each other.
func unwrapTable(table *html.Node) {
	dom.Rename(table, atom.Div)
	for _, part := range dom.Outermost(table, dom.Is(atom.Caption, atom.Thead, atom.Tbody, atom.Tfoot)) {
		for _, row := range dom.Outermost(part, dom.Is(atom.Tr)) {
			for _, cell := range cellsOf(row) {
				dom.Rename(cell, atom.Div)
			}
			dom.Rename(row, atom.Div)
		}
		dom.Rename(part, atom.Div)
	}
}

// table writes a pipe table, under its caption. A table with no header gets an
// empty one, since Markdown has none without.
func table(ctx converter.Context, n *html.Node) string {
	var text strings.Builder
	for _, caption := range dom.Outermost(n, dom.Is(atom.Caption)) {
		text.WriteString("\n\n" + inner(ctx, caption))
	}
	rows := dom.Outermost(n, dom.Is(atom.Tr))
	grid, width := layOut(ctx, rows)
	if width == 0 {
		return text.String() + "\n\n"
	}
	if first := rows[0]; first.Parent.DataAtom != atom.Thead && slices.ContainsFunc(cellsOf(first), isData) {
		grid = slices.Insert(grid, 0, nil)
	}
	// Only the header must be of full width.
	grid[0] = append(grid[0], make([]string, width-len(grid[0]))...)
	grid = slices.Insert(grid, 1, rulers(rows[0], width))
	text.WriteString("\n\n")
	for _, row := range grid {
		if len(row) > 0 {
			text.WriteString("| " + strings.Join(row, " | ") + " |\n")
		}
	}
	return text.String() + "\n"
}

// rulers returns the row under a header, which aligns each column as the first row's cell is.
func rulers(first *html.Node, width int) []string {
	row := slices.Repeat([]string{"---"}, width)
	if cells := cellsOf(first); len(cells) == width {
		for x, cell := range cells {
			switch align := dom.Attr(cell, "align") + dom.Attr(cell, "style"); {
			case align == "right" || strings.Contains(strings.ReplaceAll(align, " ", ""), "text-align:right"):
				row[x] = "--:"
			case align == "center" || strings.Contains(strings.ReplaceAll(align, " ", ""), "text-align:center"):
				row[x] = ":-:"
			}
		}
	}
	return row
}

// isData is false of a header's cell, and of the empty corner beside them.
func isData(cell *html.Node) bool { return cell.DataAtom == atom.Td && dom.Weight(cell) > 0 }

// layOut puts each cell in its column, leaving empty what a span covers.
func layOut(ctx converter.Context, rows []*html.Node) (grid [][]string, width int) {
	var coveredUntil [mostColumns]int // for each column, the first row that is free
	for y, tr := range rows {
		if y > 0 && tr.Parent != rows[y-1].Parent {
			clear(coveredUntil[:]) // A span ends with its group of rows.
		}
		var row []string
		for _, cell := range cellsOf(tr) {
			for len(row) < mostColumns && coveredUntil[len(row)] > y {
				row = append(row, "")
			}
			x := len(row)
			row = append(row, cellText(ctx, cell))
			for end := min(x+span(cell, "colspan"), mostColumns); x < end; x++ {
				coveredUntil[x] = y + span(cell, "rowspan")
			}
		}
		grid, width = append(grid, row), max(width, len(row))
	}
	for y, row := range grid {
		if len(row) > 0 && len(row) < width && width <= mostColumns {
			grid[y] = append(row, make([]string, width-len(row))...)
		}
	}
	return grid, width
}

func span(cell *html.Node, key string) int {
	value := dom.Attr(cell, key)
	n, _ := strconv.ParseUint(strings.TrimSpace(value), 10, 16)
	return max(int(n), 1)
}

// cellText puts a cell on one line. A pipe is escaped even in code, since a
// row is split before its cells are read.
func cellText(ctx converter.Context, cell *html.Node) string {
	for n := range cell.Descendants() {
		if dom.IsHeading(n) || dom.Is(atom.Blockquote, atom.Hr)(n) {
			dom.Rename(n, atom.Div)
		}
	}
	var lines []string
	for line := range strings.Lines(string(ctx.UnEscapeContent([]byte(inner(ctx, cell))))) {
		if line = strings.TrimSpace(line); line != "" {
			lines = append(lines, strings.ReplaceAll(line, "|", `\|`))
		}
	}
	return strings.Join(lines, "<br>")
}
