// Package boltcheck checks the pages of a bbolt file, without trusting any of them.
package boltcheck

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	bolt "go.etcd.io/bbolt"
)

// These describe bbolt's pages, which are in the machine's byte order.
const (
	pageHeaderSize   = 16
	elementSize      = 16
	bucketHeaderSize = 16
	metaFreelistAt   = pageHeaderSize + 32

	branchPage   = 0x01
	leafPage     = 0x02
	freelistPage = 0x10
	bucketValue  = 0x01
)

// A pageWalk makes sure that every pointer in the file is in bounds, and that
// none forms a cycle. bbolt, its own check included, trusts them: one flipped
// bit can make it loop until memory runs out.
type pageWalk struct {
	ctx      context.Context
	file     *os.File
	pageSize uint64
	visited  []bool
	// branchesOnly leaves a bucket's leaves unread, and left is how many more pages may then be read.
	branchesOnly bool
	left         int
	// depth is that of the page being checked, and leafDepth that of its bucket's leaves, once one was read.
	depth, leafDepth int
	// buffers holds one page for each depth.
	buffers [][]byte
}

const (
	// Cycles reads every page of a file up to this size.
	smallFile = 8 << 20
	// maxBranches is how many pages Cycles reads, which covers a file of about 10 GB.
	maxBranches = 20_000
)

var errEnough = errors.New("enough pages were read")

// Cycles is a quick check for the damage that would make bbolt loop: a page that is
// reached twice. Only a branch can lead to one, so it leaves most of a large file unread.
func Cycles(tx *bolt.Tx) error {
	w, err := newWalk(context.Background(), tx)
	if err != nil {
		return err
	}
	defer w.file.Close() //nolint:errcheck // It is only read.
	w.branchesOnly, w.left = tx.Size() > smallFile, maxBranches
	if err := w.tree(uint64(tx.Cursor().Bucket().Root()), true); !errors.Is(err, errEnough) {
		return err
	}
	return nil
}

func newWalk(ctx context.Context, tx *bolt.Tx) (*pageWalk, error) {
	file, err := os.Open(tx.DB().Path())
	size := int64(tx.DB().Info().PageSize)
	return &pageWalk{ctx: ctx, file: file, pageSize: uint64(size), visited: make([]bool, tx.Size()/size)}, err
}

// ErrBadPage is wrapped by the errors that describe a damaged page.
var ErrBadPage = errors.New("bad page")

// Pages checks every page that tx can reach. No commit may run meanwhile.
func Pages(ctx context.Context, tx *bolt.Tx) error {
	w, err := newWalk(ctx, tx)
	if err != nil {
		return err
	}
	defer w.file.Close() //nolint:errcheck // It is only read.
	if err := w.tree(uint64(tx.Cursor().Bucket().Root()), true); err != nil {
		return err
	}
	// Commits write the two meta pages in turn, and a writer's id is the next commit's.
	committed := int64(tx.ID())
	if tx.Writable() {
		committed--
	}
	var id [8]byte
	if _, err := w.file.ReadAt(id[:], committed%2*int64(w.pageSize)+metaFreelistAt); err != nil {
		return err
	}
	return w.freelist(binary.NativeEndian.Uint64(id[:]))
}

func badPage(id uint64, fault string) error {
	return fmt.Errorf("%w: page %d %s", ErrBadPage, id, fault)
}

func (w *pageWalk) visit(id uint64) error {
	if id >= uint64(len(w.visited)) || w.visited[id] {
		return badPage(id, "is out of range, or reached twice")
	}
	w.visited[id] = true
	return nil
}

func (w *pageWalk) read(id uint64) ([]byte, error) {
	if err := w.visit(id); err != nil {
		return nil, err
	}
	if w.left--; w.branchesOnly && w.left < 0 {
		return nil, errEnough
	}
	for len(w.buffers) <= w.depth {
		w.buffers = append(w.buffers, make([]byte, w.pageSize))
	}
	page := w.buffers[w.depth]
	if _, err := w.file.ReadAt(page, int64(id*w.pageSize)); err != nil {
		return nil, err
	}
	overflow := uint64(binary.NativeEndian.Uint32(page[12:]))
	if binary.NativeEndian.Uint64(page) != id || id+overflow >= uint64(len(w.visited)) {
		return nil, badPage(id, "has a wrong header")
	}
	if overflow > 0 {
		page = make([]byte, (1+overflow)*w.pageSize)
		if _, err := w.file.ReadAt(page, int64(id*w.pageSize)); err != nil {
			return nil, err
		}
	}
	return page, w.ctx.Err()
}

// tree checks a page and those below it. top says that their keys are the names of buckets.
func (w *pageWalk) tree(id uint64, top bool) error {
	w.depth++
	defer func() { w.depth-- }()
	if w.branchesOnly && !top && w.depth == w.leafDepth {
		return w.visit(id) // A bucket's leaves all lie at one depth.
	}
	page, err := w.read(id)
	if err != nil {
		return err
	}
	if binary.NativeEndian.Uint16(page[8:]) == leafPage {
		w.leafDepth = w.depth
	}
	return w.elements(id, page, top)
}

// elements checks a page's keys and values, and what they point to. The page
// may be that of a small bucket, which lies inside a value.
func (w *pageWalk) elements(id uint64, page []byte, top bool) error {
	order := binary.NativeEndian
	flags, count := order.Uint16(page[8:]), uint64(order.Uint16(page[10:]))
	if flags != leafPage && (flags != branchPage || count == 0) || pageHeaderSize+count*elementSize > uint64(len(page)) {
		return badPage(id, "has a wrong header")
	}
	for i := range count {
		element := page[pageHeaderSize+i*elementSize:]
		field := func(n int) uint64 { return uint64(order.Uint32(element[4*n:])) }
		var err error
		switch {
		case flags == branchPage && field(0)+field(1) <= uint64(len(element)):
			err = w.tree(order.Uint64(element[8:]), top)
		case flags == branchPage, field(1)+field(2)+field(3) > uint64(len(element)):
			err = badPage(id, "has an entry that lies outside it")
		case field(0)&bucketValue != 0:
			err = w.bucket(id, element[field(1)+field(2):][:field(3)])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *pageWalk) bucket(id uint64, value []byte) error {
	if len(value) >= bucketHeaderSize && binary.NativeEndian.Uint64(value) != 0 {
		w.leafDepth = 0
		return w.tree(binary.NativeEndian.Uint64(value), false)
	}
	if len(value) < bucketHeaderSize+pageHeaderSize || binary.NativeEndian.Uint16(value[bucketHeaderSize+8:]) != leafPage {
		return badPage(id, "has a broken bucket")
	}
	return w.elements(id, value[bucketHeaderSize:], false)
}

func (w *pageWalk) freelist(id uint64) error {
	page, err := w.read(id)
	if err != nil {
		return err
	}
	count, ids := uint64(binary.NativeEndian.Uint16(page[10:])), page[pageHeaderSize:]
	if count == 0xffff { // The count did not fit, and stands before the ids.
		count, ids = binary.NativeEndian.Uint64(ids), ids[8:]
	}
	if binary.NativeEndian.Uint16(page[8:]) != freelistPage || count > uint64(len(ids)/8) {
		return badPage(id, "is not a list of free pages")
	}
	return nil
}
