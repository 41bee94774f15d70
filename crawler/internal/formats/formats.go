// Package formats knows the documents that are not HTML, and turns each into
// HTML, so that the rest of the program treats it as a page.
package formats

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/filters"
)

// A Format is one kind of file.
type Format struct {
	// Group is the name under which a crawl asks for it.
	Group string
	// ToHTML converts a body. Its error says what is wrong with that body.
	ToHTML func(ctx context.Context, body []byte, contentType string) ([]byte, error)
	// HoldsMarkup is true of a format whose files may have links, and may start with tags.
	HoldsMarkup bool

	mediaTypes []string
	// endings of a file's name count where the server gives a vague type.
	endings []string
	// signature, if there is one, is how every such file starts.
	signature string
	// program, if there is one, does the conversion, and comes in a package.
	program, programPackage string
}

// all lists the formats. The first that fits a document is taken.
func all() []Format {
	return []Format{
		{
			Group: "pdf", ToHTML: pdfToHTML, mediaTypes: []string{"application/pdf", "application/x-pdf"}, endings: []string{".pdf"},
			signature: "%PDF-", program: pdftotext, programPackage: "poppler-utils",
		},
		{
			Group: "text", ToHTML: markdownToHTML, mediaTypes: []string{"text/markdown", "text/x-markdown"},
			endings: []string{".md", ".markdown", "/llms.txt", "/llms-full.txt"}, HoldsMarkup: true,
		},
		{Group: "text", ToHTML: textToHTML, mediaTypes: []string{"text/plain"}, endings: []string{".txt", ".text"}},
	}
}

// Groups returns the names under which formats can be asked for.
func Groups() (groups []string) {
	for _, f := range all() {
		groups = append(groups, f.Group)
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

// Check returns an error if a group is unknown, or needs a program that is missing.
func Check(groups []string) error {
	for _, group := range groups {
		if !slices.Contains(Groups(), group) {
			return fmt.Errorf("%q is not a kind of document: choose from %s", group, strings.Join(Groups(), ", "))
		}
	}
	for _, f := range all() {
		if f.program == "" || !slices.Contains(groups, f.Group) {
			continue
		}
		if _, err := exec.LookPath(f.program); err != nil {
			return fmt.Errorf("%s documents need the program %s: install %s", f.Group, f.program, f.programPackage)
		}
	}
	return nil
}

// GroupOf returns the group that an address and a Content-Type header suggest,
// or "". Either may be empty.
func GroupOf(url, contentType string) string {
	f, _ := named(url, contentType)
	return f.Group
}

func named(url, contentType string) (Format, bool) {
	media := mediaType(contentType)
	url, _, _ = strings.Cut(url, "?")
	name := "/" + strings.ToLower(url[strings.LastIndexByte(url, '/')+1:])
	for _, f := range all() {
		hasEnding := slices.ContainsFunc(f.endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
		if slices.Contains(f.mediaTypes, media) || hasEnding && isVague(media) {
			return f, true
		}
	}
	return Format{}, false
}

// Of returns the format of a body that starts with head. It reports false for
// HTML and feeds, whatever their names, and for anything unknown.
func Of(url, contentType string, head []byte) (Format, bool) {
	head = head[:min(len(head), filters.SniffLen)]
	for _, f := range all() {
		if f.signature != "" && bytes.HasPrefix(bytes.TrimSpace(head), []byte(f.signature)) {
			return f, true
		}
	}
	f, ok := named(url, contentType)
	if !ok {
		return Format{}, false
	}
	if isMarkup(head, f, contentType) {
		return Format{}, false
	}
	if text, _ := filters.DecodeText(head, contentType); f.signature == "" && (bytes.IndexByte(text, 0) >= 0 || len(bytes.TrimSpace(text)) == 0) {
		return Format{}, false
	}
	return f, true
}

// isMarkup is true of a page or a feed that is served under a format's name.
func isMarkup(head []byte, f Format, contentType string) bool {
	kind, root := filters.Sniff(head)
	if !f.HoldsMarkup || kind != filters.Page {
		return kind != ""
	}
	start := bytes.ToLower(head[root:min(len(head), root+len("<!doctype"))])
	return isVague(mediaType(contentType)) && (bytes.HasPrefix(start, []byte("<!doctype")) || bytes.HasPrefix(start, []byte("<html")))
}

func mediaType(contentType string) string {
	media, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(media))
}

// isVague is true of the types that servers give to files that they do not know.
func isVague(media string) bool {
	return media == "" || media == "text/plain" || strings.HasSuffix(media, "/octet-stream")
}
