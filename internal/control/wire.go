package control

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/fxamacker/cbor/v2"

	"github.com/tiptoe/tiptoe/internal/service"
)

// The socket speaks HTTP. A call is a POST to callPath and the request's name,
// with the request in CBOR. The answer is a stream of frames.
const (
	// The number in the paths rises with any change that an older peer would misread.
	holderPath = "/2/holder"
	callPath   = "/2/call/"
	// A POST to stopPath and a call's number interrupts the call, which still answers.
	stopPath   = "/2/stop/"
	callHeader = "Tiptoe-Call"
)

var errVersion = errors.New("its holder is another version of tiptoe; restart that, or use its binary")

// A frame is an event or, if Last is set, the call's result and error.
type frame struct {
	Value cbor.RawMessage `cbor:",omitempty"`
	Last  bool            `cbor:",omitempty"`
	Error *service.Error  `cbor:",omitempty"`
}

type codec struct {
	cbor.EncMode
	cbor.DecMode
}

func newCodec() codec {
	// The options are constants, which the tests show to be valid.
	encoding, _ := cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	decoding, _ := cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32}.DecMode()
	return codec{encoding, decoding}
}

// socketPaths returns where a database's socket may be: beside it or, if that
// path is too long or its file system has no sockets, in a folder of the user's.
func socketPaths(database string) (beside, elsewhere string) {
	if resolved, err := filepath.EvalSymlinks(database); err == nil {
		database = resolved
	}
	if absolute, err := filepath.Abs(database); err == nil {
		database = absolute
	}
	// Not TMPDIR, on which two shells may disagree, and which may be long too.
	base := "/tmp"
	if info, err := os.Stat(base); err != nil || !info.IsDir() {
		base = os.TempDir()
	}
	digest := sha256.Sum256([]byte(database))
	return database + ".sock", filepath.Join(base, fmt.Sprint("tiptoe-", os.Getuid()), fmt.Sprintf("%x.sock", digest[:12]))
}
