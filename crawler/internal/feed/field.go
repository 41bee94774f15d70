package feed

import (
	"slices"
	"strings"
)

// readField reads the content of the element just opened. The tokens are valid
// until the next call. If the element turns out to wrap items, nothing is read.
func (m *mender) readField(e *element) (content []token, wrapsItems bool) {
	if e.empty {
		return nil, false
	}
	m.field = e.name
	defer func() { m.field = "" }()

	balanced, wrapsItems := m.readBalanced(e)
	if !balanced {
		m.rewind(e.end)
		if wrapsItems && e.role == ignored {
			return nil, true
		}
		m.readDamaged(e)
		m.afterDamage = m.afterDamage || m.itemDepth == 0 && e.role == ignored
	}
	return m.tokens, false
}

// readBalanced reads a field whose tags nest properly. It gives up at the
// first that does not, or at an item that would be lost in the field.
func (m *mender) readBalanced(e *element) (balanced, wrapsItems bool) {
	m.tokens = m.tokens[:0]
	open := append(make([]string, 0, 16), e.name)
	deepest := 0
	for {
		t := m.next()
		switch t.kind {
		case endOfText:
			return false, false
		case startTag:
			if m.itemDepth == 0 && m.roleOfTag(t) == itemRole {
				return false, true
			}
			if !t.empty {
				open = append(open, t.name)
				deepest = max(deepest, len(open))
			}
		case endTag:
			if t.name != open[len(open)-1] {
				return false, false
			}
			if open = open[:len(open)-1]; len(open) == 0 {
				if len(m.stack)+deepest > maxDepth {
					m.fail(e.pos, errTooDeep)
				}
				m.check(t)
				return true, false
			}
		}
		m.tokens = append(m.tokens, t)
	}
}

// readDamaged reads a field up to its end tag, whatever lies between. If the
// item ends first, the field is unclosed and ends where the next one begins.
func (m *mender) readDamaged(e *element) {
	m.tokens = m.tokens[:0]
	for {
		t := m.next()
		isTag := t.kind == startTag || t.kind == endTag
		sameName := isTag && strings.EqualFold(t.name, e.name)
		if sameName && t.kind == endTag {
			m.note(t.pos, "mismatched tags")
			return
		}
		m.tokens = append(m.tokens, t)
		if t.kind == endOfText || sameName || isTag && m.isBoundary(t) {
			break
		}
	}
	last := len(m.tokens) - 1
	n := slices.IndexFunc(m.tokens[:last], func(t token) bool {
		if e.role.isBody() {
			return t.kind == startTag && m.roleOfTag(t) != ignored
		}
		return t.kind == startTag || t.kind == endTag
	})
	if n < 0 {
		n = last
	}
	if m.tokens[last].kind != endOfText { // else the damage is that the document is cut off
		m.note(e.pos, unclosedTag)
	}
	m.rewind(m.tokens[n].pos)
	m.tokens = m.tokens[:n]
}

func (m *mender) roleOfTag(t token) role {
	_, r := m.classify(t.name)
	return r
}

func (m *mender) isBoundary(t token) bool {
	r := m.roleOfTag(t)
	return r == itemRole || t.kind == endTag && (r == channelRole || r == rootRole)
}

// check notes a token's damage, and returns its text if it is text.
func (m *mender) check(t token) string {
	m.note(t.pos, t.damage)
	switch t.kind {
	case cdataToken:
		return t.data
	case textToken:
		if strings.Contains(t.data, cdataClose) {
			m.note(t.pos, "stray ]]>")
			t.data = strings.TrimSuffix(strings.TrimRight(t.data, spaces), cdataClose)
		}
		return m.decode(t.data, t.pos)
	case startTag:
		m.decode(t.data, t.pos)
	}
	return ""
}

// attr returns the value of the first of the named attributes that has one,
// whatever its prefix and case.
func (m *mender) attr(e *element, names ...string) string {
	for _, name := range names {
		for a := range attributes(e.data) {
			if strings.EqualFold(localName(a.name), name) && !strings.HasPrefix(a.name, "xmlns") && !isBlank(a.value) {
				return strings.TrimSpace(m.decode(a.value, e.pos))
			}
		}
	}
	return ""
}

// textOf returns the text in content, without any tags.
func (m *mender) textOf(content []token) string {
	if len(content) == 1 {
		return strings.TrimSpace(m.check(content[0]))
	}
	var b strings.Builder
	for _, t := range content {
		b.WriteString(m.check(t))
	}
	return strings.TrimSpace(b.String())
}

// childText returns the text of the first of the named children that has any.
// Content without children is its own text.
func (m *mender) childText(content []token, names ...string) string {
	whole := m.textOf(content)
	if !slices.ContainsFunc(content, isStartTag) {
		return whole
	}
	for _, name := range names {
		start := slices.IndexFunc(content, func(t token) bool {
			return isStartTag(t) && !t.empty && strings.EqualFold(localName(t.name), name)
		})
		if start < 0 {
			continue
		}
		child := content[start+1:]
		if end := slices.IndexFunc(child, func(t token) bool { return t.name != "" }); end >= 0 {
			child = child[:end]
		}
		if text := m.textOf(child); text != "" {
			return text
		}
	}
	return m.textOf(content[:slices.IndexFunc(content, isStartTag)])
}

func isStartTag(t token) bool { return t.kind == startTag }
