package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func pagesOf(t *testing.T, count int, markup, text string) []*page {
	t.Helper()
	var input bytes.Buffer
	for i := range count {
		line, _ := json.Marshal(map[string]string{"url": fmt.Sprintf("https://site%d.test/", i), "type": "article", "html": markup, "text": text})
		input.Write(line)
	}
	pages, err := readPages(&input)
	if err != nil {
		t.Fatal(err)
	}
	return pages
}

const paragraph = "The tide went out, and the boats lay on the mud until the water came back."

func TestAHeadingGetsTheLabelAndNotItsLink(t *testing.T) {
	p := pagesOf(t, 1, "<p><a href=#t>Tides</a><p>mud<h2>Tides</h2><p>"+paragraph+"<p>All rights reserved", "Tides\n\n"+paragraph)[0]
	if want := []float32{0, 0, 1, 1, 0}; !slices.Equal(p.labels, want) {
		t.Errorf("got %v, want %v", p.labels, want)
	}
}

func TestTrainingLearnsWhatHoldsOnOtherSites(t *testing.T) {
	text, other := strings.Repeat(paragraph+" ", 5), strings.Repeat("Sign up today to get all of our best offers by post. ", 7)
	pages := pagesOf(t, 40, "<div class=offer>"+other+"</div><div class=story>"+text+"</div>", text)
	if model := train(pages); model.Names["story"] <= 0 || model.Names["offer"] >= 0 {
		t.Errorf("the names weigh %v", model.Names)
	}
	var got strings.Builder
	if report(&got, pages, false); !strings.Contains(got.String(), "40 pages, F1 1.0000") {
		t.Errorf("got %s", &got)
	}
}
