package upload

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/upload/uploadtest"
)

func TestOpenNamesWhatIsWrong(t *testing.T) {
	const github, aws = "GITHUB_TOKEN=hush ", "AWS_ACCESS_KEY_ID=id AWS_SECRET_ACCESS_KEY=hush "
	for _, test := range []struct{ dest, env, want string }{
		{"", "", "empty"},
		{"ftp://a.test/x", "", "unknown kind"},
		{"github://owner", github, "OWNER/REPO/PATH"},
		{"github://owner/repo/x", "", "GITHUB_TOKEN"},
		{"github://owner/repo/../x", github, "dot part"},
		{"github://hush@owner/repo/x", github, "login"},
		{"github://owner/repo/x", github + "GITHUB_API_URL=http://a.test", "https"},
		{"s3:///x", aws, "BUCKET/KEY"},
		{"s3://bucket/x", "", "AWS_ACCESS_KEY_ID"},
		{"s3://bucket/x", aws + "AWS_ENDPOINT_URL=https://me:hush@a.test", "AWS_ENDPOINT_URL"},
		{"https://a.test/x", "", "TENCENT_CLOUD_SECRET_ID"},
		{"https://a.test/x?q-signature=hush", "", "query"},
	} {
		_, err := Open(test.dest, func(name string) string {
			_, rest, _ := strings.Cut(test.env, name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return value
		})
		if err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%q: got %v, want %q", test.dest, err, test.want)
		}
	}
}

// atFirstPut lets step take the place of the first PUT request.
func (f *fixture) atFirstPut(step uploadtest.Interceptor) {
	var done atomic.Bool
	f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPut && !done.Swap(true) {
			step(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func TestGitHubConflicts(t *testing.T) {
	f := newFixture(t, uploadtest.GitHub)
	rival := func(key, content string) {
		f.atFirstPut(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			f.SetFile(key, []byte(content))
			next.ServeHTTP(w, r)
		})
	}
	for _, content := range []string{"created meanwhile", "changed meanwhile"} {
		rival("out", "theirs")
		f.write("out", content, true)
		f.holds("out", content)
	}
	rival("log", "theirs\n")
	f.must(f.at("log").Append(t.Context(), []byte("ours\n")))
	f.holds("log", "theirs\nours\n")
}

func TestGitHubCommitsOnceWhenAnAnswerIsLost(t *testing.T) {
	f := newFixture(t, uploadtest.GitHub)
	lose := func(_ http.ResponseWriter, r *http.Request, next http.Handler) {
		next.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	f.atFirstPut(lose)
	f.write("log", "one\n", true)
	f.atFirstPut(lose)
	f.must(f.at("log").Append(t.Context(), []byte("two\n")))
	if f.holds("log", "one\ntwo\n"); f.Puts() != 2 {
		t.Errorf("%d commits", f.Puts())
	}
}

func TestGitHubRateLimits(t *testing.T) {
	now := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC) // The server's clock is not ours.
	spent := func(reset time.Duration) []string {
		return []string{"Date", now.Format(http.TimeFormat), "X-Ratelimit-Remaining", "0", "X-Ratelimit-Reset", strconv.FormatInt(now.Add(reset).Unix(), 10)}
	}
	for _, test := range []struct {
		status  int
		headers []string
		want    time.Duration
	}{
		{http.StatusForbidden, []string{"Retry-After", "30"}, 30 * time.Second},
		{http.StatusForbidden, spent(90 * time.Second), 91 * time.Second},
		{http.StatusTooManyRequests, nil, time.Minute},
	} {
		f := newFixture(t, uploadtest.GitHub)
		f.Refuse(http.MethodGet, 1, test.status, test.headers...)
		if f.write("out", "x", true); !slices.Equal(f.waits, []time.Duration{test.want}) {
			t.Errorf("%d %q: waited %v", test.status, test.headers, f.waits)
		}
	}
	f := newFixture(t, uploadtest.GitHub)
	f.Refuse(http.MethodGet, 1, http.StatusForbidden, spent(time.Hour)...)
	_, err := f.at("out").Write(t.Context(), text("x"))
	f.fails(err, "try again in 1h0m1s")
}

func TestGitHubCommitsAreSpaced(t *testing.T) {
	f := newFixture(t, uploadtest.GitHub)
	f.root.store.(*gitHub).lastChange = time.Now().Add(time.Hour) // however slow this test runs
	if f.write("out", "x", true); len(f.waits) != 1 {
		t.Errorf("waited %v", f.waits)
	}
}

func TestGitHubRefusals(t *testing.T) {
	f := newFixture(t, uploadtest.GitHub)
	f.fails(f.root.store.(*gitHub).put(t.Context(), "big", io.NewSectionReader(nil, 0, gitHubMaxFile+1), ""), "over 100 MiB")
	f.open("github://owner/other")
	_, err := f.at("out").Write(t.Context(), text("x"))
	f.fails(err, "check the repository's name")
}

func TestAFailedLargeWriteToGitHubNamesItsSize(t *testing.T) {
	f := newFixture(t, uploadtest.GitHub)
	f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPut {
			next.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(http.StatusUnprocessableEntity)
	})
	_, err := f.at("big").Write(t.Context(), text(strings.Repeat("x", 38e6)))
	f.fails(err, "the file's size, 38 MB")
	if _, err := f.at("small").Write(t.Context(), text("x")); err == nil || strings.Contains(err.Error(), "size") {
		t.Errorf("got %v", err)
	}
}

func TestCOSSendsDamagedContentAgain(t *testing.T) {
	f := newFixture(t, uploadtest.COS)
	f.atFirstPut(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		damaged := r.Clone(r.Context())
		damaged.Body = io.NopCloser(strings.NewReader("bad"))
		next.ServeHTTP(w, damaged)
	})
	f.write("out", "new", true)
	f.holds("out", "new")
}

func TestCOSAbandonsItsParts(t *testing.T) {
	f := newFixture(t, uploadtest.COS)
	var aborted atomic.Bool
	f.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.URL.Query().Get("partNumber") == "2" {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		aborted.Store(r.Method == http.MethodDelete)
		next.ServeHTTP(w, r)
	})
	if _, err := f.at("out").Write(t.Context(), text(noise(cosPartSize+1))); err == nil || !aborted.Load() {
		t.Errorf("got %v, aborted %v", err, aborted.Load())
	}
}

func TestASilentServerIsGivenUpOn(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	resp, err := (&http.Client{Transport: newTransport(50 * time.Millisecond)}).Get(server.URL)
	if err == nil {
		resp.Body.Close()
	}
	if !isTemporary(err) {
		t.Errorf("got %v", err)
	}
}

func TestAWaitEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := sleep(ctx, time.Hour); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
