package storage

import (
	"crypto/sha256"
	"net/http"
	"time"
)

// scriptBucket holds a Script under its addressKey.
const scriptBucket bucket = "scripts"

// A RenderMode says which pages are run in a browser.
type RenderMode string

// These are the modes of rendering.
const (
	RenderNever RenderMode = ""
	// RenderAuto runs only the pages that are empty without their scripts.
	RenderAuto   RenderMode = "auto"
	RenderAlways RenderMode = "always"
)

// Rendering says whether and how pages are run in a browser.
type Rendering struct {
	Mode RenderMode `cbor:"1,keyasint,omitempty"`
	// Post lets a page's scripts POST to its own site.
	Post bool `cbor:"2,keyasint,omitempty"`
}

// A BodyRef names a stored body, which [DB.Body] returns.
type BodyRef struct {
	SHA256 [sha256.Size]byte `cbor:"1,keyasint"`
	Size   int64             `cbor:"2,keyasint,omitempty"`
}

// Rendered reports whether the page's body is the document that its scripts built.
func (p Page) Rendered() bool { return p.Served != BodyRef{} }

// Raw names the page's bytes as they were served, whether it is rendered or not.
func (p Page) Raw() BodyRef {
	if p.Rendered() {
		return p.Served
	}
	return BodyRef{p.SHA256, p.Size}
}

// PutRenderedPage is [Tx.PutPage] that also keeps the bytes which were served
// for a rendered page. If served is the zero Body, the page is not rendered.
func (tx *Tx) PutRenderedPage(page Page, body, served Body) {
	if page.Served = (BodyRef{served.SHA256, served.Size}); page.Rendered() {
		tx.holdBody(served)
		defer tx.releaseBody(served.SHA256) // PutPage holds it too.
	}
	tx.PutPage(page, body)
}

// replaceServed moves a page's hold from one served body to another, and
// returns that. Either may be zero, and so is the result if no such body is stored.
func (tx *Tx) replaceServed(old, current BodyRef) BodyRef {
	if current == old {
		return current
	}
	if tx.bucket(digestBucket).Get(current.SHA256[:]) == nil {
		current = BodyRef{}
	} else {
		tx.holdBody(Body{SHA256: current.SHA256})
	}
	tx.releaseBody(old.SHA256)
	return current
}

// A Script is a script or a style sheet that a rendered page needed. It is kept
// so that a later run need only ask whether it has changed.
type Script struct {
	URL    string      `cbor:"1,keyasint,omitempty"`
	Header http.Header `cbor:"2,keyasint,omitempty"`
	Body   []byte      `cbor:"3,keyasint,omitempty"`
	// UsedAt is roughly when it was last needed. Prune goes by it.
	UsedAt time.Time `cbor:"4,keyasint,omitzero"`
}

// PutScript stores a script under its URL.
func (tx *Tx) PutScript(script Script) { put(tx, scriptBucket, addressKey(script.URL), &script) }

// Script returns the script that is stored for an address.
func (db *DB) Script(address string) (Script, error) {
	return lookup(db, func(tx *Tx) (Script, bool) { return get[Script](tx, scriptBucket, addressKey(address)) })
}

// pruneScripts deletes up to pruneBatch scripts that were last used before a time.
func (tx *Tx) pruneScripts(before time.Time) int {
	var old []string
	for key, value := range tx.within(scriptBucket, nil) {
		if len(old) < pruneBatch && unpack[Script](tx, scriptBucket, key, value).UsedAt.Before(before) {
			old = append(old, string(key))
		}
	}
	for _, key := range old {
		tx.delete(scriptBucket, []byte(key))
	}
	return len(old)
}
