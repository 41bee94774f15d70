package formats

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"os/exec"
	"strings"
	"time"
)

const (
	pdftotext  = "pdftotext"
	maxPDFTime = 30 * time.Second
	maxPDFText = 16 << 20
)

func pdfToHTML(ctx context.Context, body []byte, _ string) ([]byte, error) {
	output, err := runPDFToText(ctx, body, maxPDFTime, maxPDFText)
	if err != nil {
		return nil, err
	}
	// The head is HTML, but the text after it is not escaped.
	head, content, _ := strings.Cut(strings.ToValidUTF8(output, "\ufffd"), "<pre>\n")
	if end := strings.LastIndex(content, "</pre>"); end >= 0 {
		content = content[:end]
	}
	_, title, _ := strings.Cut(head, "<title>")
	title, _, _ = strings.Cut(title, "</title>")
	var markup strings.Builder
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(content, "\f", "\n\n"), "\n\n") {
		if paragraph = strings.TrimSpace(paragraph); paragraph != "" {
			markup.WriteString("<p>" + strings.ReplaceAll(html.EscapeString(paragraph), "\n", "<br>\n") + "</p>\n")
		}
	}
	return htmlPage(cmp.Or(html.UnescapeString(strings.TrimSpace(title)), firstLine(content)), markup.String()), nil
}

func runPDFToText(ctx context.Context, pdf []byte, limit time.Duration, mostBytes int64) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("%s took over %s", pdftotext, limit))
	defer cancel()
	command := exec.CommandContext(ctx, pdftotext, "-q", "-htmlmeta", "-enc", "UTF-8", "-eol", "unix", "-", "-")
	command.Stdin = bytes.NewReader(pdf)
	pipe, err := command.StdoutPipe()
	if err != nil {
		return "", err
	}
	if err := command.Start(); err != nil {
		return "", cmp.Or(context.Cause(ctx), fmt.Errorf("reading a PDF needs %s, from poppler-utils: %w", pdftotext, err))
	}
	output, readErr := io.ReadAll(io.LimitReader(pipe, mostBytes+1))
	tooLong := int64(len(output)) > mostBytes
	if tooLong {
		cancel()
	}
	err = errors.Join(readErr, command.Wait())
	switch {
	case tooLong:
		return "", fmt.Errorf("the PDF has over %d bytes of text", mostBytes)
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil:
		return "", fmt.Errorf("the PDF is broken or locked (%s: %w)", pdftotext, err)
	}
	return string(output), nil
}
