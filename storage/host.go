package storage

import (
	"context"
	"iter"
	"time"
)

// A Host holds the delay and the pause of one host name, and how the host has answered.
type Host struct {
	Name     string `cbor:"1,keyasint,omitempty"`
	Requests int64  `cbor:"2,keyasint,omitempty"`
	Failures int64  `cbor:"3,keyasint,omitempty"`
	// CrawlDelay is the delay that the host's robots.txt asks for.
	CrawlDelay  time.Duration `cbor:"4,keyasint,omitempty"`
	PausedUntil time.Time     `cbor:"5,keyasint,omitzero"`
	// PauseCause says what brought the pause on.
	PauseCause string `cbor:"6,keyasint,omitempty"`
	// Pause is the length of the last pause after a burst of failures. It is
	// zero once the host has answered well again.
	Pause        time.Duration `cbor:"7,keyasint,omitempty"`
	LastResponse time.Time     `cbor:"8,keyasint,omitzero"`
	// Latency is a moving average of the time that the host takes to answer.
	Latency time.Duration `cbor:"9,keyasint,omitempty"`
}

// PutHost stores a host under its name.
func (tx *Tx) PutHost(host Host) { put(tx, hostBucket, []byte(host.Name), &host) }

// Host returns the host with this name.
func (db *DB) Host(name string) (Host, error) {
	return lookup(db, func(tx *Tx) (Host, bool) {
		host, ok := get[Host](tx, hostBucket, []byte(name))
		return host.plausibleAt(time.Now()), ok
	})
}

// Hosts yields every host that has been sent a request, by name.
func (db *DB) Hosts(ctx context.Context) iter.Seq2[Host, error] { return db.HostsAfter(ctx, "") }

// HostsAfter is like Hosts, but goes on after the host with this name.
func (db *DB) HostsAfter(ctx context.Context, name string) iter.Seq2[Host, error] {
	return scan(ctx, db, span{bucket: hostBucket, start: append([]byte(name), 0)}, func(tx *Tx, key, value []byte) (Host, step) {
		return unpack[Host](tx, hostBucket, key, value).plausibleAt(time.Now()), keep
	})
}

// Robots is an origin's robots.txt. The Body is empty if the origin has none.
type Robots struct {
	Origin    string    `cbor:"1,keyasint,omitempty"`
	Body      []byte    `cbor:"2,keyasint,omitempty"`
	FetchedAt time.Time `cbor:"3,keyasint,omitzero"`
}

// largeRobots is the size over which a robots.txt is stored compressed, since
// bbolt rewrites a value whenever it writes a neighbour.
const largeRobots = 8 << 10

// storedRobots has either the Body or its Zstd.
type storedRobots struct {
	Robots
	Zstd []byte `cbor:"4,keyasint,omitempty"`
}

// PutRobots stores a robots.txt under its origin.
func (tx *Tx) PutRobots(robots Robots) {
	stored := storedRobots{Robots: robots}
	if len(robots.Body) > largeRobots {
		stored.Body, stored.Zstd = nil, tx.db.compressor.Compress(robots.Body).Zstd
	}
	put(tx, robotsBucket, []byte(robots.Origin), &stored)
}

// Robots returns the stored robots.txt of an origin.
func (db *DB) Robots(origin string) (Robots, error) {
	return lookup(db, func(tx *Tx) (Robots, bool) {
		stored, ok := get[storedRobots](tx, robotsBucket, []byte(origin))
		if stored.Zstd != nil {
			decoder, err := db.decoder()
			if err == nil {
				stored.Body, err = decoder.DecodeAll(stored.Zstd, nil)
			}
			tx.fail(err)
		}
		return stored.Robots, ok
	})
}
