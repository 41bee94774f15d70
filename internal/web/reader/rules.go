package reader

import (
	"net/http"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

type rulesPage struct {
	view.Frame
	// Rules have no webhook address or secret.
	Rules []storage.Rule
	// Form is what was typed into the form, if Fault says why it was refused.
	Form  service.AddRule
	Fault string
	// HadWebhook says that the form had a webhook, which it cannot show again.
	HadWebhook bool
}

func (s *site) ruleList(w http.ResponseWriter, r *request.Request) error {
	return s.renderRules(w, r, &rulesPage{})
}

func (s *site) renderRules(w http.ResponseWriter, r *request.Request, p *rulesPage) (err error) {
	if p.Frame, err = s.NewFrame(w, r, view.FeedsSection, "Rules"); err != nil {
		return err
	}
	if p.Rules, err = service.Get(r.Context(), s.Service, service.Rules{}); err != nil {
		return err
	}
	for i, rule := range p.Rules {
		p.Rules[i].Webhook = storage.Webhook{Format: rule.Webhook.Format}
	}
	if p.Fault != "" {
		p.Status = http.StatusBadRequest
	}
	return s.Render(w, "rules", p)
}

func (s *site) addRule(w http.ResponseWriter, r *request.Request) error {
	rule := service.AddRule{Name: r.Text("name"), Match: r.Text("match"), Feed: r.Text("feed"), Tag: r.Text("tag"), Mark: storage.Mark(r.Text("mark"))}
	format := r.Text("format")
	rule.Webhook = storage.Webhook{URL: r.Text("webhook"), Secret: r.Text("secret"), PublicOnly: true}
	if rule.Webhook.URL != "" {
		rule.Webhook.Format = format
	}
	if r.Err != nil {
		return r.Err
	}
	_, err := service.Apply(r.Context(), s.Service, rule)
	if err == nil {
		return request.Redirect(w, r.Link("/rules"))
	} else if service.KindOf(err) == service.Failure {
		return err
	}
	p := &rulesPage{Form: rule, Fault: err.Error(), HadWebhook: rule.Webhook.URL != ""}
	p.Form.Feed, p.Form.Webhook = request.Clean(rule.Feed), storage.Webhook{Format: format}
	return s.renderRules(w, r, p)
}

func (s *site) removeRule(w http.ResponseWriter, r *request.Request) error {
	if _, err := service.Apply(r.Context(), s.Service, service.RemoveRule{Name: r.Text("name")}); err != nil {
		return err
	}
	return request.Redirect(w, r.Link("/rules"))
}
