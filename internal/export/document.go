package export

import (
	"cmp"
	"context"
	"html"
	"strconv"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/storage"
)

// PageMarkdown returns a page's content under its front matter.
func PageMarkdown(page storage.Page, content *document.Content) string {
	return withFrontMatter(content.Markdown(),
		field{"url", quoted(page.URL)}, field{"title", quoted(page.Title)},
		field{dateKey, yamlTime(page.FetchedAt)}, field{"signals", quotedList(page.Signals)})
}

// ItemMarkdown returns the fullest text of an item under its front matter.
func ItemMarkdown(item storage.Item) string {
	fields := []field{
		{"url", quoted(item.Link)}, {"title", quoted(item.Title)},
		{dateKey, yamlTime(item.Date)}, {"feed", quoted(item.Feed)}, {"authors", quotedList(item.Authors)},
	}
	if signals := item.Article.Signals(); len(signals) > 0 {
		fields = append(fields, field{"signals", quotedList(signals)})
	}
	return withFrontMatter(document.Fragment(ItemMarkup(item), cmp.Or(item.Link, item.Feed)).Markdown(), fields...)
}

// pageMarkdown returns the document for a page, which has no content if the page cannot be read.
func (e Exporter) pageMarkdown(ctx context.Context, c capture) (string, error) {
	if c.removed {
		return removalMarkdown(c.Page), nil
	}
	doc, err := e.parse(ctx, c)
	if doc == nil || err != nil {
		return PageMarkdown(c.Page, document.Fragment("", "")), err
	}
	content, err := doc.Content(e.Selection)
	if err != nil {
		return "", err
	}
	if content.Warning() != "" {
		e.Warn(c.URL, content.Warning())
	}
	return PageMarkdown(c.Page, content), nil
}

func removalMarkdown(page storage.Page) string {
	return withFrontMatter("", field{"url", quoted(page.URL)}, field{"title", quoted(page.Title)}, field{"removed", "true"})
}

// ItemMarkup returns the fullest form of an item, as HTML.
func ItemMarkup(item storage.Item) string { return cmp.Or(bestMarkup(item), item.Summary) }

// bestMarkup returns an item's content or its article. A feed that gives nearly
// all of the article's text is preferred, since nothing in it is guessed.
func bestMarkup(item storage.Item) string {
	article := item.Article
	switch {
	case article.Text == "" || len(document.PlainText(item.Content)) >= len(article.Text)*4/5:
		return item.Content
	case article.HTML != "":
		return article.HTML
	}
	// Release 1 stored only the text.
	return "<p>" + strings.NewReplacer("\n\n", "</p><p>", "\n", "<br>").Replace(html.EscapeString(article.Text)) + "</p>"
}

const dateKey = "date"

// A field is one line of front matter. Its value is YAML.
type field struct{ key, value string }

func withFrontMatter(content string, fields ...field) string {
	front := "---\n"
	for _, f := range fields {
		front += f.key + ": " + f.value + "\n"
	}
	if content == "" {
		return front + "---\n"
	}
	return front + "---\n\n" + content + "\n"
}

// sameButForDate reports whether two documents differ in nothing but the date
// in their front matter.
func sameButForDate(a, b string) bool {
	around := func(text string) [2]string {
		before, rest, _ := strings.Cut(text, "\n"+dateKey+": ")
		_, after, _ := strings.Cut(rest, "\n")
		return [2]string{before, after}
	}
	return around(a) == around(b)
}

// quoted writes a YAML string on one line. Every escape of Go's is YAML's too.
func quoted(text string) string { return strconv.QuoteToGraphic(printable(text)) }

func quotedList(texts []string) string {
	values := make([]string, len(texts))
	for i, text := range texts {
		values[i] = quoted(text)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

func yamlTime(t time.Time) string { return cmp.Or(timestamp(t), "null") }
