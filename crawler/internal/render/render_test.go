package render

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// No name resolves in the browser, and the tests answer every request themselves.
const origin = "http://app.test"

func newBrowser(t *testing.T, limits Limits) *Browser {
	t.Helper()
	path, err := Find("")
	if err != nil {
		t.Skip("NOTICE: skipped, because there is no chromium on PATH")
	}
	b := New(path, limits)
	t.Cleanup(b.Close)
	return b
}

func patientLimits() Limits {
	limits := DefaultLimits()
	limits.ScriptTime = 2 * time.Minute
	return limits
}

// A site answers a page's requests from a map of paths, and records them.
type site struct {
	files map[string]string
	delay time.Duration
	post  bool

	mu    sync.Mutex
	asked []string
}

func (s *site) fetch(ctx context.Context, r Request) (*Response, error) {
	path := strings.TrimPrefix(r.URL, origin)
	s.mu.Lock()
	s.asked = append(s.asked, strings.TrimSpace(r.Method+" "+path+" "+string(r.Body)))
	s.mu.Unlock()
	select {
	case <-time.After(s.delay):
	case <-ctx.Done():
	}
	if target, moved := strings.CutPrefix(s.files[path], "-> "); moved {
		path, r.URL = target, origin+target
	}
	body, ok := s.files[path]
	if !ok {
		return nil, errors.New("robots.txt disallows it")
	}
	return &Response{URL: r.URL, Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/javascript"}, "Access-Control-Allow-Origin": {"*"}}, Body: []byte(body)}, nil
}

func (s *site) render(t *testing.T, b *Browser, script string) (*Result, error) {
	t.Helper()
	markup := "<!doctype html><title>App</title><body><noscript>Turn on scripts</noscript><div id=root></div><script type=module>" + script + "</script>"
	return b.Render(t.Context(), Page{URL: origin + "/#/start", Body: []byte(markup), UserAgent: "tiptoe/test", AllowPost: s.post, Fetch: s.fetch})
}

func (s *site) expect(t *testing.T, b *Browser, script, markup string, asked ...string) *Result {
	t.Helper()
	result, err := s.render(t, b, script)
	if err != nil {
		t.Fatal(err)
	}
	if want := `<div id="root">` + markup + "</div></body>"; !strings.Contains(string(result.HTML), want) {
		t.Errorf("got %s, want it to hold %s", result.HTML, want)
	}
	if slices.Sort(s.asked); !slices.Equal(s.asked, asked) {
		t.Errorf("asked for %q, want %q", s.asked, asked)
	}
	return result
}

func TestRender(t *testing.T) {
	b := newBrowser(t, patientLimits())
	t.Run("route, agent and data", func(t *testing.T) {
		s := &site{files: map[string]string{"/d": "pâté"}}
		s.expect(t, b, `root.append(location.hash, ' ', navigator.userAgent, ' ', await (await fetch('/d')).text())`, "#/start tiptoe/test pâté", "GET /d")
	})
	t.Run("timers and frames", func(t *testing.T) {
		new(site).expect(t, b, `setTimeout(() => requestAnimationFrame(() => root.append('late')), 9000)`, "late")
	})
	t.Run("what loads when it is seen", func(t *testing.T) {
		new(site).expect(t, b, `new IntersectionObserver(([e]) => e.isIntersecting && (root.textContent = document.visibilityState + ' ' + innerWidth)).observe(root)`, "visible 1280")
	})
	t.Run("waiting sets off no timeout", func(t *testing.T) {
		s := &site{files: map[string]string{"/d": "data"}, delay: 1500 * time.Millisecond}
		s.expect(t, b, `root.append(await (await fetch('/d', {signal: AbortSignal.timeout(900)})).text())`, "data", "GET /d")
	})
	t.Run("an answer that is never read", func(t *testing.T) {
		s := &site{files: map[string]string{"/d": "data", "/empty": ""}}
		s.expect(t, b, `window.kept = [await fetch('/d'), await fetch('/empty')]; setTimeout(() => root.append('done'), 2000)`, "done", "GET /d", "GET /empty")
	})
	t.Run("polling asks once", func(t *testing.T) {
		s := &site{files: map[string]string{"/d": "data"}}
		s.expect(t, b, `setInterval(async () => root.textContent = await (await fetch('/d')).text(), 2000)`, "data", "GET /d")
	})
	t.Run("a module that has moved", func(t *testing.T) {
		s := &site{files: map[string]string{"/m": "-> /v2/m", "/v2/m": "import './n'", "/v2/n": "root.append('imported')"}}
		s.expect(t, b, `import '/m'`, "imported", "GET /m", "GET /v2/n")
	})
	t.Run("another origin", func(t *testing.T) {
		s := &site{files: map[string]string{"http://api.test/d": "data"}}
		s.expect(t, b, `root.append(await (await fetch('http://api.test/d', {headers: {'X-Key': '1'}})).text())`, "data", "GET http://api.test/d")
	})
	t.Run("shadow roots", func(t *testing.T) {
		new(site).expect(t, b, `root.innerHTML = '<b>slotted</b><i slot=none>unseen</i>'; root.attachShadow({mode: 'open'}).innerHTML = '<style></style><p><slot></slot></p>'`, "<p><b>slotted</b></p>")
	})
	t.Run("dialogs", func(t *testing.T) {
		new(site).expect(t, b, `alert(1); confirm(2); prompt(3); print(); open('/popup'); root.append('after')`, "after")
	})
	t.Run("a script that leaves", func(t *testing.T) {
		if got := new(site).expect(t, b, `root.append('here'); location = '/next'`, "here").Forward; got != origin+"/next" {
			t.Errorf("forward is %q", got)
		}
	})
	t.Run("what is not needed", func(t *testing.T) {
		const script = `root.innerHTML = '<img src=/a><video src=/b></video><iframe src=/c></iframe><link rel=prefetch href=/d><link rel=prefetch as=script href=/e>';
			navigator.sendBeacon('/f'); new EventSource('/g'); new Worker('/h'); fetch('/i.png'); fetch('http://www.google-analytics.com/j');
			new FontFace('x', 'url(/k)').load(); fetch('/l', {method: 'DELETE'}); fetch('/m', {method: 'POST'}); fetch('/private');
			setTimeout(() => root.textContent = '', 1000)`
		want := origin + "/m: a POST was refused (--render-post allows it); " + origin + "/l: a DELETE was refused; " + origin + "/private: robots.txt disallows it"
		if got := new(site).expect(t, b, script, "", "GET /private").Detail; got != want {
			t.Errorf("detail is %q, want %q", got, want)
		}
	})
	t.Run("posts when allowed", func(t *testing.T) {
		s := &site{files: map[string]string{"/q": "data"}, post: true}
		s.expect(t, b, `fetch('http://other.test/q', {method: 'POST'}); root.append(await (await fetch('/q', {method: 'POST', body: 'query'})).text())`, "data", "POST /q query")
	})
}

// The page is on loopback too, so that the browser's own rules for private addresses do not help.
func TestTheBrowserReachesNothing(t *testing.T) {
	b := newBrowser(t, patientLimits())
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	udp, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var listening sync.WaitGroup
	listening.Go(func() {
		if conn, err := tcp.Accept(); err == nil {
			t.Error("it connected by TCP")
			conn.Close()
		}
	})
	listening.Go(func() {
		if _, _, err := udp.ReadFrom(make([]byte, 2048)); err == nil {
			t.Error("it sent UDP")
		}
	})
	markup := fmt.Sprintf(`<link rel=preconnect href=http://%[1]s><script type=speculationrules>{"prefetch": [{"urls": ["/p"]}], "prerender": [{"urls": ["/r"]}]}</script><body><script>
		function call(w) {
			w.c = new (w.RTCPeerConnection ?? w.webkitRTCPeerConnection)({iceServers: [{urls: 'stun:%[2]s'}, {urls: 'turn:%[1]s?transport=tcp', username: 'u', credential: 'c'}]});
			w.c.createDataChannel('d');
			w.c.setLocalDescription();
		}
		for (const attempt of [
			() => new WebSocket('ws://%[1]s/'),
			() => new WebTransport('https://%[2]s/'),
			() => navigator.sendBeacon('/beacon'),
			() => navigator.serviceWorker.register('/worker.js'),
			() => new SharedWorker('/shared.js'),
			() => new Worker(URL.createObjectURL(new Blob(["fetch('http://%[1]s/w')"]))),
			() => call(window),
			() => call(document.body.appendChild(document.createElement('iframe')).contentWindow),
			() => document.body.append(Object.assign(document.createElement('iframe'), {sandbox: 'allow-scripts', srcdoc: '<script>(' + call + ')(window)<\/script>'})),
			() => document.body.append(Object.assign(document.createElement('iframe'), {src: 'javascript:(' + call + ')(window)'})),
			() => fetch('/slow').catch(() => document.body.append('tried all')),
		]) try { attempt() } catch {}</script>`, tcp.Addr(), udp.LocalAddr())
	s := &site{delay: 3 * time.Second} // It gives the attempts real time.
	result, err := b.Render(t.Context(), Page{URL: "http://" + tcp.Addr().String() + "/", Body: []byte(markup), Fetch: s.fetch})
	b.Close()
	if err := errors.Join(err, tcp.Close(), udp.Close()); err != nil {
		t.Fatal(err)
	}
	listening.Wait()
	if len(s.asked) != 1 || !strings.Contains(string(result.HTML), "tried all") {
		t.Errorf("it asked for %q, and gave %s", s.asked, result.HTML)
	}
}

func TestABadPageCostsOnlyItself(t *testing.T) {
	limits := patientLimits()
	limits.Memory, limits.Document, limits.Requests, limits.Bytes = 256<<20, 10_000, 3, 1<<20
	b := newBrowser(t, limits)
	for script, want := range map[string]string{
		`for (const all = []; ;) all.push(Array(1e5).fill(0.5))`: "out of memory",
		`root.append('x'.repeat(20000))`:                         "grew past 10000",
	} {
		if _, err := new(site).render(t, b, script); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", script, err, want)
		}
	}
	s := &site{files: map[string]string{"/0": "", "/1": "", "/2": "", "/big": strings.Repeat("x", 2<<20)}}
	if got := s.expect(t, b, `for (let i = 0; i < 9; i++) await fetch('/' + i).then(r => r.text())`, "", "GET /0", "GET /1", "GET /2").Detail; !strings.Contains(got, "after the first 3") {
		t.Errorf("detail is %q", got)
	}
	s.asked = nil
	if got := s.expect(t, b, `await fetch('/big').catch(() => fetch('/0'))`, "", "GET /big").Detail; !strings.Contains(got, "after the first 1 MiB") {
		t.Errorf("detail is %q", got)
	}

	b.limits.ScriptTime = 2 * time.Second
	if _, err := new(site).render(t, b, `for (;;) {}`); err == nil || !strings.Contains(err.Error(), "did not finish in 2s") {
		t.Errorf("a loop: got %v", err)
	}
	b.limits.ScriptTime = limits.ScriptTime
	new(site).expect(t, b, `root.append('fine')`, "fine")
	b.process.stop()
	new(site).expect(t, b, `root.append('restarted')`, "restarted")
}

func TestBuffersCountAsMemory(t *testing.T) {
	if status(1, "Pid") != 1 {
		t.Skip("there is no /proc")
	}
	limits := patientLimits()
	limits.Memory = 200 << 20
	_, err := new(site).render(t, newBrowser(t, limits), `const all = new Uint8Array(300 << 20).fill(1); for (;;) all[0]++`)
	if err == nil || !strings.Contains(err.Error(), "out of memory") {
		t.Errorf("got %v", err)
	}
}

func TestFindSaysWhatToInstall(t *testing.T) {
	if _, err := Find(t.TempDir() + "/none"); err == nil || !strings.Contains(err.Error(), "Chromium") {
		t.Errorf("got %v", err)
	}
}

func TestSameSite(t *testing.T) {
	for other, want := range map[[2]string]bool{
		{"https://www.example.co.uk/", "https://api.example.co.uk/q"}: true,
		{"https://a.github.io/", "https://b.github.io/"}:              false,
		{"http://127.0.0.1:1/", "http://127.0.0.1:2/"}:                false,
		{"http://localhost:1/", "http://localhost:1/q"}:               true,
	} {
		if got := sameSite(other[0], other[1]); got != want {
			t.Errorf("%v: got %v", other, got)
		}
	}
}
