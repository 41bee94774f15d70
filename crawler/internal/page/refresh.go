package page

import (
	"bytes"
	"strconv"
)

const (
	// A refresh this soon, in seconds, leaves no time to read the page.
	immediateRefresh = 1
	// A later one forwards only from a page that is no more than a notice.
	noticeRefresh  = 10
	noticeTextSize = 400
)

// A refresh is a meta refresh or a Refresh header that names an address.
type refresh struct {
	ref     string
	seconds int
	// noscript says that a browser which runs scripts would not follow it.
	noscript bool
}

// parseRefresh reads a value such as "5; url='/next'".
func parseRefresh(content []byte) refresh {
	const spaces = " \t\n\r\f"
	content = bytes.TrimLeft(content, spaces)
	rest := bytes.TrimLeft(content, "0123456789.")
	ref := bytes.TrimLeft(rest, spaces+";,")
	if len(rest) == len(content) || len(ref) == len(rest) {
		return refresh{} // no delay, or nothing to set the reference apart from it
	}
	if name, value, ok := bytes.Cut(ref, []byte("=")); ok && bytes.EqualFold(bytes.TrimSpace(name), []byte("url")) {
		ref = bytes.TrimLeft(value, spaces)
	}
	if len(ref) > 0 && (ref[0] == '"' || ref[0] == '\'') {
		ref, _, _ = bytes.Cut(ref[1:], ref[:1])
	}
	whole, _, _ := bytes.Cut(content[:len(content)-len(rest)], []byte("."))
	seconds, _ := strconv.Atoi(string(whole)) // Out of range, it gives the largest int.
	return refresh{ref: string(ref), seconds: seconds}
}

func (r refresh) forwards(textSize int) bool {
	return r.seconds <= immediateRefresh && !r.noscript || r.seconds <= noticeRefresh && textSize <= noticeTextSize
}

// metaRefresh takes a meta refresh as a link. As in a browser, only the first can forward.
func (p *parser) metaRefresh(t *tag, content []byte) {
	r := parseRefresh(content)
	r.noscript = p.noscript > 0
	p.addLink(t, []byte(r.ref), nil)
	if p.refresh.ref == "" {
		p.refresh = r
	}
}

// forward returns the address that the page forwards to, if any. It adds the
// target of a Refresh header to the links.
func (p *parser) forward(source Source, base resolver, textSize int) string {
	r := p.refresh
	if header := parseRefresh([]byte(source.Refresh)); header.ref != "" {
		// A header is read before the page, and so before any base tag.
		r, base = header, baseTag{}.resolver(source.URL)
		if target, ok := base.resolve(r.ref); ok {
			p.links.add([]byte(target), false, nil)
		}
	}
	if target, ok := base.resolve(r.ref); ok && target != source.URL && r.forwards(textSize) {
		return target
	}
	return ""
}
