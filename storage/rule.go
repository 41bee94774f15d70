package storage

import (
	"context"
	"iter"
	"time"
)

const (
	ruleBucket     bucket = "rules"
	deliveryBucket bucket = "deliveries"
)

// A Rule acts on the items that arrive after it was made.
type Rule struct {
	// ID is never used again, even by a later rule with the same Name.
	ID   uint64 `cbor:"1,keyasint,omitempty"`
	Name string `cbor:"2,keyasint,omitempty"`

	// An item must pass each of these that is set: a search query, an address
	// that its feed has or once had, and a tag of its feed.
	Match string `cbor:"3,keyasint,omitempty"`
	Feed  string `cbor:"4,keyasint,omitempty"`
	Tag   string `cbor:"5,keyasint,omitempty"`

	// Mark and Webhook are the actions. Either may be zero.
	Mark    Mark    `cbor:"6,keyasint,omitempty"`
	Webhook Webhook `cbor:"7,keyasint,omitzero"`

	// After is the last Seq that the rule has tested, apart from the items in
	// Waiting, whose full text had not been fetched yet.
	After   uint64   `cbor:"10,keyasint,omitempty"`
	Waiting []uint64 `cbor:"11,keyasint,omitempty"`
	// Matched counts all the items that it selected, and Pending those that wait for delivery.
	Matched int64 `cbor:"12,keyasint,omitempty"`
	Pending int64 `cbor:"13,keyasint,omitempty"`
	// LastRun is when it last marked items or tried a delivery, and LastError why that failed.
	LastRun   time.Time `cbor:"14,keyasint,omitzero"`
	LastError string    `cbor:"15,keyasint,omitempty"`
	// LastFailed is the highest Number of a delivery that has failed.
	LastFailed uint64 `cbor:"16,keyasint,omitempty"`
}

// A Webhook is where a rule sends items. Its URL and Secret must not be shown.
type Webhook struct {
	URL    string `cbor:"1,keyasint,omitempty" dump:"secret"`
	Secret string `cbor:"2,keyasint,omitempty" dump:"secret"`
	// Format is "json", "ntfy", "slack" or "discord".
	Format string `cbor:"3,keyasint,omitempty"`
	// PublicOnly forbids connections to private addresses.
	PublicOnly bool `cbor:"4,keyasint,omitempty"`
}

// A Delivery is a request to a webhook that has not succeeded yet. It holds its
// whole body, so it stays the same if its items are edited or pruned.
type Delivery struct {
	// Number orders a rule's deliveries.
	Number uint64 `cbor:"1,keyasint,omitempty"`
	// ID is its webhook-id.
	ID    string `cbor:"2,keyasint,omitempty"`
	Items int64  `cbor:"3,keyasint,omitempty"`
	Body  []byte `cbor:"4,keyasint,omitempty"`
	// Title and Link are for a format that sends them outside the body.
	Title string `cbor:"5,keyasint,omitempty"`
	Link  string `cbor:"6,keyasint,omitempty"`
}

// Rule returns the rule with this name.
func (tx *Tx) Rule(name string) (Rule, bool) { return get[Rule](tx, ruleBucket, []byte(name)) }

// PutRule stores a rule. One with no ID is given one, and starts after the last stored item.
func (tx *Tx) PutRule(rule Rule) {
	if rule.ID == 0 {
		rule.ID, rule.After = tx.nextNumber(ruleBucket), tx.bucket(itemBucket).Sequence()
	}
	put(tx, ruleBucket, []byte(rule.Name), &rule)
}

// DeleteRule deletes a rule and its deliveries.
func (tx *Tx) DeleteRule(rule Rule) {
	tx.delete(ruleBucket, []byte(rule.Name))
	tx.deleteWithin(deliveryBucket, numberKey(rule.ID))
}

// AddDelivery queues a delivery and counts it in the rule, which the caller must then store.
func (tx *Tx) AddDelivery(rule *Rule, d Delivery) {
	d.Number = tx.nextNumber(deliveryBucket)
	put(tx, deliveryBucket, numberKey(rule.ID, d.Number), &d)
	rule.Pending += d.Items
}

// DeleteDelivery undoes AddDelivery, if the delivery is still queued.
func (tx *Tx) DeleteDelivery(rule *Rule, number uint64) {
	if d, ok := get[Delivery](tx, deliveryBucket, numberKey(rule.ID, number)); ok {
		tx.delete(deliveryBucket, numberKey(rule.ID, number))
		rule.Pending -= d.Items
	}
}

// Rules yields the rules in the order of their names.
func (db *DB) Rules(ctx context.Context) iter.Seq2[Rule, error] {
	return all[Rule](ctx, db, ruleBucket)
}

// NextDelivery returns a rule's first delivery whose Number is above after, or ErrNotFound.
func (db *DB) NextDelivery(ruleID, after uint64) (Delivery, error) {
	return lookup(db, func(tx *Tx) (Delivery, bool) {
		for key, value := range tx.from(deliveryBucket, numberKey(ruleID), numberKey(ruleID, after+1)) {
			return unpack[Delivery](tx, deliveryBucket, key, value), true
		}
		return Delivery{}, false
	})
}

// WantsText reports whether an item's full text is still to be fetched.
func (db *DB) WantsText(seq uint64) (bool, error) {
	return read(db, func(tx *Tx) (bool, error) { return tx.bucket(wantedTextBucket).Get(numberKey(seq)) != nil, nil })
}

func (v *verifier) rules() {
	pending := map[uint64]int64{}
	records(v, deliveryBucket, func(key []byte, d Delivery) { pending[numberAt(key, 0)] += d.Items })
	records(v, ruleBucket, func(_ []byte, rule Rule) {
		if rule.Pending != pending[rule.ID] {
			v.problem("rule %q counts %d items to deliver, but has %d", rule.Name, rule.Pending, pending[rule.ID])
		}
		delete(pending, rule.ID)
	})
	if len(pending) > 0 {
		v.problem("there are deliveries of %d rules that are not stored", len(pending))
	}
}
