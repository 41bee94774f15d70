package report

import "github.com/tiptoe/tiptoe/storage"

// Rule is the record of `rules`. It has neither the webhook's address nor its secret.
type Rule struct {
	Name    string        `json:"name"`
	Match   *string       `json:"match"`
	Feed    *string       `json:"feed"`
	Tag     *string       `json:"tag"`
	Mark    *storage.Mark `json:"mark"`
	Webhook bool          `json:"webhook"`
	Format  *string       `json:"format"`
	Signed  bool          `json:"signed"`
	Matched int64         `json:"matched"`
	Pending int64         `json:"pending"`
	// Status is "ok" or "failed", and null until the rule has acted.
	Status  *string `json:"status"`
	Detail  *string `json:"detail"`
	LastRun *string `json:"last_run"`
}

// OfRule returns a rule's record.
func OfRule(r storage.Rule) Rule {
	record := Rule{
		Name: r.Name, Match: Null(r.Match), Feed: Null(r.Feed), Tag: Null(r.Tag), Mark: Null(r.Mark),
		Webhook: r.Webhook.URL != "", Format: Null(r.Webhook.Format), Signed: r.Webhook.Secret != "",
		Matched: r.Matched, Pending: r.Pending, Detail: Null(r.LastError), LastRun: Time(r.LastRun),
	}
	if r.LastError != "" {
		record.Status = new("failed")
	} else if !r.LastRun.IsZero() {
		record.Status = new("ok")
	}
	return record
}
