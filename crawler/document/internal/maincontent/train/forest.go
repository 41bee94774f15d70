package main

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/tiptoe/tiptoe/crawler/document/internal/maincontent"
)

// These were chosen on the held-out score.
const (
	bins         = 32
	maxDepth     = 6
	learningRate = 0.1
	featureShare = 0.35 // of the features, for each tree
	leastLeaf    = 20   // in curvature, which keeps a leaf from describing one page
	shrinkage    = 30
	leastGain    = 4
)

// A matrix holds the samples' features, each value as the number of its bin.
type matrix struct {
	names   []string
	bounds  [][]float32 // the highest value in each bin but the last
	columns [][]uint8
	rows    []uint8 // the same by sample, which is faster to add up
}

func newMatrix(samples []sample) *matrix {
	m := &matrix{names: samples[0].page.features.Names}
	for f := range m.names {
		value := func(i int) float32 { return samples[i].page.features.Columns[f][samples[i].block] }
		var some, bounds []float32
		for i := 0; i < len(samples); i += 1 + len(samples)/4000 {
			some = append(some, value(i))
		}
		slices.Sort(some)
		for bin := range bins - 1 {
			// Three digits keep the model's text short.
			bound, _ := strconv.ParseFloat(strconv.FormatFloat(float64(some[(bin*2+1)*len(some)/(bins*2-2)]), 'g', 3, 32), 32)
			bounds = append(bounds, float32(bound))
		}
		bounds = slices.Compact(bounds)
		column := make([]uint8, len(samples))
		for i := range column {
			bin, _ := slices.BinarySearch(bounds, value(i))
			column[i] = uint8(bin)
		}
		m.bounds, m.columns = append(m.bounds, bounds), append(m.columns, column)
	}
	m.rows = make([]uint8, len(samples)*len(m.names))
	for i := range samples {
		for f, column := range m.columns {
			m.rows[i*len(m.names)+f] = column[i]
		}
	}
	return m
}

// A gradient is the slope and curvature of the loss, for a sample or a sum of them.
type gradient struct{ slope, curve float32 }

func (g gradient) plus(h gradient) gradient  { return gradient{g.slope + h.slope, g.curve + h.curve} }
func (g gradient) minus(h gradient) gradient { return gradient{g.slope - h.slope, g.curve - h.curve} }
func (g gradient) gain() float32             { return g.slope * g.slope / (g.curve + shrinkage) }

// A grower builds one tree.
type grower struct {
	*matrix
	features  []int
	gradients []gradient
	sums      []float32 // each sample's score so far
	tree      maincontent.Tree
}

// fit learns a forest from the samples outside one fold, by gradient boosting.
// It corrects the sums that their pages have so far.
func (m *matrix) fit(samples []sample, without, trees int) (forest maincontent.Forest) {
	random := rand.New(rand.NewPCG(1, 1))
	g := grower{matrix: m, gradients: make([]gradient, len(samples)), sums: make([]float32, len(samples))}
	for i, s := range samples {
		g.sums[i] = s.page.sums[s.block]
	}
	var used, others []int32
	for range trees {
		used, others = used[:0], others[:0]
		for i, s := range samples {
			if s.fold == without {
				continue
			}
			chance := maincontent.Chance(g.sums[i])
			slope, curve := (chance-s.label)*s.weight, chance*(1-chance)*s.weight
			// A sample that is nearly right is seldom drawn, and then counts for more.
			if odds := min(float32(math.Abs(float64(slope)))+0.03, 1); random.Float32() < odds {
				g.gradients[i], used = gradient{slope / odds, curve / odds}, append(used, int32(i))
			} else {
				others = append(others, int32(i))
			}
		}
		g.features, g.tree = random.Perm(len(m.names))[:int(featureShare*float32(len(m.names)))], nil
		g.grow(used, others, 0)
		forest = append(forest, g.tree)
	}
	return forest
}

// grow adds a branch that is fitted to the used samples, and applied to the others too.
func (g *grower) grow(used, others []int32, depth int) {
	var all gradient
	for _, i := range used {
		all = all.plus(g.gradients[i])
	}
	feature, bin := -1, 0
	if depth < maxDepth && all.curve >= 2*leastLeaf {
		feature, bin = g.bestSplit(used, all)
	}
	if feature < 0 {
		value := -learningRate * all.slope / (all.curve + shrinkage)
		g.tree = append(g.tree, maincontent.Node{Value: value})
		for _, rows := range [][]int32{used, others} {
			for _, i := range rows {
				g.sums[i] += value
			}
		}
		return
	}
	at := len(g.tree)
	g.tree = append(g.tree, maincontent.Node{Feature: g.names[feature], Value: g.bounds[feature][bin]})
	u, o := partition(used, g.columns[feature], bin), partition(others, g.columns[feature], bin)
	g.grow(used[:u], others[:o], depth+1)
	g.tree[at].No = len(g.tree)
	g.grow(used[u:], others[o:], depth+1)
}

func (g *grower) bestSplit(used []int32, all gradient) (feature, bin int) {
	feature, best := -1, all.gain()+leastGain
	histograms := make([][bins]gradient, len(g.features))
	for _, i := range used {
		row, own := g.rows[int(i)*len(g.names):], g.gradients[i]
		for at, f := range g.features {
			sum := &histograms[at][row[f]%bins]
			*sum = sum.plus(own)
		}
	}
	for at, f := range g.features {
		var yes gradient
		for b := range g.bounds[f] {
			yes = yes.plus(histograms[at][b])
			no := all.minus(yes)
			if gain := yes.gain() + no.gain(); gain > best && yes.curve >= leastLeaf && no.curve >= leastLeaf {
				feature, bin, best = f, b, gain
			}
		}
	}
	return feature, bin
}

// partition moves the rows that are in a bin or below it to the front, and counts them.
func partition(rows []int32, column []uint8, bin int) (count int) {
	for at, i := range rows {
		if int(column[i]) <= bin {
			rows[at], rows[count] = rows[count], i
			count++
		}
	}
	return count
}
