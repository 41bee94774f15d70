// Package upload reads and writes the places where output goes: a local path,
// a GitHub repository, S3-compatible storage or Tencent COS.
//
// Everywhere, a write replaces a file whole or not at all, takes constant
// memory, and is skipped when it would change nothing.
package upload

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// MaxRead is the size in bytes of the largest file that Read returns.
const MaxRead = 100 << 20

// Destination names a file or a folder, which need not exist yet. Make one with
// Open or Join. It is safe for concurrent use.
type Destination struct {
	store store
	key   string
}

// store is one kind of place. Keys are slash-separated.
type store interface {
	// read returns an error that wraps fs.ErrNotExist for a missing file.
	read(ctx context.Context, key string) ([]byte, error)
	write(ctx context.Context, key string, produce func(io.Writer) error) (changed bool, err error)
	append(ctx context.Context, key string, data []byte) error
	// list returns the names of the files directly in a folder.
	list(ctx context.Context, key string) ([]string, error)
	remove(ctx context.Context, key string) error
	// describe returns the key as a user would write it.
	describe(key string) string
	// secrets returns what must never be shown.
	secrets() []string
}

// Open reads a destination: a path, github://OWNER/REPO/PATH, s3://BUCKET/KEY,
// or the http(s) URL of a COS object. Credentials and endpoints come from
// getenv. It checks that they are there, but does not use the network.
func Open(dest string, getenv func(string) string) (Destination, error) {
	if dest == "" {
		return Destination{}, errors.New("the destination is empty")
	}
	scheme, rest, ok := strings.Cut(dest, "://")
	if !ok || len(scheme) < 2 || strings.ContainsAny(scheme, `/\`) {
		return Destination{local{}, filepath.ToSlash(dest)}, nil
	}
	if authority, _, _ := strings.Cut(rest, "/"); strings.Contains(authority, "@") {
		return Destination{}, errors.New("a destination may not hold a login: credentials come from the environment")
	}
	// A secret pasted into a CI setting often ends with a newline.
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	var d Destination
	var err error
	switch strings.ToLower(scheme) {
	case "github":
		d.store, d.key, err = openGitHub(rest, env)
	case "s3":
		d.store, d.key, err = openS3(rest, env)
	case "http", "https":
		d.store, d.key, err = openCOS(dest, env)
	default:
		err = fmt.Errorf("unknown kind of destination %q: use a path, github://, s3:// or a COS object's URL", scheme+"://")
	}
	if err != nil {
		return Destination{}, err
	}
	if d.key = strings.TrimSuffix(d.key, "/"); d.key != "" && !isPlainPath(d.key) {
		return Destination{}, fmt.Errorf("destination %q: its path has an empty part, a dot part or a control character", d)
	}
	return d, nil
}

func isPlainPath(name string) bool {
	return fs.ValidPath(name) && name != "." && !strings.ContainsFunc(name, unicode.IsControl)
}

// String returns the destination as a user would write it. It holds no secret.
func (d Destination) String() string {
	return d.store.describe(d.key)
}

// Join returns the file or folder at a slash-separated path inside d. It refuses
// a name that could lead outside, on any system.
func (d Destination) Join(name string) (Destination, error) {
	if !isPlainPath(name) || strings.Contains(name, `\`) || !filepath.IsLocal(name) {
		return Destination{}, fmt.Errorf("%q is not a name inside %s", name, d)
	}
	if d.key != "" && !strings.HasSuffix(d.key, "/") {
		d.key += "/"
	}
	d.key += name
	return d, nil
}

// Read returns the file's content. If there is no such file, the error wraps
// fs.ErrNotExist; a file that merely cannot be reached gives another error.
func (d Destination) Read(ctx context.Context) ([]byte, error) {
	if err := d.checkFile(ctx); err != nil {
		return nil, d.failure("read", err)
	}
	data, err := d.store.read(ctx, d.key)
	return data, d.failure("read", err)
}

// Write replaces the file with what produce writes, creating folders as needed,
// and reports whether that changed anything. It calls produce once, with a
// buffered writer. After a failure the file is never left partly written.
func (d Destination) Write(ctx context.Context, produce func(io.Writer) error) (changed bool, err error) {
	if err := d.checkFile(ctx); err != nil {
		return false, d.failure("write", err)
	}
	changed, err = d.store.write(ctx, d.key, func(w io.Writer) error {
		buffer := bufio.NewWriterSize(contextWriter{ctx, w}, 32<<10)
		if err := produce(buffer); err != nil {
			return err
		}
		return errors.Join(buffer.Flush(), ctx.Err())
	})
	return changed && err == nil, d.failure("write", err)
}

// Append adds data to the end of a file of at most MaxRead bytes, creating it if
// need be. On S3 and COS, of two appends at the same moment one may be lost.
func (d Destination) Append(ctx context.Context, data []byte) error {
	err := d.checkFile(ctx)
	if err == nil {
		err = d.store.append(ctx, d.key, data)
	}
	return d.failure("append to", err)
}

// List returns the sorted names of the files directly in the folder. A folder
// that does not exist is empty.
func (d Destination) List(ctx context.Context) ([]string, error) {
	names, err := d.store.list(ctx, d.key)
	if err != nil {
		return nil, d.failure("list", err)
	}
	slices.Sort(names)
	return names, nil
}

// Delete removes the file, if it exists.
func (d Destination) Delete(ctx context.Context) error {
	err := d.checkFile(ctx)
	if err == nil {
		err = d.store.remove(ctx, d.key)
	}
	return d.failure("delete", err)
}

var errFolder = errors.New("it is a folder: add a file name")

func (d Destination) checkFile(ctx context.Context) error {
	if d.key == "" || strings.HasSuffix(d.key, "/") {
		return errFolder
	}
	return ctx.Err()
}

// failure adds what was being done. A service's message goes to a terminal or a
// public CI log, so it loses control characters and any secret that it echoes.
func (d Destination) failure(verb string, err error) error {
	if err == nil {
		return nil
	}
	cause := err.Error()
	for _, secret := range d.store.secrets() {
		if len(secret) >= 8 { // Hiding a shorter one would garble ordinary words.
			cause = strings.ReplaceAll(cause, secret, "***")
		}
	}
	message := fmt.Sprintf("%s %s: %.600s", verb, d, cause)
	return &redactedError{strings.Join(strings.FieldsFunc(message, unicode.IsControl), " "), err}
}

type redactedError struct {
	message string
	cause   error
}

func (e *redactedError) Error() string { return e.message }
func (e *redactedError) Unwrap() error { return e.cause }

// contextWriter stops a long export once it is cancelled.
type contextWriter struct {
	ctx context.Context
	w   io.Writer
}

func (c contextWriter) Write(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.w.Write(p)
}

var errTooLarge = fmt.Errorf("the file is larger than %d MiB", MaxRead>>20)

func readAll(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxRead+1))
	if err == nil && len(data) > MaxRead {
		err = errTooLarge
	}
	if err != nil {
		return nil, err
	}
	return data, nil
}

// contentType is what an object store will serve the file as. The system's own
// table is not asked, since it differs between machines.
func contentType(key string) string {
	switch strings.ToLower(path.Ext(key)) {
	case ".json":
		return "application/json"
	case ".xml", ".opml":
		return "application/xml"
	case ".atom":
		return "application/atom+xml"
	case ".csv":
		return "text/csv; charset=utf-8"
	case ".md":
		return "text/markdown; charset=utf-8"
	case ".txt", ".log":
		return "text/plain; charset=utf-8"
	case ".gz":
		return "application/gzip"
	}
	return "application/octet-stream"
}
