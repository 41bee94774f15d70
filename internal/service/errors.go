package service

import (
	"errors"
	"fmt"

	"github.com/tiptoe/tiptoe/internal/deliver"
	"github.com/tiptoe/tiptoe/internal/search"
	"github.com/tiptoe/tiptoe/storage"
)

// An ErrorKind tells a front end how to report an error.
type ErrorKind int

// These are the kinds of error.
const (
	// Failure is a fault of the database or the machine, and any error of no other kind.
	Failure ErrorKind = iota
	// NotFound means that the request names something that is not stored.
	NotFound
	// Invalid means that a parameter is wrong.
	Invalid
	// Conflict means that the request is sound, but that the present state forbids it.
	Conflict
	// Unavailable means that the process lacks the crawler or index that the request needs.
	Unavailable
)

// An Error is an error whose kind survives the socket.
type Error struct {
	Kind    ErrorKind
	Message string
}

func (e *Error) Error() string { return e.Message }

// Is makes an Error of the kind NotFound match [storage.ErrNotFound].
func (e *Error) Is(target error) bool { return e.Kind == NotFound && target == storage.ErrNotFound }

func errorf(kind ErrorKind, format string, args ...any) error {
	return &Error{kind, fmt.Sprintf(format, args...)}
}

// KindOf returns the kind of an error.
func KindOf(err error) ErrorKind {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Kind
	}
	switch {
	case errors.Is(err, storage.ErrNotFound):
		return NotFound
	case errors.Is(err, search.ErrBadQuery), errors.Is(err, deliver.ErrLongName):
		return Invalid
	}
	return Failure
}
