package console

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestParseDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{"0": 0, "50ms": 50 * time.Millisecond, "1.5s": 1500 * time.Millisecond, "1d12h": 36 * time.Hour, "2 w": 14 * day} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%q: got %s, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "-1s", "s", "1y", "1..2s", "99999999w"} {
		if got, err := ParseDuration(text); err == nil {
			t.Errorf("%q: got %s", text, got)
		}
	}
}

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{"100": 100, "1.5KiB": 1536, "32 MiB": 32 << 20, "1gib": 1 << 30, "": 0, "0": 0, "MiB": 0, "1PiB": 0, "1KiB2": 0} {
		if got, err := ParseSize(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestFormats(t *testing.T) {
	for got, want := range map[string]string{
		Number(-1234567):        "-1,234,567",
		Count(1, "page"):        "1 page",
		Size(5 << 29):           "2.5 GiB",
		Span(90 * time.Minute):  "1h30m",
		Quote("http://a/?b='c"): `'http://a/?b='\''c'`,
		Line("a\x1b[0m\nb\x9b"): "a[0m b\ufffd",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestATableAlignsWideCharactersAndStreams(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, "NAME", "N")
	for range measuredRows {
		if err := table.Row("订阅源", "1"); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.HasPrefix(out.String(), "NAME    N\n订阅源  1\n") {
		t.Errorf("before Flush, the table starts %.40q", out.String())
	}
}

func TestATableFitsItsWidthAndCutsNothing(t *testing.T) {
	var out strings.Builder
	table := NewTable(&out, "N", "URL", "STATE", "DETAIL")
	table.Width = 41
	for _, row := range [][]string{
		{"1", "https://example.org/a/long/path/to/a/page.html", "page", "-"},
		{"2", "https://example.org/", "failed", "no complete answer within ten seconds"},
	} {
		if err := table.Row(row...); err != nil {
			t.Fatal(err)
		}
	}
	want := `N  STATE   DETAIL
1  page    -
  URL: https://example.org/a/long/path/to
       /a/page.html
2  failed  no complete answer within ten
           seconds
  URL: https://example.org/
`
	if err := table.Flush(); err != nil || out.String() != want {
		t.Errorf("got %v:\n%swant:\n%s", err, &out, want)
	}
}

func TestProgressIsAnOccasionalLineWithoutATerminal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var stderr strings.Builder
		stop := New(t.Context(), nil, &stderr, func(string) string { return "" }).Progress(func() []string { return []string{"one", "two"} })
		time.Sleep(2*plainEvery + time.Second)
		if stop(); stderr.String() != "one; two\none; two\n" {
			t.Errorf("got %q", stderr.String())
		}
	})
}
