package render

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

var (
	//go:embed prepare.js
	prepareScript string
	//go:embed snapshot.js
	snapshotScript string
)

// A page runs by a clock of its own. That clock stands still while a request is
// unanswered, so politeness sets off none of the page's timeouts, and it skips
// ahead when the page is idle, so timers cost no real time.
const (
	// A page is read after settleTime, or after lateTime more if it has next to no text by then.
	settleTime = 5 * time.Second
	lateTime   = 10 * time.Second
	littleText = 200

	// The clock also stands still for an answer that the page never reads. After
	// stallTime with nothing to wait for, it is moved on by a nudge.
	stallTime = 500 * time.Millisecond
	nudge     = 100 * time.Millisecond

	tick = 50 * time.Millisecond
)

// A tab renders one page.
type tab struct {
	ctx      context.Context
	fail     context.CancelCauseFunc
	target   *chromedp.Target
	requests *requests
	limits   Limits
	expired  chan struct{} // the page's clock has used the time that it was given
	stalled  chan struct{}
	// late is closed when little script time is left. The page is then read as it is, if it lets itself be.
	late chan struct{}
}

func runTab(ctx context.Context, browser *process, p Page, limits Limits) (*Result, error) {
	tabCtx, closeTab, err := browser.newTab()
	if err != nil {
		return nil, fmt.Errorf("no tab opened: %w", err)
	}
	defer closeTab()
	// Requests keep the caller's context, and end with the tab.
	ctx, fail := context.WithCancelCause(ctx)
	defer context.AfterFunc(tabCtx, func() { fail(errBrowserLost) })()
	t := &tab{ctx: ctx, fail: fail, limits: limits, requests: newRequests(p, limits)}
	t.expired, t.stalled, t.late = make(chan struct{}, 1), make(chan struct{}, 1), make(chan struct{})

	var working sync.WaitGroup
	defer working.Wait()
	defer fail(nil)
	// The events of a page that floods them are dropped, and so those requests are never answered.
	paused := make(chan *fetch.EventRequestPaused, 4096)
	stuck := time.AfterFunc(startTimeout, closeTab)
	err = chromedp.Listen(tabCtx, func(event any) { t.receive(event, paused) })
	stuck.Stop()
	if err != nil {
		return nil, fmt.Errorf("no tab opened: %w", err)
	}
	t.target = chromedp.FromContext(tabCtx).Target
	working.Go(t.watchTime)
	working.Go(func() { t.requests.serve(ctx, t.target, paused) })

	result, err := t.render(p)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return result, err
}

// receive must not wait, since it runs in the loop that reads from the browser.
func (t *tab) receive(event any, paused chan<- *fetch.EventRequestPaused) {
	switch event := event.(type) {
	case *fetch.EventRequestPaused:
		select {
		case paused <- event:
		default:
		}
	case *emulation.EventVirtualTimeBudgetExpired:
		signal(t.expired)
	case *inspector.EventTargetCrashed:
		t.fail(errors.New("its tab crashed, or ran out of memory"))
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watchTime counts the time in which the page waits for no answer.
func (t *tab) watchTime() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	var used, quiet time.Duration
	for used < t.limits.ScriptTime {
		select {
		case <-ticker.C:
		case <-t.ctx.Done():
			return
		}
		if t.requests.waiting.Load() > 0 {
			quiet = 0
			continue
		}
		used += tick
		if used >= t.limits.ScriptTime*3/4 && !t.isLate() {
			close(t.late)
		}
		if quiet += tick; quiet >= stallTime {
			quiet = 0
			signal(t.stalled)
		}
	}
	t.fail(t.tooLong())
}

func (t *tab) tooLong() error {
	return fmt.Errorf("its scripts did not finish in %v", t.limits.ScriptTime)
}

func (t *tab) isLate() bool {
	select {
	case <-t.late:
		return true
	default:
		return false
	}
}

// do sends a command whose result does not matter. If it fails, so does the tab.
func do[P, R any](t *tab, command cdp.Command[P, R], params P) {
	if _, err := cdp.Call(t.ctx, t.target, command, params); err != nil {
		t.fail(fmt.Errorf("%s: %w", command.Method, err))
	}
}

func (t *tab) render(p Page) (*Result, error) {
	do(t, fetch.Enable, fetch.EnableParams{})
	do(t, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: p.UserAgent})
	do(t, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: 1280, Height: 2000, DeviceScaleFactor: 1})
	do(t, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}) // Or it counts as in the background.
	do(t, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: prepareScript})
	do(t, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{Policy: emulation.VirtualTimePolicyPause})
	opened, err := cdp.Call(t.ctx, t.target, page.Navigate, page.NavigateParams{URL: p.URL})
	if err != nil {
		return nil, err
	}
	if opened.ErrorText != "" {
		return nil, fmt.Errorf("the browser would not open it: %s", opened.ErrorText)
	}
	t.advance(settleTime)
	document, err := t.snapshot(opened.FrameID, p.URL)
	if err == nil && document.Text < littleText {
		t.advance(lateTime)
		document, err = t.snapshot(opened.FrameID, p.URL)
	}
	if err != nil {
		return nil, err
	}
	if t.isLate() {
		if document.Text < littleText {
			return nil, t.tooLong()
		}
		t.requests.note("", errors.New("waiting for its scripts to finish"))
	}
	forward, detail := t.requests.summary()
	return &Result{HTML: []byte(document.HTML), Forward: forward, Detail: detail}, nil
}

// advance lets the page run for some time, by its own clock.
func (t *tab) advance(span time.Duration) {
	allow := func(policy emulation.VirtualTimePolicy, span time.Duration) {
		// A page that always has a task ready must not hold the clock for ever.
		const mostTasksAtOnce = 1000
		do(t, emulation.SetVirtualTimePolicy, emulation.SetVirtualTimePolicyParams{
			Policy: policy, Budget: new(float64(span.Milliseconds())), MaxVirtualTimeTaskStarvationCount: mostTasksAtOnce,
		})
	}
	for span > 0 && t.ctx.Err() == nil && !t.isLate() {
		step := min(span, time.Second)
		allow(emulation.VirtualTimePolicyPauseIfNetworkFetchesPending, step)
		select {
		case <-t.stalled: // It is from before this step.
		default:
		}
		select {
		case <-t.expired:
			span -= step
			continue
		case <-t.stalled:
		case <-t.ctx.Done():
		}
		allow(emulation.VirtualTimePolicyAdvance, nudge)
		select {
		case <-t.expired:
			span -= nudge
		case <-t.late:
		case <-t.ctx.Done():
		}
	}
}

// A snapshot is what snapshot.js returns.
type snapshot struct {
	HTML string `json:"html"`
	Text int    `json:"text"` // its length
}

func (t *tab) snapshot(frame cdp.FrameID, address string) (document snapshot, err error) {
	world, err := cdp.Call(t.ctx, t.target, page.CreateIsolatedWorld, page.CreateIsolatedWorldParams{FrameID: frame})
	if err != nil {
		return document, err
	}
	quoted, _ := json.Marshal(address) // A string always encodes.
	value, err := cdp.Call(t.ctx, t.target, runtime.Evaluate, runtime.EvaluateParams{
		Expression: fmt.Sprintf("(%s)(%s, %d)", snapshotScript, quoted, t.limits.Document), ContextID: world.ExecutionContextID, ReturnByValue: new(true),
	})
	if err != nil {
		return document, err
	}
	if value.ExceptionDetails != nil {
		return document, errors.New("its document is too deep to read")
	}
	if err = json.Unmarshal(value.Result.Value, &document); err == nil && document.HTML == "" {
		err = fmt.Errorf("its document grew past %d characters", t.limits.Document)
	}
	return document, err
}
