package deliver

import (
	"encoding/json"
	"mime"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tiptoe/tiptoe/storage"
)

func packOne(format, feed, title, link string) storage.Delivery {
	item := storage.Item{Entry: storage.Entry{Title: title, Link: link}}
	return Pack(format, []storage.Item{item}, func(storage.Item) string { return feed })[0]
}

func TestATitleStaysText(t *testing.T) {
	const feed, title, link = "# Груши", "<!channel> @everyone\r\n*a* [b](c) &", "https://a.test/a>b|c"
	type chat struct {
		Text, Content   string
		Mrkdwn          *bool
		AllowedMentions struct{ Parse []string } `json:"allowed_mentions"`
	}
	read := func(d storage.Delivery) (got chat) {
		if err := json.Unmarshal(d.Body, &got); err != nil {
			t.Fatal(err)
		}
		return got
	}
	if got := read(packOne("slack", feed, title, link)); got.Text != "# Груши: &lt;!channel&gt; @everyone *a* [b](c) &amp;\nhttps://a.test/a%3Eb%7Cc" || *got.Mrkdwn {
		t.Errorf("Slack got %+v", got)
	}
	got := read(packOne("discord", feed, title, link))
	if got.Content != `\# Груши: \<!channel\> \@everyone \*a\* \[b\](c) &`+"\n<https://a.test/a%3Eb%7Cc>" || got.AllowedMentions.Parse == nil {
		t.Errorf("Discord got %+v", got)
	}
	stars := strings.Repeat("*", 5000)
	if got := read(packOne("discord", stars, stars, "https://a.test/"+stars[:980])); utf8.RuneCountInString(got.Content) > 2000 {
		t.Errorf("Discord got %d characters", len(got.Content))
	}
	d, header := packOne("ntfy", feed, title, link), http.Header{}
	prepareNtfy(&http.Request{Header: header}, d)
	if name, _ := new(mime.WordDecoder).DecodeHeader(header.Get("Title")); name != feed || string(d.Body) != "<!channel> @everyone *a* [b](c) &" || header.Get("Click") == "" {
		t.Errorf("ntfy got %q with %v", d.Body, header)
	}
}

func TestAPostWithNoTitleIsSentAsItsText(t *testing.T) {
	item := storage.Item{Entry: storage.Entry{Summary: "<p>Pears &amp; <b>plums</b></p>"}}
	if got := Pack("ntfy", []storage.Item{item}, func(storage.Item) string { return "" })[0].Body; string(got) != "Pears & plums" {
		t.Errorf("got %q", got)
	}
}

func TestDiscordIsAskedToConfirm(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "thread_id=7&wait=true" {
			t.Errorf("got %s", r.URL)
		}
	}))
	defer server.Close()
	if failure := post(t.Context(), server.Client(), storage.Webhook{URL: server.URL + "?thread_id=7", Format: "discord"}, storage.Delivery{}); failure != nil {
		t.Error(failure)
	}
}

func TestJSONDeliveriesAreBounded(t *testing.T) {
	items := make([]storage.Item, 152)
	items[150].Content = strings.Repeat("x", maxDeliveryBytes)
	var sizes []int64
	for _, d := range Pack("json", items, nil) {
		var body struct{ Items []json.RawMessage }
		if err := json.Unmarshal(d.Body, &body); err != nil || int64(len(body.Items)) != d.Items {
			t.Errorf("%d items of %d, %v", len(body.Items), d.Items, err)
		}
		sizes = append(sizes, d.Items)
	}
	if len(sizes) != 4 || [4]int64(sizes) != [4]int64{100, 50, 1, 1} {
		t.Errorf("got deliveries of %v items", sizes)
	}
}

func TestAPublicOnlyWebhookDoesNotReachLoopback(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was reached") }))
	defer server.Close()
	hook := storage.Webhook{URL: server.URL, Format: "json", PublicOnly: true}
	if err := CheckWebhook(hook); err == nil {
		t.Error("the address was accepted")
	}
	// The connection is checked too, since a name can resolve to anything.
	if failure := post(t.Context(), newWebhookClient(true), hook, storage.Delivery{}); failure == nil || failure.Cause != errPrivate.Error() {
		t.Errorf("got %v", failure)
	}
}

func TestAShortRateLimitIsWaitedFor(t *testing.T) {
	answers := make(chan int, 2)
	answers <- http.StatusTooManyRequests
	answers <- http.StatusOK
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "0.01")
		w.WriteHeader(<-answers)
	}))
	defer server.Close()
	if failure := postWithRetry(t.Context(), server.Client(), storage.Webhook{URL: server.URL}, storage.Delivery{}); failure != nil || len(answers) > 0 {
		t.Errorf("got %v", failure)
	}
}
