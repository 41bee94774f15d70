// Package htmltree parses fetched HTML into a tree, in memory that is linear
// in its size and in bounded time.
//
// The standard algorithm copies every unclosed formatting element, with all its
// attributes, into each later block, so a page of 200 KB can fill gibibytes,
// and only the parser knows which tags count. A scan of the bytes shows that
// most pages are safe. For the others, a first parse has those elements
// renamed to unknown ones, which end with their parent. Its tree shows
// whether the standard parse is safe, and is used where it is not.
package htmltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	maxTags = 600_000
	// maxCopied bounds the bytes that the standard parse could spend on copies.
	maxCopied = 128 << 20
	// The parser still takes quadratic time on a few things, such as text that
	// stray end tags interrupt. The largest real page takes a tenth of this.
	maxTime = 4 * time.Second
	// The time is checked after each piece.
	piece = 512
	// nameMarker is a control character, which no page has a use for.
	nameMarker = "\x01"
)

// ErrTooComplex means that markup has too many tags, or took too long.
var ErrTooComplex = errors.New("the markup is too large or too complex")

// Parse is [html.ParseWithOptions], within bounds.
func Parse(markup []byte, options ...html.ParseOption) (*html.Node, error) {
	return parse(markup, func(source io.Reader) (*html.Node, error) { return html.ParseWithOptions(source, options...) })
}

// ParseFragment returns markup as the content of a div.
func ParseFragment(markup []byte) (*html.Node, error) {
	return parse(markup, func(source io.Reader) (*html.Node, error) {
		root := &html.Node{Type: html.ElementNode, Data: "div", DataAtom: atom.Div}
		nodes, err := html.ParseFragment(source, root)
		for _, node := range nodes {
			root.AppendChild(node)
		}
		return root, err
	})
}

func parse(markup []byte, build func(io.Reader) (*html.Node, error)) (*html.Node, error) {
	tags := bytes.Count(markup, []byte("<"))
	if tags > maxTags {
		return nil, ErrTooComplex
	}
	deadline := time.Now().Add(maxTime)
	if mostCopiedPerTag(markup) <= maxCopied/max(tags, 1) {
		standard, err := build(&timedReader{bytes.NewReader(markup), deadline})
		if err == nil && treeSize(standard) <= 4*(int64(len(markup))+int64(tags)*perNode) {
			return standard, nil
		}
	}
	safe, err := build(&timedReader{bytes.NewReader(renameFormatting(markup)), deadline})
	if err != nil {
		return nil, err
	}
	restoreNames(safe)
	if copiedPerTag(safe) <= maxCopied/max(tags, 1) {
		standard, err := build(&timedReader{bytes.NewReader(markup), deadline})
		if err == nil && treeSize(standard) <= 4*treeSize(safe) {
			return standard, nil
		}
	}
	return safe, nil
}

// copiedPerTag returns the most that one tag can make the standard parse copy:
// one link, and three of each other kind of formatting element.
func copiedPerTag(root *html.Node) int {
	link, others, met := 0, 0, map[string]int{}
	for n := range root.Descendants() {
		switch {
		case n.DataAtom == atom.A:
			link = max(link, nodeSize(n))
		case !isFormatting(n.DataAtom):
		case n.Namespace != "":
			return maxCopied + 1 // It would end the SVG, and the rest would be read otherwise.
		default:
			kind := fmt.Sprintf("%s%q", n.Data, n.Attr)
			if met[kind]++; met[kind] <= 3 {
				others += nodeSize(n)
			}
		}
	}
	return link + others
}

// nodeSize returns roughly the bytes that a node takes in memory.
func nodeSize(n *html.Node) int {
	size := perNode + len(n.Data)
	for _, a := range n.Attr {
		size += perAttribute + len(a.Key) + len(a.Val)
	}
	return size
}

func treeSize(root *html.Node) (size int64) {
	for n := range root.Descendants() {
		size += int64(nodeSize(n))
	}
	return size
}

// renameFormatting marks the name of every formatting tag. It goes by bytes alone,
// since only the parser knows what is a tag, and what is text in a script.
func renameFormatting(markup []byte) []byte {
	out := make([]byte, 0, len(markup)+len(markup)/16)
	for {
		open := bytes.IndexByte(markup, '<')
		if open < 0 {
			return append(out, markup...)
		}
		start := open + 1
		if start < len(markup) && markup[start] == '/' {
			start++
		}
		const longestName = len("strong")
		head := markup[start:min(start+longestName+1, len(markup))]
		end := start + max(bytes.IndexAny(head, " \t\n\f\r/>"), 0)
		out = append(out, markup[:end]...)
		if isFormatting(atom.Lookup(bytes.ToLower(markup[start:end]))) {
			out = append(out, nameMarker...)
		}
		markup = markup[end:]
	}
}

func isFormatting(element atom.Atom) bool {
	switch element {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike, atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

// restoreNames removes each nameMarker, wherever it ended up.
func restoreNames(root *html.Node) {
	for n := range root.Descendants() {
		if strings.Contains(n.Data, nameMarker) {
			if n.Data = strings.ReplaceAll(n.Data, nameMarker, ""); n.Type == html.ElementNode {
				n.DataAtom = atom.Lookup([]byte(n.Data))
			}
		}
		for i, a := range n.Attr {
			n.Attr[i].Key, n.Attr[i].Val = strings.ReplaceAll(a.Key, nameMarker, ""), strings.ReplaceAll(a.Val, nameMarker, "")
		}
	}
}

// A timedReader stops the parser once its time is up.
type timedReader struct {
	source   io.Reader
	deadline time.Time
}

func (r *timedReader) Read(p []byte) (int, error) {
	if time.Now().After(r.deadline) {
		return 0, ErrTooComplex
	}
	return r.source.Read(p[:min(len(p), piece)])
}
