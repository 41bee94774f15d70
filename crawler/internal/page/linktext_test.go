package page

import (
	"strings"
	"testing"
)

func TestALinkHasTheTextThatAReaderSees(t *testing.T) {
	for markup, want := range map[string]string{
		`<a href=/x>plain</a> after`:                                  "plain",
		"<a href=/x>\n  two\t <B>bold</B>words </A> after":            "two boldwords",
		`<a href=/x>Q&amp;A &lt;b&gt;</a>`:                            "Q&A <b>",
		`<a href=/x><img src=l.png alt="Our &quot;logo&quot;"></a>`:   `Our "logo"`,
		`<a href=/x><img alt=icon> Home</a>`:                          "Home",
		`<a href=/x><svg><style>.a{fill:red}</style></svg>Menu</a>`:   "Menu",
		`<a href=/x><h2>Title</h2><p>Teaser</p></a>`:                  "Title Teaser",
		`<a href=/x></a><a href="/x#more">second</a><a href=/x>third`: "second",
		`<a href=/x>unclosed<a href=/y>next</a>`:                      "unclosed",
		`<iframe src=/x>fallback</iframe>`:                            "",
		`<a href=/x>x` + strings.Repeat("é", 300):                     "x" + strings.Repeat("é", 99),
	} {
		if got := Parse([]byte(markup), "http://a.test/", "").Links[0].Text; got != want {
			t.Errorf("%.70s: got %q, want %q", markup, got, want)
		}
	}
}
