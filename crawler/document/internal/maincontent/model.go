package maincontent

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Model scores blocks in two rounds. The first looks at each block, and the
// second corrects it by the first scores of the blocks around.
type Model struct {
	Vocabulary
	First, Second Forest
}

// Scores returns, for each block, the chance that it is content.
func (m *Model) Scores(p *Page) []float32 {
	features := p.Features(m.Vocabulary)
	sums := make([]float32, len(p.Blocks))
	m.First.Add(features, sums)
	m.Second.Add(p.WithContext(features, Chances(sums)), sums)
	return Chances(sums)
}

// A Forest is a sum of decision trees.
type Forest []Tree

// A Tree lists its nodes in prefix order: each question is followed by its
// branch for "yes", and then by that for "no".
type Tree []Node

// A Node asks whether a feature is at most Value. A leaf has no Feature, and
// adds its Value to the score.
type Node struct {
	Feature string
	Value   float32
	No      int // where the branch for "no" starts
}

// Add adds the forest's log odds for each row of a table to its score.
func (f Forest) Add(t *Table, scores []float32) {
	byName := map[string][]float32{}
	for i, name := range t.Names {
		byName[name] = t.Columns[i]
	}
	var columns [][]float32
	for _, tree := range f {
		columns = columns[:0]
		for _, node := range tree {
			columns = append(columns, byName[node.Feature])
		}
		for row := range scores {
			at := 0
			for columns[at] != nil {
				if columns[at][row] <= tree[at].Value {
					at++
				} else {
					at = tree[at].No
				}
			}
			scores[row] += tree[at].Value
		}
	}
}

// Chances applies [Chance] to each value.
func Chances(logOdds []float32) []float32 {
	chances := make([]float32, len(logOdds))
	for i, sum := range logOdds {
		chances[i] = Chance(sum)
	}
	return chances
}

// Chance turns log odds into a probability.
func Chance(logOdds float32) float32 { return float32(1 / (1 + math.Exp(-float64(logOdds)))) }

// Write gives the model as text: a line for each word, and one for each tree,
// in which "words<=9 -0.1 0.2" gives -0.1 to a block of at most nine words.
func (m *Model) Write(w io.Writer) error {
	var text strings.Builder
	writeWeights := func(kind string, weights Weights) {
		for _, word := range slices.Sorted(maps.Keys(weights)) {
			fmt.Fprintf(&text, "%s %s %.2f\n", kind, word, weights[word])
		}
	}
	writeForest := func(kind string, forest Forest) {
		for _, tree := range forest {
			text.WriteString(kind)
			for _, node := range tree {
				if node.Feature == "" {
					fmt.Fprintf(&text, " %.3f", node.Value)
				} else {
					fmt.Fprintf(&text, " %s<=%g", node.Feature, node.Value)
				}
			}
			text.WriteByte('\n')
		}
	}
	writeWeights("name", m.Names)
	writeWeights("text", m.Text)
	writeForest("first", m.First)
	writeForest("second", m.Second)
	_, err := io.WriteString(w, text.String())
	return err
}

// parseModel reads what [Model.Write] wrote.
func parseModel(text string) (*Model, error) {
	m := &Model{Vocabulary: Vocabulary{Weights{}, Weights{}}}
	weights := map[string]Weights{"name": m.Names, "text": m.Text}
	forests := map[string]*Forest{"first": &m.First, "second": &m.Second}
	for line := range strings.Lines(text) {
		kind, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		var err error
		if forest := forests[kind]; forest != nil {
			var tree Tree
			tree, err = parseTree(rest)
			*forest = append(*forest, tree)
		} else if weights[kind] != nil {
			word, weight, _ := strings.Cut(rest, " ")
			weights[kind][word], err = parseNumber(weight)
		}
		if err != nil {
			return nil, fmt.Errorf("read the model's line %q: %w", line, err)
		}
	}
	return m, nil
}

func parseTree(line string) (tree Tree, err error) {
	var waiting []int // questions whose branch for "no" is still to come
	for field := range strings.SplitSeq(line, " ") {
		var node Node
		if feature, bound, ok := strings.Cut(field, "<="); ok {
			node.Feature, field = feature, bound
		}
		if node.Value, err = parseNumber(field); err != nil {
			return nil, err
		}
		tree = append(tree, node)
		if node.Feature != "" {
			waiting = append(waiting, len(tree)-1)
		} else if last := len(waiting) - 1; last >= 0 {
			tree[waiting[last]].No, waiting = len(tree), waiting[:last]
		}
	}
	return tree, nil
}

func parseNumber(text string) (float32, error) {
	number, err := strconv.ParseFloat(text, 32)
	return float32(number), err
}
