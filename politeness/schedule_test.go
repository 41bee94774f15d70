package politeness

import (
	"net/http"
	"testing"
	"time"
)

func TestFreshnessIsWhatIsLeftOfALifetime(t *testing.T) {
	for fields, want := range map[[2]string]time.Duration{
		{"max-age=600", "500"}:                    100 * time.Second,
		{"max-age=600", "900"}:                    0,
		{"max-age=600", "soon"}:                   600 * time.Second,
		{"max-age=31536000", "864000"}:            MaxHint,
		{"max-age=600, No-Cache", ""}:             0,
		{"no-store, max-age=600", ""}:             0,
		{`no-cache="Set-Cookie", max-age=60`, ""}: time.Minute,
	} {
		if got, _ := FreshFor(http.Header{"Cache-Control": {fields[0]}, "Age": {fields[1]}}, time.Now()); got != want {
			t.Errorf("%q: got %v, want %v", fields, got, want)
		}
	}
}

func TestALastModifiedInTheFutureIsDropped(t *testing.T) {
	now := time.Date(2026, 7, 6, 9, 0, 0, 0, time.UTC)
	for ahead, kept := range map[time.Duration]bool{-time.Hour: true, time.Second: true, time.Hour: false} {
		header := http.Header{"Last-Modified": {now.Add(ahead).Format(http.TimeFormat)}}
		if got := LastModified(header, now); (got != "") != kept {
			t.Errorf("%v ahead: got %q", ahead, got)
		}
	}
}

func TestSkippedHoursAndDays(t *testing.T) {
	friday := time.Date(2026, 7, 10, 23, 30, 0, 0, time.UTC)
	var skip SkipTimes
	for _, value := range []string{"23", "24", "saturday", "Sunday", "99", "Funday"} {
		skip.Add(value)
	}
	monday := time.Date(2026, 7, 13, 1, 0, 0, 0, time.UTC)
	for from, want := range map[time.Time]time.Time{friday: monday, friday.Add(-time.Hour): friday.Add(-time.Hour)} {
		if got := skip.Next(from); !got.Equal(want) {
			t.Errorf("from %v: got %v, want %v", from, got, want)
		}
	}
	if got := (SkipTimes{Days: 0x7f}).Next(friday); !got.Equal(friday) {
		t.Errorf("with every day skipped: got %v", got)
	}
}
