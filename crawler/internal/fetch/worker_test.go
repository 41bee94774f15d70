package fetch

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	web "github.com/tiptoe/tiptoe/internal/testweb"
)

// A listQueue leases its visits in order, to one worker.
type listQueue struct {
	visits   []Visit
	outcomes []Outcome
}

var errNoMoreVisits = errors.New("no more visits")

func (q *listQueue) Lease(context.Context) (Visit, error) {
	if len(q.outcomes) == len(q.visits) {
		return Visit{}, errNoMoreVisits
	}
	return q.visits[len(q.outcomes)], nil
}

func (q *listQueue) Report(_ context.Context, outcome Outcome) error {
	q.outcomes = append(q.outcomes, outcome)
	return nil
}

func visitOf(request Request) Visit {
	return Visit{Request: request, AllowPrivate: true, Settings: Settings{UserAgent: "test/1", Timeout: time.Minute, MaxBody: 1 << 20}}
}

func work(t *testing.T, visits ...Visit) []Outcome {
	t.Helper()
	f := New(Options{})
	defer f.Close()
	queue := &listQueue{visits: visits}
	if err := f.Work(t.Context(), queue, 1); !errors.Is(err, errNoMoreVisits) {
		t.Fatal(err)
	}
	return queue.outcomes
}

func gzipOf(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	w.Write([]byte(text))
	w.Close()
	return packed.String()
}

func TestEachGateGivesItsReason(t *testing.T) {
	large := "<html>" + strings.Repeat("pears ", 1<<18)
	for name, c := range map[string]struct {
		answer  http.HandlerFunc
		request Request
		kind    filters.Kind
		reason  filters.Reason
	}{
		"a page":                    {answer: web.Page("/a"), kind: filters.Page},
		"a feed labelled as a page": {answer: web.Body("text/html", web.RSS("", web.Post("a"))), kind: filters.Feed},
		"a sitemap":                 {answer: web.Body("text/xml", "<urlset><url><loc>http://a.test/</loc></url></urlset>"), kind: filters.Sitemap},
		"unlabelled gzip":           {answer: web.Body("text/html", gzipOf("<html><title>Pears</title>")), kind: filters.Page},
		"noindex":                   {answer: web.With("X-Robots-Tag", "noindex", web.Page()), kind: filters.Page, reason: filters.NoIndex},
		"an error":                  {answer: web.Status(500), reason: filters.HTTPStatus},
		"a 304 that nobody asked":   {answer: web.Status(304), reason: filters.HTTPStatus},
		"a 304":                     {answer: web.Status(304), request: Request{ETag: `"1"`}},
		"a redirect to mail":        {answer: web.Redirect(302, "mailto:a@a.test"), reason: filters.HTTPStatus},
		"a picture":                 {answer: web.Body("image/png", "\x89PNG"), reason: filters.ContentType},
		"a picture, as bytes":       {answer: web.Body("image/png", "\x89PNG"), request: Request{Purpose: AsBytes}},
		"a large body":              {answer: web.Body("text/html", large), kind: filters.Page, reason: filters.TooLarge},
		"large once decompressed":   {answer: web.Body("text/html", gzipOf(large)), kind: filters.Page, reason: filters.TooLarge},
		"plain text":                {answer: web.Text("pears"), reason: filters.NotADocument},
		"plain text, for a feed":    {answer: web.Text("pears"), request: Request{Expect: filters.Feed}, reason: filters.NotAFeed},
	} {
		t.Run(name, func(t *testing.T) {
			c.request.URL = web.New(t, web.Routes{"/": c.answer}).At("/")
			if o := work(t, visitOf(c.request))[0]; o.Kind != c.kind || o.Reason != c.reason {
				t.Errorf("got %q, %q (%s); want %q, %q", o.Kind, o.Reason, o.Detail, c.kind, c.reason)
			}
		})
	}
}

func TestAVisitIsOneRequest(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	site := web.New(t, web.Routes{"/old": web.With("Set-Cookie", "a=b", web.Redirect(301, "new#top")), "/dies": hangUp})
	// The second visit reuses the connection, which is when net/http would send it again.
	outcomes := work(t, visitOf(Request{URL: site.At("/old")}), visitOf(Request{URL: site.At("/dies")}))
	if o := outcomes[0]; o.Location != site.At("/new") || len(o.Cookies) != 1 || o.Header.Get("Set-Cookie") != "" {
		t.Errorf("the redirect gave %+v", o)
	}
	if o := outcomes[1]; o.Reason != filters.Network || !o.Failed() {
		t.Errorf("the closed connection gave %+v", o)
	}
	if got := strings.Join(site.Paths(), " "); got != "/old /dies" {
		t.Errorf("requests: %s", got)
	}
}

func TestARequestCarriesWhatItsVisitSays(t *testing.T) {
	site := web.New(t, web.Routes{"/": web.Page()})
	visit := visitOf(Request{URL: site.At("/"), ETag: `"1"`, Cookie: "b=2", Login: "user:secret"})
	visit.Header = http.Header{"Cookie": {"a=1"}}
	work(t, visit)
	got := site.Hits()[0].Header
	for name, want := range map[string]string{
		"User-Agent": "test/1", "If-None-Match": `"1"`, "Cookie": "a=1; b=2", "Authorization": "Basic dXNlcjpzZWNyZXQ=",
	} {
		if got.Get(name) != want {
			t.Errorf("%s: got %q, want %q", name, got.Get(name), want)
		}
	}
}

func TestAGuardedVisitDoesNotReuseAPrivateConnection(t *testing.T) {
	site := web.New(t, web.Routes{"/": web.Page()})
	guarded := visitOf(Request{URL: site.At("/")})
	guarded.AllowPrivate = false
	if o := work(t, visitOf(guarded.Request), guarded)[1]; o.Reason != filters.PrivateAddress || len(site.Hits()) != 1 {
		t.Errorf("got %q after %d requests", o.Reason, len(site.Hits()))
	}
}

func TestALapsedLeaseMakesNoRequest(t *testing.T) {
	site := web.New(t, web.Routes{"/": web.Page()})
	visit := visitOf(Request{URL: site.At("/")})
	visit.Deadline = time.Now()
	if o := work(t, visit)[0]; !o.Lost || len(site.Hits()) > 0 {
		t.Errorf("lost %v, after %d requests", o.Lost, len(site.Hits()))
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	site := web.New(t, web.Routes{"/": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }})
	visit := visitOf(Request{URL: site.At("/")})
	visit.Settings.Timeout = 20 * time.Millisecond
	if o := work(t, visit)[0]; o.Reason != filters.Timeout || o.Lost {
		t.Errorf("got %+v", o)
	}
}

func TestAnUnchangedFeedIsNotParsedAgain(t *testing.T) {
	request := Request{URL: web.New(t, web.Routes{"/": web.Feed(web.Post("a"))}).At("/")}
	request.Digest = work(t, visitOf(request))[0].Digest
	if o := work(t, visitOf(request))[0]; !o.Unchanged || o.Feed != nil {
		t.Errorf("got %+v", o)
	}
}

func TestAPrefixIsCutAndNotRefused(t *testing.T) {
	site := web.New(t, web.Routes{"/": web.Text("User-agent: *")})
	if o := work(t, visitOf(Request{URL: site.At("/"), Purpose: AsPrefix, MaxBody: 4}))[0]; string(o.Bytes) != "User" || o.Reason != "" {
		t.Errorf("got %q, %q", o.Bytes, o.Reason)
	}
}
