package textdiff

import (
	"fmt"
	"strings"
	"time"
)

// contextLines is how many unchanged paragraphs are shown on each side of a change.
const contextLines = 3

// Unified returns a unified diff with one line for each paragraph, or "" if
// the texts are [Equal]. The labels name the two versions.
func Unified(beforeLabel, afterLabel, before, after string) string {
	old, now := paragraphs(before), paragraphs(after)
	changes := match(old, now, time.Now().Add(maxTime))
	if len(changes) == 0 {
		return ""
	}
	var out strings.Builder
	write := func(mark string, lines []string) {
		for _, line := range lines {
			out.WriteString(mark + line)
		}
	}
	fmt.Fprintf(&out, "--- %s\n+++ %s\n", beforeLabel, afterLabel)
	for len(changes) > 0 {
		n := 1
		for n < len(changes) && changes[n].from-changes[n-1].to <= 2*contextLines {
			n++
		}
		first, last := changes[0], changes[n-1]
		lead, trail := min(first.from, contextLines), min(len(old)-last.to, contextLines)
		fmt.Fprintf(&out, "@@ -%s +%s @@\n", lineRange(first.from-lead, last.to+trail), lineRange(first.newFrom-lead, last.newTo+trail))
		at := first.from - lead
		for _, c := range changes[:n] {
			write(" ", old[at:c.from])
			write("-", old[c.from:c.to])
			write("+", now[c.newFrom:c.newTo])
			at = c.to
		}
		write(" ", old[at:at+trail])
		changes = changes[n:]
	}
	return out.String()
}

// lineRange writes a hunk's range as POSIX diff does.
func lineRange(from, to int) string {
	switch to - from {
	case 0:
		return fmt.Sprintf("%d,0", from)
	case 1:
		return fmt.Sprint(from + 1)
	}
	return fmt.Sprintf("%d,%d", from+1, to-from)
}
