package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// maxPulls is how many of a worker's free slots stand in line for an offer. With
	// few each, workers take turns, and one that has frozen swallows few offers.
	maxPulls = 8
	// maxDirect bounds the offers that have come directly, and wait for a free slot.
	maxDirect = 1024
)

// An offerSource gives a worker the coordinators' offers.
//
// It pulls them from the stream, which gives them only to workers with a free
// slot. The stream lives on one node of the broker. While it is out of order,
// the workers share the offers' subject as a queue group, which needs no
// particular node and no quorum. An offer that comes both ways is claimed once.
type offerSource struct {
	link    *link
	version string
	pulls   chan struct{}
	direct  chan *nats.Msg

	mu sync.Mutex
	// consumer is nil while the stream is out of order.
	consumer jetstream.Consumer
}

func newOfferSource(l *link, version string) *offerSource {
	return &offerSource{link: l, version: version, pulls: make(chan struct{}, maxPulls), direct: make(chan *nats.Msg, maxDirect)}
}

// next waits a while for an offer.
func (s *offerSource) next(ctx context.Context) (next offer, ok bool) {
	select {
	case s.pulls <- struct{}{}:
		defer func() { <-s.pulls }()
	case <-ctx.Done():
		return offer{}, false
	}
	pull, done := s.link.exchange(ctx, s.link.timing.offerLife)
	defer done()
	var data []byte
	if consumer := s.current(); consumer == nil {
		select {
		case message := <-s.direct:
			data = message.Data
		case <-pull.Done():
			return offer{}, false
		}
	} else {
		message, err := consumer.Next(jetstream.FetchContext(pull))
		if err != nil {
			if !errors.Is(err, nats.ErrTimeout) {
				rest(ctx, retryWait) // Mending is left to watch.
			}
			return offer{}, false
		}
		_ = message.Ack() // It is never delivered again, and soon expires.
		data = message.Data()
	}
	return next, s.link.Unmarshal(data, &next) == nil
}

func (s *offerSource) current() jetstream.Consumer {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.consumer
}

func (s *offerSource) use(consumer jetstream.Consumer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.consumer = consumer
}

// watch checks the stream and mends it, and listens directly while it cannot, until ctx ends.
func (s *offerSource) watch(ctx context.Context) {
	for ; ctx.Err() == nil; rest(ctx, s.link.timing.beat) {
		if s.check(ctx) != nil && s.link.conn.IsConnected() {
			s.listenUntilMended(ctx)
		}
	}
}

func (s *offerSource) listenUntilMended(ctx context.Context) {
	// Mending may take seconds to fail, so the offers must not wait for it.
	listening, err := s.link.conn.ChanQueueSubscribe(offerSubject(s.version), "workers", s.direct)
	if err != nil {
		return // The connection has closed.
	}
	defer listening.Unsubscribe() //nolint:errcheck // Likewise.
	s.use(nil)
	if err = s.mend(ctx); err == nil || ctx.Err() != nil {
		return
	}
	s.link.notify("Taking offers directly, since the broker's queue is out of order: %v.", err)
	for ctx.Err() == nil {
		if rest(ctx, s.link.timing.offerLife); s.mend(ctx) == nil {
			s.link.notify("The broker's queue works again.")
			return
		}
	}
}

func (s *offerSource) check(ctx context.Context) error {
	consumer := s.current()
	if consumer == nil {
		return jetstream.ErrConsumerNotFound
	}
	ctx, done := s.link.exchange(ctx, s.link.timing.offerLife)
	defer done()
	// The consumer's own Info method must not run beside its pulls.
	_, err := s.link.js.Consumer(ctx, streamName, s.consumerName())
	return err
}

// mend makes what a restart of the broker has wiped out.
func (s *offerSource) mend(ctx context.Context) error {
	if err := s.link.ensureStream(ctx); err != nil {
		return err
	}
	return s.ensureConsumer(ctx)
}

func (s *offerSource) consumerName() string { return "workers-" + versionToken(s.version) }

// ensureConsumer makes the consumer that all the workers of one version share.
func (s *offerSource) ensureConsumer(ctx context.Context) error {
	ctx, done := s.link.exchange(ctx, s.link.timing.setup)
	defer done()
	// With no MaxAckPending, the broker chooses one that the account allows.
	consumer, err := s.link.js.CreateOrUpdateConsumer(ctx, streamName, jetstream.ConsumerConfig{
		Durable: s.consumerName(), FilterSubject: offerSubject(s.version),
		AckPolicy: jetstream.AckExplicitPolicy, AckWait: s.link.timing.offerLife, MaxDeliver: 1,
		MaxWaiting: maxOffers, InactiveThreshold: time.Hour,
	})
	if err != nil {
		return fmt.Errorf("cannot read the stream %s on the broker at %s: %w", streamName, s.link.name, err)
	}
	s.use(consumer)
	return nil
}
