package lists

import (
	"iter"
	"slices"
	"strings"
)

// lines yields the lines of text that are not blank, with their numbers.
func lines(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.SplitSeq(text, "\n") {
			if number++; strings.TrimFunc(line, isBlank) != "" && !yield(number, line) {
				return
			}
		}
	}
}

// readPlain reads lines of the form "[-] URL [Name[colour]] [#tag ...]".
func readPlain(text string, list *builder) {
	for number, line := range lines(text) {
		line = unquoteLine(line)
		isHeading := len(list.list.Entries) == 0 && !strings.ContainsAny(line, " .:") && isAddressHeading(line)
		if line != "" && line[0] != '#' && !isHeading {
			readLine(number, line, list)
		}
	}
}

// unquoteLine undoes what a spreadsheet does to a list kept in one column.
func unquoteLine(line string) string {
	line = strings.TrimFunc(line, func(r rune) bool { return isBlank(r) || r == ',' || r == ';' })
	if len(line) >= 2 && line[0] == '"' && line[len(line)-1] == '"' {
		if inner := line[1 : len(line)-1]; !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`) {
			return strings.TrimFunc(strings.ReplaceAll(inner, `""`, `"`), isBlank)
		}
	}
	return line
}

func readLine(number int, line string, list *builder) {
	// Word processors turn a leading hyphen into a dash.
	rest := strings.TrimLeft(line, "-–—")
	hidden := rest != line
	words := strings.FieldsFunc(rest, isBlank)
	if len(words) > 1 && strings.Trim(words[0], "0123456789.)*+•") == "" {
		words = words[1:] // a bullet or a number
	}
	// An address with a scheme is surer than a first word that looks like a host.
	at := max(slices.IndexFunc(words, hasScheme), 0)
	if len(words) == 0 {
		list.skip(number)
		return
	}
	if _, ok := parseAddress(words[0]); ok && (strings.Contains(words[0], "/") || slices.ContainsFunc(words[:at], isTag)) {
		at = 0
	}
	entry, ok := parseAddress(words[at])
	if !ok {
		list.skip(number)
		return
	}
	if at > 0 {
		list.warn(number, "the text before the address was taken for its name")
	}
	entry.Hidden = hidden
	others := entry.describe(slices.Delete(words, at, at+1))
	list.add(entry)
	if len(others) > 0 {
		list.warn(number, "several addresses on one line: each was taken")
	}
	for _, word := range others {
		if other, ok := parseAddress(word); ok {
			list.add(other)
		} else {
			list.skip(number)
		}
	}
}

func isTag(word string) bool { return strings.HasPrefix(word, "#") }

// isNumberedName tells a name such as "#1_Blog" or "#Blog[red]" from a tag.
func isNumberedName(word string) bool {
	afterNumber := strings.TrimLeft(word[1:], "0123456789")
	return afterNumber != word[1:] && strings.HasPrefix(afterNumber, "_") || strings.HasSuffix(word, "]")
}

// describe sets the name, colour and tags from the words beside an address,
// and returns those that are further addresses.
func (e *Entry) describe(words []string) (addresses []string) {
	var name []string
	inComment := false
	for i, word := range words {
		switch {
		case word == "#": // Of what follows, only tags count.
			inComment = true
		case isTag(word) && (i > 0 || !isNumberedName(word)):
			e.Tags = append(e.Tags, strings.TrimRight(word[1:], ",;"))
		case inComment:
		case hasScheme(word):
			addresses = append(addresses, word)
		default:
			name = append(name, word)
		}
	}
	e.Name = unquoteLine(strings.Join(name, " "))
	if open := strings.LastIndexByte(e.Name, '['); open >= 0 {
		if color, ok := strings.CutSuffix(e.Name[open+1:], "]"); ok && IsColor(color) {
			e.Name, e.Color = e.Name[:open], color
		}
	}
	e.Name = collapseSpace(strings.ReplaceAll(e.Name, "_", " "))
	return addresses
}
