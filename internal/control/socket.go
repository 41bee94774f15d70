package control

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

const (
	// A holder that is suspended accepts a connection, but never answers.
	answerWait = 10 * time.Second
	// A job that was interrupted has this long to send its result.
	stopWait = 10 * time.Second
)

var (
	errNoHolder = errors.New("no process answers on the database's socket")
	errLost     = errors.New("the process that held the database ended or hung up before it had answered; run the command again")
)

// A socket is the calling side of a database's socket.
type socket struct {
	path  string
	codec codec
	http  *http.Transport
}

func newSocket(database string) *socket {
	beside, elsewhere := socketPaths(database)
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", beside)
		if err != nil && isPrivateFolder(filepath.Dir(elsewhere)) {
			conn, err = new(net.Dialer).DialContext(ctx, "unix", elsewhere)
		}
		return conn, err
	}
	// A connection for each call tells a holder that has gone from one that ended in the middle of it.
	return &socket{database, newCodec(), &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true, ResponseHeaderTimeout: answerWait}}
}

func (s *socket) post(ctx context.Context, route string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://tiptoe"+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := s.http.RoundTrip(request)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("database %s: %w, which does not answer; it may be suspended", s.path, storage.ErrLocked)
	case err != nil:
		return nil, errNoHolder // If there was one, it ended before it began the call.
	case response.StatusCode != http.StatusOK:
		return nil, errors.Join(fmt.Errorf("database %s: %w", s.path, errVersion), response.Body.Close())
	}
	return response, nil
}

// holder asks who holds the database.
func (s *socket) holder(ctx context.Context) (holder Holder, err error) {
	response, err := s.post(ctx, holderPath, nil)
	if err != nil {
		return holder, err
	}
	defer response.Body.Close()
	if s.codec.NewDecoder(response.Body).Decode(&holder) != nil {
		return holder, errNoHolder
	}
	return holder, nil
}

// call has the holder run a call. If ctx ends, a job is asked to stop, so that
// its last events and its result still arrive.
func (s *socket) call(ctx context.Context, call service.Call) error {
	body, err := s.codec.Marshal(call.Request)
	if err != nil {
		return err
	}
	connection, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	keepOpen := context.AfterFunc(ctx, hangUp)
	defer keepOpen()
	response, err := s.post(connection, callPath+call.Name, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if call.Kind == service.Works && keepOpen() {
		defer context.AfterFunc(ctx, func() {
			defer hangUp()
			waiting, cancel := context.WithTimeout(connection, stopWait)
			defer cancel()
			if stopped, err := s.post(waiting, stopPath+response.Header.Get(callHeader), nil); err == nil {
				stopped.Body.Close()
				<-waiting.Done()
			}
		})()
	}
	return s.receive(response.Body, call)
}

func (s *socket) receive(answer io.Reader, call service.Call) error {
	for frames := s.codec.NewDecoder(answer); ; {
		var f frame
		if frames.Decode(&f) != nil {
			return errLost
		}
		decode := func(into any) error {
			if len(f.Value) == 0 {
				return nil
			}
			return s.codec.Unmarshal(f.Value, into)
		}
		if !f.Last {
			if err := call.OnEvent(decode); err != nil {
				return err
			}
			continue
		}
		if err := decode(call.Result); f.Error == nil {
			return err
		}
		return f.Error
	}
}
