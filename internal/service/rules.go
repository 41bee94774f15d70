package service

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/storage"
)

func ruleRequests() []Handler {
	return []Handler{
		query(Rules{}), command(AddRule{}), command(RemoveRule{}), command(ApplyRules{}), query(nextDelivery{}), command(recordDelivery{}),
	}
}

const (
	maxRules    = 200
	maxRuleName = 100
)

// Rules asks for all rules, by name. They hold their webhooks' addresses and secrets.
type Rules struct{}

func (Rules) get(ctx context.Context, s *Service) ([]storage.Rule, error) {
	return collect(s.DB.Rules(ctx))
}

// AddRule makes a rule for the items that arrive from now on. Feed is an address as a user typed it.
type AddRule struct {
	Name, Match, Feed, Tag string
	Mark                   storage.Mark
	Webhook                storage.Webhook
}

// Check returns the error that the command would give for a malformed rule. It needs no database.
func (c AddRule) Check() error {
	hook := c.Webhook
	switch {
	case strings.TrimSpace(c.Name) == "" || !utf8.ValidString(c.Name) || utf8.RuneCountInString(c.Name) > maxRuleName || strings.ContainsFunc(c.Name, unicode.IsControl):
		return errorf(Invalid, "a rule's name must be one line of 1 to %d characters", maxRuleName)
	case c.Mark == "" && hook.URL == "":
		return errorf(Invalid, "a rule needs an action: a mark (read or starred) or a webhook")
	case c.Mark != "" && c.Mark != storage.MarkRead && c.Mark != storage.MarkStarred:
		return errorf(Invalid, "a rule's mark must be read or starred")
	case hook.URL == "" && hook.Secret+hook.Format != "":
		return errorf(Invalid, "a secret or a format needs a webhook")
	}
	hook.Format = cmp.Or(hook.Format, "json")
	if err := deliver.CheckWebhook(hook); err != nil && hook.URL != "" {
		return errorf(Invalid, "%v", err)
	}
	_, err := matching(c.Match)
	return err
}

func (c AddRule) apply(ctx context.Context, s *Service) (rule storage.Rule, err error) {
	if err := c.Check(); err != nil {
		return rule, err
	}
	rule = storage.Rule{Name: strings.TrimSpace(c.Name), Match: c.Match, Tag: strings.TrimPrefix(strings.TrimSpace(c.Tag), "#"), Mark: c.Mark}
	if c.Webhook.URL != "" {
		rule.Webhook = c.Webhook
		rule.Webhook.Format = cmp.Or(c.Webhook.Format, "json")
	}
	if rule.Feed, err = s.feedFilter(ctx, c.Feed); err != nil {
		return rule, err
	}
	if rules, err := (Rules{}).get(ctx, s); err != nil || len(rules) >= maxRules {
		return rule, cmp.Or(err, errorf(Conflict, "there are %d rules already; join some with OR", maxRules))
	}
	return rule, s.DB.Update(func(tx *storage.Tx) error {
		if _, taken := tx.Rule(rule.Name); taken {
			return errorf(Conflict, "there is a rule named %q already; remove it first", rule.Name)
		}
		tx.PutRule(rule)
		return nil
	})
}

// RemoveRule deletes a rule with its pending deliveries, and returns it as it was.
type RemoveRule struct{ Name string }

func (c RemoveRule) apply(_ context.Context, s *Service) (rule storage.Rule, err error) {
	err = s.DB.Update(func(tx *storage.Tx) error {
		var ok bool
		if rule, ok = tx.Rule(c.Name); !ok {
			return errorf(NotFound, "there is no rule named %q", c.Name)
		}
		tx.DeleteRule(rule)
		return nil
	})
	return rule, err
}

type nextDelivery struct{ RuleID, After uint64 }

func (q nextDelivery) get(_ context.Context, s *Service) (storage.Delivery, error) {
	return s.DB.NextDelivery(q.RuleID, q.After)
}

type recordDelivery struct {
	Name           string
	RuleID, Number uint64
	Failure        string
}

func (c recordDelivery) apply(_ context.Context, s *Service) (None, error) {
	return None{}, s.DB.Update(func(tx *storage.Tx) error {
		rule, _ := tx.Rule(c.Name)
		if rule.ID != c.RuleID {
			return nil // It was removed meanwhile.
		}
		if c.Failure == "" {
			tx.DeleteDelivery(&rule, c.Number)
		} else {
			rule.LastFailed = max(rule.LastFailed, c.Number)
		}
		// A success says nothing of an earlier delivery that was refused.
		if rule.LastRun = time.Now(); c.Failure != "" || rule.Pending == 0 {
			rule.LastError = c.Failure
		}
		tx.PutRule(rule)
		return nil
	})
}

// outbox is a Client as a [deliver.Outbox].
type outbox struct {
	Client
	ctx context.Context
}

func (o outbox) NextDelivery(ruleID, after uint64) (storage.Delivery, error) {
	return Get(o.ctx, o.Client, nextDelivery{ruleID, after})
}

func (o outbox) RecordDelivery(rule storage.Rule, number uint64, failure string) error {
	_, err := Apply(context.WithoutCancel(o.ctx), o.Client, recordDelivery{rule.Name, rule.ID, number, failure})
	return err
}

// SendWebhook tries a rule's pending deliveries, unless another process is
// doing so. It holds the database only to read one and to record its result.
func SendWebhook(ctx context.Context, c Client, rule storage.Rule) error {
	if err := deliver.SendPending(ctx, outbox{c, ctx}, rule); !errors.Is(err, deliver.ErrBusy) {
		return err
	}
	return nil
}

// StartWebhooks starts to send what the rules have pending. wait ends when each
// has been tried. An endpoint that fails is no error, but a warning in the log.
func StartWebhooks(ctx context.Context, c Client, rules []storage.Rule, log Log) (wait func() error) {
	errs := make([]error, len(rules))
	var senders sync.WaitGroup
	for i, rule := range rules {
		if rule.Pending > 0 {
			senders.Go(func() { errs[i] = SendWebhook(ctx, c, rule) })
		}
	}
	return func() error {
		senders.Wait()
		for i, err := range errs {
			if _, ok := errors.AsType[*deliver.WebhookError](err); ok {
				log.Warn("the webhook of rule %q failed: %v; the next poll tries again", rules[i].Name, err)
				errs[i] = nil
			}
		}
		return cmp.Or(errs...)
	}
}
