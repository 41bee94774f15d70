package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/tiptoe/tiptoe/internal/report"
	"github.com/tiptoe/tiptoe/internal/testweb"
)

// An endpoint receives webhooks. It answers with its statuses in turn, and then with 204.
type endpoint struct {
	url      string
	mu       sync.Mutex
	statuses []int
	posts    []webhookPost
}

type webhookPost struct {
	header http.Header
	body   string
}

func newEndpoint(t *testing.T, statuses ...int) *endpoint {
	e := &endpoint{statuses: statuses}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		e.mu.Lock()
		defer e.mu.Unlock()
		status := http.StatusNoContent
		if len(e.posts) < len(e.statuses) {
			status = e.statuses[len(e.posts)]
		}
		e.posts = append(e.posts, webhookPost{r.Header, string(body)})
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	e.url = server.URL + "/hush"
	return e
}

func (e *endpoint) received() []webhookPost {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.posts
}

// fruitFeed serves a feed, and returns a function that polls it with items of these titles.
func fruitFeed(l *lab) (address string, poll func(titles ...string) outcome) {
	site := testweb.New(l.t, testweb.Routes{})
	return site.At("/f"), func(titles ...string) outcome {
		var items []testweb.Item
		for _, title := range titles {
			items = append(items, testweb.Post(title))
		}
		site.Set(testweb.Routes{"/f": testweb.Feed(items...)})
		return l.run("poll", "--force", site.At("/f"))
	}
}

func idsOf(items []report.Item) string {
	var ids []string
	for _, item := range items {
		ids = append(ids, *item.ID)
	}
	return strings.Join(ids, " ")
}

func TestItemsMatch(t *testing.T) {
	l := newLab(t)
	_, poll := fruitFeed(l)
	for _, fruit := range []string{"apples", "pears", "figs", "plums"} {
		poll(fruit)
	}
	wantEqual(t, "the limit counts matches", idsOf(rows[report.Item](l, "items", "--match", "apple OR pear", "--limit", "1")), "pears")
	for _, want := range []string{"pears", "plums", ""} {
		wantEqual(t, "new", idsOf(rows[report.Item](l, "items", "--new", "--match", "pear OR plum", "--limit", "1")), want)
	}
	l.exits(exitUsage, "items", "--match", `"pear`)
	l.exits(exitUsage, "items", "--match", "")
}

func TestRulesMarkOnlyLaterItemsAndOnlyOnce(t *testing.T) {
	l := newLab(t)
	l.run("rules", "add", "elsewhere", "--tag", "other", "--mark", "read")
	address, poll := fruitFeed(l)
	poll("pear")
	l.run("rules", "add", "star", "--match", "pear", "--feed", address, "--mark", "starred")
	poll("pear", "pears", "figs")
	starred := rows[report.Item](l, "items", "--starred", "--unread")
	wantEqual(t, "starred", idsOf(starred), "pears")
	seq, _ := json.Marshal(starred[0].Seq)
	l.run("mark", "unstarred", string(seq))
	poll("pear", "pears", "figs", "plums")
	wantEqual(t, "starred again", idsOf(rows[report.Item](l, "items", "--starred")), "")
	wantText(t, l.run("rules").stdout, "#other", "mark starred", "ok, ")
	wantText(t, l.exits(exitFailed, "rules", "add", "star", "--mark", "read").stderr, "already")
	l.run("rules", "remove", "star")
	l.exits(exitFailed, "rules", "remove", "star")
}

func TestAWebhookIsSignedAndTriedUntilItIsTaken(t *testing.T) {
	const secret = "whsec_aHVzaGh1c2hodXNoaHVzaGh1c2g="
	l, flaky, sound := newLab(t), newEndpoint(t, 500, 302), newEndpoint(t)
	_, poll := fruitFeed(l)
	l.run("rules", "add", "flaky", "--webhook", flaky.url, "--secret", secret)
	l.run("rules", "add", "sound", "--webhook", sound.url)
	first := poll("pears")
	wantText(t, first.stderr, `"flaky" failed: HTTP 500`)
	wantEqual(t, "posts to the sound endpoint", len(sound.received()), 1)
	shown := first.stderr + l.run("rules").stdout + l.run("rules", "--json").stdout + l.run("db", "dump", "rules").stdout
	if wantText(t, shown, `"pending":1`, `"status":"failed"`); strings.Contains(shown, "hush") || strings.Contains(shown, "aHVz") {
		t.Errorf("the address or the secret shows in %s", shown)
	}
	for range 3 {
		poll("pears", "plums")
		l.run("db", "verify")
	}

	verifier, _ := standardwebhooks.NewWebhook(secret)
	var got []string
	for _, post := range flaky.received() {
		if err := verifier.Verify([]byte(post.body), post.header); err != nil {
			t.Error(err)
		}
		same := post.header.Get("webhook-id") == flaky.received()[0].header.Get("webhook-id")
		items := parseRows[struct{ Items []report.Item }](t, post.body)[0].Items
		got = append(got, idsOf(items)+map[bool]string{true: " first"}[same])
	}
	wantEqual(t, "posts", got, []string{"pears first", "pears first", "pears first", "plums"})
	wantEqual(t, "status", *rows[report.Rule](l, "rules")[0].Status, "ok")
}

func TestARefusedBodyHoldsBackNoOther(t *testing.T) {
	l, hook := newLab(t), newEndpoint(t, 400)
	_, poll := fruitFeed(l)
	l.run("rules", "add", "chat", "--webhook", hook.url, "--format", "slack")
	poll("pears", "plums")
	rule := rows[report.Rule](l, "rules")[0]
	wantEqual(t, "posts and pending items", []int{len(hook.received()), int(rule.Pending)}, []int{2, 1})
	wantText(t, l.run("rules", "remove", "chat").stderr, "1 item")
	l.run("db", "verify")
}

func TestManyRefusedBodiesHoldBackNoOther(t *testing.T) {
	l, hook := newLab(t), newEndpoint(t, slices.Repeat([]int{400}, 31)...)
	_, poll := fruitFeed(l)
	l.run("rules", "add", "chat", "--webhook", hook.url, "--format", "slack")
	titles := strings.Fields("a b c d e f g h i j k l m n o p q r s t pears")
	poll(titles...)
	wantEqual(t, "posts of the first poll", len(hook.received()), 20)
	poll(titles...)
	posts := hook.received()
	wantEqual(t, "posts and pending items", []int{len(posts), int(rows[report.Rule](l, "rules")[0].Pending)}, []int{32, 20})
	wantText(t, posts[len(posts)-1].body, "pears")
}

func TestBadRulesAreRefused(t *testing.T) {
	l := newLab(t)
	for want, flags := range map[string][]string{
		"needs an action":  {"--match", "pear"},
		"read or starred":  {"--mark", "unread"},
		"no closing quote": {"--mark", "read", "--match", `"pear`},
		"no word":          {"--mark", "read", "--match", ""},
		"whole URL":        {"--webhook", "hush.example/hook"},
		"ntfy, slack":      {"--webhook", "https://hush.example/", "--format", "xml"},
		"base64":           {"--webhook", "https://hush.example/", "--secret", "whsec_hush!"},
		"needs a webhook":  {"--mark", "read", "--secret", "hush"},
	} {
		got := l.exits(exitUsage, append([]string{"rules", "add", "bad"}, flags...)...).stderr
		if wantText(t, got, want); strings.Contains(got, "hush") {
			t.Errorf("a secret shows in %s", got)
		}
	}
}
