package lists

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// columns says where a table keeps what; -1 stands for nowhere.
type columns struct {
	address, name, color, hidden int
	tags                         []int
	header                       row // empty if there is none
}

// readTable reads CSV and its kin: the column that holds addresses, and the
// others that a header names.
func readTable(text string, delimiter rune, list *builder) {
	layout := findColumns(firstRows(text, delimiter), list)
	for r := range rows(text, delimiter) {
		if slices.Equal(r.cells, layout.header.cells) || (r.line == 1 && strings.HasPrefix(r.cells[0], "sep=")) {
			continue
		}
		entry, ok := parseCell(r.cell(layout.address))
		if !ok {
			list.skip(r.line)
			continue
		}
		entry.Name = collapseSpace(unescapeFormula(r.cell(layout.name)))
		entry.Hidden = slices.Contains([]string{"true", "yes", "y", "1", "x"}, strings.ToLower(r.cell(layout.hidden)))
		if color := r.cell(layout.color); IsColor(color) {
			entry.Color = color
		} else if color != "" {
			list.warn(r.line, "the colour was ignored: write it as #0078b9 or by its CSS name")
		}
		for _, column := range layout.tags {
			entry.Tags = append(entry.Tags, splitTags(r.cell(column))...)
		}
		list.add(entry)
	}
}

// parseCell reads an address from a cell, which may hold it as a link formula.
func parseCell(cell string) (Entry, bool) {
	if before, rest, ok := strings.Cut(cell, `"`); ok && (before == "=" || strings.EqualFold(before, "=HYPERLINK(")) {
		cell, _, _ = strings.Cut(rest, `"`)
	}
	return parseAddress(cell)
}

func isAddressCell(cell string) bool {
	_, ok := parseCell(cell)
	return ok
}

// unescapeFormula drops the quote that keeps a spreadsheet from running a cell.
func unescapeFormula(cell string) string {
	if len(cell) > 1 && cell[0] == '\'' && strings.ContainsRune("=+-@", rune(cell[1])) {
		return cell[1:]
	}
	return cell
}

// splitTags reads "go, web design" and "#go #web".
func splitTags(cell string) []string {
	tags := strings.FieldsFunc(strings.ReplaceAll(" "+cell, " #", ","), func(r rune) bool {
		return strings.ContainsRune(",;|\n，、", r)
	})
	for i, tag := range tags {
		tags[i] = collapseSpace(tag)
	}
	return tags
}

// splitHeader returns a table's header, if any, and its rows from the first
// address on. Titles may stand above the header.
func splitHeader(head []row) (header row, data []row) {
	for i, r := range head {
		if len(r.cells) > 1 && r.firstAddress() >= 0 {
			return header, head[i:]
		}
		if headingCount(r) >= max(headingCount(header), 1) {
			header = r
		}
	}
	return header, nil
}

func findColumns(head []row, list *builder) columns {
	header, data := splitHeader(head)
	address, headed := addressColumn(header, data)
	if !headed {
		list.warn(data[0].line, fmt.Sprintf(`the addresses in column %d were read: to choose columns, head them "feed", "name" and "tags"`, address+1))
	}
	layout := columns{address: address, name: -1, color: -1, hidden: -1, header: header}
	for column, heading := range header.cells {
		switch {
		case column == address:
		case hasWord(heading, tagWords):
			layout.tags = append(layout.tags, column)
		case hasWord(heading, colorWords):
			layout.color = column
		case hasWord(heading, hiddenWords):
			layout.hidden = column
		case isNameHeading(heading) && !hasScheme(data[0].cell(column)) &&
			(layout.name < 0 || hasWord(heading, nameWords) && !hasWord(header.cell(layout.name), nameWords)):
			layout.name = column
		}
	}
	return layout
}

// addressColumn returns the column of addresses that is headed as feeds, else as
// URLs, else as sites. With no such heading, it is the first that holds a URL.
func addressColumn(header row, data []row) (column int, headed bool) {
	var headedColumns []int
	for column, heading := range header.cells {
		if isAddressHeading(heading) && slices.ContainsFunc(data, func(r row) bool { return isAddressCell(r.cell(column)) }) {
			headedColumns = append(headedColumns, column)
		}
	}
	for _, accepts := range []func(column int) bool{
		func(column int) bool { return hasWord(header.cell(column), feedWords) },
		func(column int) bool { return !hasWord(header.cell(column), siteWords) },
		func(column int) bool { return hasScheme(data[0].cell(column)) }, // A site's name may look like a bare address.
	} {
		if at := slices.IndexFunc(headedColumns, accepts); at >= 0 {
			return headedColumns[at], true
		}
	}
	if column = slices.IndexFunc(data[0].cells, hasScheme); column < 0 {
		column = data[0].firstAddress()
	}
	return column, isAddressHeading(header.cell(column))
}

// These are the words by which headings are known, in a few languages.
const (
	feedWords    = "feed feeds rss atom xml xmlurl feedurl rssurl flux лента 订阅 订阅地址 フィード"
	addressWords = "url urls uri address addresses link links href adresse lien enlace dirección адрес ссылка 地址 链接 网址"
	siteWords    = "site website homepage home html htmlurl web blog domain сайт 网站 博客"
	nameWords    = "name title nom titre titel nombre título nome имя название 名称 名字 标题 名前 タイトル"
	tagWords     = "tag tags category categories folder folders group groups label labels kategorie catégorie categoría теги метки категория 标签 分类 タグ"
	colorWords   = "color colour"
	hiddenWords  = "hidden hide"
)

func isAddressHeading(heading string) bool {
	return hasWord(heading, feedWords+" "+addressWords+" "+siteWords) && !hasWord(heading, nameWords+" icon image avatar logo")
}

func isNameHeading(heading string) bool {
	return hasWord(heading, nameWords) && !hasWord(heading, "author owner user contact first last file") ||
		slices.Contains([]string{"text", "blog", "feed", "site"}, strings.ToLower(heading))
}

// headingCount returns how many of a row's cells are known headings.
func headingCount(r row) int {
	count := 0
	for _, cell := range r.cells {
		if len(cell) <= 60 && !strings.Contains(cell, "://") &&
			(isAddressHeading(cell) || isNameHeading(cell) || hasWord(cell, tagWords)) {
			count++
		}
	}
	return count
}

func hasWord(text, vocabulary string) bool {
	return slices.ContainsFunc(splitWords(text), func(word string) bool {
		return strings.Contains(" "+vocabulary+" ", " "+word+" ")
	})
}

// splitWords gives "feed" and "url" for "Feed URL", "feed_url" and "feedUrl".
func splitWords(text string) []string {
	var spaced strings.Builder
	var previous rune
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}
