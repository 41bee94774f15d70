package deliver

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"unicode"

	"github.com/tiptoe/tiptoe/crawler/document"
	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/storage"
)

// A JSON delivery ends at either limit. An item that is larger goes alone.
const (
	maxDeliveryItems = 100
	maxDeliveryBytes = 1 << 20
)

// A message is an item as a chat service shows it. Together its fields fit
// Discord's 2,000 characters, even when escaped.
type message struct{ feed, title, link string }

// A format says how a service wants its requests.
type format struct {
	// body is nil for "json", which sends whole records, many at a time.
	body    func(message) []byte
	prepare func(*http.Request, storage.Delivery)
}

func formatNamed(name string) (f format, ok bool) {
	f, ok = map[string]format{
		"json":    {},
		"ntfy":    {ntfyBody, prepareNtfy},
		"slack":   {body: slackBody},
		"discord": {discordBody, prepareDiscord},
	}[name]
	return f, ok
}

// Pack turns items into deliveries in a format. label gives the name of an item's feed.
func Pack(formatName string, items []storage.Item, label func(storage.Item) string) (deliveries []storage.Delivery) {
	add := func(d storage.Delivery) {
		d.ID = "msg_" + rand.Text()
		deliveries = append(deliveries, d)
	}
	if f, _ := formatNamed(formatName); f.body != nil {
		for _, item := range items {
			m := message{oneLine(label(item), 100), oneLine(titleOf(item), 300), safeLink(item.Link)}
			add(storage.Delivery{Items: 1, Body: f.body(m), Title: m.feed, Link: m.link})
		}
		return deliveries
	}
	var records [][]byte
	size := 0
	flush := func() {
		if len(records) > 0 {
			add(storage.Delivery{Items: int64(len(records)), Body: fmt.Appendf(nil, `{"items":[%s]}`, bytes.Join(records, []byte(",")))})
		}
		records, size = nil, 0
	}
	for _, item := range items {
		record := toJSON(report.OfItem(item))
		if len(records) == maxDeliveryItems || size+len(record) > maxDeliveryBytes {
			flush()
		}
		records, size = append(records, record), size+len(record)
	}
	flush()
	return deliveries
}

// titleOf lets the text of a short post stand for the title that it lacks.
func titleOf(item storage.Item) string {
	if item.Title != "" {
		return item.Title
	}
	return cmp.Or(document.PlainText(cmp.Or(item.Summary, item.Content)), "(untitled)")
}

func toJSON[Record any](record Record) []byte {
	var encoded bytes.Buffer
	_ = report.NewEncoder(&encoded).Encode(record) // It holds only strings and numbers.
	return bytes.TrimSpace(encoded.Bytes())
}

func oneLine(text string, most int) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

// safeLink escapes what could end a link in a header or in a service's markup. It leaves out a very long link.
func safeLink(link string) string {
	var safe strings.Builder
	for _, c := range []byte(link) {
		if c <= ' ' || c > '~' || strings.IndexByte("<>|\"`\\", c) >= 0 {
			fmt.Fprintf(&safe, "%%%02X", c)
		} else {
			safe.WriteByte(c)
		}
	}
	if safe.Len() > 1000 {
		return ""
	}
	return safe.String()
}

// ntfyBody is the notification's text, which ntfy takes as plain unless a header says otherwise.
func ntfyBody(m message) []byte { return []byte(m.title) }

func prepareNtfy(req *http.Request, d storage.Delivery) {
	req.Header.Set("Content-Type", "text/plain; charset=utf-8")
	// ntfy decodes RFC 2047 words, so a title that looks like one is encoded too.
	title := d.Title
	if strings.Contains(title, "=?") || strings.ContainsFunc(title, func(r rune) bool { return r > '~' }) {
		title = "=?UTF-8?B?" + base64.StdEncoding.EncodeToString([]byte(title)) + "?="
	}
	req.Header.Set("Title", title)
	if d.Link != "" {
		req.Header.Set("Click", d.Link)
	}
}

// slackBody escapes the three characters that make links and mentions, and turns off the other markup.
func slackBody(m message) []byte {
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace
	return toJSON(struct {
		Text     string `json:"text"`
		Markdown bool   `json:"mrkdwn"`
	}{Text: escape(strings.TrimSpace(m.feed + ": " + m.title + "\n" + m.link))})
}

// prepareDiscord asks Discord to answer only once it has saved the message. Otherwise it reports no failure to do so.
func prepareDiscord(req *http.Request, _ storage.Delivery) {
	if query := req.URL.Query(); !query.Has("wait") {
		query.Set("wait", "true")
		req.URL.RawQuery = query.Encode()
	}
}

// discordBody escapes Markdown, and lets no mention notify anyone.
func discordBody(m message) []byte {
	var content strings.Builder
	for i, r := range m.feed + ": " + m.title {
		if strings.ContainsRune("\\*_~`|[]<>@", r) || i == 0 && strings.ContainsRune("#-", r) {
			content.WriteByte('\\')
		}
		content.WriteRune(r)
	}
	if m.link != "" {
		content.WriteString("\n<" + m.link + ">")
	}
	type mentions struct {
		Parse []string `json:"parse"`
	}
	return toJSON(struct {
		Content  string   `json:"content"`
		Mentions mentions `json:"allowed_mentions"`
	}{content.String(), mentions{[]string{}}})
}
