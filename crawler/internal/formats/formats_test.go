package formats

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestOf(t *testing.T) {
	const markdown, text, pdf, none = "text/markdown", "text/plain", "application/pdf", ""
	for _, c := range []struct{ name, contentType, body, want string }{
		{"guide.md", "text/plain", "# Guide", markdown},
		{"GUIDE.MD?raw=1", "application/octet-stream", "# Guide", markdown},
		{"guide", "Text/Markdown; charset=utf-8", "<html> is a tag", markdown},
		{"readme.md", "text/plain", "<div align=center>\n\n# Guide", markdown},
		{"llms.txt", "text/plain", "# Site", markdown},
		{"not-llms.txt", "text/plain", "# Site", text},
		{"LICENSE", "text/plain", "Permission", text},
		{"wide.txt", "text/plain", "\xff\xfea\x00b\x00", text},
		{"download", "application/octet-stream", "%PDF-1.4", pdf},
		{"broken", "application/pdf", "nonsense", pdf},
		{"guide.md", "text/html", "<h1>Guide</h1>", none},
		{"guide.md", "text/plain", "<!DOCTYPE html><html><p>Sign in", none},
		{"paper.pdf", "application/pdf", "<html><p>Sign in", none},
		{"feed.txt", "text/plain", `<rss version="2.0"><channel>`, none},
		{"data.txt", "text/plain", "a\x00\x01", none},
		{"empty.txt", "text/plain", "\n", none},
	} {
		got := none
		if f, ok := Of("https://a.test/"+c.name, c.contentType, []byte(c.body)); ok {
			got = f.mediaTypes[0]
		}
		if got != c.want {
			t.Errorf("%s as %s is %q, want %q", c.name, c.contentType, got, c.want)
		}
	}
}

func TestCheck(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for group, want := range map[string]string{"text": "<nil>", "pdf": "poppler-utils", "docx": `"docx"`} {
		if got := fmt.Sprint(Check([]string{group})); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", group, got)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	got, _ := textToHTML(t.Context(), []byte("\r\n</title><b>\r\n  caf\xe9"), "text/plain; charset=latin1")
	if want := "<title>&lt;/title&gt;&lt;b&gt;</title></head><body><pre>\n\n&lt;/title&gt;&lt;b&gt;\n  café</pre>"; !strings.Contains(string(got), want) {
		t.Errorf("got %s", got)
	}
}

func TestTangledMarkdownIsText(t *testing.T) {
	for source, want := range map[string]string{
		strings.Repeat("[a](", 100_000):                   "<pre>",
		strings.Repeat("- [a-b](/a-b): *text*\n", 10_000): "<li>",
		strings.Repeat("* [a-b](/a-b): *text*\n", 10_000): "<li>",
	} {
		if got, err := markdownToHTML(t.Context(), []byte(source), ""); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%.20q gives no %s: %v", source, want, err)
		}
	}
}

// smallPDF has no table of offsets, which poppler makes for itself.
const smallPDF = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length 56>> stream
BT /F 12 Tf 20 100 Td (Quinces <b> need & sun) Tj ET
endstream endobj
5 0 obj <</Title(Fruit & veg)>> endobj
trailer <</Root 1 0 R/Info 5 0 R>>
`

func TestPDF(t *testing.T) {
	if _, err := exec.LookPath(pdftotext); err != nil {
		t.Skip("pdftotext is not installed")
	}
	got, err := pdfToHTML(t.Context(), []byte(smallPDF), "")
	if want := "<title>Fruit &amp; veg</title></head><body><p>Quinces &lt;b&gt; need &amp; sun</p>"; err != nil || !strings.Contains(string(got), want) {
		t.Errorf("got %s, %v", got, err)
	}
	for want, run := range map[string]func() (string, error){
		"broken":        func() (string, error) { return runPDFToText(t.Context(), []byte("%PDF-1.4 no"), time.Minute, 1000) },
		"over 10 bytes": func() (string, error) { return runPDFToText(t.Context(), []byte(smallPDF), time.Minute, 10) },
		"took over":     func() (string, error) { return runPDFToText(t.Context(), []byte(smallPDF), 0, 1000) },
	} {
		if _, err := run(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCostlyMarkdownIsPlainText(t *testing.T) {
	for name, source := range map[string]string{
		"a wide table":         strings.Repeat("|a", 2000) + "\n" + strings.Repeat("|-", 2000) + "\n" + strings.Repeat("| a\n", 5000),
		"a repeated reference": "[a]: /" + strings.Repeat("x", 100_000) + "\n\n" + strings.Repeat("[a]\n\n", 1000),
		"deep indentation":     "- a\n" + strings.Repeat(strings.Repeat(" ", 3000)+"- a\n", 30),
		"a long list":          strings.Repeat("- a\n", 600_000),
	} {
		if markup, err := markdownToHTML(t.Context(), []byte(source), ""); err != nil || !strings.Contains(string(markup), "<body><pre>\n") {
			t.Errorf("%s: got %.200q, %v", name, markup, err)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("---\ntitle: a\n---\n# b\n\n| c |\n|---|\n| [d][e] |\n\n[e]: /f\n", "text/markdown")
	f.Add("caf\xe9", "text/plain; charset=latin1")
	f.Fuzz(func(t *testing.T, body, contentType string) {
		if format, ok := Of("https://a.test/a.md", contentType, []byte(body)); ok && format.Group == "text" {
			if _, err := format.ToHTML(t.Context(), []byte(body), contentType); err != nil {
				t.Error(err)
			}
		}
	})
}
