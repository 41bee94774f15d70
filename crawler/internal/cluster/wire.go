// Package cluster carries the lease/report seam over a NATS broker. It holds no
// rule of politeness: those stay in the coordinator's frontier.
//
// A visit takes three steps. The [Coordinator] puts an offer in a JetStream work
// queue that every crawl shares. A [Worker] with a free slot takes the offer and
// claims the visit, which is only then given its deadline. The worker sends the
// outcome back in parts, and repeats each until the coordinator has it.
//
// So the broker stores nothing but offers, which may be lost at no cost, and it
// never redelivers. Only the coordinator reissues a visit, once the deadline has
// passed on every clock that it would accept. While the queue is out of order,
// workers listen for the offers directly.
package cluster

import (
	"encoding/hex"
	"math"
	"time"

	"github.com/fxamacker/cbor/v2"

	"github.com/tiptoe/tiptoe/crawler/internal/fetch"
)

const (
	streamName = "TIPTOE"

	// These two are the same in every version, so that versions can tell each other apart.
	beatSubject     = "tiptoe.beat"
	rollCallSubject = "tiptoe.roll-call"

	offerPrefix = "tiptoe.offer."
)

// versionToken makes a version fit for a subject or a consumer's name.
func versionToken(version string) string { return "v" + hex.EncodeToString([]byte(version)) }

func offerSubject(version string) string     { return offerPrefix + versionToken(version) }
func claimSubject(coordinator string) string { return "tiptoe.claim." + coordinator }
func partSubject(coordinator string) string  { return "tiptoe.outcome." + coordinator }
func adviceSubject(worker string) string     { return "tiptoe.advice." + worker }

// timing holds the periods on which coordinators and workers agree.
type timing struct {
	// skew is how far a worker's clock may be from its coordinator's.
	skew time.Duration
	// slack is what a lease allows beyond the request's timeout, for the grant's journey.
	slack time.Duration
	// beat is the time between a worker's beats, and silence how long it may go unheard.
	beat, silence time.Duration
	// offerLife is how long an offer stands before it is made afresh.
	offerLife time.Duration
	// tick is how often a coordinator looks over its workers and leases.
	tick time.Duration
	// setup is how long the broker may take to accept a connection, or to make the stream.
	setup time.Duration
}

func usualTiming() timing {
	return timing{
		skew: time.Second, slack: 2 * time.Second,
		beat: time.Second, silence: 5 * time.Second,
		offerLife: 2 * time.Second, tick: 250 * time.Millisecond, setup: 5 * time.Second,
	}
}

// A beat is a worker's sign of life, which every coordinator hears. Later
// versions may add fields to it, but must keep these.
type beat struct {
	ID, Name, Version string
	Clock             time.Time
	Concurrency       int
	// Tickets names the visits that the worker holds.
	Tickets []uint64
	Leaving bool
}

// An offer says that a visit awaits a worker, and nothing about the visit.
type offer struct {
	Coordinator string
	Fence       uint64
}

// A claim asks a coordinator for a visit that it has offered.
type claim struct {
	Fence  uint64
	Worker string
	// Ticket is the worker's own number for the visit.
	Ticket uint64
	Clock  time.Time
}

// A grant answers a claim. It has no Visit if the offer was withdrawn, or if the worker is Refused.
type grant struct {
	Visit   *fetch.Visit
	Refused bool
}

// A part is a piece of an encoded outcome, small enough for the broker.
type part struct {
	Fence        uint64
	Offset, Size int
	Data         []byte
}

// A receipt answers a part.
type receipt struct {
	// Next is the offset that the coordinator wants. It stays where it was if
	// there is no room for the outcome yet.
	Next int
	// Ended says that the lease is over: the outcome is whole, or too late.
	Ended bool
}

// maxOutcome bounds a visit's encoded outcome, which outgrows its body when
// many short links resolve against a long base.
func maxOutcome(visit *fetch.Visit) int {
	return int(min(8*max(visit.MaxBody, visit.Settings.MaxBody)+64<<20, math.MaxInt32))
}

type codec struct {
	cbor.EncMode
	cbor.DecMode
}

func newCodec() codec {
	// The options are constants, which the tests show to be valid. Times go
	// as they are stored: RFC 3339 could not carry a site's date in the year 10000.
	encoding, _ := cbor.EncOptions{Time: cbor.TimeUnixDynamic, Sort: cbor.SortNone}.EncMode()
	decoding, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
	return codec{encoding, decoding}
}
