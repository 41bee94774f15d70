package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/upload"
	"github.com/tiptoe/tiptoe/storage"
)

// A FolderSummary counts what became of the files in a folder.
type FolderSummary struct {
	Written, Unchanged, Removed int
}

// MarkdownFolder writes a file for each page, and deletes those of the pages
// that were removed. Each file is replaced whole, or not at all.
func (e Exporter) MarkdownFolder(ctx context.Context, folder upload.Destination, changes Changes) (summary FolderSummary, err error) {
	err = e.eachCapture(changes, func(c capture) error {
		defer e.Progress()
		file, err := folder.Join(fileName(c.URL))
		if err != nil {
			return err
		}
		if c.removed {
			summary.Removed++
			return file.Delete(ctx)
		}
		text, err := e.pageMarkdown(ctx, c)
		if err != nil {
			return err
		}
		return summary.count(updateDocument(ctx, file, text))
	})
	return summary, err
}

func (s *FolderSummary) count(changed bool, err error) error {
	if changed {
		s.Written++
	} else {
		s.Unchanged++
	}
	return err
}

// ItemFolder writes a Markdown file for each item.
func (e Exporter) ItemFolder(ctx context.Context, folder upload.Destination, items Items) (summary FolderSummary, err error) {
	for item, err := range items {
		if err != nil {
			return summary, err
		}
		file, err := folder.Join(itemFileName(item))
		if err != nil {
			return summary, err
		}
		if err := summary.count(updateDocument(ctx, file, ItemMarkdown(item))); err != nil {
			return summary, err
		}
		e.Progress()
	}
	return summary, nil
}

// itemFileName goes by the seq and the link, which stay when a title is revised.
func itemFileName(item storage.Item) string {
	folder, _ := siteFolder(item.Feed)
	link, _ := filters.Clean(item.Link)
	target, _, _ := strings.Cut(filters.RequestTarget(cmp.Or(link, item.Feed)), "?")
	name := path.Base(target)
	return fmt.Sprintf("%s/%d-%s.md", folder, item.Seq, slug(strings.TrimSuffix(name, path.Ext(name))))
}

// ItemStream writes the items as Markdown, one after another.
func (e Exporter) ItemStream(w io.Writer, items Items) error {
	separator := ""
	for item, err := range items {
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, separator+ItemMarkdown(item)); err != nil {
			return err
		}
		separator = "\n"
		e.Progress()
	}
	return nil
}

// updateDocument leaves a file alone if its page was only fetched again, so its
// date stays that of the fetch that last changed it.
func updateDocument(ctx context.Context, file upload.Destination, document string) (changed bool, err error) {
	// A file that cannot be read may still be written, and if not, Write says why.
	if old, err := file.Read(ctx); err == nil && sameButForDate(string(old), document) {
		return false, nil
	}
	return file.Write(ctx, func(w io.Writer) error {
		_, err := io.WriteString(w, document)
		return err
	})
}

// MarkdownStream writes the pages one after another. A removed page is front
// matter alone, which says so.
func (e Exporter) MarkdownStream(ctx context.Context, w io.Writer, changes Changes) error {
	separator := ""
	return e.eachCapture(changes, func(c capture) error {
		defer e.Progress()
		text, err := e.pageMarkdown(ctx, c)
		if err != nil {
			return err
		}
		_, err = io.WriteString(w, separator+text)
		separator = "\n"
		return err
	})
}
