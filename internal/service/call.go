package service

import (
	"context"
	"reflect"
)

// A Client runs requests. It is a [*Service], or something that finds one in
// another process. Use it through [Get], [Page], [Each], [Apply] and [Run].
type Client interface {
	Do(context.Context, Call) error
	// Path returns the name of the database's file.
	Path() string
}

// A Query reads one result.
type Query[Result any] interface {
	get(context.Context, *Service) (Result, error)
}

// A Command makes a short change to the database, and needs no network.
type Command[Result any] interface {
	apply(context.Context, *Service) (Result, error)
}

// A Job may take long, and reports events as it goes. Calls of emit must not
// overlap. A Job that is interrupted may return a result with its error.
type Job[Event, Result any] interface {
	run(ctx context.Context, s *Service, emit func(Event)) (Result, error)
}

// None is the result, or the event, of a request that has none.
type None struct{}

// Get runs a query.
func Get[Result any](ctx context.Context, c Client, q Query[Result]) (Result, error) {
	return do(ctx, c, Call{Name: nameOf(q), Kind: Reads, Request: q}, q.get)
}

// Apply runs a command.
func Apply[Result any](ctx context.Context, c Client, command Command[Result]) (Result, error) {
	return do(ctx, c, Call{Name: nameOf(command), Kind: Writes, Request: command}, command.apply)
}

// Run runs a job, and gives its events to onEvent, which may be nil.
func Run[Event, Result any](ctx context.Context, c Client, j Job[Event, Result], onEvent func(Event)) (Result, error) {
	if onEvent == nil {
		onEvent = func(Event) {}
	}
	call := Call{Name: nameOf(j), Kind: Works, Request: j, OnEvent: func(decode Decoder) error {
		var event Event
		err := decode(&event)
		if err == nil {
			onEvent(event)
		}
		return err
	}}
	return do(ctx, c, call, func(ctx context.Context, s *Service) (Result, error) { return j.run(ctx, s, onEvent) })
}

func do[Result any](ctx context.Context, c Client, call Call, local func(context.Context, *Service) (Result, error)) (Result, error) {
	var result Result
	call.Result = &result
	call.Local = func(ctx context.Context, s *Service) (err error) {
		result, err = local(ctx, s)
		return err
	}
	err := c.Do(ctx, call)
	return result, err
}

// A CallKind says what a call does to the database.
type CallKind int

// These are the kinds of call.
const (
	// Reads is a query or a page of a list, which is safe to repeat.
	Reads CallKind = iota
	// Writes is a command.
	Writes
	// Works is a job. It can only read, unless a process holds the database.
	Works
)

// A Decoder fills in a value that has crossed the socket.
type Decoder func(into any) error

// A Call is a request as a Client sees it. The Client either calls Local, or
// sends Request to the [Handler] of that Name and decodes the answer into Result.
type Call struct {
	Name            string
	Kind            CallKind
	Request, Result any
	OnEvent         func(Decoder) error
	Local           func(context.Context, *Service) error
}

// A Handler runs one type of request for another process.
type Handler struct {
	name string
	// Serve decodes a request and runs it.
	Serve func(ctx context.Context, s *Service, request Decoder, emit func(event any)) (result any, err error)
}

func nameOf(request any) string { return reflect.TypeOf(request).Name() }

func handler[Request any](name string, serve func(context.Context, *Service, Request, func(any)) (any, error)) Handler {
	return Handler{name, func(ctx context.Context, s *Service, decode Decoder, emit func(any)) (any, error) {
		var request Request
		if err := decode(&request); err != nil {
			return nil, err
		}
		return serve(ctx, s, request, emit)
	}}
}

func query[Q Query[Result], Result any](example Q) Handler {
	return handler(nameOf(example), func(ctx context.Context, s *Service, q Q, _ func(any)) (any, error) { return q.get(ctx, s) })
}

func command[C Command[Result], Result any](example C) Handler {
	return handler(nameOf(example), func(ctx context.Context, s *Service, c C, _ func(any)) (any, error) { return c.apply(ctx, s) })
}

func job[J Job[Event, Result], Event, Result any](example J) Handler {
	return handler(nameOf(example), func(ctx context.Context, s *Service, j J, emit func(any)) (any, error) {
		return j.run(ctx, s, func(event Event) { emit(event) })
	})
}

func list[L List[Row], Row any](example L) Handler {
	return handler(nameOf(example), func(ctx context.Context, s *Service, r pageRequest[L], _ func(any)) (any, error) {
		return readPage(ctx, s, r.List, r.Window)
	})
}
