package document_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler/document"
)

func parse(t testing.TB, markup string) *document.Document {
	t.Helper()
	d, err := document.Parse(t.Context(), []byte(markup), "https://shop.test/fruit/pears", "text/html")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestEachAddressInASrcsetIsAbsolute(t *testing.T) {
	field, _ := document.ParseField("img@srcset")
	got, _ := parse(t, `<img srcset="/a.jpg 1x,/w_9,h_9/b.jpg 2x">`).Value(field)
	if got != "https://shop.test/a.jpg 1x, https://shop.test/w_9,h_9/b.jpg 2x" {
		t.Errorf("got %q", got)
	}
}

func FuzzField(f *testing.F) {
	f.Add(`a[href$="@example.org"]:not(.b) > img@src`)
	f.Fuzz(func(t *testing.T, text string) {
		if field, err := document.ParseField(text); err == nil {
			parse(t, "<p class=b><a href=/a><img src=i>text</a>").Values(field)
		}
	})
}

func TestValues(t *testing.T) {
	d := parse(t, `<base href="/img/"><meta name=price content=4><p class=price> 4 <b>€</b><script>x()</script></p>
		<p class=price></p><img class=hero src="pear.jpg#top"><img class=hero><a href="mailto:a@shop.test" class="@md">Write</a>`)
	for text, want := range map[string][]string{
		".price":                     {"4 €", ""},
		"img.hero@src":               {"https://shop.test/img/pear.jpg#top"},
		"meta[name=price]@CONTENT":   {"4"},
		`a[href$="@shop.test"]`:      {"Write"},
		`a[href$="@shop.test"]@href`: {"mailto:a@shop.test"},
		`.\@md`:                      {"Write"},
		"script":                     {"x()"},
		"table":                      nil,
	} {
		field, err := document.ParseField(text)
		if got := d.Values(field); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestWrongSelectorIsNamed(t *testing.T) {
	for _, css := range []string{"p[", "", "a >", "img@"} {
		_, err := document.ParseField(css)
		if _, ok := errors.AsType[*document.SelectorError](err); !ok || !strings.Contains(err.Error(), `"`+css+`"`) {
			t.Errorf("%q: got %v", css, err)
		}
	}
}
