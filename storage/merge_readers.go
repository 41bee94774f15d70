package storage

import (
	"bytes"
	"slices"
)

// maxPassedOver bounds the untested items that a rule may be moved past, and must then list in Waiting.
const maxPassedOver = 10_000

// isCopyOf reports whether two databases began as one file. Only then do their rules and
// cursors serve the same reader, and a stranger's webhook must never be sent our items.
func (tx *Tx) isCopyOf(other *Tx) bool {
	return bytes.Equal(tx.bucket(metaBucket).Get([]byte(metaID)), other.bucket(metaBucket).Get([]byte(metaID)))
}

func (r Rule) actsLike(other Rule) bool {
	return r.Match == other.Match && r.Feed == other.Feed && r.Tag == other.Tag && r.Mark == other.Mark && r.Webhook == other.Webhook
}

// rules adds a copy's rules, and what they have yet to deliver.
func (m *merger) rules() error {
	return m.queue(1, 0, func(tx *Tx) {
		tx.fail(m.other.view(func(from *Tx) error {
			for name, value := range from.within(ruleBucket, nil) {
				theirs := unpack[Rule](from, ruleBucket, name, value)
				ours, known := tx.Rule(theirs.Name)
				if !known && tx.isCopyOf(from) {
					ours = theirs
					ours.ID, ours.Waiting, ours.Pending = 0, nil, 0
					tx.PutRule(ours)
					ours, known = tx.Rule(theirs.Name)
				}
				if !known || !ours.actsLike(theirs) {
					m.RulesLeft++
				} else if tx.isCopyOf(from) {
					tx.copyDeliveries(from, theirs, ours)
				}
			}
			return nil
		}))
	})
}

// copyDeliveries keeps each one's id, by which an endpoint knows it if both databases send it.
func (tx *Tx) copyDeliveries(from *Tx, theirs, ours Rule) {
	queued := map[string]bool{}
	for key, value := range tx.within(deliveryBucket, numberKey(ours.ID)) {
		queued[unpack[Delivery](tx, deliveryBucket, key, value).ID] = true
	}
	for key, value := range from.within(deliveryBucket, numberKey(theirs.ID)) {
		if d := unpack[Delivery](from, deliveryBucket, key, value); !queued[d.ID] {
			tx.AddDelivery(&ours, d)
		}
	}
	tx.PutRule(ours)
}

// readers holds the rules and the cursors of items that two copies of a database both have.
type readers struct {
	rules   []*shared[Rule]
	cursors []*shared[Cursor]
}

type shared[T any] struct {
	key          []byte
	ours, theirs T
	moved        bool
}

func sharedRecords[T any](tx, from *Tx, b bucket, prefix string) (found []*shared[T]) {
	for key, value := range from.within(b, []byte(prefix)) {
		if ours, ok := get[T](tx, b, key); ok {
			found = append(found, &shared[T]{key: bytes.Clone(key), ours: ours, theirs: unpack[T](from, b, key, value)})
		}
	}
	return found
}

func sharedReaders(tx, from *Tx) readers {
	if !tx.isCopyOf(from) {
		return readers{}
	}
	return readers{
		slices.DeleteFunc(sharedRecords[Rule](tx, from, ruleBucket, ""), func(r *shared[Rule]) bool { return !r.ours.actsLike(r.theirs) }),
		slices.Concat(sharedRecords[Cursor](tx, from, cursorBucket, "items/"), sharedRecords[Cursor](tx, from, cursorBucket, "command/")),
	}
}

// pass moves the readers past the item that was just added as seq, if they had it in the
// other database. One that would then miss an earlier item stays, and has this one again.
func (all readers) pass(seq uint64, theirFeed FeedID, theirSeq uint64) {
	for _, r := range all.rules {
		tested := theirSeq <= r.theirs.After && !slices.Contains(r.theirs.Waiting, theirSeq)
		if skipped := seq - 1 - r.ours.After; tested && uint64(len(r.ours.Waiting))+skipped <= maxPassedOver {
			for earlier := r.ours.After + 1; earlier < seq; earlier++ {
				r.ours.Waiting = append(r.ours.Waiting, earlier)
			}
			r.ours.After, r.moved = seq, true
		}
	}
	for _, c := range all.cursors {
		if theirSeq <= c.theirs.ofFeed(theirFeed) && c.ours.All == seq-1 {
			c.ours.All, c.moved = seq, true
		}
	}
}

func (all readers) save(tx *Tx) {
	saveMoved(tx, ruleBucket, all.rules)
	saveMoved(tx, cursorBucket, all.cursors)
}

func saveMoved[T any](tx *Tx, b bucket, records []*shared[T]) {
	for _, record := range records {
		if record.moved {
			put(tx, b, record.key, &record.ours)
		}
	}
}
