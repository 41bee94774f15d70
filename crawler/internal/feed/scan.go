package feed

import "strings"

const (
	cdataOpen  = "<![CDATA["
	cdataClose = "]]>"
)

type tokenKind uint8

const (
	endOfText tokenKind = iota
	textToken
	cdataToken
	startTag
	endTag
	aside // a comment, processing instruction or declaration
)

// A token is a piece of XML. Reading one has no effect on the source's notes,
// so that it can be read again another way.
type token struct {
	kind     tokenKind
	empty    bool // a start tag that closes itself
	pos, end int
	name     string // of a tag
	data     string // text, the inside of CDATA, or a tag's attributes
	damage   string
}

// A scanner splits any text into XML tokens. No unclosed construct is allowed
// to run on and swallow the items after it.
type scanner struct {
	*source
	pos int
	// field names the element being read, whose end tag also ends unclosed CDATA.
	field                       string
	inItem                      bool
	cdataEnd, commentEnd, piEnd finder
}

// A finder remembers its last search for one string, so that many openers
// without a closer do not each search the rest of the text.
type finder struct{ from, at int }

// find returns the offset of the first needle from an offset on, or len(text).
func (f *finder) find(text, needle string, from int) int {
	if f.at == 0 || from < f.from || from > f.at {
		f.from, f.at = from, len(text)
		if i := strings.Index(text[from:], needle); i >= 0 {
			f.at = from + i
		}
	}
	return f.at
}

func (s *scanner) next() token {
	if s.pos >= len(s.text) || s.err != nil {
		return token{pos: len(s.text), end: len(s.text)}
	}
	t := s.read(s.text[s.pos:])
	t.pos, t.end = s.pos, s.pos+t.end
	s.pos = t.end
	return t
}

func (s *scanner) rewind(pos int) {
	s.reread(pos, s.pos-pos)
	s.pos = pos
}

// read returns the token that rest starts with. Its end is its length.
func (s *scanner) read(rest string) token {
	switch {
	case rest[0] != '<':
		n := strings.IndexByte(rest, '<')
		if n < 0 {
			n = len(rest)
		}
		return token{kind: textToken, data: rest[:n], end: n}
	case strings.HasPrefix(rest, cdataOpen):
		return s.cdata(rest)
	case strings.HasPrefix(rest, "<!--"):
		return s.comment(rest)
	case strings.HasPrefix(rest, "<?"):
		return s.instruction(rest)
	case len(rest) > 9 && strings.EqualFold(rest[:9], "<!doctype"):
		if n := strings.IndexAny(rest[1:], "<>") + 1; rest[n] == '>' {
			return token{kind: aside, end: n + 1, damage: "misplaced doctype"}
		}
	default:
		if t, ok := readTag(rest); ok {
			return t
		}
	}
	return token{kind: textToken, data: "<", end: 1, damage: "bare <"}
}

func (s *scanner) cdata(rest string) token {
	const damage = "unclosed CDATA"
	n := s.cdataEnd.find(s.text, cdataClose, s.pos+len(cdataOpen)) - s.pos
	inside, closed := rest[len(cdataOpen):n], n < len(rest)

	// A section that leaves its field and then holds another opener has borrowed
	// that opener's closer, unless it is quoting "]]>" in two halves.
	borrowed := closed && strings.Contains(inside, cdataOpen) && !strings.HasPrefix(rest[n:], cdataClose+cdataOpen)
	if (borrowed || !closed) && s.field != "" {
		i := fieldEnd(inside, s.field)
		if i >= 0 && (!closed || strings.Contains(inside[i:], cdataOpen)) {
			return token{kind: cdataToken, data: trimBrokenCloser(inside[:i]), end: len(cdataOpen) + i, damage: damage}
		}
		s.reread(s.pos, len(inside))
	}
	if !closed || borrowed && s.field == "" || !s.inItem && s.endsInAnItem(inside, rest[n:]) {
		return token{kind: aside, end: len(cdataOpen), damage: damage}
	}
	return token{kind: cdataToken, data: inside, end: n + len(cdataClose)}
}

// fieldEnd returns the offset in text at which a field or its item ends, or -1.
// Items that text quotes whole are passed over.
func fieldEnd(text, field string) int {
	quoted := 0
	for pos := range len(text) {
		if text[pos] != '<' {
			continue
		}
		t, ok := readTag(text[pos:])
		isItem := coreRole(localName(t.name)) == itemRole
		switch {
		case !ok:
		case t.kind == endTag && quoted == 0 && (isItem || t.name == field):
			return pos
		case isItem && t.kind == endTag:
			quoted--
		case isItem && !t.empty:
			quoted++
		}
	}
	return -1
}

func trimBrokenCloser(text string) string {
	for _, closer := range [...]string{"]]&gt;", "]] >", "]]", "]>"} {
		if trimmed, ok := strings.CutSuffix(text, closer); ok {
			return trimmed
		}
	}
	return text
}

func (s *scanner) comment(rest string) token {
	const open, closer = "<!--", "-->"
	n := s.commentEnd.find(s.text, closer, s.pos+len(open)) - s.pos
	inside := rest[len(open):n]
	if n == len(rest) || strings.Contains(inside, open) || s.field != "" && leavesItem(inside, s.field) || s.endsInAnItem(inside, rest[n:]) {
		return token{kind: aside, end: len(open), damage: "unclosed comment"}
	}
	t := token{kind: aside, end: n + len(closer)}
	if strings.Contains(inside, "--") {
		t.damage = "malformed comment"
	}
	return t
}

// endsInAnItem reports whether a comment or CDATA section opens an item that ends
// only after it. What looks like its closer is then part of that item.
func (s *scanner) endsInAnItem(inside, after string) bool {
	isItem := func(t token) bool { return coreRole(localName(t.name)) == itemRole && !t.empty }
	open, hasFields := false, false
	for t := range tags(inside) {
		if hasFields = !isItem(t); !hasFields {
			open = t.kind == startTag
		}
	}
	// Within an item, a lone start tag is only a mention.
	if !open || s.inItem && !hasFields && fieldEnd(inside, "") < 0 {
		return false
	}
	for t := range tags(after) {
		if isItem(t) {
			s.reread(s.pos, len(inside)+t.end)
			return t.kind == endTag
		}
	}
	s.reread(s.pos, len(after))
	return false
}

// leavesItem reports whether text closes a field and then the item around it.
func leavesItem(text, field string) bool {
	_, after, ok := strings.Cut(text, "</"+field+">")
	return ok && hasItemEnd(after)
}

func hasItemEnd(text string) bool {
	return strings.Contains(text, "</item>") || strings.Contains(text, "</entry>") || strings.Contains(text, ":entry>")
}

func (s *scanner) instruction(rest string) token {
	n := s.piEnd.find(s.text, "?>", s.pos+2) - s.pos
	if n == len(rest) || strings.Contains(rest[2:n], "<?") || strings.Contains(rest[:n], "</") {
		return token{kind: textToken, data: "<", end: 1, damage: "bare <"}
	}
	t := token{kind: aside, end: n + 2}
	if s.pos > 0 && strings.HasPrefix(rest, "<?xml ") {
		t.damage = "misplaced XML declaration"
	}
	return t
}
