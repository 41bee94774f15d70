package feed

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// Each fixture holds the same three items, and one quirk.
func TestQuirks(t *testing.T) {
	for name, note := range map[string]string{
		"bare-ampersand.xml":              "bare &",
		"bare-less-than.xml":              "bare <",
		"commented-item.xml":              "",
		"control-character.xml":           "control characters",
		"declared-entity.xml":             "",
		"early-channel-end.xml":           "stray tag",
		"foreign-default-namespace.xml":   "",
		"html-entity.xml":                 "HTML entities",
		"invalid-escape.json":             "invalid escape",
		"item-opened-twice.xml":           "unclosed tag",
		"items-as-object.json":            "loosely typed JSON (items)",
		"late-declaration.xml":            "misplaced XML declaration",
		"joined-items.xml":                "missing item tags",
		"repeated-fields.xml":             "",
		"comment-ends-in-item.xml":        "unclosed comment",
		"leading-junk.xml":                "leading junk",
		"loose-types.json":                "loosely typed JSON (tags)",
		"mismatched-case.xml":             "mismatched tags",
		"netscape-dtd.xml":                "",
		"not-a-number.json":               "a value that JSON lacks",
		"null-item.json":                  "an item that is not an object",
		"quoted-feed.xml":                 "",
		"raw-newline.json":                "control characters",
		"stray-cdata-end.xml":             "stray ]]>",
		"stray-comma.json":                "stray comma",
		"stray-end-tag-between-items.xml": "stray tag",
		"stray-end-tag.xml":               "mismatched tags",
		"surrogate-pair.xml":              "invalid character reference",
		"trailing-junk.xml":               "trailing junk",
		"two-documents.xml":               "trailing junk",
		"unclosed-cdata.xml":              "unclosed CDATA",
		"unclosed-comment.xml":            "unclosed comment",
		"unclosed-enclosure.xml":          "unclosed tag",
		"unclosed-field.xml":              "unclosed tag",
		"unclosed-html.xml":               "mismatched tags",
		"unclosed-item.xml":               "unclosed tag",
		"unclosed-quote.xml":              "malformed attribute",
		"unclosed-root.xml":               "unclosed tag",
		"unopened-item.xml":               "stray tag",
		"unquoted-attribute.xml":          "malformed attribute",
		"utf-16.xml":                      "",
		"wrapped-items.xml":               "",
	} {
		t.Run(name, func(t *testing.T) {
			body := fixture(t, name)
			feed := mustParse(t, string(body), Options{})
			var titles []string
			for _, e := range feed.Entries {
				titles = append(titles, e.Title)
			}
			if want := []string{"Apples", "Beans", "Cherries"}; !slices.Equal(titles, want) {
				t.Errorf("titles are %q, want %q", titles, want)
			}
			if first := append(feed.Mended, "")[0]; first != note {
				t.Errorf("mended %q, want %q first", feed.Mended, note)
			}
			_, err := Parse(body, Options{Strict: true})
			if (err != nil) != (note != "") || err != nil && !strings.Contains(err.Error(), note) {
				t.Errorf("strict mode gave %v, for damage %q", err, note)
			}
		})
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	for name, end := range map[string]string{"whole.rss": "</channel>", "whole.atom": "</feed>", "whole.rdf": "</rdf:RDF>", "whole.json": "}"} {
		body := fixture(t, name)
		for n := range strings.LastIndex(string(body), end) + len(end) {
			if _, err := Parse(body[:n], Options{}); err == nil {
				t.Fatalf("%s was accepted when cut to %d bytes", name, n)
			}
		}
	}
}

// Wherever one piece of damage lands among the items, each of them survives it.
func TestDamageCostsNoItem(t *testing.T) {
	for _, format := range []struct{ start, item, end string }{
		{"<rss><channel><title>T</title><link>/</link>", `<item><title>"T" %d</title><guid isPermaLink="false">g</guid><description><![CDATA[<p>d</p>]]></description><!-- c --></item>`, "</channel></rss>"},
		{"<feed><title>T</title>", `<entry><title>"T" %d</title><link href="/l"/><author><name>A</name></author><content type="xhtml"><div><p>c</p></div></content></entry>`, "</feed>"},
		{`<a:feed xmlns:a="http://www.w3.org/2005/Atom"><a:title>T</a:title>`, `<a:entry><a:title>T --> %d</a:title><a:id>i</a:id></a:entry>`, "</a:feed>"},
	} {
		items := fmt.Sprintf(strings.Repeat(format.item, 3), 1, 2, 3)
		check := func(damaged string) {
			t.Helper()
			feed, err := Parse([]byte(format.start+damaged+format.end), Options{})
			if err != nil {
				t.Errorf("%v in %s", err, damaged)
			} else if len(feed.Entries) != 3 {
				t.Errorf("%d items in %s", len(feed.Entries), damaged)
			}
		}
		for i := range len(items) {
			check(items[:i] + items[i+1:])
			for _, junk := range []string{"&", "<", ">", `"`, "</p>", "<p>", "<br/>", "]]>", "<![CDATA[", "<!--", "<?", `<a href="`, "\x00"} {
				check(items[:i] + junk + items[i:])
			}
		}
		for tag := range tags(items) {
			check(items[:tag.pos] + items[tag.end:])
		}
	}
}

func FuzzParse(f *testing.F) {
	files, err := os.ReadDir("testdata")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files {
		if !file.IsDir() {
			f.Add(fixture(f, file.Name()))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		feed, err := Parse(body, Options{URL: address})
		if err != nil {
			if errors.Is(err, errParser) {
				t.Fatal(err)
			}
			return
		}
		if _, err := Parse(body, Options{URL: address, Strict: true}); (err == nil) != (len(feed.Mended) == 0) {
			t.Errorf("mended %q, but strict mode gave %v", feed.Mended, err)
		}
		for _, e := range feed.Entries {
			if e.Link != "" && !hasHTTPScheme(e.Link) || e.Image != "" && !hasHTTPScheme(e.Image) {
				t.Errorf("link %q, image %q", e.Link, e.Image)
			}
			if !utf8.ValidString(e.Title+e.ID+e.Summary+e.Content) || strings.ContainsAny(e.Title, "\n\x1b") {
				t.Errorf("unclean text in %+v", e)
			}
		}
	})
}
