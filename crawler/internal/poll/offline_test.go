package poll

import (
	"fmt"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/storage"
)

func TestWhenTheMachineIsTakenToBeOffline(t *testing.T) {
	now := time.Now()
	working, dead := storage.Feed{LastSuccess: now}, storage.Feed{LastSuccess: now, Polling: storage.Polling{Failures: 4}}
	longAgo := storage.Feed{LastSuccess: now, Polling: storage.Polling{OfflineSince: now.Add(-maxOffline)}}
	type poll struct {
		feed                storage.Feed
		unreached, answered int
	}
	for name, c := range map[string]struct {
		polls []poll
		want  bool
	}{
		"all at once":                 {[]poll{{working, 3, 0}}, true},
		"one at a time":               {[]poll{{working, 1, 0}, {working, 1, 0}, {working, 1, 0}}, true},
		"all but a local feed":        {[]poll{{working, 20, 1}}, true},
		"a large import":              {[]poll{{storage.Feed{}, 10, 0}}, true},
		"a few mistyped names":        {[]poll{{storage.Feed{}, 3, 0}}, false},
		"some among many that answer": {[]poll{{working, 20, 100}}, false},
		"with an answer between them": {[]poll{{working, 2, 0}, {working, 0, 1}, {working, 1, 0}}, false},
		"hosts that were failing":     {[]poll{{dead, 20, 0}}, false},
		"hosts that never came back":  {[]poll{{longAgo, 3, 0}}, false},
	} {
		var watch networkWatch
		offline := false
		for i, p := range c.polls {
			var failures []heldFailure
			for n := range p.unreached {
				p.feed.URL = fmt.Sprintf("http://%d-%d.test/", i, n)
				failures = append(failures, heldFailure{feed: p.feed})
			}
			offline = watch.judge(failures, p.answered, now)
		}
		if offline != c.want {
			t.Errorf("%s: offline is %v", name, offline)
		}
	}
}
