package request

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

// A Problem is an error that the client is told of, with what to do next.
type Problem struct {
	Status  int
	Message string
}

func (p *Problem) Error() string { return p.Message }

// NewProblem returns a problem with an HTTP status.
func NewProblem(status int, format string, args ...any) *Problem {
	return &Problem{status, fmt.Sprintf(format, args...)}
}

// BadRequest returns a problem with status 400.
func BadRequest(format string, args ...any) *Problem {
	return NewProblem(http.StatusBadRequest, format, args...)
}

// Forbidden returns a problem with status 403.
func Forbidden(format string, args ...any) *Problem {
	return NewProblem(http.StatusForbidden, format, args...)
}

// NotFound returns a problem with status 404.
func NotFound(format string, args ...any) *Problem {
	return NewProblem(http.StatusNotFound, format, args...)
}

// OrNotFound gives a missing record a message of its own.
func OrNotFound(err error, format string, args ...any) error {
	if errors.Is(err, storage.ErrNotFound) {
		return NotFound(format, args...)
	}
	return err
}

// ProblemOf is the one place where an error becomes an answer. It logs a fault of the server's own.
func ProblemOf(err error, r *http.Request, log service.Log) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	switch kind := service.KindOf(err); {
	case kind == service.Invalid:
		return BadRequest("The request is wrong: %v.", err)
	case kind == service.Conflict:
		return NewProblem(http.StatusConflict, "That cannot be done: %v.", err)
	case kind == service.NotFound:
		return NotFound("That is no longer stored.")
	case r.Context().Err() != nil:
		return NewProblem(http.StatusServiceUnavailable, "The server is stopping.")
	}
	log.Warn("%s %s: %v", r.Method, r.URL.EscapedPath(), err)
	return NewProblem(http.StatusInternalServerError, "The server failed. Its log has the cause, and `tiptoe db verify` checks the database.")
}

// A Handler answers one route. It writes nothing if it returns an error.
type Handler func(http.ResponseWriter, *Request) error

// Routes holds handlers by the patterns of [http.ServeMux].
type Routes map[string]Handler

// IsAPI reports whether a request is answered in JSON.
func IsAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

// SendBare answers without a page, which would show the feeds to someone who was refused.
func (p *Problem) SendBare(w http.ResponseWriter, r *http.Request) {
	type record struct {
		Error string `json:"error"`
	}
	if !IsAPI(r) || SendJSON(w, p.Status, record{p.Message}) != nil {
		http.Error(w, p.Message, p.Status)
	}
}
