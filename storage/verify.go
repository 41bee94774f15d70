package storage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage/internal/boltcheck"
)

// maxProblems bounds the list of what Verify finds.
const maxProblems = 100

// A Verification is the result of Verify. The database is sound if there are no Problems.
type Verification struct {
	Records, Bodies int64
	Problems        []string
}

// Verify checks the file's structure, each record's checksum, each body's
// digest, the indexes and the totals.
func (db *DB) Verify(ctx context.Context) (Verification, error) {
	v := &verifier{ctx: ctx, totals: map[counter]int64{}, uses: map[[sha256.Size]byte]uint64{}}
	err := db.named(guarded(func() error { return db.checkStructure(v) }))
	if err == nil && len(v.Problems) == 0 {
		err = db.view(func(tx *Tx) error {
			v.tx = tx
			v.pages()
			v.derived(v.duplicates, v.graph)
			v.feeds()
			v.items()
			v.derived(v.itemIndexes)
			v.marks()
			v.rules()
			v.others()
			v.counters()
			return ctx.Err()
		})
	}
	if errors.Is(err, ErrDamaged) {
		v.Problems, err = append(v.Problems, errors.Unwrap(err).Error()), nil
	}
	return v.Verification, err
}

func (db *DB) checkStructure(v *verifier) error {
	// The check reads the list of free pages, so no commit may run beside it.
	tx, err := db.bolt.Begin(!db.bolt.IsReadOnly())
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It wrote nothing.
	if err := boltcheck.Pages(v.ctx, tx); errors.Is(err, boltcheck.ErrBadPage) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	} else if err != nil {
		return err
	}
	for problem := range tx.Check() {
		v.problem("structure: %v", problem)
	}
	return nil
}

type verifier struct {
	Verification
	ctx    context.Context
	tx     *Tx
	totals map[counter]int64
	uses   map[[sha256.Size]byte]uint64
	// addresses sums what the index by address should hold.
	addresses entrySum
}

func (v *verifier) problem(format string, args ...any) {
	if len(v.Problems) < maxProblems {
		v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
	}
}

// derived runs checks whose keys do not count as records, so that a file has as many after its migration as before.
func (v *verifier) derived(checks ...func()) {
	defer func(records int64) { v.Records = records }(v.Records)
	for _, check := range checks {
		check()
	}
}

// entries calls check on each key of a bucket. A damaged record costs only its own check.
func (v *verifier) entries(b bucket, check func(key, value []byte)) {
	for key, value := range v.tx.within(b, nil) {
		if v.ctx.Err() != nil {
			return
		}
		v.Records++
		if check(key, value); v.tx.err != nil {
			v.problem("%v", v.tx.err)
			v.tx.err = nil
		}
	}
}

func records[T any](v *verifier, b bucket, check func(key []byte, record T)) {
	v.entries(b, func(key, value []byte) {
		if record := unpack[T](v.tx, b, key, value); v.tx.err == nil && check != nil {
			check(key, record)
		}
	})
}

func (v *verifier) require(b bucket, key []byte, owner string) {
	if v.tx.bucket(b).Get(key) == nil {
		v.problem("%s has no entry in bucket %s", owner, b.name())
	}
}

func (v *verifier) pages() {
	var last URLID
	records(v, urlBucket, func(key []byte, u URL) {
		id := URLID(numberAt(key, 0))
		if id != last+1 && id.Place() != 1 {
			v.problem("the log has a gap before %s", u.URL)
		}
		if id.Place() == 1 {
			if log, _ := v.tx.logOf(filters.Host(u.URL)); log != id.Log() {
				v.problem("%s is not in its host's log", u.URL)
			}
		}
		v.addresses.add(addressIndexKey(id.Log(), HashAddress(u.URL)), placeValue(id))
		if _, stored := v.tx.page(id); u.State == StatePage && !stored {
			v.problem("%s is marked as a page, but none is stored", u.URL)
		}
		last = id
		v.totals[urlCounter(u.State, u.Reason)]++
	})
	owners := map[[sha256.Size]byte]URLID{}
	records(v, pageBucket, func(key []byte, page storedPage) {
		v.require(urlBucket, key, page.URL)
		v.require(pageChangeBucket, numberKey(page.Change), page.URL)
		if previous := page.History.Previous; previous.Exists() {
			v.uses[previous.SHA256]++
			owners[previous.SHA256] = URLID(numberAt(key, 0))
		}
		if page.Rendered() {
			v.uses[page.Served.SHA256]++
			owners[page.Served.SHA256] = URLID(numberAt(key, 0))
		}
		if !page.Removed {
			v.uses[page.SHA256]++
			owners[page.SHA256] = URLID(numberAt(key, 0))
			v.totals[counter{name: pageCounter}]++
			v.totals[counter{name: pageByteCounter}] += page.Size
		}
	})
	v.entries(pageChangeBucket, func(key, value []byte) {
		if page, _ := v.tx.storedPage(URLID(numberAt(value, 0))); page.Change != numberAt(key, 0) {
			v.problem("change %d belongs to no page", numberAt(key, 0))
		}
	})
	v.bodies(func(digest [sha256.Size]byte) string {
		page, _ := v.tx.page(owners[digest])
		return page.URL
	})
}

func (v *verifier) bodies(ownerOf func([sha256.Size]byte) string) {
	records(v, digestBucket, func(key []byte, use bodyUse) {
		var digest [sha256.Size]byte
		copy(digest[:], key)
		if v.uses[digest] != use.Pages {
			v.problem("body %x is held for %d pages, and used by %d", key, use.Pages, v.uses[digest])
		}
		delete(v.uses, digest)
		if _, err := v.tx.db.unpackBody(v.tx.chunks(use), digest); err != nil {
			v.problem("%s: %v", ownerOf(digest), err)
		}
	})
	for digest := range v.uses {
		v.problem("%s: its body is missing", ownerOf(digest))
	}
	v.entries(bodyBucket, func(key, packed []byte) {
		if numberAt(key, 1) == 0 {
			v.Bodies++
			v.totals[counter{name: bodyCounter}]++
		}
		v.totals[counter{name: storedByteCounter}] += int64(len(packed))
	})
}

func (v *verifier) feeds() {
	records(v, feedBucket, func(_ []byte, feed Feed) {
		for _, address := range feed.addresses() {
			if named, _ := v.tx.Feed(address); named.ID != feed.ID {
				v.problem("%s does not lead to its feed", address)
			}
		}
		if v.totals[counter{name: feedCounter}]++; feed.Subscribed {
			v.totals[counter{name: subscribedCounter}]++
		}
	})
	v.entries(feedURLBucket, func(key, id []byte) { v.require(feedBucket, id, string(key)) })
}

func (v *verifier) items() {
	linked := int64(0)
	records(v, itemBucket, func(_ []byte, item Item) {
		owner, known := fmt.Sprint("item ", item.Seq), v.tx.identity(item.FeedID, item.Seq)
		v.require(feedBucket, item.FeedID.key(), owner)
		v.require(timelineBucket, numberKey(known.Rank, item.Seq), owner)
		v.require(itemChangeBucket, numberKey(known.Change), owner)
		if known.Link != 0 {
			linked++
			v.require(linkBucket, numberKey(known.Link, item.Seq), owner)
		}
		if known.Title != 0 && v.tx.migrated(titleMigration) {
			v.require(titleBucket, numberKey(known.Title, known.Rank, item.Seq), owner)
		}
		for _, address := range articleAddresses(item) {
			v.require(addressBucket, numberKey(address, item.Seq), owner)
		}
		if item.RevisionSeq != 0 {
			v.require(revisedBucket, numberKey(item.RevisionSeq), owner)
		}
		v.totals[counter{name: itemCounter}]++
		v.totals[feedItemCounter(item.FeedID)]++
	})
	records(v, identityBucket, func(key []byte, known identity) {
		if item, ok := v.tx.Item(numberAt(key, 1)); ok == known.Pruned || ok && item.FeedID != FeedID(numberAt(key, 0)) {
			v.problem("feed %d has a wrong identity for item %d", numberAt(key, 0), numberAt(key, 1))
		}
		v.indexed(FeedID(numberAt(key, 0)), numberAt(key, 1), known)
	})
	for b, want := range map[bucket]int64{timelineBucket: v.totals[counter{name: itemCounter}], linkBucket: linked} {
		if v.entries(b, func(_, _ []byte) { want-- }); want != 0 {
			v.problem("bucket %s has %d entries more than there are items for", b.name(), -want)
		}
	}
	records[Item](v, revisionBucket, nil)
	for _, b := range []bucket{revisionBucket, wantedTextBucket, thumbnailBucket} {
		v.entries(b, func(key, _ []byte) { v.require(itemBucket, numberKey(numberAt(key, 0)), "an entry of "+b.name()) })
	}
}

func (v *verifier) others() {
	records[Seed](v, seedBucket, nil)
	records(v, scheduleBucket, func(key []byte, s Schedule) { v.require(seedBucket, key, "the schedule of "+s.Seed) })
	records(v, watchedBucket, func(key []byte, _ Watched) { v.require(feedBucket, key, "a watched page") })
	records[Host](v, hostBucket, nil)
	records[storedRobots](v, robotsBucket, nil)
	records[Cursor](v, cursorBucket, nil)
	records[Thumbnail](v, thumbnailBucket, nil)
	records[Script](v, scriptBucket, nil)
	records[Run](v, runBucket, nil)
	records[Traffic](v, trafficBucket, nil)
	v.entries(logBucket, func(host, log []byte) {
		v.require(urlBucket, NewURLID(uint32(numberAt(log, 0)), 1).key(), string(host))
	})
	v.entries(itemChangeBucket, func(_, _ []byte) {})
}

func (v *verifier) counters() {
	want := map[string]int64{}
	for c, total := range v.totals {
		want[string(c.key())] = total
	}
	got := map[string]int64{}
	v.entries(counterBucket, func(key, value []byte) { got[string(key)] = int64(numberAt(value, 0)) })
	// Requests leave no records to count.
	delete(got, string(counter{name: requestCounter}.key()))
	delete(got, string(counter{name: failureCounter}.key()))
	maps.DeleteFunc(want, func(_ string, total int64) bool { return total == 0 })
	if len(v.Problems) == 0 && v.ctx.Err() == nil && !maps.Equal(got, want) {
		v.problem("the totals do not agree with the records")
	}
}
