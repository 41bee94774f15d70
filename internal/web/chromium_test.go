package web

import (
	"context"
	"os"
	"os/exec"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// A tab is a page of a real browser, pointed at a rig.
type tab struct {
	t    *testing.T
	ctx  context.Context
	base string
}

// startChromium returns the context of a browser that ends with the test.
func startChromium(t *testing.T) context.Context {
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, _ = exec.LookPath(name); path != "" {
			break
		}
	}
	if path == "" {
		t.Skip("NOTICE: the browser tests were skipped, because there is no chromium on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(patience),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)
	ctx, stop := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	must(t, chromedp.Do(ctx))
	return ctx
}

// openTab fails the test if a script throws or the page breaks its own security policy.
func openTab(browser context.Context, t *testing.T, g *rig) *tab {
	ctx, closeTab := chromedp.NewContext(browser)
	must(t, chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	messages := chromedp.Console(ctx)
	var listening sync.WaitGroup
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" || strings.Contains(message.Text, "Content Security Policy") {
				t.Errorf("the browser's console says: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		listening.Wait()
		closeTab()
	})
	b := &tab{t, ctx, g.url}
	// Cookies are shared between ports, and so between tests.
	b.visit("/feeds?theme=system")
	b.visit("/?view=card")
	return b
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.base + path))
}

// leave takes a step that loads another page, and waits for it.
func (b *tab) leave(step chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.run("window.left = true")
	b.do(step)
	await(b, `!window.left && document.readyState == "complete"`, true)
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

func fill(selector, text string) chromedp.Action[chromedp.Void] {
	return chromedp.SendKeys(chromedp.CSS(selector), text)
}

func evaluate[T any](b *tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	must(b.t, err)
	return value
}

// expect checks what a script evaluates to.
func expect[T any](b *tab, script string, want T) {
	b.t.Helper()
	if got := evaluate[T](b, script); !reflect.DeepEqual(got, want) {
		b.t.Errorf("%s\n got %#v\nwant %#v", script, got, want)
	}
}

// texts is a script for the text of each element that a selector finds.
func texts(selector string) string {
	return "[...document.querySelectorAll(" + strconv.Quote(selector) + ")].map(e => e.textContent.trim())"
}

// style is a script for a computed property of the first element that a selector finds.
func style(selector, property string) string {
	return "getComputedStyle(document.querySelector(" + strconv.Quote(selector) + "))." + property
}
