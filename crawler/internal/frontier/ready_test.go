package frontier

import (
	"testing"
	"time"
)

func TestNewHostsGoInTheOrderOfTheirArrival(t *testing.T) {
	var ready readyHosts
	hosts, now := make([]host, 9), time.Now()
	for i := range hosts {
		ready.push(&hosts[i], now)
	}
	for i := range hosts {
		if got := ready.pop(now); got != &hosts[i] {
			t.Errorf("host %d came in place %d", got.arrival, i+1)
		}
	}
}
