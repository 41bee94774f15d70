//go:build linux

package faults

import (
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

// execLine keeps each input in a file of its own, since a full disk may cut one short.
const execLine = `cat > "$(mktemp exec.XXXXXX)"`

type item struct{ Seq int }

// A webhook keeps the bodies that it has taken, by their webhook-id.
type webhook struct {
	mu     sync.Mutex
	bodies map[string]string
}

// addWebhook adds a rule that posts every item. manner wraps the endpoint's handler.
func addWebhook(p *place, manner func(http.HandlerFunc) http.HandlerFunc) *webhook {
	hook := &webhook{bodies: map[string]string{}}
	site := web.New(p.t, web.Routes{"/": manner(func(_ http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		hook.mu.Lock()
		defer hook.mu.Unlock()
		id := r.Header.Get("Webhook-Id")
		if earlier, repeat := hook.bodies[id]; repeat && earlier != string(body) {
			p.t.Errorf("delivery %s was repeated with another body", id)
		}
		hook.bodies[id] = string(body)
	})})
	p.run("rules", "add", "post", "--webhook", site.At("/"))
	return hook
}

// wantAllDelivered checks that execLine has had every item, and the webhook each under one id.
func (hook *webhook) wantAllDelivered(p *place) {
	var given, posted []item
	files, _ := filepath.Glob(p.path("exec.*")) // The pattern is valid.
	for _, file := range files {
		input, err := os.ReadFile(file)
		if err != nil {
			p.t.Fatal(err)
		}
		given = append(given, rows[item](p.t, string(input))...)
	}
	wantEveryItem(p, "--exec", given)

	hook.mu.Lock()
	defer hook.mu.Unlock()
	for _, body := range hook.bodies {
		var delivery struct{ Items []item }
		if err := json.Unmarshal([]byte(body), &delivery); err != nil {
			p.t.Fatal(err)
		}
		posted = append(posted, delivery.Items...)
	}
	wantEqual(p.t, "items posted", len(posted), wantEveryItem(p, "the webhook", posted))
}

// wantEveryItem checks that a reader has had each stored item, and returns their number.
func wantEveryItem(p *place, reader string, had []item) int {
	seen := map[item]bool{}
	for _, one := range had {
		seen[one] = true
	}
	stored := rows[item](p.t, p.run("items", "--json"))
	for _, one := range stored {
		if !seen[one] {
			p.t.Fatalf("%s never had item %d of %d", reader, one.Seq, len(stored))
		}
	}
	return len(stored)
}
