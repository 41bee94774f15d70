// Command train learns the model of package maincontent from labelled pages.
//
//	xz -dc pages.jsonl.xz | go run ./crawler/document/internal/maincontent/train -o model.txt
//
// Each line of its input has a page's url, type, html, and the text of its main
// content. The sites are dealt into folds, and the scores that it prints are
// those of each fold under a model that was trained on the others.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/tiptoe/tiptoe/crawler/document/internal/maincontent"
	"github.com/tiptoe/tiptoe/crawler/document/internal/normalize"
)

const (
	folds  = 4
	noFold = -1

	firstTrees, secondTrees = 100, 40
)

type page struct {
	*maincontent.Page
	url, kind string
	site      uint32
	fold      int
	want      []string
	labels    []float32
	features  *maincontent.Table
	sums      []float32 // log odds, by a model that has not seen the page's site
}

// A sample is one block to learn from.
type sample struct {
	page          *page
	block, fold   int
	label, weight float32
}

func main() {
	output := flag.String("o", "", "write the model to this `file`")
	each := flag.Bool("each", false, "print the score of each page")
	flag.Parse()
	pages, err := readPages(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	model := train(pages)
	report(os.Stdout, pages, *each)
	if *output != "" {
		var text bytes.Buffer
		_ = model.Write(&text) // A Buffer does not fail.
		if err := os.WriteFile(*output, text.Bytes(), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

func readPages(input io.Reader) (pages []*page, err error) {
	for lines := json.NewDecoder(input); lines.More(); {
		var line struct{ URL, Type, Text, HTML string }
		if err := lines.Decode(&line); err != nil {
			return nil, err
		}
		root, err := html.ParseWithOptions(strings.NewReader(line.HTML), html.ParseOptionEnableScripting(false))
		if err != nil {
			log.Printf("%s: %v", line.URL, err)
			continue
		}
		hints := maincontent.ReadHints(root)
		normalize.Tree(root, line.URL)
		p := &page{Page: maincontent.NewPage(root, hints), url: line.URL, kind: line.Type, want: maincontent.AppendWords(nil, line.Text)}
		if address, err := url.Parse(line.URL); err == nil {
			p.site = crc32.ChecksumIEEE([]byte(strings.TrimPrefix(address.Hostname(), "www.")))
		}
		p.fold, p.labels = int(p.site%folds), labels(p.Blocks, line.Text)
		p.sums = make([]float32, len(p.Blocks))
		pages = append(pages, p)
	}
	return pages, nil
}

// samplesOf weighs a block by what it can do to its page's score. Most blocks
// can do little, so only some of those are drawn, and each counts for more.
func samplesOf(pages []*page) (samples []sample) {
	const perPage, heaviest = 80, 12
	random := rand.New(rand.NewPCG(1, 1))
	for _, p := range pages {
		if p.score(p.labelled()) < 0.6 || len(p.want) == 0 {
			continue // Its content is not in its markup.
		}
		all := 0
		for _, b := range p.Blocks {
			all += len(b.Words)
		}
		for i, b := range p.Blocks {
			weight := perPage * float32(len(b.Words)+1) / float32(max(len(p.want), all/5)+50)
			if random.Float32() < weight {
				samples = append(samples, sample{p, i, p.fold, p.labels[i], min(max(weight, 1), heaviest)})
			}
		}
	}
	return samples
}

// train learns each step from what the step before says of sites that it has
// not seen, since that is how it will be used.
func train(pages []*page) *maincontent.Model {
	samples := samplesOf(pages)
	log.Printf("%d samples from %d pages", len(samples), len(pages))
	names := newWordModel(samples, (*maincontent.Page).Names, 10)
	text := newWordModel(samples, (*maincontent.Page).Text, 30)
	vocabulary := func(without int) maincontent.Vocabulary {
		return maincontent.Vocabulary{Names: names.fit(samples, without), Text: text.fit(samples, without)}
	}
	for fold := range folds {
		v := vocabulary(fold)
		for i, p := range pages {
			switch {
			case p.fold != fold:
			case i%10 == 0: // It stands for the pages in other languages.
				p.features = p.Features(maincontent.Vocabulary{Names: v.Names})
			default:
				p.features = p.Features(v)
			}
		}
	}
	model := &maincontent.Model{Vocabulary: vocabulary(noFold), First: round(pages, samples, firstTrees)}
	for _, p := range pages {
		p.features = p.WithContext(p.features, maincontent.Chances(p.sums))
	}
	model.Second = round(pages, samples, secondTrees)
	return model
}

// round returns a forest learned from all pages. To each page's sums it adds
// those of a forest that was learned without the page's fold.
func round(pages []*page, samples []sample, trees int) maincontent.Forest {
	m := newMatrix(samples)
	log.Printf("growing %d trees on %d features", trees, len(m.names))
	var without [folds]maincontent.Forest
	for fold := range without {
		without[fold] = m.fit(samples, fold, trees)
	}
	forest := m.fit(samples, noFold, trees)
	for _, p := range pages {
		without[p.fold].Add(p.features, p.sums)
	}
	return forest
}

func (p *page) labelled() []bool {
	kept := make([]bool, len(p.labels))
	for i, label := range p.labels {
		kept[i] = label > 0.5
	}
	return kept
}

func (p *page) words(kept []bool) (words []string) {
	for i, b := range p.Blocks {
		if kept[i] {
			words = append(words, b.Words...)
		}
	}
	return words
}

func (p *page) score(kept []bool) float64 { return f1(p.words(kept), p.want) }

// report prints the held-out F1, and the best that any choice of blocks could get.
func report(w io.Writer, pages []*page, each bool) {
	type total struct{ pages, score, best float64 }
	totals := map[string]total{}
	for _, p := range pages {
		kept := p.Choose(maincontent.Chances(p.sums))
		score, best := p.score(kept), p.score(p.labelled())
		if each {
			_, _ = fmt.Fprintf(w, "%.3f of %.3f, %d words for %d, %s %s\n", score, best, len(p.words(kept)), len(p.want), p.kind, p.url)
		}
		for _, kind := range []string{p.kind, "all"} {
			t := totals[kind]
			totals[kind] = total{t.pages + 1, t.score + score, t.best + best}
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(totals)) {
		t := totals[kind]
		_, _ = fmt.Fprintf(w, "%-14s %4.0f pages, F1 %.4f of %.4f\n", kind, t.pages, t.score/t.pages, t.best/t.pages)
	}
}
