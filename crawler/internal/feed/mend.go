package feed

import (
	"errors"
	"fmt"
	"strings"
)

const (
	strayTag    = "stray tag"
	unclosedTag = "unclosed tag"
)

// A mender walks an XML feed once. It follows the elements that give the feed
// its shape, and reads every other element whole, as a field.
type mender struct {
	scanner
	document
	namespaces
	entities map[string]string
	// hasDTD says that an external DTD may declare HTML's entities, as RSS 0.91's does.
	hasDTD bool
	// isEntry says that the root is an Atom entry.
	isEntry bool
	stack   []element
	// itemDepth is the open item's place in the stack, counted from 1, or 0.
	itemDepth int
	// complete says that the channel has ended, and no item has begun since.
	complete bool
	// orphan is where fields begin that may be an item's without its start tag.
	orphan checkpoint
	// orphanIsGuess says that only damage speaks for it, so a later sign replaces it.
	orphanIsGuess bool
	channelRoles  uint32
	// afterDamage says that something in the channel may be what is left of an item's start tag.
	afterDamage bool
	fields      itemFields
	tokens      []token
}

// An element is a start tag, understood in its scope.
type element struct {
	token
	role       role
	vocabulary string
	base       string // the URL that xml:base makes current
	bindings   int    // how many namespace declarations were in scope before it
	written    int    // how long the copy was before it
}

// mend checks and mends the XML feed whose root is at an offset of src.
func mend(src *source, root int, address string) *document {
	m := &mender{scanner: scanner{source: src}, namespaces: namespaces{bound: map[string]string{}}}
	m.readProlog(src.cleanCharacters(root))
	m.channel.base = address

	t := m.next()
	if t.kind != startTag {
		m.fail(t.pos, errors.New("the root's start tag is broken or cut off"))
		return nil
	}
	m.openRoot(t)
	for t = m.next(); t.kind != endOfText; t = m.next() {
		if len(m.stack) == 0 && t.kind != aside && (t.kind != textToken || !isBlank(t.data)) {
			m.note(t.pos, "trailing junk")
		}
		switch t.kind {
		case startTag:
			m.start(t)
		case endTag:
			m.end(t)
		default:
			if !isBlank(m.check(t)) && m.itemDepth == 0 {
				m.afterDamage = true
			}
		}
	}
	if !m.complete {
		m.fail(t.pos, m.cutOff())
	} else if len(m.stack) > 0 {
		m.note(t.pos, unclosedTag)
	}
	m.endCopy()
	return &m.document
}

func (m *mender) cutOff() error {
	if m.itemDepth > 0 {
		return fmt.Errorf("the document is cut off in item %d", len(m.items))
	}
	return errors.New("the document is cut off before the feed's end")
}

func (m *mender) openRoot(t token) {
	prefix, local := splitName(t.name)
	if strings.EqualFold(local, "entry") {
		// A lone entry is read as the one item of a feed that ends with it.
		m.isAtom, m.isEntry = true, true
		m.bind(prefix, "atom")
		m.beginCopy()
		m.start(t)
		return
	}
	root := m.enter(t)
	m.isAtom, m.isRDF = strings.EqualFold(local, "feed"), strings.EqualFold(local, "rdf")
	switch {
	case m.isAtom:
		m.bind(prefix, "atom")
	case m.isRDF && prefix != "":
		m.bind(prefix, "rdf")
	default:
		m.bind(prefix, core)
	}
	root.role = rootRole
	m.channel.base = root.base
	m.beginCopy()
	m.push(root)
}

// enter brings a start tag's declarations into scope, and finds its role.
func (m *mender) enter(t token) element {
	m.check(t)
	e := element{token: t, base: m.channel.base, bindings: len(m.shadowed), written: len(m.copy)}
	if len(m.stack) > 0 {
		e.base = m.stack[len(m.stack)-1].base
	}
	if strings.Contains(t.data, "xml") {
		for a := range attributes(t.data) {
			if a.name == "xml:base" {
				e.base = m.rebase(e.base, m.decode(a.value, t.pos))
			} else if a.name == "xmlns" || strings.HasPrefix(a.name, "xmlns:") {
				prefix := strings.TrimPrefix(a.name[len("xmlns"):], ":")
				vocabulary, known := vocabularyOf(m.decode(a.value, t.pos))
				switch isShape := coreRole(t.name).isShape(); {
				case !known && prefix == "" && !isShape && a.value != "" && m.isAtom:
					vocabulary = foreign
				case !known, prefix == "" && vocabulary != "atom" && isShape:
					vocabulary = strings.ToLower(prefix)
				}
				m.bind(prefix, vocabulary)
			}
		}
	}
	e.vocabulary, e.role = m.classify(t.name)
	return e
}

func (m *mender) classify(name string) (vocabulary string, r role) {
	prefix, local := splitName(name)
	vocabulary = m.lookup(prefix)
	return vocabulary, roleOf(vocabulary, strings.ToLower(local))
}

func (m *mender) start(t token) {
	e := m.enter(t)
	switch {
	case e.role == itemRole:
		m.openItem(e)
	case len(m.stack) == 0:
		m.unwind(e.bindings) // only items are worth saving from trailing junk
	case m.itemDepth == 0 && (e.role == channelRole || e.role == rootRole):
		m.channel.base = e.base
		m.push(e)
	case e.role == groupRole:
		m.push(e)
	case e.role == mediaRole:
		m.take(&e, nil)
		m.push(e)
	default:
		content, wrapsItems := m.readField(&e)
		if wrapsItems {
			e.role = ignored
			m.push(e)
			return
		}
		m.watchForOrphan(&e)
		if m.splitsItem(&e, content) {
			return
		}
		m.take(&e, content)
		m.unwind(e.bindings)
	}
}

func (m *mender) openItem(e element) {
	if m.itemDepth > 0 {
		// Items do not nest. Close the open one, and meet this tag again outside it.
		m.note(e.pos, unclosedTag)
		m.popTo(m.itemDepth-1, false)
		m.rewind(e.pos)
		return
	}
	if len(m.items) == maxItems {
		m.fail(e.pos, errTooManyItems)
	}
	m.complete, m.orphan, m.afterDamage, m.inItem = false, checkpoint{}, false, true
	m.fields = itemFields{}
	m.beginItem(asides{base: e.base, about: m.attr(&e, "about")})
	m.itemDepth = len(m.stack) + 1
	m.push(e)
}

func (m *mender) push(e element) {
	if len(m.stack) == maxDepth {
		m.fail(e.pos, errTooDeep)
	}
	m.stack = append(m.stack, e)
	if e.empty {
		m.popTo(len(m.stack)-1, true)
	}
}

// popTo closes the elements above a depth. The last of them may have an end tag.
func (m *mender) popTo(depth int, hasEndTag bool) {
	for i := len(m.stack) - 1; i >= depth; i-- {
		e := &m.stack[i]
		switch {
		case e.role == itemRole:
			// A tag that was meant to close, or a mention of one, is no item.
			sound := hasEndTag && i == depth && (i == 0 || m.stack[i-1].role != ignored)
			m.endItem(e.written, sound)
			m.itemDepth, m.inItem, m.complete = 0, false, m.complete || m.isEntry && hasEndTag
		case e.role == rootRole, e.role == channelRole && !m.isRDF && !e.empty:
			m.complete = true
		}
		if i > 0 { // the root's namespaces still serve any items that follow it
			m.unwind(e.bindings)
		}
	}
	m.stack = m.stack[:depth]
}

func (m *mender) end(t token) {
	m.check(t)
	for i := len(m.stack) - 1; i >= 0; i-- {
		if name := m.stack[i].name; strings.EqualFold(name, t.name) {
			if i < len(m.stack)-1 || name != t.name {
				m.note(t.pos, unclosedTag)
			}
			m.popTo(i, true)
			return
		}
	}
	m.note(t.pos, strayTag)
	switch _, r := m.classify(t.name); {
	case r == itemRole && m.itemDepth == 0 && m.orphan.pos > 0:
		m.adoptOrphan(t)
	case m.itemDepth == 0 && (r == rootRole || r == channelRole && !m.isRDF):
		m.complete = true
	case m.itemDepth == 0:
		m.afterDamage = true
	}
}
