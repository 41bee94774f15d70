package feed

// This file finds the items whose own tags are missing or damaged.

// A checkpoint is a place from which to read again.
type checkpoint struct {
	pos, written int
	// asides are the channel's or the item's, as they were there.
	asides asides
}

// watchForOrphan marks a field of the channel that looks like an item's first.
func (m *mender) watchForOrphan(e *element) {
	if m.itemDepth > 0 || m.orphan.pos > 0 && !m.orphanIsGuess {
		return
	}
	single := e.role == titleRole || e.role == summaryRole || e.role == idRole || e.role == linkRole && e.vocabulary == core
	repeated := single && m.channelRoles&(1<<e.role) != 0
	if single {
		m.channelRoles |= 1 << e.role
	}
	switch {
	case repeated, len(m.items) > 0 && e.role != ignored, e.role == guidRole && m.orphan.pos == 0:
		m.orphan, m.orphanIsGuess = checkpoint{e.pos, len(m.copy), m.channel}, false
	case m.afterDamage && e.role != ignored:
		m.orphan, m.orphanIsGuess, m.afterDamage = checkpoint{e.pos, len(m.copy), m.channel}, true, false
	}
}

// adoptOrphan reads the fields before an item's end tag again, as that item's.
func (m *mender) adoptOrphan(end token) {
	m.rewind(m.orphan.pos)
	m.copy, m.channel = m.copy[:m.orphan.written], m.orphan.asides
	m.openItem(m.enter(token{kind: startTag, name: end.name, pos: m.pos}))
}

// itemFields watches an item for the fields of a second one, which run on where
// "</item><item>" is missing.
type itemFields struct {
	// first holds the text of each field that an item has once, by role.
	first [linkRole + 1]string
	// repeat is where one of them first came again.
	repeat            checkpoint
	newText, newIdent bool
}

// splitsItem starts a new item once the open one has had both a second title or
// summary and a second id or link, after the first of each. It reports whether it did.
func (m *mender) splitsItem(e *element, content []token) bool {
	isText := e.role == titleRole || e.role == summaryRole
	isIdent := e.role == guidRole || e.role == idRole || e.role == linkRole && !m.isAtom && e.vocabulary == core
	if m.itemDepth == 0 || m.itemDepth != len(m.stack) || !isText && !isIdent {
		return false
	}
	f, text := &m.fields, m.textOf(content)
	switch first := f.first[e.role]; {
	case first == "" && f.repeat.pos == 0:
		f.first[e.role] = text
		return false
	case first == "" || text == "":
		return false
	case f.repeat.pos == 0:
		f.repeat = checkpoint{e.pos, len(m.copy), m.items[len(m.items)-1]}
	}
	if text != f.first[e.role] {
		f.newText, f.newIdent = f.newText || isText, f.newIdent || isIdent
	}
	if !f.newText || !f.newIdent {
		return false
	}
	m.note(f.repeat.pos, "missing item tags")
	name := m.stack[m.itemDepth-1].name
	m.rewind(f.repeat.pos)
	m.copy, m.items[len(m.items)-1] = m.copy[:f.repeat.written], f.repeat.asides
	m.popTo(m.itemDepth-1, false)
	m.openItem(m.enter(token{kind: startTag, name: name, pos: m.pos}))
	return true
}
