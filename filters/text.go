package filters

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

const (
	utf8Name    = "utf-8"
	westernName = "windows-1252"
	// textWindow is how much is searched for a declaration, or given to the
	// detector. Browsers honour a meta tag well past HTML's 1,024 bytes.
	textWindow = 64 << 10
)

// declaration matches the label in an XML declaration or a meta tag. It also
// matches comments and scripts, so that they are skipped.
var declaration = regexp.MustCompile(`(?is)<(?:!--.*?-->|script.*?</script|` +
	`(?:\?xml[^>]*encoding|meta(?:[^>]*\s)?charset|meta[^>]*content\s*=\s*["']?\w+/[^>]*charset)\s*=[\s"']*([\w:.-]+))`)

// DecodeText returns a body as valid UTF-8 with no BOM, and the WHATWG name of
// the charset that it was in. A BOM decides, then the Content-Type's charset,
// then the XML declaration or a meta tag; unlabelled text is detected.
// Multi-byte text that is valid UTF-8 is UTF-8 whatever single-byte label it
// carries. Bytes that do not decode become U+FFFD. A body that needs no change
// is not copied.
func DecodeText(body []byte, contentType string) (text []byte, charset string) {
	valid := utf8.Valid(body)
	charset = charsetOf(body, contentType, valid)
	if encoding, err := htmlindex.Get(charset); err == nil && (charset != utf8Name || !valid) {
		decoded, err := encoding.NewDecoder().Bytes(body)
		if _, singleByte := encoding.(*charmap.Charmap); singleByte && valid && !bytes.Equal(decoded, body) {
			charset = utf8Name
		} else if err == nil && !bytes.Equal(decoded, body) {
			body = decoded
		}
	}
	return bytes.TrimPrefix(body, []byte(utf8BOM)), charset
}

func charsetOf(body []byte, contentType string, validUTF8 bool) string {
	if name := charsetOfBOM(body); name != "" {
		return name
	}
	_, parameter, _ := strings.Cut(strings.ToLower(contentType), "charset=")
	label := charsetName(strings.Trim(parameter[:strings.IndexAny(parameter+";", ";,")], ` "'`))
	switch {
	case validUTF8 && label == "":
		return cmp.Or(declaredCharset(body[:min(len(body), 1024)]), utf8Name)
	case validUTF8, label != "" && label != utf8Name:
		return label
	}
	// Servers add a UTF-8 label by default, to files in any charset.
	declared, detected := declaredCharset(body[:min(len(body), textWindow)]), detectCharset(body)
	if label == utf8Name && detected == utf8Name {
		return utf8Name
	}
	return cmp.Or(declared, label, detected)
}

// charsetOfBOM returns the charset that a body's byte order mark names, or "".
func charsetOfBOM(body []byte) string {
	if len(body) == 0 || body[0] < utf8.RuneSelf { // The library would go on to parse the markup.
		return ""
	}
	if _, name, certain := charset.DetermineEncoding(body[:min(len(body), len(utf8BOM))], ""); certain {
		return name
	}
	return ""
}

// charsetName returns the WHATWG name for a label, or "" if the label is
// unknown or cannot be right. UTF-16 is told by its BOM, never by a label.
func charsetName(label string) string {
	aliases := map[string]string{"gb-18030": "gb18030", "cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr"}
	_, name := charset.Lookup(cmp.Or(aliases[strings.ToLower(label)], label))
	if name == "replacement" || name == "x-user-defined" || strings.HasPrefix(name, "utf-16") {
		return ""
	}
	return name
}

func declaredCharset(head []byte) string {
	for range 100 { // A hostile page could make each search read all of head.
		match := declaration.FindSubmatchIndex(head)
		if match == nil {
			break
		}
		if name := charsetName(string(head[max(match[2], 0):max(match[3], 0)])); name != "" {
			return name
		}
		head = head[match[1]:]
	}
	return ""
}

// detectCharset asks the detector about the text from the first line or element that is not ASCII.
func detectCharset(body []byte) string {
	first := max(slices.IndexFunc(body, func(c byte) bool { return c >= utf8.RuneSelf }), 0)
	body = body[bytes.LastIndexAny(body[:first], ">\n")+1:]
	guesses, _ := chardet.NewHtmlDetector().DetectAll(body[:min(len(body), textWindow)])
	// The detector gives this confidence to whatever merely decodes.
	guesses = slices.DeleteFunc(guesses, func(g chardet.Result) bool { return g.Confidence <= 10 || charsetName(g.Charset) == "" })
	switch {
	case len(guesses) == 0:
		return westernName
	case slices.ContainsFunc(guesses, func(g chardet.Result) bool { return g.Charset == "UTF-8" }):
		return utf8Name
	}
	return charsetName(slices.MinFunc(guesses, func(a, b chardet.Result) int { // It leaves ties to chance.
		return cmp.Or(cmp.Compare(b.Confidence, a.Confidence), cmp.Compare(a.Charset, b.Charset))
	}).Charset)
}
