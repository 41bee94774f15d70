package render

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

const (
	startTimeout = time.Minute
	// idleTimeout is how long a browser is kept with no page to render.
	idleTimeout = 2 * time.Minute
)

// programs are the names and places under which the browser is usually installed.
var programs = []string{
	"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "chrome-headless-shell",
	"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
	`C:\Program Files\Google\Chrome\Application\chrome.exe`,
}

// Find returns the browser's program: the one given, or else the first that is installed.
func Find(given string) (string, error) {
	if given != "" {
		path, err := exec.LookPath(given)
		if err != nil {
			return "", fmt.Errorf("the browser cannot be run: %w; give the path of Chromium or Chrome", err)
		}
		return path, nil
	}
	for _, name := range programs {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("rendering needs Chromium, and none is on PATH: install it (on Debian, apt install chromium), or name it with --browser PATH")
}

// A Browser renders pages. Its process starts at the first need, and starts
// again if it has stopped. It is safe for concurrent use.
type Browser struct {
	path   string
	limits Limits
	tabs   chan struct{}

	mu      sync.Mutex
	process *process // nil if none is running
	users   int
	idle    *time.Timer
	closed  bool
}

// New returns a Browser that runs the program at a path, which [Find] gives.
func New(path string, limits Limits) *Browser {
	return &Browser{path: path, limits: limits, tabs: make(chan struct{}, MaxTabs)}
}

// Close stops the browser, and waits until it has gone.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.closed = true
	b.stop()
}

func (b *Browser) stop() {
	if b.idle != nil {
		b.idle.Stop()
	}
	if b.process != nil {
		b.process.stop()
		b.process = nil
	}
}

func (b *Browser) acquire() (*process, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil, errors.New("the browser is closed")
	}
	if b.process == nil || b.process.ctx.Err() != nil {
		b.stop()
		var err error
		if b.process, err = start(b.path, b.limits); err != nil {
			return nil, err
		}
	}
	b.users++
	return b.process, nil
}

func (b *Browser) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.users--; b.users > 0 || b.closed {
		return
	}
	if b.idle != nil {
		b.idle.Stop()
	}
	b.idle = time.AfterFunc(idleTimeout, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.users == 0 {
			b.stop()
		}
	})
}

// A process is one run of the browser. Its context ends when it does.
type process struct {
	ctx  context.Context
	stop func()
}

// start runs the browser, and talks to it over a pipe. So it listens on no
// port, and it exits when the pipe closes, however this program ends.
func start(path string, limits Limits) (*process, error) {
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options(path, limits)...)
	ignore := func(string, ...any) {} // chromedp logs each event that is newer than it is.
	ctx, stopBrowser := chromedp.NewContext(allocator, chromedp.WithLogf(ignore), chromedp.WithErrorf(ignore))
	var watching sync.WaitGroup
	stop := func() {
		stopBrowser()
		stopAllocator()
		watching.Wait()
	}
	late := time.AfterFunc(startTimeout, stopAllocator)
	defer late.Stop()
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, fmt.Errorf("%s did not start: %.300s", path, oneLine(err.Error()))
	}
	watching.Go(func() { watchMemory(ctx, limits.Memory) })
	return &process{ctx, stop}, nil
}

// newTab opens a tab that shares no cookies, storage or process with another.
func (p *process) newTab() (context.Context, func(), error) {
	browser := chromedp.FromContext(p.ctx).Browser
	ctx, cancel := context.WithTimeout(p.ctx, startTimeout)
	defer cancel()
	profile, err := cdp.Call(ctx, browser, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	if err != nil {
		return nil, nil, err
	}
	dispose := func() {
		ctx, cancel := context.WithTimeout(p.ctx, startTimeout)
		defer cancel()
		// If this fails, the browser has gone, and the tab with it.
		_, _ = cdp.Call(ctx, browser, target.DisposeBrowserContext, target.DisposeBrowserContextParams(profile))
	}
	// A window, with its toolbars, would cost more than most pages do.
	params := target.CreateTargetParams{URL: "about:blank", BrowserContextID: profile.BrowserContextID, Hidden: new(true), Background: new(true)}
	created, err := cdp.Call(ctx, browser, target.CreateTarget, params)
	if err != nil {
		dispose()
		return nil, nil, err
	}
	tab, closeTab := chromedp.NewContext(p.ctx, chromedp.WithTargetID(created.TargetID), chromedp.WithRuntimeDisabled())
	return tab, func() {
		closeTab()
		dispose()
	}, nil
}

func options(path string, limits Limits) []chromedp.ExecAllocatorOption {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.Headless, chromedp.StartTimeout(startTimeout),
		// Chromium refuses to use its sandbox as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("js-flags", "--max-old-space-size="+strconv.FormatInt(limits.Memory>>20/2, 10)),

		// No name or address resolves, and whatever is not answered by us goes to a
		// proxy that therefore does not exist, even if it is for loopback.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.ProxyServer("http://nowhere.invalid"),
		chromedp.Flag("proxy-bypass-list", "<-loopback>"),
		// WebRTC sends UDP without either. Not every build heeds these, so prepare.js also removes it.
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		// A frame in a process of its own would not run prepare.js.
		chromedp.Flag("disable-site-isolation-trials", true),
		// The first would give it one, the next two use multicast, and the rest only cost time and memory.
		chromedp.Flag("disable-features", "IsolateSandboxedIframes,MediaRouter,WebRtcHideLocalIpsWithMdns,Translate,OptimizationHints,BackForwardCache,Prerender2,SpareRendererForSitePerProcess,"+
			"InitialWebUI,WebUIReloadButton,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI"),
		chromedp.Flag("password-store", "basic"),
	}
	for _, name := range []string{
		"disable-background-networking", "disable-component-update", "disable-domain-reliability", "disable-sync", "disable-quic", "no-pings",
		"disable-breakpad", "disable-extensions", "disable-component-extensions-with-background-pages", "disable-default-apps",
		"no-first-run", "no-default-browser-check", "use-mock-keychain",
		"disable-gpu", "disable-software-rasterizer", "disable-dev-shm-usage", "disable-hang-monitor",
		"disable-background-timer-throttling", "disable-backgrounding-occluded-windows", "disable-renderer-backgrounding",
		"enable-automation", // Pages can tell that a program is reading them.
	} {
		options = append(options, chromedp.Flag(name, true))
	}
	return options
}
