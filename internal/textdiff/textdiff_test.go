package textdiff

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestHTML(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"a word", "Tea prices rise", "Tea prices fall", "<p>Tea prices <del>rise</del><ins>fall</ins></p>"},
		{"a number", "It costs 4.99.", "It costs 4.50.", "<p>It costs <del>4.99</del><ins>4.50</ins>.</p>"},
		{"a phrase", "We sell red apples here", "We sell green pears here", "<p>We sell <del>red apples</del><ins>green pears</ins> here</p>"},
		{"a new paragraph", "One\n\nThree", "One\n\nTwo\n\nThree", "<p>One</p><p><ins>Two</ins></p><p>Three</p>"},
		{"a split paragraph", "One. Two.", "One.\nTwo.", "<p>One.<del> </del></p><p>Two.</p>"},
		{"two short lines", "Open\nCheap", "Shut\nDear", "<p><del>Open</del><ins>Shut</ins></p><p><del>Cheap</del><ins>Dear</ins></p>"},
		{"markup is text", "<b>", "<i>", "<p>&lt;<del>b</del><ins>i</ins>&gt;</p>"},
		{"no spaces", "今日は晴れ", "今日は雨", "<p>今日は<del>晴れ</del><ins>雨</ins></p>"},
		{"only blank lines", "One\nTwo", "One \r\n\r\nTwo\n", ""},
	} {
		if got := strings.ReplaceAll(HTML(Compare(c.before, c.after)), "\n", ""); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// article returns paragraphs of sixty words each, from a small vocabulary.
func article(seed uint64, count int) (paragraphs []string) {
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		var words []string
		for range 60 {
			words = append(words, fmt.Sprint("w", random.IntN(200)))
		}
		paragraphs = append(paragraphs, strings.Join(words, " "))
	}
	return paragraphs
}

func TestALongArticleShowsOnlyWhatChanged(t *testing.T) {
	before, added := article(1, 20), article(2, 2)
	after := slices.Insert(slices.Insert(slices.Clone(before), 19, added[0]), 1, added[1])
	for _, separator := range []string{"\n\n", " "} {
		edits := Compare(strings.Join(before, separator), strings.Join(after, separator))
		removed, inserted := 0, 0
		for _, e := range edits {
			removed, inserted = removed+len(strings.Fields(e.Removed)), inserted+len(strings.Fields(e.Added))
		}
		if removed > 4 || inserted-removed != 120 {
			t.Errorf("with %q between paragraphs, %d words were removed and %d added", separator, removed, inserted)
		}
		if shown := HTML(edits); !strings.Contains(shown, "⋯") || strings.Contains(shown, before[10]) {
			t.Errorf("text far from the changes is shown: %s", shown)
		}
	}
}

func TestManySmallEditsStaySmall(t *testing.T) {
	before := article(3, 150)
	edits := Compare(strings.Join(before, " old\n")+" old", strings.Join(before, " new\n")+" new")
	if len(edits) != 151 || edits[75].Removed != "old" || edits[75].Added != "new" {
		t.Errorf("got %d edits", len(edits))
	}
}

func TestUnified(t *testing.T) {
	lines := func(s string) string { return strings.ReplaceAll(s, " ", "\n\n") }
	got := Unified("old", "new", lines("a b c d e f g h i j k"), lines("A b c d e f g h i k l"))
	want := "--- old\n+++ new\n@@ -1,4 +1,4 @@\n-a\n+A\n b\n c\n d\n@@ -7,5 +7,5 @@\n g\n h\n i\n-j\n k\n+l\n"
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	if got := Unified("old", "new", "", "a"); got != "--- old\n+++ new\n@@ -0,0 +1 @@\n+a\n" {
		t.Errorf("from nothing: %q", got)
	}
	if got := Unified("old", "new", "a\n", "a"); got != "" {
		t.Errorf("equal texts: %q", got)
	}
}

func FuzzCompare(f *testing.F) {
	f.Add("a b c\nd e", "a c\nx\nd e f")
	f.Add("", "é 1,5\xff")
	f.Add(strings.Repeat("a ", maxTokens), strings.Repeat("b ", maxTokens))
	f.Fuzz(func(t *testing.T, before, after string) {
		edits := Compare(before, after)
		if (edits == nil) != Equal(before, after) {
			t.Fatalf("edits: %q", edits)
		}
		var old, now string
		for _, e := range edits {
			old, now = old+e.Same+e.Removed, now+e.Same+e.Added
		}
		if edits != nil && (!Equal(old, before) || !Equal(now, after)) {
			t.Errorf("the edits %q do not give both texts", edits)
		}
	})
}
