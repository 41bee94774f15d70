package cluster

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// replyWait is how long a message may go unanswered before it is taken for lost.
	replyWait = 10 * time.Second
	// retryWait is the rest between tries at something that the broker or a peer could not do.
	retryWait = 200 * time.Millisecond
	maxOffers = 100_000
)

var (
	errClosed      = errors.New("the link to the broker is closed")
	errNoJetStream = errors.New("has no JetStream for this account")
)

// A link is a connection to the broker, which mends itself.
type link struct {
	Broker
	codec
	// name is the broker's URL as it may be printed.
	name   string
	timing timing
	conn   *nats.Conn
	js     jetstream.JetStream
	// lifetime ends at close, or when the broker will not have us back.
	lifetime context.Context
	end      context.CancelCauseFunc

	mu sync.Mutex
	// session ends when the connection breaks, so that nobody waits for a reply that cannot come.
	session    context.Context
	endSession context.CancelFunc
}

func connect(broker Broker, client string, timing timing) (*link, error) {
	name, err := broker.publicName()
	if err != nil {
		return nil, err
	}
	options, err := broker.loginOptions()
	if err != nil {
		return nil, err
	}
	l := &link{Broker: broker, codec: newCodec(), name: name, timing: timing}
	l.lifetime, l.end = context.WithCancelCause(context.Background())
	l.renewSession()
	l.conn, err = nats.Connect(broker.URL, append(options,
		nats.Name(client), nats.Timeout(timing.setup), nats.PingInterval(replyWait),
		nats.MaxReconnects(-1), nats.ReconnectWait(retryWait),
		// What was said before a break is out of date after it.
		nats.ReconnectBufSize(-1),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) {
			l.renewSession()
			l.notify("Lost the broker at %s; trying to reach it again.", name)
		}),
		nats.ReconnectHandler(func(*nats.Conn) { l.notify("Reached the broker at %s again.", name) }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
			if errors.Is(err, nats.ErrPermissionViolation) {
				l.end(fmt.Errorf("the broker at %s must allow the subjects tiptoe.>, _INBOX.> and $JS.>: %w", name, err))
			}
		}),
		nats.ClosedHandler(func(conn *nats.Conn) {
			l.end(fmt.Errorf("the broker at %s ended the connection: %w", name, cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
		}),
	)...)
	if err != nil {
		l.end(errClosed)
		return nil, fmt.Errorf("cannot reach the broker at %s: %w%s", name, err, connectAdvice(err))
	}
	if l.js, err = jetstream.New(l.conn); err == nil {
		err = l.ensureStream(l.lifetime)
	}
	if err != nil && !l.canDoWithoutStream(err) {
		l.close()
		return nil, err
	}
	return l, nil
}

// canDoWithoutStream reports whether an error in setting up the stream may only
// mean that a node of the broker's cluster is down.
func (l *link) canDoWithoutStream(err error) bool {
	return l.conn.ConnectedClusterName() != "" && l.lifetime.Err() == nil && !errors.Is(err, errNoJetStream)
}

func connectAdvice(err error) string {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreachable := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, nats.ErrAuthorization):
		return "; check the URL's user and password, --creds or --nkey"
	case untrusted:
		return "; --tlsca names a private authority"
	case unreachable, errors.Is(err, nats.ErrNoServers):
		return "; check the address, and that `nats-server -js` runs there"
	}
	return ""
}

func (l *link) close() {
	l.end(errClosed)
	l.conn.Close()
}

func (l *link) renewSession() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endSession != nil {
		l.endSession()
	}
	l.session, l.endSession = context.WithCancel(l.lifetime)
}

// exchange returns a context for one exchange with the broker, which also ends if the connection breaks.
func (l *link) exchange(ctx context.Context, limit time.Duration) (context.Context, func()) {
	l.mu.Lock()
	session := l.session
	l.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	stop := context.AfterFunc(session, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// ensureStream makes the queue of offers, which a restart of the broker wipes out.
func (l *link) ensureStream(ctx context.Context) error {
	ctx, done := l.exchange(ctx, l.timing.setup)
	defer done()
	_, err := l.js.CreateStream(ctx, jetstream.StreamConfig{
		Name: streamName, Description: "tiptoe's offers of visits", Subjects: []string{offerPrefix + "*"},
		Retention: jetstream.WorkQueuePolicy, Storage: jetstream.MemoryStorage,
		MaxAge: l.timing.offerLife, MaxMsgs: maxOffers, MaxBytes: 16 << 20,
	})
	switch {
	case err == nil, errors.Is(err, jetstream.ErrStreamNameAlreadyInUse):
		return nil
	case errors.Is(err, nats.ErrNoResponders), errors.Is(err, jetstream.ErrJetStreamNotEnabled), errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount):
		return fmt.Errorf("the broker at %s %w; start it as `nats-server -js`", l.name, errNoJetStream)
	}
	return cmp.Or(context.Cause(l.lifetime), fmt.Errorf("cannot make the stream %s on the broker at %s: %w", streamName, l.name, err))
}

// tell sends a message that may be lost, as any may. Each is repeated or has a timeout.
func tell[M any](l *link, subject string, message M) {
	if data, err := l.Marshal(message); err == nil {
		_ = l.conn.Publish(subject, data)
	}
}

// ask sends a message and waits for the reply.
func ask[R, M any](ctx context.Context, l *link, subject string, message M) (reply R, err error) {
	data, err := l.Marshal(message)
	if err != nil {
		return reply, err
	}
	ctx, done := l.exchange(ctx, replyWait)
	defer done()
	answer, err := l.conn.RequestWithContext(ctx, subject, data)
	if err != nil {
		return reply, err
	}
	err = l.Unmarshal(answer.Data, &reply)
	return reply, err
}

// listen calls handle with each well-formed message on a subject, one at a time.
func listen[M any](l *link, subject string, handle func(message M, replyTo string)) error {
	_, err := l.conn.Subscribe(subject, func(raw *nats.Msg) {
		var message M
		if l.Unmarshal(raw.Data, &message) == nil {
			handle(message, raw.Reply)
		}
	})
	return err
}

// rest waits for so long, or until ctx ends.
func rest(ctx context.Context, period time.Duration) {
	select {
	case <-time.After(period):
	case <-ctx.Done():
	}
}
