package maincontent

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

func TestModelIsWrittenAsItWasRead(t *testing.T) {
	m, err := model()
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := m.Write(&text); err != nil || text.String() != modelText {
		t.Errorf("the model reads back differently (%v)", err)
	}
}

// A feature that was renamed or removed needs a new model.
func TestModelAsksOnlyForFeaturesThatExist(t *testing.T) {
	m, _ := model()
	root, _ := html.Parse(strings.NewReader("<p>text"))
	p := NewPage(root, Hints{})
	first := p.Features(m.Vocabulary)
	for table, forest := range map[*Table]Forest{first: m.First, p.WithContext(first, []float32{1}): m.Second} {
		if len(forest) == 0 {
			t.Error("a forest is empty")
		}
		for _, node := range slices.Concat(forest...) {
			if node.Feature != "" && !slices.Contains(table.Names, node.Feature) {
				t.Fatalf("there is no feature %q", node.Feature)
			}
		}
	}
}

func TestTreesAreReadInPrefixOrder(t *testing.T) {
	m, err := parseModel("first a<=1 b<=1 1 2 b<=5 3 4\nfirst 10\n")
	if err != nil {
		t.Fatal(err)
	}
	got := make([]float32, 4)
	m.First.Add(&Table{Names: []string{"a", "b"}, Columns: [][]float32{{1, 1, 2, 2}, {1, 2, 5, 6}}}, got)
	if !slices.Equal(got, []float32{11, 12, 13, 14}) {
		t.Errorf("got %v", got)
	}
}
