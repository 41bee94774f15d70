package cluster

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

// leaseLife is longer than a lease with a shortTimeout lasts in the hands of a dead worker.
const leaseLife = 2 * time.Second

func TestWaitingForAWorkerCostsAVisitNothing(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t, shortTimeout)
	coordinator := coordinate(t, broker, c)
	c.want("http://a.test/")
	coordinator.news.await(t, "waiting for one")
	worker := hire(t, broker)
	coordinator.news.await(t, "Worker w has joined")
	time.Sleep(leaseLife) // The worker has no free slot.

	asked := time.Now()
	visit := take(t, worker)
	if visit.Losses > 0 || visit.Deadline.Sub(asked) < visit.Settings.Timeout {
		t.Errorf("the visit has %d losses, and %s left", visit.Losses, visit.Deadline.Sub(asked))
	}
}

func TestALiveWorkerMayParsePastTheDeadline(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t, shortTimeout)
	coordinator, worker := coordinate(t, broker, c), hire(t, broker)
	c.want("http://a.test/")
	visit := take(t, worker)
	takeNothing(t, worker, leaseLife)
	if got := coordinator.Workers(); len(got) != 1 || got[0].Busy != 1 || got[0].Concurrency != 8 {
		t.Errorf("while it parses, the workers are %+v", got)
	}
	answer(t, worker, visit, "slow")
	if result, got := c.result(), coordinator.Workers(); result.Detail != "slow" || got[0].Busy != 0 || got[0].Visits != 1 {
		t.Errorf("the result is %+v, and the workers %+v", result, got)
	}
}

func TestALeaseLapsesOnlyAfterItsDeadlineAndTheMargin(t *testing.T) {
	t.Parallel()
	broker := at(startBroker(t))
	c := newCrawl(t, func(config *frontier.Rules) { config.Settings.Timeout = leaseLife })
	coordinator, doomed, heir := coordinate(t, broker, c), hire(t, broker), hire(t, broker)
	c.want("http://a.test/")
	first := take(t, doomed)
	held := doomed.held[first.Fence]
	doomed.kill()

	second := take(t, heir)
	if early := time.Until(first.Deadline.Add(briskTiming().skew)); early > 0 || second.Losses != 1 {
		t.Errorf("reissued %s early, with %d losses", early, second.Losses)
	}
	coordinator.news.await(t, "gone silent")
	late, err := heir.link.Marshal(fetch.Outcome{Status: http.StatusOK, Detail: "stale"})
	must(t, err)
	heir.deliver(t.Context(), held, late)
	answer(t, heir, second, "fresh")
	if result := c.result(); result.Detail != "fresh" || result.Attempts != 1 {
		t.Errorf("the result is %+v", result)
	}
}

func TestSuspectVisitsGoOutOneAtATime(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t)
	coordinate(t, broker, c)
	worker := hire(t, broker)
	c.want("http://poison.test/", "http://bystander.test/")
	for range suspectLosses {
		for _, visit := range []fetch.Visit{take(t, worker), take(t, worker)} {
			must(t, worker.Report(t.Context(), fetch.Outcome{Fence: visit.Fence, Lost: true}))
		}
	}
	first := take(t, worker)
	takeNothing(t, worker, 2*briskTiming().offerLife)
	answer(t, worker, first, "")
	if second := take(t, worker); second.URL == first.URL || second.Losses != suspectLosses {
		t.Errorf("after %s came %+v", first.URL, second)
	}
}

func TestAnUnfitWorkerIsToldWhyAndGivenNothing(t *testing.T) {
	t.Parallel()
	for problem, unfit := range map[string]struct {
		version string
		lead    time.Duration
	}{
		"it is version 0.9.0 and the coordinator is version 1.0.0": {"0.9.0", 0},
		"behind the coordinator's":                                 {testVersion, -time.Minute},
		"ahead of the coordinator's":                               {testVersion, time.Minute},
	} {
		t.Run(problem, func(t *testing.T) {
			t.Parallel()
			broker, c := at(startBroker(t)), newCrawl(t)
			coordinator, fit := coordinate(t, broker, c), hire(t, broker)
			worker := hireAs(t, WorkerConfig{Broker: broker, Version: unfit.version, Name: "odd"}, briskTiming(), func(w *Worker) {
				w.clock = func() time.Time { return time.Now().Add(unfit.lead) }
			})
			c.want("http://a.test/")
			coordinator.news.await(t, problem)
			worker.news.await(t, problem)
			takeNothing(t, worker, 2*briskTiming().offerLife)
			if got := coordinator.Workers()[0]; got.Name != "odd" || !strings.Contains(got.Problem, problem) {
				t.Errorf("its status is %+v", got)
			}
			if visit := take(t, fit); visit.Losses > 0 {
				t.Errorf("the visit has %d losses", visit.Losses)
			}
		})
	}
}

func TestTwoCrawlsShareAWorkerWithoutMixing(t *testing.T) {
	t.Parallel()
	broker := at(startBroker(t))
	worker := hire(t, broker)
	crawls := []*crawl{newCrawl(t), newCrawl(t)}
	for i, c := range crawls {
		coordinate(t, broker, c)
		c.want(fmt.Sprint("http://a.test/", i))
	}
	for _, visit := range []fetch.Visit{take(t, worker), take(t, worker)} {
		answer(t, worker, visit, visit.URL)
	}
	for i, c := range crawls {
		if got := c.result().Detail; got != fmt.Sprint("http://a.test/", i) {
			t.Errorf("crawl %d got the outcome of %s", i, got)
		}
	}
}

func TestIdleWorkersShareTheLoad(t *testing.T) {
	t.Parallel()
	site, broker, c := testweb.New(t, testweb.Routes{"*": testweb.Page()}), at(startBroker(t)), newCrawl(t)
	coordinator := coordinate(t, broker, c)
	for range 3 {
		fetchFrom(t, hire(t, broker))
	}
	c.rules.Named.Add(site.At("/"))
	eventually(t, "each of three workers has made ten visits", func() bool {
		c.want(site.At("/"))
		c.result()
		return len(slices.DeleteFunc(coordinator.Workers(), func(w Status) bool { return w.Visits < 10 })) == 3
	})
}

func TestAPrivateAddressNeedsBothSidesLeave(t *testing.T) {
	t.Parallel()
	for _, allows := range []struct{ coordinator, worker bool }{{false, false}, {false, true}, {true, false}, {true, true}} {
		t.Run(fmt.Sprintf("%+v", allows), func(t *testing.T) {
			t.Parallel()
			site, broker := testweb.New(t, testweb.Routes{"/": testweb.Page()}), at(startBroker(t))
			c := newCrawl(t, func(config *frontier.Rules) { config.AllowPrivate = allows.coordinator })
			coordinate(t, broker, c)
			fetchFrom(t, hireAs(t, WorkerConfig{Broker: broker, Version: testVersion, Name: "w", AllowPrivate: allows.worker}, briskTiming()))
			c.want(site.At("/"))
			result, allowed := c.result(), allows.coordinator && allows.worker
			if (len(site.Hits()) > 0) != allowed || (result.Reason == filters.PrivateAddress) == allowed ||
				strings.Contains(result.Detail, "give the coordinator --allow-private") == allows.coordinator ||
				strings.Contains(result.Detail, "start the worker (w) with --allow-private") == allows.worker {
				t.Errorf("after %d requests, the result is %q: %s", len(site.Hits()), result.Reason, result.Detail)
			}
		})
	}
}

func TestTheHorizonCoversEveryDeadline(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t)
	coordinator, worker := coordinate(t, broker, c), hire(t, broker)
	c.want("http://a.test/1", "http://a.test/2")
	answer(t, worker, take(t, worker), "")
	c.result()
	if horizon := coordinator.Horizon(); !horizon.IsZero() {
		t.Errorf("with nothing out, the horizon is %s", horizon)
	}
	// The wire rounds a deadline to the microsecond.
	over := take(t, worker).Deadline.Add(briskTiming().skew - time.Millisecond)
	coordinator.stop()
	if coordinator.horizon.Before(over) || coordinator.Horizon().Before(over) {
		t.Errorf("a request may last until %s, but %s was reserved and %s is left", over, coordinator.horizon, coordinator.Horizon())
	}
}

func TestALeavingWorkerFinishesItsVisits(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t)
	coordinator, worker := coordinate(t, broker, c), hire(t, broker)
	c.want("http://a.test/")
	visit := take(t, worker)
	go worker.leave()
	worker.news.await(t, "Finishing the visits under way")
	c.want("http://b.test/")
	takeNothing(t, worker, glance)
	answer(t, worker, visit, "finished")
	coordinator.news.await(t, "Worker w has left")
	if result := c.result(); result.Detail != "finished" {
		t.Errorf("the result is %+v", result)
	}
	// Its last beat may list it again for a moment.
	eventually(t, "no worker is listed", func() bool { return len(coordinator.Workers()) == 0 })
}

func TestASmallPayloadLimit(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t, func(o *server.Options) { o.MaxPayload = 4 << 10 })), newCrawl(t)
	coordinate(t, broker, c)
	worker := hire(t, broker)
	c.ask(fetch.Request{URL: "http://a.test/1", Cookie: strings.Repeat("c", 8<<10)})
	c.want("http://a.test/2")
	visit, body := take(t, worker), bytes.Repeat([]byte("0123456"), 20<<10)
	if result := c.result(); result.Reason != filters.TooLarge || !strings.Contains(result.Detail, "max_payload") {
		t.Errorf("a visit that cannot pass the broker has the result %+v", result)
	}
	must(t, worker.Report(t.Context(), fetch.Outcome{Fence: visit.Fence, Status: http.StatusOK, Bytes: body}))
	if got := c.result().Bytes; !bytes.Equal(got, body) {
		t.Errorf("got %d bytes that differ from the %d sent", len(got), len(body))
	}
}

func TestPartsMayBeRepeatedOrMalformed(t *testing.T) {
	t.Parallel()
	visit := fetch.Visit{Settings: testSettings()}
	c := &Coordinator{granted: map[uint64]*lease{1: {visit: visit}, 2: {visit: visit}}}
	for i, step := range []struct {
		part    part
		receipt receipt
		whole   string
	}{
		{part{9, 0, 2, []byte("ab")}, receipt{Ended: true}, ""},
		{part{1, 0, -1, nil}, receipt{Ended: true}, ""},
		{part{1, 0, maxOutcome(&visit) + 1, []byte("ab")}, receipt{Ended: true}, ""},
		{part{1, 0, 6, []byte("ab")}, receipt{Next: 2}, ""},
		{part{1, 0, 6, []byte("ab")}, receipt{Next: 2}, ""},
		{part{1, 4, 6, []byte("ef")}, receipt{Next: 2}, ""},
		{part{1, 2, 6, []byte("cdefg")}, receipt{Next: 2}, ""},
		{part{2, 0, maxArriving, []byte("no room")}, receipt{Next: 0}, ""},
		{part{1, 2, 6, []byte("cdef")}, receipt{Ended: true}, "abcdef"},
	} {
		if _, whole, got := c.collect(step.part); got != step.receipt || string(whole) != step.whole {
			t.Errorf("step %d gave %+v and %q, want %+v and %q", i, got, whole, step.receipt, step.whole)
		}
	}
}

// A lapsingQueue gives its visits a deadline, as a coordinator would.
type lapsingQueue struct {
	fetch.Queue
	life     time.Duration
	outcomes chan fetch.Outcome
}

func (q lapsingQueue) Lease(ctx context.Context) (fetch.Visit, error) {
	visit, err := q.Queue.Lease(ctx)
	visit.Deadline = time.Now().Add(q.life)
	return visit, err
}

func (q lapsingQueue) Report(_ context.Context, outcome fetch.Outcome) error {
	q.outcomes <- outcome
	return nil
}

func TestNoPartOfARequestIsMadeAfterItsDeadline(t *testing.T) {
	t.Parallel()
	hang := func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }
	for life, mostHits := range map[time.Duration]int{-time.Millisecond: 0, glance: 1} {
		site, c := testweb.New(t, testweb.Routes{"/": hang}), newCrawl(t)
		queue := lapsingQueue{c, life, make(chan fetch.Outcome, 1)}
		fetchFrom(t, queue)
		c.rules.Named.Add(site.At("/"))
		c.want(site.At("/"))
		if outcome := <-queue.outcomes; !outcome.Lost || outcome.Failed() || outcome.Took >= patience || len(site.Hits()) > mostHits {
			t.Errorf("with %s to live, the outcome is %+v after %d requests", life, outcome, len(site.Hits()))
		}
	}
}

func TestALostOfferIsMadeAgain(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t)
	coordinate(t, broker, c)
	worker := hire(t, broker)
	c.want("http://unlucky.test/")
	eventually(t, "an offer is taken and dropped", func() bool {
		_, taken := worker.offers.next(t.Context())
		return taken
	})
	c.want("http://next.test/")
	if first, second := take(t, worker), take(t, worker); first.URL == second.URL || first.Losses+second.Losses > 0 {
		t.Errorf("leased %+v and %+v", first, second)
	}
}
