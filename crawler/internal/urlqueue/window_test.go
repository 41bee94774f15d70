package urlqueue

import "testing"

func TestFailingHostsLeaveRoomForAHealthyOne(t *testing.T) {
	var q Queue
	for range 20 {
		failing := &Host{window: window{budget: &budget{ctx: t.Context()}, failures: 3}}
		for room, _ := q.room(failing); room > 0; room, _ = q.room(failing) {
			q.count(failing, Active, room)
		}
	}
	if room, _ := q.room(&Host{window: window{budget: &budget{ctx: t.Context()}}}); room != maxWindow || q.counts[Active] < widestWindow {
		t.Errorf("room for %d, beside %d active URLs", room, q.counts[Active])
	}
}
