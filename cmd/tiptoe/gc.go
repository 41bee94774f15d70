package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// paceCollector sets the garbage collector's pace anew after each cycle. No one
// setting suits both ends: the default collects a small heap too often, and lets
// a burst of huge bodies take twice the memory that it needs.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(gcPercent(live[0].Value.Uint64() + live[1].Value.Uint64())) // The percentage applies to both.
	runtime.AddCleanup(new([64]byte), func(struct{}) { paceCollector() }, struct{}{})
}

// gcPercent leaves room for 64 MiB of garbage, within a quarter and twice the live heap.
func gcPercent(live uint64) int {
	const room = 64 << 20
	return int(min(max(100*room/max(live, 1), 25), 200))
}
