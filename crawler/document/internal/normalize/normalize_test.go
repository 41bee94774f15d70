package normalize_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/tiptoe/tiptoe/crawler/document/internal/dom"
	"github.com/tiptoe/tiptoe/crawler/document/internal/markdown"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

var update = flag.Bool("update", false, "rewrite the Markdown that the fixtures expect")

// divider parts a fixture's HTML from the Markdown that it must give.
const divider = "-- want --\n"

func normalized(t *testing.T, markup string) *html.Node {
	t.Helper()
	root, err := html.ParseWithOptions(strings.NewReader(markup), html.ParseOptionEnableScripting(false))
	if err != nil {
		t.Skip(err) // Only a fuzzer's markup is too deep.
	}
	normalize.Tree(root, "https://example.test/docs/page")
	return root
}

func fixtures(t testing.TB) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("testdata/*/*.html")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	texts := map[string]string{}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

func TestFixtures(t *testing.T) {
	for path, text := range fixtures(t) {
		markup, want, _ := strings.Cut(text, divider)
		got, err := markdown.Render(normalized(t, markup))
		if got += "\n"; *update && err == nil {
			want, err = got, os.WriteFile(path, []byte(markup+divider+got), 0o644)
		}
		if got != want || err != nil {
			t.Errorf("%s: got\n%swant\n%serror: %v", path, got, want, err)
		}
	}
}

func TestEveryRowHasAFixture(t *testing.T) {
	for _, name := range normalize.TableRows() {
		if _, err := os.Stat(filepath.Join("testdata", name+".html")); err != nil {
			t.Error(err)
		}
	}
}

func TestAHiddenWrapperAroundThePageIsShown(t *testing.T) {
	prose := strings.Repeat("<p>Pears need sun.</p>", 50)
	for markup, want := range map[string]bool{
		"<div aria-hidden=true>" + prose + "</div><p>Accept cookies?":                 true,
		"<div hidden>" + prose + "</div>" + strings.Repeat("<p>Plums need rain.", 99): false,
	} {
		if got := strings.Contains(dom.Text(normalized(t, markup)), "Pears"); got != want {
			t.Errorf("%.30s: shown is %v", markup, got)
		}
	}
}

func TestScript(t *testing.T) {
	for markup, want := range map[string]string{
		"10<sup>3</sup>":             "^3",
		"10<sup>-3</sup>":            "^-3",
		"10<sup>−3</sup>":            "^−3",
		"x<sup>n+1</sup>":            "^(n+1)",
		"10<sup>.5</sup>":            "^.5",
		"2<sup>(n+1)</sup>":          "^(n+1)",
		"2<sup>2<sup>n</sup></sup>":  "^(2^n)",
		"1<sup>1</sup>/<sub>2</sub>": " 1",
		"a<sub>i</sub>":              "_i",
		"101<sub>2</sub>":            "_2",
		"H<sub>2</sub>O":             "2",
		"1<sup>st</sup>":             "st",
		"Pear<sup>®</sup>":           "®",
		"so<sup>[1]</sup>":           "[1]",
		"<sup>1</sup>⁄2":             "1",
	} {
		if got := normalize.Script(dom.First(normalized(t, markup), dom.Is(atom.Sup, atom.Sub))); got != want {
			t.Errorf("%s: got %q, want %q", markup, got, want)
		}
	}
}

func FuzzTree(f *testing.F) {
	for _, text := range fixtures(f) {
		markup, _, _ := strings.Cut(text, divider)
		f.Add(markup)
	}
	f.Fuzz(func(t *testing.T, markup string) {
		root := normalized(t, markup)
		if dom.Holds(root, dom.Is(atom.Script, atom.Style, atom.Iframe)) {
			t.Error("a script, a style or a frame is left")
		}
		if _, err := markdown.Render(root); err != nil {
			t.Error(err)
		}
	})
}
