package view

import (
	"html/template"

	"github.com/tiptoe/tiptoe/internal/textdiff"
)

// Diff shows how one text became another. It is empty if they are the same.
func Diff(before, after string) template.HTML {
	return template.HTML(textdiff.HTML(textdiff.Compare(before, after))) // It escapes all the text.
}
