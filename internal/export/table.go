package export

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"reflect"
	"strings"
)

// A Table writes CSV that a spreadsheet opens safely.
type Table struct {
	writer  *csv.Writer
	columns []string
}

// NewTable writes the header. It starts with a byte order mark, without which
// Excel takes UTF-8 for a legacy charset.
func NewTable(w io.Writer, columns []string) (*Table, error) {
	if _, err := io.WriteString(w, "\ufeff"); err != nil {
		return nil, err
	}
	t := &Table{csv.NewWriter(w), columns}
	return t, t.Row(columns)
}

// Row writes a row of cells.
func (t *Table) Row(cells []string) error {
	safe := make([]string, len(cells))
	for i, cell := range cells {
		safe[i] = inert(printable(cell))
	}
	return t.writer.Write(safe)
}

// Record writes a JSON record as a row. Null is an empty cell, and a list of
// texts has a line for each.
func (t *Table) Record(record any) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	var values map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &values); err != nil {
		return err
	}
	cells := make([]string, len(t.columns))
	for i, column := range t.columns {
		var list []string
		switch value := values[column]; {
		case json.Unmarshal(value, &cells[i]) == nil:
		case json.Unmarshal(value, &list) == nil:
			cells[i] = strings.Join(list, "\n")
		default:
			cells[i] = string(value)
		}
	}
	return t.Row(cells)
}

// Flush writes out the rows that are held.
func (t *Table) Flush() error {
	t.writer.Flush()
	return t.writer.Error()
}

// ColumnsOf returns the JSON keys of a struct, in their order.
func ColumnsOf[Record any]() (columns []string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Record]()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			columns = append(columns, name)
		}
	}
	return columns
}
