package images

import (
	"testing"
)

func TestIsImage(t *testing.T) {
	t.Parallel()
	for head, want := range map[string]bool{
		"\x89PNG\r\n\x1a\n":                            true,
		"GIF89a":                                       true,
		"\xff\xd8\xff\xe0":                             true,
		"\x00\x00\x01\x00\x01":                         true,
		"RIFF\x00\x00\x00\x00WEBPVP8 ":                 true,
		"BM6\x03\x00\x00\x00\x00\x00\x006":             true,
		"\x00\x00\x00\x14ftypmif1\x00\x00\x00\x00avif": true,
		"<svg/>": true,
		"\ufeff<?xml version='1.0' encoding='iso-8859-1'?>\n<!-- x --><!DOCTYPE svg [<!ENTITY a 'b'>]><svg id='&a;'>": true,
		"":                           false,
		"BMW fans' forum is down":    false,
		"<!doctype html><html><svg>": false,
		"Not found <svg>":            false,
		"\x00\x00\x00\x10ftypisom\x00\x00\x00\x00avif": false,
	} {
		if got := isImage([]byte(head)); got != want {
			t.Errorf("isImage(%q) = %v, want %v", head, got, want)
		}
	}
}
