package fetch

import (
	"bufio"
	"context"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// A body up to this size never waits for memory, and its buffer is reused.
	smallBody = 2 << 20
	// Larger bodies share this much, each counted at the most that it may grow to.
	largeBodies = 100 << 20
	firstBuffer = 32 << 10
)

// memory bounds the bytes of bodies in flight.
type memory struct {
	large   *semaphore.Weighted
	buffers sync.Pool
}

func newMemory() *memory { return &memory{large: semaphore.NewWeighted(largeBodies)} }

// A buffer holds one body while it is read and parsed.
type buffer struct {
	data   []byte
	peeker *bufio.Reader
	clock  clock
	// waited is the time spent waiting for memory, which is not the host's doing.
	waited time.Duration

	memory   *memory
	reserved int64
	ended    bool
}

func (m *memory) newBuffer() *buffer {
	if b, ok := m.buffers.Get().(*buffer); ok {
		return b
	}
	return &buffer{memory: m, peeker: bufio.NewReaderSize(nil, peekSize)}
}

func (b *buffer) release() {
	if b.reserved > 0 {
		b.memory.large.Release(b.reserved)
		b.data = nil
	}
	b.peeker.Reset(nil)
	*b = buffer{memory: b.memory, peeker: b.peeker, data: b.data[:0]}
	b.memory.buffers.Put(b)
}

// fill reads until the source ends or the buffer holds limit bytes.
func (b *buffer) fill(ctx context.Context, source io.Reader, limit int64) error {
	for !b.ended && int64(len(b.data)) < limit {
		if len(b.data) == cap(b.data) {
			if err := b.grow(ctx, limit); err != nil {
				return err
			}
		}
		n, err := source.Read(b.data[len(b.data):min(int64(cap(b.data)), limit)])
		b.data = b.data[:len(b.data)+n]
		if b.ended = err == io.EOF; err != nil && !b.ended {
			return err
		}
	}
	return nil
}

func (b *buffer) grow(ctx context.Context, limit int64) error {
	size := max(4*int64(cap(b.data)), firstBuffer)
	if size > smallBody && b.reserved == 0 {
		share, since := min(limit, largeBodies), time.Now()
		b.clock.stop()
		if err := b.memory.large.Acquire(ctx, share); err != nil {
			return err
		}
		b.reserved, b.waited = share, time.Since(since)
		b.clock.extend(b.waited)
	}
	if size > smallBody && 2*size > limit {
		size = limit
	}
	b.data = append(make([]byte, 0, size), b.data...)
	return nil
}

// A clock is a request's timeout, which can be stopped while the wait is ours.
type clock struct {
	timer *time.Timer
	ends  time.Time
}

func startClock(timeout time.Duration, expire func()) clock {
	return clock{time.AfterFunc(timeout, expire), time.Now().Add(timeout)}
}

func (c *clock) stop() { c.timer.Stop() }

// extend starts the clock again, with more time on it.
func (c *clock) extend(by time.Duration) {
	c.ends = c.ends.Add(by)
	c.timer.Reset(time.Until(c.ends))
}
