package search

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
	"github.com/blevesearch/bleve/v2/index/scorch/mergeplan"
	index "github.com/blevesearch/bleve_index_api"
)

const stateKey = "state"

// errUnusable means that the index must be built again.
var errUnusable = errors.New("unusable")

func unusable(why string) error { return fmt.Errorf("%w: %s", errUnusable, why) }

// guard runs code that reads the index's files. Those are mapped into memory
// and taken on trust, so damage may show as a panic or a fault as well as an error.
func guard(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = unusable(fmt.Sprint(cause))
		}
	}()
	if err := read(); err != nil {
		return unusable(err.Error())
	}
	return nil
}

// An engine is an open bleve index. It uses scorch, bleve's store, directly:
// the layer above that takes its analyzers from a global registry.
type engine struct {
	store    *scorch.Scorch
	analysis *index.AnalysisQueue
	damaged  atomic.Bool
}

func (e *engine) guard(read func() error) error {
	err := guard(read)
	if err != nil {
		e.damaged.Store(true)
	}
	return err
}

func openEngine(path string, readOnly bool) (*engine, error) {
	e := &engine{}
	if !readOnly {
		e.analysis = index.NewAnalysisQueue(parallelism())
	}
	err := guard(func() error {
		store, err := scorch.NewScorch(scorch.Name, map[string]any{"path": path, "read_only": readOnly, "bolt_timeout": "1s"}, e.analysis)
		if err != nil {
			return err
		}
		e.store, _ = store.(*scorch.Scorch)
		return store.Open()
	})
	if err != nil {
		e.store = nil
		return nil, errors.Join(err, e.close())
	}
	return e, nil
}

// parallelism is how many goroutines share the work on text. More would only wait for the writing.
func parallelism() int { return min(runtime.GOMAXPROCS(0), 4) }

func (e *engine) close() error {
	if e.analysis != nil {
		defer e.analysis.Close()
	}
	if e.store == nil {
		return nil
	}
	return e.watch(e.store.Close)
}

// watch makes a call that waits for the store's goroutines or mutexes. After a
// panic on a damaged file those may never answer, so once the store has failed
// the call is given only a little longer.
func (e *engine) watch(call func() error) error {
	const checkEvery, graceChecks = 100 * time.Millisecond, 20
	returned := make(chan error, 1)
	go func() {
		// A full disk is no reason to start again, so only a panic counts as damage.
		var err error
		damage := e.guard(func() error {
			err = call()
			return nil
		})
		returned <- errors.Join(damage, err)
	}()
	for checks := 0; checks < graceChecks; {
		select {
		case err := <-returned:
			return err
		case <-time.After(checkEvery):
			if e.hasFailed() {
				checks++
			}
		}
	}
	return unusable("bleve has stopped answering")
}

// A snapshot is the index as it was at one moment.
type snapshot struct {
	reader index.IndexReader
	state  state
}

// view gives use a snapshot. Any error but the context's is errUnusable.
func (e *engine) view(ctx context.Context, use func(snapshot) error) error {
	err := e.guard(func() error {
		reader, err := e.store.Reader()
		if err != nil {
			return err
		}
		defer func() { _ = reader.Close() }() // It was only read.
		s := snapshot{reader: reader}
		encoded, err := reader.GetInternal([]byte(stateKey))
		if err == nil && encoded != nil {
			err = json.Unmarshal(encoded, &s.state)
		}
		if err != nil {
			return err
		}
		if err := use(s); ctx.Err() == nil {
			return err
		}
		return nil // A search that was called off says nothing of the files.
	})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// commit writes a batch and the state that it leads to, both or neither.
func (e *engine) commit(batch *index.Batch, s state) error {
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	batch.SetInternal([]byte(stateKey), encoded)
	return e.watch(func() error { return e.store.Batch(batch) })
}

// waitForMerge waits for the merging of small segments. Closing the store would
// abandon it, and each update would leave searches a little slower.
func (e *engine) waitForMerge(ctx context.Context) error {
	const longestMerge, checkEvery = 10 * time.Minute, 100 * time.Millisecond
	// ForceMerge returns only on success or when the store closes: it retries a full disk for ever.
	merged := make(chan error, 1)
	go func(store *scorch.Scorch) {
		options := mergeplan.DefaultMergePlanOptions
		merged <- store.ForceMerge(context.WithoutCancel(ctx), &options)
	}(e.store)
	for start := time.Now(); time.Since(start) < longestMerge && !e.hasFailed(); {
		select {
		case err := <-merged:
			return err
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(checkEvery):
		}
	}
	return nil // An index that is not merged is still right.
}

// hasFailed reports whether the store has met an error, be it in the background.
func (e *engine) hasFailed() bool {
	stats, ok := e.store.Stats().(*scorch.Stats)
	return e.damaged.Load() || ok && atomic.LoadUint64(&stats.TotOnErrors) > 0
}
