package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/storage"
)

// A Field is a named value to take from each page.
type Field struct {
	Name string
	document.Field
}

// ParseFields reads fields that are written as NAME=CSS or NAME=CSS@ATTRIBUTE.
func ParseFields(texts []string) ([]Field, error) {
	var fields []Field
	for _, text := range texts {
		name, selector, ok := strings.Cut(text, "=")
		switch name = strings.TrimSpace(name); {
		case !ok || name == "" || strings.Contains(name, "["):
			return nil, fmt.Errorf("the field %q has no name: write NAME=CSS or NAME=CSS@ATTRIBUTE", text)
		case name == "url" || name == "change":
			return nil, fmt.Errorf("the name %q is that of a column already: give the field another", name)
		case slices.ContainsFunc(fields, func(f Field) bool { return f.Name == name }):
			return nil, fmt.Errorf("two fields are named %q", name)
		}
		field, err := document.ParseField(selector)
		if err != nil {
			return nil, fmt.Errorf("the field %s: %w", name, err)
		}
		fields = append(fields, Field{name, field})
	}
	return fields, nil
}

// A Row holds one page's values. It is a JSON object whose keys keep their order.
type Row struct {
	Columns []string
	// Values has nil where nothing matches.
	Values []*string
}

// MarshalJSON implements [json.Marshaler].
func (r Row) MarshalJSON() ([]byte, error) {
	var object bytes.Buffer
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	object.WriteByte('{')
	for i, column := range r.Columns {
		if i > 0 {
			object.WriteByte(',')
		}
		_ = encoder.Encode(column) // Strings can be encoded, and a Buffer does not fail.
		object.WriteByte(':')
		_ = encoder.Encode(r.Values[i])
	}
	object.WriteByte('}')
	return object.Bytes(), nil
}

// Columns returns the names of the values in each row of [Exporter.Rows].
func Columns(fields []Field, withChange bool) []string {
	columns := []string{"url"}
	for _, field := range fields {
		columns = append(columns, field.Name)
	}
	if withChange {
		columns = append(columns, "change")
	}
	return columns
}

// Rows yields a row for each page: its URL, the first value of each field that
// is not empty, and if asked, the kind of change.
func (e Exporter) Rows(ctx context.Context, changes Changes, fields []Field, withChange bool) iter.Seq2[Row, error] {
	columns, stopped := Columns(fields, withChange), errors.New("no more rows are wanted")
	return func(yield func(Row, error) bool) {
		err := e.eachCapture(changes, func(c capture) error {
			doc, err := e.parse(ctx, c)
			if err != nil {
				return err
			}
			if doc != nil && doc.Warning() != "" {
				e.Warn(c.URL, "selectors cannot be used on it: "+doc.Warning())
				doc = nil
			}
			row := Row{columns, []*string{&c.URL}}
			for _, field := range fields {
				row.Values = append(row.Values, firstValue(doc, field.Field))
			}
			if withChange {
				row.Values = append(row.Values, new(string(c.change)))
			}
			if !yield(row, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(Row{}, err)
		}
	}
}

func firstValue(doc *document.Document, field document.Field) *string {
	if doc == nil {
		return nil
	}
	if value, ok := doc.Value(field); ok {
		return &value
	}
	return nil
}

// parse returns nil for a page that was removed, or that cannot be read.
func (e Exporter) parse(ctx context.Context, c capture) (*document.Document, error) {
	if c.removed {
		return nil, nil
	}
	doc, err := Parse(ctx, c.Page, c.body)
	if err != nil && ctx.Err() == nil {
		e.Warn(c.URL, err.Error())
	}
	return doc, context.Cause(ctx)
}

// Parse reads the body of a stored page.
func Parse(ctx context.Context, page storage.Page, body []byte) (*document.Document, error) {
	return document.Parse(ctx, body, page.URL, page.Header.Get("Content-Type"))
}
