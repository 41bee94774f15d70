package render

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"
)

// watchMemory ends any page's process that grows past a limit, until ctx ends.
// The browser's own limit covers only the scripts' heap, and not their buffers
// or the document. It needs Linux's /proc.
func watchMemory(ctx context.Context, limit int64) {
	if runtime.GOOS != "linux" {
		return
	}
	browser := chromedp.FromContext(ctx).Browser
	ticker := time.NewTicker(250 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
		listed, _ := cdp.Call(ctx, browser, systeminfo.GetProcessInfo, cdp.Empty{}) // It is asked again at the next tick.
		for _, info := range listed.ProcessInfo {
			pid := int(info.ID)
			// A browser in a container reports ids that are not this system's.
			if info.Type != "renderer" || status(pid, "RssAnon")<<10 <= limit || !descendsFrom(pid, browser.Process().Pid) {
				continue
			}
			if process, err := os.FindProcess(pid); err == nil {
				_ = process.Kill() // It may have gone already.
				_ = process.Release()
			}
		}
	}
}

func descendsFrom(pid, ancestor int) bool {
	for pid > 1 && pid != ancestor {
		pid = int(status(pid, "PPid"))
	}
	return pid == ancestor
}

// status returns a number from a process's status file, or 0.
func status(pid int, field string) (value int64) {
	text, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(text), "\n"+field+":")
	_, _ = fmt.Sscan(rest, &value)
	return value
}
