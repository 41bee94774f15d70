package cluster

import (
	"context"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"go.uber.org/goleak"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
)

const (
	testVersion = "1.0.0"
	// patience bounds a wait for what must happen, and glance one for what must not.
	patience = 2 * time.Minute
	glance   = 300 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// briskTiming keeps tests short, yet leaves room for a busy machine.
func briskTiming() timing {
	return timing{
		skew: 500 * time.Millisecond, slack: 500 * time.Millisecond,
		beat: 100 * time.Millisecond, silence: 1500 * time.Millisecond,
		offerLife: 500 * time.Millisecond, tick: 20 * time.Millisecond, setup: patience,
	}
}

// startBroker starts a real NATS server on loopback, with JetStream unless adjust says otherwise.
func startBroker(t *testing.T, adjust ...func(*server.Options)) *server.Server {
	t.Helper()
	options := &server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoLog: true, NoSigs: true, JetStream: true, StoreDir: t.TempDir()}
	options.AuthTimeout = patience.Seconds()
	for _, change := range adjust {
		change(options)
	}
	broker, err := server.NewServer(options)
	must(t, err)
	broker.Start()
	t.Cleanup(func() {
		broker.Shutdown()
		broker.WaitForShutdown()
	})
	if !broker.ReadyForConnections(patience) {
		t.Fatal("the broker did not start")
	}
	return broker
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// background runs work until the test ends, or until stop is called.
func background(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = work(ctx) })
	stop = func() {
		cancel()
		running.Wait()
	}
	t.Cleanup(stop)
	return stop
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// A crawl is a real frontier, with the results of its tasks.
type crawl struct {
	*frontier.Frontier
	t       *testing.T
	results chan *frontier.Result
	rules   *frontier.Rules
}

func testSettings() fetch.Settings {
	return fetch.Settings{UserAgent: "test/1", Timeout: patience, MaxBody: 32 << 20}
}

func newCrawl(t *testing.T, adjust ...func(*frontier.Rules)) *crawl {
	rules := &frontier.Rules{
		Settings: testSettings(), Header: http.Header{"X-Key": {"secret"}},
		MaxWait: patience, Attempts: 1, Named: &frontier.NamedHosts{},
	}
	config := frontier.Config{Concurrency: 8, Lookup: func(context.Context, string) []netip.Addr { return nil }}
	for _, change := range adjust {
		change(rules)
	}
	c := &crawl{frontier.New(config), t, make(chan *frontier.Result, 1000), rules}
	t.Cleanup(c.Close)
	return c
}

func shortTimeout(config *frontier.Rules) { config.Settings.Timeout = 100 * time.Millisecond }

func (c *crawl) want(urls ...string) {
	for _, url := range urls {
		c.ask(fetch.Request{URL: url})
	}
}

func (c *crawl) ask(request fetch.Request) {
	c.Add(c.t.Context(), frontier.Task{Request: request, Rules: c.rules, IgnoreRobots: true, Done: func(r *frontier.Result) { c.results <- r }})
}

func (c *crawl) result() *frontier.Result {
	c.t.Helper()
	select {
	case result := <-c.results:
		return result
	case <-time.After(patience):
		c.t.Fatal("no task was done")
		return nil
	}
}

// A bulletin collects the news of a coordinator or a worker.
type bulletin struct {
	mu   sync.Mutex
	text string
}

func (b *bulletin) add(news string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text += news + "\n"
}

func (b *bulletin) await(t *testing.T, part string) {
	t.Helper()
	eventually(t, "there is news that "+part, func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		return strings.Contains(b.text, part)
	})
}

type testCoordinator struct {
	*Coordinator
	news bulletin
	stop func()

	horizonMu sync.Mutex
	horizon   time.Time
}

func coordinate(t *testing.T, broker Broker, c *crawl) *testCoordinator {
	t.Helper()
	tc := &testCoordinator{}
	broker.Notify = tc.news.add
	reserve := func(horizon time.Time) error {
		tc.horizonMu.Lock()
		defer tc.horizonMu.Unlock()
		tc.horizon = horizon
		return nil
	}
	var err error
	tc.Coordinator, err = newCoordinator(CoordinatorConfig{Broker: broker, Version: testVersion, Reserve: reserve}, briskTiming())
	must(t, err)
	tc.stop = background(t, func(ctx context.Context) error { return tc.Work(ctx, c, 8) })
	return tc
}

// A testWorker beats, but leases and reports only as its test does.
type testWorker struct {
	*Worker
	news bulletin
	// leave asks it to stop and waits, and kill stops it with no farewell.
	leave, kill func()
}

func hire(t *testing.T, broker Broker) *testWorker {
	t.Helper()
	return hireAs(t, usualWorker(broker), briskTiming())
}

func usualWorker(broker Broker) WorkerConfig {
	return WorkerConfig{Broker: broker, Version: testVersion, Name: "w", Concurrency: 8, AllowPrivate: true}
}

func hireAs(t *testing.T, config WorkerConfig, timing timing, adjust ...func(*Worker)) *testWorker {
	t.Helper()
	tw := &testWorker{}
	config.Broker.Notify = tw.news.add
	var err error
	tw.Worker, err = newWorker(config, timing)
	must(t, err)
	for _, change := range adjust {
		change(tw.Worker)
	}
	tw.leave = background(t, func(ctx context.Context) error {
		return tw.Run(ctx, func(ctx context.Context, _ fetch.Queue) error {
			<-ctx.Done()
			return ctx.Err()
		})
	})
	tw.kill = tw.link.close
	t.Cleanup(tw.kill)
	return tw
}

func at(broker *server.Server) Broker { return Broker{URL: broker.ClientURL()} }

func take(t *testing.T, queue fetch.Queue) fetch.Visit {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	visit, err := queue.Lease(ctx)
	must(t, err)
	return visit
}

func takeNothing(t *testing.T, queue fetch.Queue, period time.Duration) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), period)
	defer cancel()
	if visit, err := queue.Lease(ctx); err == nil {
		t.Fatalf("leased %s, want nothing", visit.URL)
	}
}

// answer reports a visit as made, with a detail by which to know the outcome.
func answer(t *testing.T, queue fetch.Queue, visit fetch.Visit, detail string) {
	t.Helper()
	must(t, queue.Report(t.Context(), fetch.Outcome{Fence: visit.Fence, Status: http.StatusOK, Detail: detail}))
}
