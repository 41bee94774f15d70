package article_test

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/crawler/internal/article"
)

const site = "https://a.test"

func story(title, fruit string, paragraphs int, after string) string {
	markup := "<title>" + title + "</title><article><h1>" + title + "</h1>"
	for i := range paragraphs {
		markup += fmt.Sprintf("<p>The %s stand in row %d, where the soil drains well, and they are pruned late in the winter.</p>", fruit, i)
	}
	return markup + "</article>" + after
}

// read returns the article at a path, and how many further pages it asked for.
func read(t *testing.T, first string, pages map[string]string, selection document.Selection) (a article.Article, requests int) {
	t.Helper()
	get := func(ctx context.Context, url string) (*article.Page, error) {
		requests++
		markup, ok := pages[strings.TrimPrefix(url, site)]
		if !ok {
			return nil, nil
		}
		doc, err := document.Parse(ctx, []byte(markup), url, "text/html")
		return article.NewPage(doc, selection, []string{url}), err
	}
	page, _ := get(t.Context(), site+first)
	a, err := article.Read(t.Context(), page, get)
	if err != nil {
		t.Fatal(err)
	}
	return a, requests - 1
}

func fruits(a article.Article) string {
	return strings.Join(slices.Compact(regexp.MustCompile("apples|pears|plums").FindAllString(a.Text, -1)), " ")
}

func TestFurtherPages(t *testing.T) {
	for _, c := range []struct {
		first, second, link string
		follows             bool
	}{
		{"/story", "/story?page=2", "<link rel=next href=%s>", true},
		{"/story?from=feed", "/story?page=2", "<a href=%s>Next page</a>", true},
		{"/?p=7", "/?p=7&page=2", "<a href=%s>2</a>", true},
		{"/story/", "/story/2/", "<a href=%s>Page 2</a>", true},
		{"/story.html", "/story_2.html", "<a href=%s>2</a>", true},
		{"/story.html", "/story_2.html", "<a href=%s>下一页</a>", true},
		{"/story", "/story/2/", "<a href=%s>Weiter</a>", true},
		{"/story", "/story?p=2", "<a href=%s>Continue to page 2</a>", true},
		{"/story/1", "/story/2", "<a href=%s>Next page</a>", true},
		{"/story/page/1", "/story/page/2", "<link rel=next href=%s>", true},
		{"/posts/41", "/posts/42", "<a href=%s>Next page</a>", false},
		{"/guide/soil", "/guide/sun", "<a href=%s>Next page</a>", false},
		{"/story/", "/story-2/", "<a rel=next href=%s>A later post</a>", false},
		{"/posts/1", "/posts/2", "<a rel=next href=%s>2</a>", false},
		{"/posts/1", "/posts/12", "<a rel=next href=%s>2</a>", false},
		{"/?p=1", "/?p=2", "<link rel=next href=%s>", false},
		{"/?p=1", "/?paged=2", "<a href=%s>2</a>", false},
		{"/story/", "/story/comment-page-2/", "<a href=%s>2</a>", false},
	} {
		a, requests := read(t, c.first, map[string]string{
			c.first: story("Pruning", "apples", 3, fmt.Sprintf(c.link, `"`+c.second+`"`)), c.second: story("Pruning", "pears", 3, ""),
		}, document.Selection{})
		if c.follows && (fruits(a) != "apples pears" || len(a.Signals) != 2) || !c.follows && requests > 0 {
			t.Errorf("%s to %s: got %q in %d more requests", c.first, c.second, fruits(a), requests)
		}
	}
}

func TestWherePagesEnd(t *testing.T) {
	next := func(number int) string { return fmt.Sprintf("<link rel=next href='/s?page=%d'>", number) }
	pages := map[string]string{"/s": story("T", "apples", 3, next(2))}
	if a, _ := read(t, "/s", pages, document.Selection{}); fruits(a) != "apples" || !strings.Contains(a.Warning, "page=2") {
		t.Errorf("a missing page gives %q, and warns %q", fruits(a), a.Warning)
	}
	pages["/s?page=2"] = story("T", "apples", 3, next(3))
	if a, requests := read(t, "/s", pages, document.Selection{}); strings.Count(a.Text, "apples") != 3 || requests != 1 {
		t.Errorf("a page that repeats gives %q in %d more requests", a.Text, requests)
	}
	for n := 2; n < 30; n++ {
		pages[fmt.Sprint("/s?page=", n)] = story("T", fmt.Sprint("pears", n), 3, next(n+1))
	}
	if a, requests := read(t, "/s", pages, document.Selection{}); requests != 19 || !strings.Contains(a.Warning, "too long") {
		t.Errorf("endless pages take %d more requests, and warn %q", requests, a.Warning)
	}
}

func TestReadMore(t *testing.T) {
	const more = "<a href=/whole>Continue reading →</a>"
	for name, c := range map[string]struct{ after, whole, want string }{
		"the same opening":     {more, story("Other", "apples", 1, "") + story("Other", "pears", 4, ""), "apples pears"},
		"the same headline":    {more, story("Pruning", "pears", 4, ""), "pears"},
		"another article":      {more, story("Grafting", "pears", 4, ""), "apples"},
		"beside related posts": {"<a href=/whole>Click here to read more</a><div class=related-posts><a href=/x>Read more</a></div>", story("Pruning", "pears", 4, ""), "pears"},
		"a list of others":     {more + "<a href=/x>Read more</a>", story("Pruning", "pears", 4, ""), "apples"},
	} {
		a, _ := read(t, "/s", map[string]string{"/s": story("Pruning", "apples", 1, c.after), "/whole": c.whole}, document.Selection{})
		if fruits(a) != c.want {
			t.Errorf("%s: got %q", name, fruits(a))
		}
	}
}

func TestSelection(t *testing.T) {
	pages := map[string]string{"/s": story("Pruning", "apples", 3, "<aside>plums <i>pears</i></aside>")}
	if a, _ := read(t, "/s", pages, document.Selection{Select: "aside", Drop: "i"}); a.Text != "plums" {
		t.Errorf("got %q", a.Text)
	}
	a, _ := read(t, "/s", pages, document.Selection{Select: ".gone"})
	if fruits(a) != "apples" || strings.Contains(a.HTML, "Pruning") || !strings.Contains(a.Warning, ".gone") {
		t.Errorf("a selector that finds nothing gives %q, and warns %q", a.HTML, a.Warning)
	}
}

func FuzzLinks(f *testing.F) {
	f.Add("/s/1", "<a href=/s/2>Next page</a><a href=/whole>Read more</a>")
	f.Fuzz(func(t *testing.T, path, markup string) {
		if _, requests := read(t, path, map[string]string{path: markup}, document.Selection{}); requests > 20 {
			t.Errorf("%d requests", requests)
		}
	})
}
