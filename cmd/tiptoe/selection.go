package main

import (
	"github.com/spf13/cobra"

	"github.com/tiptoe/tiptoe/crawler/document"
)

// addSelectionFlags adds the flags by which the user says what a page's content is.
func addSelectionFlags(command *cobra.Command, s *document.Selection) {
	flags := command.Flags()
	flags.BoolVar(&s.All, "all", false, "take everything that is visible, not only the main content")
	flags.StringVar(&s.Select, "select", "", "take the elements that match `CSS` as the content")
	flags.StringVar(&s.Drop, "drop", "", "leave out the elements that match `CSS`")
}

func checkSelection(s document.Selection) error {
	if err := s.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

func (a *app) warnOfPage(url, problem string) {
	if url != "" {
		problem = url + ": " + problem
	}
	a.console.Warn("%s", problem)
}

// contentOf returns the selected content, and says so if it falls short.
func (a *app) contentOf(doc *document.Document, s document.Selection) (*document.Content, error) {
	content, err := doc.Content(s)
	switch {
	case err != nil:
	case content.Warning() != "":
		a.warnOfPage(doc.URL(), content.Warning())
	case s == document.Selection{} && content.Text() == "":
		a.warnOfPage(doc.URL(), "the page has no text; it may be a picture, or be made by a script")
	}
	return content, err
}
