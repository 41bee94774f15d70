package images

import (
	"bytes"
	"encoding/xml"
	"io"
	"net/http"
	"strings"
)

// imageSniffLen leaves room for the comments that editors put before an SVG's root.
const imageSniffLen = 8 << 10

// isImage reports whether a body starts as an image that browsers show. Its
// label is no guide: many sites answer any path with a page and status 200.
func isImage(head []byte) bool {
	kind := http.DetectContentType(head)
	if kind == "image/bmp" {
		// Text too may start with "BM", but not with the header's reserved zeros.
		return len(head) >= 10 && string(head[6:10]) == "\x00\x00\x00\x00"
	}
	return strings.HasPrefix(kind, "image/") || isAVIF(head) || isSVG(head)
}

// isAVIF looks for the brand, as the main one or a compatible one, in the first box.
func isAVIF(head []byte) bool {
	if len(head) < 12 || string(head[:3]) != "\x00\x00\x00" || string(head[4:8]) != "ftyp" {
		return false
	}
	box := head[:min(len(head), int(head[3]))]
	return bytes.Contains(box, []byte("avif")) || bytes.Contains(box, []byte("avis"))
}

func isSVG(head []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(bytes.TrimPrefix(head, []byte("\ufeff"))))
	decoder.Strict = false
	// The root's name is ASCII in any character set that is declared in ASCII.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return false
		}
		switch token := token.(type) {
		case xml.StartElement:
			return token.Name.Local == "svg"
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				return false
			}
		}
	}
}

// rasterType returns the media type of an image that cannot hold a script, or nothing.
func rasterType(data []byte) string {
	if len(data) >= 12 && string(data[4:12]) == "ftypavif" {
		return "image/avif"
	}
	switch kind := http.DetectContentType(data); kind {
	case "image/jpeg", "image/png", "image/gif", "image/webp":
		return kind
	}
	return ""
}
