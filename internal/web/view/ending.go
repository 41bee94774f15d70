package view

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// A browser that was sent a live page this lately is taken to be following the crawl.
	followerSilence = 5 * time.Second
	// After the end, followers get at least shortestLinger, and longestLinger if none has asked by then.
	shortestLinger = 1500 * time.Millisecond
	longestLinger  = 6 * time.Second
)

// crawlState is how far the crawl of `crawl --listen` is, and who has seen that.
type crawlState struct {
	ended, endShown atomic.Bool
	lastLivePage    atomic.Pointer[time.Time]
}

func (c *crawlState) noteShown(f *Frame) {
	if f.Ended {
		c.endShown.Store(true)
	} else if f.Crawling && f.Refresh > 0 {
		c.lastLivePage.Store(new(time.Now()))
	}
}

// EndCrawl makes pages show that the crawl has ended, and waits for the browsers that follow it to see so.
func (v *View) EndCrawl(ctx context.Context) {
	v.crawl.ended.Store(true)
	if last := v.crawl.lastLivePage.Load(); last == nil || time.Since(*last) > followerSilence {
		return
	}
	for waited := time.Duration(0); waited < longestLinger; waited += shortestLinger {
		select {
		case <-ctx.Done():
			return
		case <-time.After(shortestLinger):
		}
		if v.crawl.endShown.Load() {
			return
		}
	}
}
