package service

import (
	"cmp"
	"context"
	"iter"
	"math"
	"strconv"
)

// batchRows is how many rows Each asks of another process, or of the file, at a time.
const batchRows = 1000

// A List reads rows in an order that later changes do not disturb, so that a
// reader can stop and go on with no row doubled or skipped.
type List[Row any] interface {
	// list yields the rows of a window. It may go on past the window's limit.
	list(context.Context, *Service, Window) iter.Seq2[Row, error]
	// cursor returns the Window.Cursor with which to go on after a row.
	cursor(Row) string
}

// A Window is a part of a list.
type Window struct {
	// Cursor is the Next of the part before, or empty for the list's start.
	Cursor string
	// Offset skips rows after the cursor, and Limit ends the part. Zero is no limit.
	Offset, Limit int
}

// A Part holds the rows of a Window. Next is empty if no rows follow.
type Part[Row any] struct {
	Rows []Row
	Next string
}

type pageRequest[L any] struct {
	List   L
	Window Window
}

// Page returns a part of a list.
func Page[Row any](ctx context.Context, c Client, l List[Row], w Window) (Part[Row], error) {
	call := Call{Name: nameOf(l), Kind: Reads, Request: pageRequest[List[Row]]{l, w}}
	return do(ctx, c, call, func(ctx context.Context, s *Service) (Part[Row], error) { return readPage(ctx, s, l, w) })
}

func readPage[Row any](ctx context.Context, s *Service, l List[Row], w Window) (part Part[Row], _ error) {
	for row, err := range l.list(ctx, s, w) {
		if err != nil {
			return Part[Row]{}, err
		}
		if w.Limit > 0 && len(part.Rows) == w.Limit {
			part.Next = l.cursor(part.Rows[w.Limit-1])
			break
		}
		part.Rows = append(part.Rows, row)
	}
	return part, nil
}

// Each yields a whole list. It holds nothing while the caller works on a row.
func Each[Row any](ctx context.Context, c Client, l List[Row]) iter.Seq2[Row, error] {
	return EachIn(ctx, c, l, Window{})
}

// EachIn is Each for a part of a list.
func EachIn[Row any](ctx context.Context, c Client, l List[Row], w Window) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		inBatches(w, yield, func(batch Window) (Part[Row], error) { return Page(ctx, c, l, batch) })
	}
}

// inBatches yields the rows of a window, which it reads a batch at a time.
func inBatches[Row any](w Window, yield func(Row, error) bool, read func(Window) (Part[Row], error)) {
	for left := cmp.Or(w.Limit, math.MaxInt); left > 0; left -= w.Limit {
		w.Limit = min(left, batchRows)
		part, err := read(w)
		if err != nil {
			failed[Row](err)(yield)
			return
		}
		for _, row := range part.Rows {
			if !yield(row, nil) {
				return
			}
		}
		if part.Next == "" {
			return
		}
		w.Cursor, w.Offset = part.Next, 0
	}
}

// Where yields the rows that keep accepts, and any error.
func Where[Row any](rows iter.Seq2[Row, error], keep func(Row) bool) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for row, err := range rows {
			if (err != nil || keep(row)) && !yield(row, err) {
				return
			}
		}
	}
}

// skip leaves out the first rows.
func skip[Row any](count int, rows iter.Seq2[Row, error]) iter.Seq2[Row, error] {
	return Where(rows, func(Row) bool {
		count--
		return count < 0
	})
}

// failed is the list of a request that could not start.
func failed[Row any](err error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		var none Row
		yield(none, err)
	}
}

// byNumber yields a window of a list whose cursor is a row's number. after
// returns the rows that follow a number, which is zero at the start.
func byNumber[Number ~uint64, Row any](w Window, after func(Number) iter.Seq2[Row, error]) iter.Seq2[Row, error] {
	number, err := strconv.ParseUint(cmp.Or(w.Cursor, "0"), 10, 63)
	if err != nil {
		return failed[Row](badCursor())
	}
	return skip(w.Offset, after(Number(number)))
}

func numberCursor[Number ~uint64](n Number) string { return strconv.FormatUint(uint64(n), 10) }

func badCursor() error { return errorf(Invalid, "the cursor is not one that this list gave") }

// first ends rows after so many, where zero is no limit. It takes no row beyond the last that it yields.
func first[Row any](limit int, rows iter.Seq2[Row, error]) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		left := cmp.Or(limit, -1)
		for row, err := range rows {
			if left--; !yield(row, err) || left == 0 {
				return
			}
		}
	}
}

// Rows yields the rows of a slice, as a list does.
func Rows[Row any](all []Row) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// collect reads a whole list into a slice.
func collect[Row any](rows iter.Seq2[Row, error]) (all []Row, _ error) {
	for row, err := range rows {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}
