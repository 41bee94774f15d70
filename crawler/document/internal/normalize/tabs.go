package normalize

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
)

// A tabStyle is one generator's markup for tabs that have no ARIA roles. Their
// labels are label elements.
type tabStyle struct {
	name  string // that of its fixture, in testdata/tabs
	set   string // its class
	panel string // how its class starts
}

// Of two styles with the same set, the first that finds panels is used.
var tabStyles = []tabStyle{
	{"material", "tabbed-set", "tabbed-block"},
	{"pymdownx", "tabbed-set", "tabbed-content"},
	{"sphinx-design", "sd-tab-set", "sd-tab-content"},
	{"sphinx-inline-tabs", "tab-set", "tab-content"},
	{"vitepress", "vp-code-group", "language-"},
	{"hugo-book", "book-tabs", "book-tabs-content"},
}

// rewriteTabs shows every panel of a set of tabs, each under its label.
func (p *page) rewriteTabs(n *html.Node) {
	if isTabList(n) || mayBeTabList(n) {
		p.rewriteTabList(n)
		return
	}
	if n.DataAtom != atom.Div {
		return
	}
	for _, style := range tabStyles {
		if !dom.HasClass(n, style.set) {
			continue
		}
		var labels, panels []*html.Node
		for _, part := range dom.Outermost(n, func(n *html.Node) bool { return n.DataAtom == atom.Label || hasClassPrefix(n, style.panel) }) {
			if part.DataAtom == atom.Label {
				labels = append(labels, part)
			} else {
				panels = append(panels, part)
			}
		}
		if len(labels) == len(panels) && len(labels) > 0 {
			for i, label := range labels {
				labelPanel(panels[i], label)
			}
			return
		}
	}
}

func isTabList(n *html.Node) bool {
	return dom.HasWord(n, "role", "tablist") || dom.HasClass(n, "nav-tabs")
}

// mayBeTabList is true of a few links or buttons under a name that tabs often have.
func mayBeTabList(n *html.Node) bool {
	const longest = 200
	return dom.HasClass(n, "nav-pills", "tab", "tabs", "tab-buttons", "tab-list", "tab-nav", "tabs-nav", "ui-tabs-nav") && dom.IsShort(n, longest) && !dom.Holds(n, isTabPanel)
}

func isTabPanel(n *html.Node) bool {
	isPanel := func(n *html.Node) bool {
		return dom.HasWord(n, "role", "tabpanel") || dom.HasClass(n, "tab-pane", "tab-panel", "tabs-panel", "ui-tabs-panel", "tabcontent")
	}
	// Bootstrap gives this class to the wrapper of the panels.
	return isPanel(n) || dom.HasClass(n, "tab-content") && !slices.ContainsFunc(dom.Children(n), isPanel)
}

// rewriteTabList handles a list of tabs whose panels follow it. A tab names its
// panel, or else they are in the same order.
func (p *page) rewriteTabList(list *html.Node) {
	tabs := dom.Outermost(list, func(n *html.Node) bool { return dom.HasWord(n, "role", "tab") || dom.Is(atom.A, atom.Button)(n) })
	inOrder := panelsAfter(list, len(tabs))
	labelled := map[*html.Node]*html.Node{}
	for _, panel := range inOrder {
		labelled[p.ids[dom.Attr(panel, "aria-labelledby")]] = panel
	}
	for i, tab := range tabs {
		panel := cmp.Or(p.ids[dom.Attr(tab, "aria-controls")], labelled[tab])
		if href := dom.Attr(tab, "href"); panel == nil && len(href) > 1 && href[0] == '#' {
			panel = p.ids[href[1:]]
		}
		if panel == nil && len(inOrder) == len(tabs) {
			panel = inOrder[i]
		}
		// An accordion may call itself a list of tabs. Its labels are in place.
		if panel != nil && panel != list && (isTabList(list) || isTabPanel(panel)) && !dom.Inside(panel, func(n *html.Node) bool { return n == list }) &&
			!dom.Inside(list, func(n *html.Node) bool { return n == panel }) {
			labelPanel(panel, tab)
		}
	}
}

// panelsAfter returns the panels that closely follow a list of some tabs, or the wrappers around it.
func panelsAfter(list *html.Node, tabs int) (panels []*html.Node) {
	const mostWrappers, mostBetween = 3, 3
	for wrapper, up := list, 0; wrapper != nil && up <= mostWrappers && len(panels) == 0; wrapper, up = wrapper.Parent, up+1 {
		for n, seen := sibling(wrapper, after), 0; n != nil && seen < tabs+mostBetween && len(panels) < tabs; n, seen = sibling(n, after), seen+1 {
			if isTabPanel(n) {
				panels = append(panels, n)
			} else {
				panels = append(panels, dom.Outermost(n, isTabPanel)...)
			}
		}
	}
	return panels
}

// labelPanel moves a tab's text to the top of its panel.
func labelPanel(panel, tab *html.Node) {
	unhide(panel)
	const mostWrappers = 32
	if dom.IsShort(panel, mostWrappers) && dom.Weight(panel) == 0 && !dom.Holds(panel, dom.Is(atom.Img)) {
		return // A script fills it when it is opened.
	}
	if text := visibleLine(tab); text != "" {
		// A paragraph would keep the panel from naming the language of its code.
		panel.InsertBefore(dom.NewElement(atom.Div, dom.NewElement(atom.Strong, dom.NewText(text))), panel.FirstChild)
	}
	if item := tab.Parent; item != nil && item.DataAtom == atom.Li && !isTabList(item) && len(dom.Children(item)) == 1 {
		tab = item
	}
	dom.Remove(tab)
}
