package storage

import (
	"fmt"
	"io"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"

	bolt "go.etcd.io/bbolt"
)

// guarded turns the ways in which bbolt meets a damaged file, a panic or a
// fault in the memory map, into an error. It does not stop a panic in the
// user's own code, which says nothing about the file.
func guarded(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	returned := false
	defer func() {
		if returned || panicIsUsers() {
			return
		}
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", ErrDamaged, cause)
		}
	}()
	err = run()
	returned = true
	return err
}

// callUser calls a function from outside this package. It marks that border on the stack.
func callUser(change func(*Tx) error, tx *Tx) error { return change(tx) }

// panicIsUsers reports whether the current panic began in code that callUser
// or a userWriter called, and not in a call from that code back into this package or bbolt.
func panicIsUsers() bool {
	ours, bolts := reflect.TypeFor[DB]().PkgPath()+".", reflect.TypeFor[bolt.DB]().PkgPath()
	stack := make([]uintptr, 1024)
	frames := runtime.CallersFrames(stack[:runtime.Callers(3, stack)]) // From the deferred call's caller on.
	for {
		frame, more := frames.Next()
		if strings.HasPrefix(frame.Function, ours) || strings.HasPrefix(frame.Function, bolts) {
			return frame.Function == ours+"callUser" || frame.Function == ours+"userWriter.Write"
		}
		if !more {
			return true
		}
	}
}

// A userWriter is a writer from outside this package.
type userWriter struct{ io.Writer }

func (w userWriter) Write(data []byte) (int, error) { return w.Writer.Write(data) }
