package export

import (
	"encoding/csv"
	"io"
	"iter"
	"strconv"

	"github.com/tiptoe/tiptoe/storage"
)

// LinksCSV writes links as a table, in the manner of [Exporter.CSV].
func LinksCSV(w io.Writer, links iter.Seq2[storage.Link, error]) error {
	table := csv.NewWriter(w)
	if err := table.Write([]string{"\ufefffrom", "to", "text", "state", "reason", "status"}); err != nil {
		return err
	}
	for link, err := range links {
		if err != nil {
			return err
		}
		status := ""
		if link.Status != 0 {
			status = strconv.Itoa(link.Status)
		}
		if err := table.Write([]string{link.From, link.To, inert(printable(link.Text)), string(link.State), string(link.Reason), status}); err != nil {
			return err
		}
	}
	table.Flush()
	return table.Error()
}
