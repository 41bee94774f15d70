package fetch

import (
	"context"
	"slices"

	"github.com/tiptoe/tiptoe/crawler/internal/formats"
	"github.com/tiptoe/tiptoe/filters"
)

// DocumentHint stands in the detail of a document that was not asked for, before the name of its group.
const DocumentHint = "; it would be stored with --documents "

// wantsType reports whether a Content-Type header names a document that was asked for.
func (v *Visit) wantsType(contentType string) bool {
	return len(v.Documents) > 0 && slices.Contains(v.Documents, formats.GroupOf(v.URL, contentType))
}

// documentFormat returns the format of a body, if it is a document that was asked for.
func (v *Visit) documentFormat(o *Outcome, head []byte) (formats.Format, bool) {
	if len(v.Documents) == 0 || v.Expect != "" {
		return formats.Format{}, false
	}
	format, ok := formats.Of(v.URL, o.Header.Get("Content-Type"), head)
	return format, ok && slices.Contains(v.Documents, format.Group)
}

// documentHint returns what to add to the detail of a body that has no route.
func (v *Visit) documentHint(o *Outcome, head []byte) string {
	if format, ok := formats.Of(v.URL, o.Header.Get("Content-Type"), head); ok && v.Expect == "" && v.Purpose == ToStore {
		return DocumentHint + format.Group
	}
	return ""
}

// markup returns a page's body as HTML in UTF-8. It refuses a document that cannot be converted.
func (o *Outcome) markup(ctx context.Context, v *Visit, body []byte) (text []byte, charset string, ok bool) {
	contentType := o.Header.Get("Content-Type")
	format, isDocument := v.documentFormat(o, body)
	if !isDocument {
		text, charset = filters.DecodeText(body, contentType)
		return text, charset, true
	}
	text, err := format.ToHTML(ctx, body, contentType)
	switch {
	case ctx.Err() != nil:
		o.Lost = true
	case err != nil:
		o.refuse(filters.NotADocument, err.Error())
	default:
		return text, "", true
	}
	return nil, "", false
}
