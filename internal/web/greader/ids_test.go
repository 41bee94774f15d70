package greader

import (
	"strconv"
	"testing"
	"time"
)

func TestTimesInEachUnit(t *testing.T) {
	want := time.Unix(1_780_000_000, 0)
	for text, unit := range map[string]time.Duration{"1780000000": time.Second, "1780000000.0": time.Second, "1780000000000": time.Millisecond, "1780000000000000": time.Microsecond} {
		start, _ := parseTime(text, false)
		if end, err := parseTime(text, true); err != nil || !start.Equal(want) || end.Sub(start) != unit-1 {
			t.Errorf("%s is from %v to %v, %v", text, start, end, err)
		}
	}
}

func FuzzParameters(f *testing.F) {
	f.Add("NaN", uint64(16))
	f.Add("user/1005/label/a", uint64(1)<<40)
	f.Fuzz(func(t *testing.T, text string, seq uint64) {
		if at, err := parseTime(text, true); err == nil && !at.IsZero() && at.Unix() < 0 {
			t.Errorf("%q is %v", text, at)
		}
		if id := streamID(text); streamID(id) != id {
			t.Errorf("%q becomes %q, and then %q", text, id, streamID(id))
		}
		seq %= 1e15 // A decimal of 16 digits would be read as hex.
		if seqs, err := parseItemIDs([]string{longItemID(seq), strconv.FormatUint(seq, 10)}); err != nil || seqs[0] != seq || seqs[1] != seq {
			t.Errorf("%d was read as %v, %v", seq, seqs, err)
		}
	})
}
