package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"
)

func noEnv(string) string { return "" }

func TestSpoolingKeepsOutputForAStalledReader(t *testing.T) {
	t.Parallel()
	in, out := io.Pipe()
	c := New(t.Context(), out, io.Discard, noEnv)
	drain := c.Spool()
	var want bytes.Buffer
	for i := range 20_000 {
		if _, err := fmt.Fprintln(io.MultiWriter(c, &want), i); err != nil {
			t.Fatal(err)
		}
	}
	go func() { out.CloseWithError(drain()) }()
	if got, err := io.ReadAll(in); err != nil || !bytes.Equal(got, want.Bytes()) {
		t.Errorf("got %d bytes of %d, and %v", len(got), want.Len(), err)
	}
}

func TestASignalEndsTheWaitForAStalledReader(t *testing.T) {
	t.Parallel()
	in, out := io.Pipe()
	defer in.Close()
	ctx, signal := context.WithCancel(t.Context())
	c := New(ctx, out, io.Discard, noEnv)
	drain := c.Spool()
	fmt.Fprintln(c, "unread")
	signal()
	if err := drain(); !errors.Is(err, context.Canceled) {
		t.Errorf("draining: got %v", err)
	}
	if _, err := fmt.Fprintln(New(ctx, out, io.Discard, noEnv), "unread"); !errors.Is(err, context.Canceled) {
		t.Errorf("writing: got %v", err)
	}
}
