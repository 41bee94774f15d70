package search

import (
	"sync"
	"sync/atomic"

	"github.com/blevesearch/bleve/v2/analysis"
	"github.com/blevesearch/bleve/v2/document"
	index "github.com/blevesearch/bleve_index_api"
)

const (
	titleField = "title"
	textField  = "text"
	labelField = "label"
)

// lengths counts the tokens of all that was ever indexed, for the averages that ranking needs.
type lengths struct {
	Records, Titles, Texts int64
}

// batchOf turns records into bleve's documents, on one goroutine for each
// tokenizer, and adds them to the totals. Of two records with one id, the later wins.
func batchOf(records []record, tokenizers []*tokenizer, totals *lengths) *index.Batch {
	type fields struct{ title, text analyzed }
	results := make([]fields, len(records))
	var taken atomic.Int64
	var workers sync.WaitGroup
	for _, words := range tokenizers {
		workers.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(records)); i = taken.Add(1) - 1 {
				if r := records[i]; !r.removed {
					results[i] = fields{analyze(words, clip(r.title)), analyze(words, r.text())}
				}
			}
		})
	}
	workers.Wait()

	batch := index.NewBatch()
	for i, r := range records {
		if r.removed {
			batch.Delete(r.id)
			continue
		}
		var labels analyzed
		for _, label := range r.labels {
			labels = append(labels, analysis.Token{Term: []byte(label)})
		}
		const withPositions = index.IndexField | index.IncludeTermVectors
		batch.Update(document.NewDocument(r.id).
			AddField(document.NewTextFieldCustom(titleField, nil, nil, withPositions, results[i].title)).
			AddField(document.NewTextFieldCustom(textField, nil, nil, withPositions, results[i].text)).
			AddField(document.NewTextFieldCustom(labelField, nil, nil, index.IndexField, labels)))
		totals.Records++
		totals.Titles += int64(len(results[i].title))
		totals.Texts += int64(len(results[i].text))
	}
	return batch
}

// analyzed is a field whose tokens are known already, and that acts as its own analyzer.
type analyzed []analysis.Token

// analyze leaves out the tokens' offsets, which would only make the index
// larger: snippets are made from the database.
func analyze(words *tokenizer, text string) analyzed {
	const bytesPerToken = 5
	tokens, terms := make(analyzed, 0, len(text)/bytesPerToken), make([]byte, 0, len(text))
	for t := range words.tokens(text) {
		terms = append(terms, t.term...)
		tokens = append(tokens, analysis.Token{Term: terms[len(terms)-len(t.term):], Position: t.position})
	}
	return tokens
}

// Analyze implements [analysis.Analyzer].
func (a analyzed) Analyze([]byte) analysis.TokenStream {
	stream := make(analysis.TokenStream, len(a))
	for i := range a {
		stream[i] = &a[i]
	}
	return stream
}
