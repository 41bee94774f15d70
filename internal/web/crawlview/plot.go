package crawlview

import (
	"cmp"
	"iter"
	"time"

	"github.com/tiptoe/tiptoe/internal/web/view"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A plot has up to maxBars bars, and room for at least minBars.
	minBars = 30
	maxBars = 100
)

// A plot is a bar chart of requests over time, in a box one unit wide for each bar and 100 high.
type plot struct {
	Bars  []bar
	Width int
	// Step is the time that a bar covers, and Top the count at the top of the box.
	Step             string
	Top, Half        int64
	From, Middle, To string
	// Zone names the time zone of the labels.
	Zone               string
	Requests, Failures int64
}

type bar struct {
	X                  int
	At                 string
	Requests, Failures int64
	// These are heights, out of 100.
	Height, FailedHeight float64
}

// stepFor returns a round length of time that divides a span into few enough bars.
func stepFor(span time.Duration) time.Duration {
	const s, m, h = time.Second, time.Minute, time.Hour
	for _, step := range []time.Duration{s, 2 * s, 5 * s, 10 * s, 15 * s, 30 * s, m, 2 * m, 5 * m, 15 * m, 30 * m, h, 2 * h, 6 * h, 12 * h} {
		if span/step < maxBars-1 {
			return step
		}
	}
	return (span/view.Day/(maxBars-2) + 1) * view.Day
}

// roundUp returns a round, even number that is not below n.
func roundUp(n int64) int64 {
	for scale := int64(1); ; scale *= 10 {
		for _, first := range []int64{2, 4, 6, 8, 10} {
			if first*scale >= n {
				return first * scale
			}
		}
	}
}

func plotTraffic(traffic iter.Seq2[storage.Traffic, error], from, to time.Time) (plot, error) {
	step := stepFor(to.Sub(from))
	from = from.Truncate(step)
	bars := make([]bar, max(int(to.Sub(from)/step)+1, minBars))
	units := map[time.Duration]string{time.Second: "second", time.Minute: "minute", time.Hour: "hour", view.Day: "day"}
	p := plot{Width: len(bars), Step: cmp.Or(units[step], view.Roughly(step))}
	for second, err := range traffic {
		if err != nil {
			return p, err
		}
		at := int(second.At.Sub(from) / step)
		if at >= len(bars) {
			break
		}
		if at >= 0 {
			bars[at].Requests += second.Requests
			bars[at].Failures += second.Failures
			p.Top = max(p.Top, bars[at].Requests)
		}
	}
	layout := "Mon 15:04"
	if step < time.Minute {
		layout = time.TimeOnly
	} else if step > time.Hour {
		layout = "2 Jan 15:04"
	}
	label := func(at int) string { return from.Add(time.Duration(at) * step).Local().Format(layout) }
	p.From, p.Middle, p.To = label(0), label(len(bars)/2), label(len(bars))
	p.Zone = to.Local().Format("MST")
	if _, offset := to.Local().Zone(); offset != 0 {
		p.Zone = to.Local().Format("UTC-07:00")
	}
	p.Top = roundUp(p.Top)
	p.Half = p.Top / 2
	for at, b := range bars {
		if b.Requests > 0 {
			b.X, b.At, b.Height, b.FailedHeight = at, label(at), share(b.Requests, p.Top), share(b.Failures, p.Top)
			p.Bars, p.Requests, p.Failures = append(p.Bars, b), p.Requests+b.Requests, p.Failures+b.Failures
		}
	}
	return p, nil
}

// share returns a part of a whole out of 100, and enough to be seen if it is anything at all.
func share(part, whole int64) float64 {
	if part <= 0 {
		return 0
	}
	return max(float64(1000*part/whole)/10, 0.8)
}
