package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
)

const (
	maxRequestSize = 64 << 20
	requestWait    = 10 * time.Second
	// A caller that reads nothing for this long, as after Ctrl-Z, is cut off. Its job may hold the index or a transaction.
	callerWait = time.Minute
	// Close lets the calls under way go on for finishWait, and then gives them stopGrace to answer.
	finishWait = 2 * time.Second
	stopGrace  = 2 * time.Second
)

// A Server answers for a database that this process holds.
type Server struct {
	service    *service.Service
	handlers   map[string]service.Handler
	codec      codec
	http       *http.Server
	stopAll    context.CancelCauseFunc
	callerWait time.Duration
	// open is read-locked by each call, so that Close can wait for them.
	open    sync.RWMutex
	serving sync.WaitGroup

	lastCall atomic.Uint64
	// stops holds the context.CancelFunc of each call under way, by its number.
	stops sync.Map
}

// Listen starts answering for a service, whose database must be open for
// writing. command names the holder to those who ask.
func Listen(svc *service.Service, command string) (*Server, error) {
	beside, elsewhere := socketPaths(svc.Path())
	listener, err := listen(beside)
	if err != nil {
		folder := filepath.Dir(elsewhere)
		if _ = os.Mkdir(folder, 0o700); !isPrivateFolder(folder) {
			return nil, fmt.Errorf("%w, and %s is not a private folder", err, folder)
		}
		if listener, err = listen(elsewhere); err != nil {
			return nil, err
		}
	}
	ctx, stopAll := context.WithCancelCause(context.Background())
	s := &Server{service: svc, handlers: service.Handlers(), codec: newCodec(), stopAll: stopAll, callerWait: callerWait}
	holder := Holder{PID: os.Getpid(), Command: command, Serves: svc.Observer != nil}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+holderPath, func(w http.ResponseWriter, _ *http.Request) { _ = s.codec.NewEncoder(w).Encode(holder) })
	mux.HandleFunc("POST "+callPath+"{name}", s.call)
	mux.HandleFunc("POST "+stopPath+"{number}", func(_ http.ResponseWriter, r *http.Request) {
		if stop, ok := s.stops.Load(r.PathValue("number")); ok {
			stop.(context.CancelFunc)()
		}
	})
	s.http = &http.Server{
		Handler: mux, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: requestWait, ErrorLog: log.New(io.Discard, "", 0),
	}
	s.serving.Go(func() { _ = s.http.Serve(listener) })
	return s, nil
}

func listen(path string) (net.Listener, error) {
	// We hold the lock, so a socket that is there was left by a process that died.
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSocket != 0 {
		_ = os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err != nil {
		return nil, err
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// Close removes the socket, and waits for the calls under way. It interrupts those that take long.
func (s *Server) Close() {
	defer time.AfterFunc(finishWait, func() { s.stopAll(errHolderEnded) }).Stop()
	ctx, cancel := context.WithTimeout(context.Background(), finishWait+stopGrace)
	defer cancel()
	_ = s.http.Shutdown(ctx) // Callers that do not read their answers are cut off next.
	_ = s.http.Close()
	s.stopAll(errHolderEnded)
	s.serving.Wait()
	s.open.Lock()
}

var errHolderEnded = &service.Error{Kind: service.Unavailable, Message: "the process that held the database was stopped; run the command again"}

func (s *Server) call(w http.ResponseWriter, r *http.Request) {
	handler, known := s.handlers[r.PathValue("name")]
	if !known {
		http.NotFound(w, r)
		return
	}
	request, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestSize))
	if !s.open.TryRLock() {
		panic(http.ErrAbortHandler) // With no answer, the caller tries again.
	}
	defer s.open.RUnlock()
	ctx, stop := context.WithCancel(r.Context())
	defer stop()
	number := strconv.FormatUint(s.lastCall.Add(1), 10)
	s.stops.Store(number, stop)
	defer s.stops.Delete(number)

	// The header tells the caller that the call has begun, and must not be repeated.
	// Writes fail only if the caller has gone or stalled, and then ctx ends.
	out, frames := http.NewResponseController(w), s.codec.NewEncoder(w)
	w.Header().Set(callHeader, number)
	if out.Flush() != nil {
		return
	}
	send := func(f frame) {
		_ = out.SetWriteDeadline(time.Now().Add(s.callerWait))
		_ = frames.Encode(f)
		_ = out.Flush()
	}
	var result any
	if err == nil {
		decode := func(into any) error { return s.codec.Unmarshal(request, into) }
		result, err = handler.Serve(ctx, s.service, decode, func(event any) { send(s.frame(event, nil, false)) })
	}
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	send(s.frame(result, err, true))
}

func (s *Server) frame(value any, err error, last bool) frame {
	encoded, encodeErr := s.codec.Marshal(value)
	if err = cmp.Or(err, encodeErr); err != nil {
		return frame{encoded, true, &service.Error{Kind: service.KindOf(err), Message: err.Error()}}
	}
	return frame{encoded, last, nil}
}
