package deliver

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	webhookTimeout = 10 * time.Second
	// maxRateWait is the longest Retry-After that is waited for. Chat services ask for a second or two.
	maxRateWait = 5 * time.Second
	// Once an endpoint has refused this many bodies in one turn, the others that it
	// refused before are passed over. After as many again, the turn ends.
	maxRefused = 10
)

var errPrivate = errors.New("the address is private, and the rule came from a web form: add it with `tiptoe rules add`")

// CheckWebhook returns an error if nothing could be sent to a webhook. It does not quote the address or the secret.
func CheckWebhook(hook storage.Webhook) error {
	u, err := url.Parse(hook.URL)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return errors.New("the webhook's address must be a whole URL that starts with https:// or http://")
	}
	if ip, err := netip.ParseAddr(u.Hostname()); hook.PublicOnly && (err == nil && filters.IsPrivate(ip) || u.Hostname() == "localhost") {
		return errPrivate
	}
	if _, ok := formatNamed(hook.Format); !ok {
		return errors.New("the format must be json, ntfy, slack or discord")
	}
	_, err = signingKey(hook.Secret)
	return err
}

// signingKey decodes a secret in the form that Standard Webhooks gives it. Any other is its own key.
func signingKey(secret string) ([]byte, error) {
	encoded, ok := strings.CutPrefix(secret, "whsec_")
	if !ok {
		return []byte(secret), nil
	}
	key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if err != nil || len(key) == 0 {
		return nil, errors.New("a secret that starts with whsec_ must go on in base64")
	}
	return key, nil
}

// An Outbox holds the deliveries of rules.
type Outbox interface {
	// Path names the database's file.
	Path() string
	// NextDelivery is [storage.DB.NextDelivery].
	NextDelivery(ruleID, after uint64) (storage.Delivery, error)
	// RecordDelivery stores the result of a try. An empty failure deletes the delivery.
	RecordDelivery(rule storage.Rule, number uint64, failure string) error
}

// A WebhookError says why an endpoint did not take a delivery. It never holds the address.
type WebhookError struct {
	Cause string
	// status is zero if there was no answer.
	status     int
	retryAfter time.Duration
}

func (e *WebhookError) Error() string { return e.Cause }

// SendPending posts a rule's deliveries in order, until the endpoint fails. The
// error is then a [*WebhookError]. It is [ErrBusy] if another sender is at work.
func SendPending(ctx context.Context, outbox Outbox, rule storage.Rule) error {
	unlock, err := lock(outbox.Path(), fmt.Sprint("rules/", rule.ID))
	if err != nil {
		return err
	}
	defer unlock()
	client := newWebhookClient(rule.Webhook.PublicOnly)
	defer client.CloseIdleConnections()

	var result error
	for after, refused := uint64(0), 0; refused < 2*maxRefused; {
		d, err := outbox.NextDelivery(rule.ID, after)
		if errors.Is(err, storage.ErrNotFound) {
			break
		} else if err != nil {
			return err
		}
		after = d.Number
		failure, cause := postWithRetry(ctx, client, rule.Webhook, d), ""
		if failure != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if failure != nil {
			result, cause = failure, failure.Cause
		}
		if err := outbox.RecordDelivery(rule, d.Number, cause); err != nil {
			return err
		}
		if failure == nil {
			continue
		}
		if !failure.mayBeAboutBody() {
			break
		}
		// Bodies that the endpoint will never take must not hold back the later ones.
		refused++
		if refused == maxRefused && rule.LastFailed > after {
			after = rule.LastFailed - 1
		}
	}
	return result
}

func (e *WebhookError) mayBeAboutBody() bool {
	return e.status == http.StatusBadRequest || e.status == http.StatusRequestEntityTooLarge || e.status == http.StatusUnprocessableEntity
}

// postWithRetry tries once more after a short rate limit.
func postWithRetry(ctx context.Context, client *http.Client, hook storage.Webhook, d storage.Delivery) *WebhookError {
	failure := post(ctx, client, hook, d)
	if failure == nil || failure.status != http.StatusTooManyRequests || failure.retryAfter == 0 || failure.retryAfter > maxRateWait {
		return failure
	}
	select {
	case <-ctx.Done():
		return failure
	case <-time.After(failure.retryAfter):
		return post(ctx, client, hook, d)
	}
}

func post(ctx context.Context, client *http.Client, hook storage.Webhook, d storage.Delivery) *WebhookError {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(d.Body))
	if err != nil {
		return &WebhookError{Cause: "the address is not valid"}
	}
	timestamp := strconv.FormatInt(time.Now().Unix(), 10)
	req.Header.Set("User-Agent", "tiptoe/"+crawler.Version)
	req.Header.Set("Content-Type", "application/json")
	req.Header["webhook-id"], req.Header["webhook-timestamp"] = []string{d.ID}, []string{timestamp}
	if key, _ := signingKey(hook.Secret); len(key) > 0 {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", d.ID, timestamp, d.Body)
		req.Header["webhook-signature"] = []string{"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))}
	}
	if format, _ := formatNamed(hook.Format); format.prepare != nil {
		format.prepare(req, d)
	}
	resp, err := client.Do(req)
	if err != nil {
		return &WebhookError{Cause: networkCause(err)}
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 == 2 {
		return nil
	}
	wait, _ := politeness.RetryAfter(resp.Header, time.Now())
	_, cause := filters.CheckStatus(resp.StatusCode)
	return &WebhookError{cause, resp.StatusCode, wait}
}

// newWebhookClient follows no redirect, which would turn the POST into a GET or send it elsewhere.
func newWebhookClient(publicOnly bool) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, MaxResponseHeaderBytes: 256 << 10}
	if publicOnly {
		dialer := net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
			if peer, _ := netip.ParseAddrPort(address); filters.IsPrivate(peer.Addr()) {
				return errPrivate
			}
			return nil
		}}
		// A proxy would connect for us, with no check.
		transport.Proxy, transport.DialContext = nil, dialer.DialContext
	}
	return &http.Client{
		Transport: transport, Timeout: webhookTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// networkCause describes an error in our own words, since net/http's quote the address.
func networkCause(err error) string {
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return fmt.Sprintf("no answer in %s", webhookTimeout)
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "the host name was not found"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "the TLS certificate is not valid"
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	if errors.Is(err, errPrivate) {
		return errPrivate.Error()
	}
	return "the connection failed"
}
