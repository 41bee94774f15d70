package search

import (
	"context"
	"errors"
	"iter"

	"github.com/tiptoe/tiptoe/storage"
)

// A batch ends at either limit. Indexing takes some fifty times its bytes in memory.
const (
	batchRecords = 1000
	batchBytes   = 2 << 20
)

// A builder feeds the database's changes to an engine.
type builder struct {
	source   Source
	engine   *engine
	folder   folder
	progress func(done, total int)

	state state
	// goal is the database as the work began. What a crawl adds meanwhile is left for the next update.
	goal       storage.Stats
	total      uint64
	tokenizers []*tokenizer
}

// begin finds where the index stands.
func (b *builder) begin(ctx context.Context) error {
	err := b.engine.view(ctx, func(s snapshot) error {
		b.state = s.state
		return nil
	})
	if err != nil {
		return err
	}
	if b.state == (state{}) {
		b.goal, err = b.source.Stats()
		b.state = state{Layout: layout, Database: b.goal.ID}
	} else {
		b.goal, err = b.state.check(ctx, b.source)
	}
	b.total = b.state.behind(b.goal)
	for range parallelism() {
		b.tokenizers = append(b.tokenizers, newTokenizer())
	}
	return err
}

func (b *builder) catchUp(ctx context.Context) error {
	wasEmpty := b.state.Lengths.Records == 0
	if b.total == 0 {
		return b.commit(nil) // Even the index of an empty database has a state.
	}
	b.report()
	if err := b.follow(ctx, itemLog, &b.state.Items, b.goal.LastItemChange); err != nil {
		return err
	}
	if err := b.follow(ctx, pageLog, &b.state.Pages, b.goal.LastPageChange); err != nil {
		return err
	}
	if !wasEmpty {
		if err := b.checkCount(ctx); err != nil {
			return err
		}
	}
	return b.engine.waitForMerge(ctx)
}

// follow indexes a log's changes, at least up to a Seq.
func (b *builder) follow(ctx context.Context, log changeLog, at *place, goal uint64) error {
	for at.Seq < goal {
		// The log is closed before bodies are read and anything is indexed, so
		// that a Source need hold the database only briefly.
		changes, more, err := nextBatch(log(ctx, b.source, at.Seq))
		if err != nil {
			return err
		}
		records := make([]record, len(changes))
		for i, c := range changes {
			if records[i], err = c.record(); err != nil {
				return err
			}
			*at = place{c.Seq, c.changeID}
		}
		if !more {
			at.Seq = max(at.Seq, goal) // The log leaves out a page that came and went.
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := b.commit(records); err != nil {
			return err
		}
		b.report()
	}
	return nil
}

func nextBatch(log iter.Seq2[change, error]) (changes []change, more bool, _ error) {
	var size int64
	for c, err := range log {
		if err != nil {
			return nil, false, err
		}
		if changes, size = append(changes, c), size+c.size; len(changes) == batchRecords || size >= batchBytes {
			return changes, true, nil
		}
	}
	return changes, false, nil
}

func (b *builder) commit(records []record) error {
	batch := batchOf(records, b.tokenizers, &b.state.Lengths)
	err := b.engine.commit(batch, b.state)
	if err != nil && !errors.Is(err, errUnusable) {
		return b.folder.explain(err)
	}
	return err
}

func (b *builder) report() {
	if b.progress != nil {
		b.progress(int(b.total-b.state.behind(b.goal)), int(b.total))
	}
}

// checkCount compares the numbers of records, unless the database has moved on.
// They differ if it has had another history that no changeID showed.
func (b *builder) checkCount(ctx context.Context) error {
	stats, err := b.source.Stats()
	if err != nil || b.state.behind(stats) > 0 {
		return err
	}
	return b.engine.view(ctx, func(s snapshot) error {
		count, err := s.reader.DocCount()
		if err == nil && int64(count) != stats.Items+stats.Pages {
			return errors.New("it disagrees with the database")
		}
		return err
	})
}
