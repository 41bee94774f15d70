package console

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"time"
)

const (
	// A reader that takes nothing for this long has stalled, as a pager does.
	stallTime = time.Second
	// maxBacklog bounds what is kept for a stalled reader.
	maxBacklog = 256 << 20
)

var errBacklogFull = errors.New("nothing reads the output, and too much of it is waiting")

// A stream is standard output or standard error. If its reader stalls, it
// gives up once ctx has ended, so that a signal always ends the command. If it
// spools, it keeps what the reader has not taken in a temporary file.
type stream struct {
	ctx context.Context
	out io.Writer

	mu     sync.Mutex
	spools bool
	err    error
	// backlog is nil unless the reader is behind. It has been sent up to sent, of size.
	backlog    *os.File
	sent, size int64
	// caughtUp is closed when the backlog has been sent.
	caughtUp chan struct{}
}

func (s *stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.err != nil:
		return 0, s.err
	case s.backlog != nil && s.size+int64(len(p)) > maxBacklog:
		return 0, errBacklogFull
	case s.backlog != nil:
		n, err := s.backlog.WriteAt(p, s.size)
		s.size += int64(n)
		return n, err
	}
	done, own := make(chan error, 1), bytes.Clone(p)
	go func() {
		_, err := s.out.Write(own)
		done <- err
	}()
	for {
		select {
		case s.err = <-done:
			return len(p), s.err
		case <-time.After(stallTime):
		}
		if s.err = context.Cause(s.ctx); s.err != nil {
			return 0, s.err
		}
		if s.spools && s.startBacklog(done) {
			return len(p), nil
		}
	}
}

// startBacklog sends later writes in the background, once the stalled one is done.
func (s *stream) startBacklog(stalled <-chan error) bool {
	file, err := os.CreateTemp("", "tiptoe-output-*")
	if err != nil {
		return false
	}
	_ = os.Remove(file.Name()) // So that a kill leaves nothing. Windows refuses until it is closed.
	caughtUp := make(chan struct{})
	s.backlog, s.sent, s.size, s.caughtUp = file, 0, 0, caughtUp
	go func() {
		defer close(caughtUp)
		for err := <-stalled; ; {
			piece := s.nextPiece(err)
			if piece == nil {
				break
			}
			_, err = io.Copy(s.out, piece)
		}
		_ = file.Close() // It was only a buffer.
		_ = os.Remove(file.Name())
	}()
	return true
}

// nextPiece takes the result of sending the last piece of the backlog. It
// returns nil, and ends the backlog, if there is no more to send.
func (s *stream) nextPiece(err error) io.Reader {
	const pieceSize = 16 << 10
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err = err; err != nil || s.sent == s.size {
		s.backlog = nil
		return nil
	}
	piece := io.NewSectionReader(s.backlog, s.sent, min(s.size-s.sent, pieceSize))
	s.sent += piece.Size()
	return piece
}

func (s *stream) spool() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spools = true
}

// drain ends spooling, and waits until the backlog is sent. Once ctx has ended,
// it waits only while the reader takes something.
func (s *stream) drain() error {
	for before := int64(-1); ; {
		s.mu.Lock()
		s.spools = false
		behind, sent, caughtUp := s.backlog != nil, s.sent, s.caughtUp
		if behind && sent == before {
			s.err = context.Cause(s.ctx)
		}
		err := s.err
		s.mu.Unlock()
		if !behind || err != nil {
			return err
		}
		select {
		case <-caughtUp:
		case <-time.After(stallTime):
			before = sent
		}
	}
}

// Spool keeps a stalled reader of either output from holding up the command,
// which is for a command that holds the database. Call drain once it no longer
// does: it waits until all is written, and returns standard output's error.
func (c *Console) Spool() (drain func() error) {
	c.stdout.spool()
	c.stderr.spool()
	return func() error {
		err := c.stdout.drain()
		_ = c.stderr.drain() // There is nowhere to report it.
		return err
	}
}
