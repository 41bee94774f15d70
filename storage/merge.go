package storage

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tiptoe/tiptoe/storage/internal/match"
)

// A merge commits once it has gathered this many records or bytes.
const (
	mergeRecords = 2000
	mergeBytes   = 16 << 20
)

// Merged counts what Merge added or brought up to date.
type Merged struct {
	Feeds, Items, Pages int
	// RulesLeft counts the other database's rules that this one does not have even now.
	RulesLeft int
}

// Merge adds another database's feeds, items, URLs and pages, and the pauses of
// its hosts. Where both have a thing, the later fetch wins. It commits as it
// goes, and may be repeated.
//
// If the two began as copies of one file, it also adds the other's rules, and
// what a rule or a cursor has had there does not come to it again here.
func (db *DB) Merge(ctx context.Context, other *DB) (Merged, error) {
	m := &merger{ctx: ctx, db: db, other: other}
	for _, part := range []func() error{m.rules, m.feeds, m.urls, m.hosts, m.seeds} {
		if err := part(); err != nil {
			return m.Merged, err
		}
		if err := m.commit(); err != nil {
			return m.Merged, err
		}
	}
	return m.Merged, nil
}

type merger struct {
	Merged
	ctx            context.Context
	db, other      *DB
	changes        []func(*Tx)
	records, bytes int
}

// queue adds a change, and commits if enough have gathered.
func (m *merger) queue(records, bytes int, change func(*Tx)) error {
	m.changes, m.records, m.bytes = append(m.changes, change), m.records+records, m.bytes+bytes
	if m.records < mergeRecords && m.bytes < mergeBytes {
		return nil
	}
	return m.commit()
}

func (m *merger) commit() error {
	changes := m.changes
	if m.changes, m.records, m.bytes = nil, 0, 0; len(changes) == 0 {
		return nil
	}
	return m.db.Update(func(tx *Tx) error {
		for _, change := range changes {
			change(tx)
		}
		return nil
	})
}

func (m *merger) feeds() error {
	for theirs, err := range m.other.Feeds(m.ctx) {
		if err != nil {
			return err
		}
		// A feed's validators must not be committed without its items.
		err := m.queue(1+int(theirs.Items), 0, func(tx *Tx) {
			tx.fail(m.other.view(func(from *Tx) error {
				m.feed(tx, from, theirs)
				return nil
			}))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) feed(tx, from *Tx, theirs Feed) {
	var ours Feed
	theirs.ListEntry = ListEntry{} // That of another server's list.
	known := slices.ContainsFunc(theirs.addresses(), func(address string) (ok bool) {
		ours, ok = tx.Feed(address)
		return ok
	})
	newer := theirs.LastSuccess.After(ours.LastSuccess)
	switch {
	case !known:
		ours = theirs
		ours.ID = 0
		m.Feeds++
	case theirs.LastPoll.After(ours.LastPoll) && !ours.LastSuccess.After(theirs.LastSuccess):
		if ours.URL != theirs.URL && slices.Contains(theirs.FormerURLs, ours.URL) {
			ours = tx.MoveFeed(ours, theirs.URL)
			ours.Adoption = theirs.Adoption
		}
		ours.takePoll(theirs)
		fallthrough
	default:
		ours.inherit(theirs)
		ours.Render, ours.IgnoreRobots = cmp.Or(ours.Render, theirs.Render), ours.IgnoreRobots || theirs.IgnoreRobots && ours.URL == theirs.URL
	}
	ours.ID = tx.PutFeed(ours)
	tx.copyWatched(from, theirs.ID, ours.ID)

	readers := sharedReaders(tx, from)
	defer readers.save(tx)
	identities := from.identities(theirs.ID)
	for i, v := range tx.recognise(ours.ID, from.identityList(identities)) {
		item, stored := from.Item(identities[i].seq)
		switch {
		case v.repeat:
		case v.known == nil && !stored:
			tx.saveIdentity(ours.ID, &identity{Fingerprint: identities[i].Fingerprint, Traits: identities[i].Traits, seq: tx.nextNumber(itemBucket), Pruned: true})
			readers.pass(tx.bucket(itemBucket).Sequence(), theirs.ID, identities[i].seq)
		case v.known == nil, tx.keepStar(ours.ID, v.known, from, item.Seq):
			m.Items++
			item.FeedID = ours.ID
			tx.copyItem(from, item, identities[i].Fingerprint)
			readers.pass(tx.bucket(itemBucket).Sequence(), theirs.ID, item.Seq)
		case stored:
			tx.joinMarks(v.known.seq, from, item.Seq)
			if newer && tx.updateItem(ours.ID, v.known, item.Entry, identities[i].Fingerprint, theirs.LastSuccess) {
				m.Items++
			}
			if own, ok := tx.Item(v.known.seq); ok && own.Article.Text == "" && item.Article.Text != "" {
				tx.PutArticle(own.Seq, item.Article)
			}
		}
	}
}

// takePoll takes over all that another's last poll found.
func (f *Feed) takePoll(other Feed) {
	if other.Format != "" {
		f.Title, f.Site, f.Image, f.Format, f.Follow = other.Title, other.Site, other.Image, other.Format, other.Follow
	}
	f.Status, f.Reason, f.Detail, f.HTTPStatus = other.Status, other.Reason, other.Detail, other.HTTPStatus
	f.LastPoll, f.LastSuccess, f.NextPoll, f.Polling = other.LastPoll, other.LastSuccess, other.NextPoll, other.Polling
}

// copyItem adds an item of another database, with all that belongs to it.
func (tx *Tx) copyItem(from *Tx, item Item, f match.Fingerprint) {
	old := numberKey(item.Seq)
	flags, _ := from.marks(item.Seq)
	item = tx.addItem(item, f)
	tx.setMarks(item.Seq, flags)
	for key, value := range from.within(revisionBucket, old) {
		revision := unpack[Item](from, revisionBucket, key, value)
		revision.Seq, revision.FeedID, revision.RevisionSeq = item.Seq, item.FeedID, 0
		put(tx, revisionBucket, numberKey(item.Seq, uint64(revision.Revision)), &revision)
	}
	for _, b := range []bucket{wantedTextBucket, thumbnailBucket} {
		if value := from.bucket(b).Get(old); value != nil {
			tx.putRaw(b, numberKey(item.Seq), bytes.Clone(value))
		}
	}
}

func (m *merger) hosts() error {
	for theirs, err := range m.other.Hosts(m.ctx) {
		if err != nil {
			return err
		}
		err := m.queue(1, 0, func(tx *Tx) {
			ours, _ := get[Host](tx, hostBucket, []byte(theirs.Name))
			// The record that holds the host back for longer wins.
			if until := func(h Host) int64 { return max(h.LastResponse.UnixMilli(), h.PausedUntil.UnixMilli()) }; until(theirs) > until(ours) {
				theirs.Requests, theirs.Failures = max(ours.Requests, theirs.Requests), max(ours.Failures, theirs.Failures)
				tx.PutHost(theirs)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) seeds() error {
	for seed, err := range m.other.Seeds(m.ctx) {
		if err != nil {
			return err
		}
		theirs, err := m.other.Schedule(seed.URL)
		if err != nil {
			return err
		}
		err = m.queue(1, 0, func(tx *Tx) {
			if _, known := tx.Seed(seed.URL); !known {
				tx.PutSeed(seed)
			}
			tx.EditSchedule(seed.URL, func(ours *Schedule) {
				lastRun := slices.MaxFunc([]time.Time{ours.LastRun, theirs.LastRun}, time.Time.Compare)
				if theirs.Every > 0 && (ours.Every == 0 || theirs.LastRun.After(ours.LastRun)) {
					*ours = theirs
				}
				ours.LastRun = lastRun
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}
