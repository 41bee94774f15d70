package run

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/tiptoe/tiptoe/crawler/internal/frontier"
	"github.com/tiptoe/tiptoe/crawler/internal/writer"
	"github.com/tiptoe/tiptoe/storage"
)

// Memory collects what changes with every request, and writes it once in each
// commit: hosts, robots.txt files, traffic and run logs. It implements [frontier.Memory].
type Memory struct {
	db     *storage.DB
	writer *writer.Writer
	fail   func(error)

	mu sync.Mutex
	// unsaved holds the records to write, and committing those of the latest commit, which may be under way.
	unsaved, committing records
	traffic             storage.Traffic

	// logs holds those that have changed. Only the writer's goroutine uses it.
	logs map[*Log]bool
}

type records struct {
	hosts  map[string]storage.Host
	robots map[string]storage.Robots
}

func newRecords() records { return records{map[string]storage.Host{}, map[string]storage.Robots{}} }

// NewMemory starts the writer of a database, and returns it with its Memory. It
// calls fail if a record cannot be read or written.
func NewMemory(db *storage.DB, fail func(error)) (*Memory, *writer.Writer) {
	m := &Memory{db: db, fail: fail, unsaved: newRecords(), logs: map[*Log]bool{}}
	m.writer = writer.Start(db, m.write, fail)
	return m, m.writer
}

// Host returns a stored host.
func (m *Memory) Host(name string) (storage.Host, bool) {
	m.mu.Lock()
	host, ok := m.unsaved.hosts[name]
	if !ok {
		host, ok = m.committing.hosts[name]
	}
	m.mu.Unlock()
	if ok {
		return host, true
	}
	host, err := m.db.Host(name)
	return host, m.found(err)
}

// Robots returns an origin's stored robots.txt.
func (m *Memory) Robots(origin string) (storage.Robots, bool) {
	m.mu.Lock()
	robots, ok := m.unsaved.robots[origin]
	if !ok {
		robots, ok = m.committing.robots[origin]
	}
	m.mu.Unlock()
	if ok {
		return robots, true
	}
	robots, err := m.db.Robots(origin)
	return robots, m.found(err)
}

// found stops the crawler if a record cannot be read, since it may have held a pause.
func (m *Memory) found(err error) bool {
	if err != nil && !errors.Is(err, storage.ErrNotFound) {
		m.fail(err)
	}
	return err == nil
}

// SaveHost stores a host with the next commit, and counts a request.
func (m *Memory) SaveHost(host storage.Host, failed bool) {
	m.mu.Lock()
	m.unsaved.hosts[host.Name] = host
	if !strings.HasPrefix(host.Name, frontier.DomainPrefix) {
		m.traffic.Requests++
	}
	if failed {
		m.traffic.Failures++
	}
	m.mu.Unlock()
	m.writer.Nudge()
}

// SaveRobots stores a robots.txt with the next commit.
func (m *Memory) SaveRobots(robots storage.Robots) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unsaved.robots[robots.Origin] = robots
}

// AwaitRoom waits for a commit if the robots.txt files that need one are large together.
func (m *Memory) AwaitRoom() {
	const most = 4 << 20
	size := 0
	m.mu.Lock()
	for _, file := range m.unsaved.robots {
		size += len(file.Body)
	}
	m.mu.Unlock()
	if size > most {
		_ = m.writer.Flush(context.Background()) // It ends when the writer does, which reports its own failure.
	}
}

func (m *Memory) write(tx *storage.Tx) {
	m.mu.Lock()
	saved, traffic := m.unsaved, m.traffic
	m.unsaved, m.committing, m.traffic = newRecords(), saved, storage.Traffic{}
	m.mu.Unlock()

	for _, host := range saved.hosts {
		tx.PutHost(host)
	}
	for _, file := range saved.robots {
		tx.PutRobots(file)
	}
	if traffic.Requests > 0 {
		traffic.At = time.Now()
		tx.AddTraffic(traffic)
	}
	for r := range m.logs {
		tx.PutRun(r.Run)
	}
	clear(m.logs)
}
