package control

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/storage"
)

func TestACallerThatStopsReadingIsCutOff(t *testing.T) {
	db, err := Hold(t.Context(), filepath.Join(t.TempDir(), "test.db"), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	server, err := Listen(&service.Service{DB: db}, "serve")
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	server.callerWait = time.Millisecond
	// The backup is far more than a socket's buffer holds.
	if err := db.Update(func(tx *storage.Tx) error {
		tx.PutHost(storage.Host{Name: "a.test", PauseCause: strings.Repeat("x", 4<<20)})
		return nil
	}); err != nil {
		t.Fatal(err)
	}

	socket := newSocket(db.Path())
	request, _ := socket.codec.Marshal(struct{}{})
	response, err := socket.post(t.Context(), callPath+"backup", request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(time.Millisecond) {
		if _, running := server.stops.Load(response.Header.Get(callHeader)); !running {
			break
		} else if time.Now().After(deadline) {
			t.Fatal("the backup still waits for its caller")
		}
	}
	if err := socket.receive(response.Body, service.Call{OnEvent: func(service.Decoder) error { return nil }}); !errors.Is(err, errLost) {
		t.Errorf("the caller got %v", err)
	}
}
