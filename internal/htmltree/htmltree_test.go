package htmltree

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/net/html"
)

func rendered(t *testing.T, root *html.Node, err error) string {
	t.Helper()
	var out strings.Builder
	if err != nil || html.Render(&out, root) != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestOrdinaryMarkupGivesTheStandardTree(t *testing.T) {
	for _, markup := range []string{
		`<p>a <B>bold <a href="/x" title="<b> or <i/>">link</a></B>, <strong>s</strong> <br> 1 < 2 <blockquote>q`,
		`<script>x = "<b></b>"</script><!-- <a href=x> --><textarea><i>t</i></textarea>`,
		`<a name=1>one <a name=2>two <a href=/3>three</a> after`,
		`<b><p>misnested</b> tags</p><a href=x><div>a</a>b</div><p><i>left open<p>goes on`,
		`<table><tr><td><font size=1>a<td><code>b</code></table><`,
	} {
		want, err := html.Parse(strings.NewReader(markup))
		standard := rendered(t, want, err)
		if got, err := Parse([]byte(markup)); rendered(t, got, err) != standard {
			t.Errorf("%s:\n got %s\nwant %s", markup, rendered(t, got, err), standard)
		}
	}
}

func wantLinear(t *testing.T, markup string) {
	t.Helper()
	const mostPerByte = 400 // A cell of four bytes may imply a row and a body.
	if root, err := ParseFragment([]byte(markup)); err == nil && treeSize(root) > int64(mostPerByte*len(markup)) {
		t.Errorf("a tree of %d bytes from the %d of %.60q", treeSize(root), len(markup), markup)
	}
}

func TestADisguiseLeavesNoTrace(t *testing.T) {
	markup := `<p title="<b> x"><B id=1>a</B><script>"<i>"</script><!--<a >--></p>`
	root, err := html.Parse(bytes.NewReader(renameFormatting([]byte(markup))))
	restoreNames(root)
	got := rendered(t, root, err)
	if standard, err := html.Parse(strings.NewReader(markup)); got != rendered(t, standard, err) {
		t.Errorf("got %s", got)
	}
}

func TestUnclosedElementsAreNotMultiplied(t *testing.T) {
	var attributes, elements strings.Builder
	for i := range 300 {
		fmt.Fprint(&attributes, " a", i)
		fmt.Fprintf(&elements, "<b id=%d>", i)
	}
	for _, open := range []string{
		"<a" + attributes.String() + ">",
		"<NOBR" + attributes.String() + ">",
		elements.String(),
		elements.String() + "<table><td>" + strings.Repeat("</b>", 300) + "</table>",
		"<svg><style><p>" + elements.String(),
	} {
		wantLinear(t, "<p>"+open+strings.Repeat("<p>x", 2000))
		wantLinear(t, "<p>"+open+strings.Repeat("<p>x", 50_000))
	}
}

func FuzzParse(f *testing.F) {
	f.Add("<p><a x y><b>1<p>2<a>3</b><table><i><td></a>")
	f.Fuzz(wantLinear)
}

func TestTooManyTagsAreRefused(t *testing.T) {
	if _, err := Parse(bytes.Repeat([]byte("<p>"), maxTags+1)); !errors.Is(err, ErrTooComplex) {
		t.Errorf("got %v", err)
	}
}

func TestASlowParseIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, err := parse([]byte("<p>words"), func(source io.Reader) (*html.Node, error) {
			time.Sleep(maxTime + 1)
			return html.Parse(source)
		})
		if !errors.Is(err, ErrTooComplex) {
			t.Errorf("got %v", err)
		}
	})
}

// The scan must end a tag where the tokenizer does, or it would miss attributes.
func FuzzMeasureTag(f *testing.F) {
	for _, rest := range []string{">", ` x="a>b" y='>' z>`, ` x=a"b y>"`, ` "x>"`, ` =">" a>`, ` x = ">"y/z/>`, ` x=>"`, ` x==">`} {
		f.Add(rest)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		tokens := html.NewTokenizer(strings.NewReader("<b " + rest))
		if tokens.Next() == html.ErrorToken {
			return
		}
		want := len(tokens.Raw()) - len("<b >")
		if length, attributes := measureTag([]byte(rest)); length != want || attributes < len(tokens.Token().Attr) {
			t.Errorf("%q has %d bytes, want %d, and %d attributes", rest, length, want, attributes)
		}
	})
}
