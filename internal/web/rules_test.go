package web

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/testweb"
	"github.com/tiptoe/tiptoe/storage"
)

func TestTheRulesPage(t *testing.T) {
	g := newRig(t, rigOptions{})
	g.get("/rules").is(http.StatusOK, "There are no rules")
	form := url.Values{"name": {"<pears>"}, "match": {"pear"}, "format": {"slack"}, "webhook": {g.url + "/hush"}, "secret": {"hush"}}
	g.post("/rules", form).is(http.StatusBadRequest, "the address is private", `value="pear"`).lacks("hush")
	form.Set("webhook", "https://hush.example/") // No item arrives, so nothing is sent.
	g.post("/rules", form).is(http.StatusSeeOther)
	g.post("/rules", form).is(http.StatusBadRequest, "already", "secret again")
	g.get("/rules").is(http.StatusOK, "<pears>", "sent to a webhook (slack)").lacks("hush", "<pears>")
	if rules, err := service.Get(t.Context(), g.Service, service.Rules{}); err != nil || !rules[0].Webhook.PublicOnly {
		t.Errorf("got %+v, %v", rules, err)
	}
	g.post("/rules/remove", form).is(http.StatusSeeOther)
	g.get("/rules").is(http.StatusOK, "There are no rules")
}

func TestAServerRunsRulesOnFullTextBesideASilentWebhook(t *testing.T) {
	g := newRig(t, rigOptions{})
	silent := testweb.New(t, testweb.Routes{"/": func(http.ResponseWriter, *http.Request) { <-t.Context().Done() }})
	hook := testweb.New(t, testweb.Routes{"/": testweb.Status(http.StatusNoContent)})
	for _, rule := range []service.AddRule{
		{Name: "a", Webhook: storage.Webhook{URL: silent.At("/")}},
		{Name: "b", Match: "quince", Mark: storage.MarkStarred, Webhook: storage.Webhook{URL: hook.At("/")}},
	} {
		_, err := service.Apply(t.Context(), g.Service, rule)
		must(t, err)
	}
	site := testweb.New(t, testweb.Routes{})
	site.Set(testweb.Routes{
		"/f": testweb.Feed(testweb.Item{GUID: "1", Title: "Fruit", Link: site.At("/post")}),
		"/post": func(w http.ResponseWriter, r *http.Request) {
			// The rules get a turn while the article is still on its way.
			if _, err := service.Apply(r.Context(), g.Service, service.ApplyRules{}); err != nil {
				t.Error(err)
			}
			testweb.HTML("", "<p>The quince is a hard yellow fruit, which is cooked before it is eaten.</p>")(w, r)
		},
	})
	g.subscribe(crawler.Subscription{URL: site.At("/f"), FullText: true})
	eventually(t, "the delivery", func() bool { return len(hook.Hits()) == 1 })
	if item, err := g.DB.Item(1); err != nil || !item.Starred {
		t.Errorf("got %+v, %v", item, err)
	}
}
