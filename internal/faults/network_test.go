//go:build linux

package faults

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	web "github.com/tiptoe/tiptoe/internal/testweb"
)

var heavy = flag.Bool("heavy", false, "also run the tests that move gigabytes")

func TestAProxyIsUsedAndTheTargetIsGuarded(t *testing.T) {
	// Loopback is never proxied. These addresses are, and mean this machine all the same.
	const named, linked = "http://0.0.0.0:1", "http://[::]:1/"
	proxy := web.New(t, web.Routes{named + "/": web.Page("/a|b", linked), named + "/a|b": web.Page()})
	p := newPlace(t)
	p.env = append(p.env, "HTTP_PROXY="+proxy.URL)
	got := fmt.Sprint(records(t, p.run("crawl", named, "--scope", "any", "--json")))
	for _, want := range []string{named + "/ page", named + "/a|b page", linked + " skipped private-address"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from %s", want, got)
		}
	}
	if len(proxy.Hits()) != 3 {
		t.Errorf("the proxy was asked for %v", proxy.Paths())
	}
}

func TestSixtyFourLargestBodiesFitInAGibibyte(t *testing.T) {
	if !*heavy {
		t.Skip("it needs -heavy")
	}
	const maxBody = 32 << 20
	var text strings.Builder
	for text.Len() < maxBody-1<<20 {
		text.WriteString(noise(0))
	}
	for name, c := range map[string]struct{ command, head, unit, tail string }{
		"pages": {"crawl", "<html>", "<p>%s %s</p>", ""},
		"feeds": {"poll", "<rss><channel>", "<item><guid>%s</guid><description>%s</description></item>", "</channel></rss>"},
	} {
		t.Run(name, func(t *testing.T) {
			_, seeds := hosts(t, 64, web.Routes{"/1": func(w http.ResponseWriter, r *http.Request) {
				io.WriteString(w, c.head)
				for at := 0; at+8000 < text.Len(); at += 8000 {
					fmt.Fprintf(w, c.unit, fmt.Sprint(r.Host, at), text.String()[at:at+8000])
				}
				io.WriteString(w, c.tail)
			}})
			process, peak := newPlace(t).command(append([]string{c.command, "--json", "--fail-on-error"}, seeds...)...).begin(t), 0
			process.await(10*time.Millisecond, func() bool {
				peak = max(peak, process.anonymousMemory())
				return false
			})
			t.Logf("peak anonymous memory: %d MiB", peak>>20)
			if done := len(records(t, process.stdout.String())); !process.ProcessState.Success() || done != len(seeds) || peak > 1<<30 {
				t.Errorf("%d done in %d MiB: %v\n%s", done, peak>>20, process.ProcessState, &process.stderr)
			}
		})
	}
}
