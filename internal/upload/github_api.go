package upload

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// gitHubObject is a file or folder in the "object" media type. Its Type is
// empty if nothing is at the path.
type gitHubObject struct {
	Type, Name, SHA   string
	Encoding, Content string
	Entries           []gitHubObject
}

// gitHubCommit is the body of a PUT or DELETE, apart from the file's content.
type gitHubCommit struct {
	Message string `json:"message"`
	SHA     string `json:"sha,omitempty"` // of the blob that is replaced
}

// gitHubError is a response whose status is not 2xx.
type gitHubError struct {
	status  int
	header  http.Header
	Message string
}

func (e *gitHubError) Error() string {
	return fmt.Sprintf("GitHub answered %d: %s", e.status, cmp.Or(e.Message, http.StatusText(e.status)))
}

var errGitHubTooLarge = fmt.Errorf("GitHub takes no file over %d MiB: export less, or use another destination", gitHubMaxFile>>20)

func escapePath(key string) string {
	return strings.ReplaceAll(url.PathEscape(key), "%2F", "/")
}

// newRequest makes a request for a path under the repository.
func (g *gitHub) newRequest(ctx context.Context, method, path, accept string) (*http.Request, error) {
	req, err := http.NewRequestWithContext(ctx, method, g.api+"/repos/"+g.owner+"/"+g.repo+"/"+escapePath(path), nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", accept)
	req.Header.Set("Authorization", "Bearer "+g.token)
	req.Header.Set("User-Agent", "tiptoe")
	return req, nil
}

func (g *gitHub) send(req *http.Request) ([]byte, error) {
	resp, err := g.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := readAll(resp.Body)
	if resp.StatusCode/100 == 2 {
		return body, err
	}
	failure := &gitHubError{status: resp.StatusCode, header: resp.Header}
	_ = json.Unmarshal(body, failure) // A proxy's error page has no message.
	return nil, failure
}

func (g *gitHub) get(ctx context.Context, path, accept string) ([]byte, error) {
	req, err := g.newRequest(ctx, http.MethodGet, path, accept)
	if err != nil {
		return nil, err
	}
	return g.send(req)
}

func (g *gitHub) stat(ctx context.Context, key string) (object gitHubObject, err error) {
	body, err := g.get(ctx, "contents/"+key, "application/vnd.github.object+json")
	if gitHubStatus(err) == http.StatusNotFound {
		return object, nil
	} else if err != nil {
		return object, err
	}
	// A server that ignores the media type gives a folder as an array.
	if json.Unmarshal(body, &object.Entries) == nil {
		object.Type = "dir"
	} else if err := json.Unmarshal(body, &object); err != nil {
		return object, fmt.Errorf("the answer is not GitHub's: check GITHUB_API_URL: %w", err)
	}
	return object, nil
}

func (g *gitHub) statFile(ctx context.Context, key string) (gitHubObject, error) {
	object, err := g.stat(ctx, key)
	if object.Type == "dir" {
		err = errFolder
	}
	return object, err
}

func (g *gitHub) download(ctx context.Context, key string, file gitHubObject) ([]byte, error) {
	if file.Encoding != "base64" { // Content over 1 MB is left out.
		return g.get(ctx, "contents/"+key, "application/vnd.github.raw+json")
	}
	return base64.StdEncoding.DecodeString(file.Content)
}

// put commits content over the blob oldSHA, which is empty for a new file.
func (g *gitHub) put(ctx context.Context, key string, content *io.SectionReader, oldSHA string) error {
	if content.Size() > gitHubMaxFile {
		return errGitHubTooLarge
	}
	return g.commit(ctx, http.MethodPut, key, gitHubCommit{"Update " + key, oldSHA}, content)
}

// commit sends a PUT, whose content it streams, or a DELETE, which has none.
// It leaves the second between commits that GitHub asks for.
func (g *gitHub) commit(ctx context.Context, method, key string, commit gitHubCommit, content *io.SectionReader) error {
	fields, err := json.Marshal(commit)
	if err != nil {
		return err
	}
	req, err := g.newRequest(ctx, method, "contents/"+key, "application/vnd.github+json")
	if err != nil {
		return err
	}
	head, tail, size := string(fields), "", int64(0)
	if content != nil {
		head, tail, size = strings.TrimSuffix(head, "}")+`,"content":"`, `"}`, content.Size()
	}
	body := func() io.ReadCloser {
		encoded := &base64Reader{source: io.NewSectionReader(content, 0, size)}
		return io.NopCloser(io.MultiReader(strings.NewReader(head), encoded, strings.NewReader(tail)))
	}
	req.Header.Set("Content-Type", "application/json")
	req.ContentLength = int64(len(head) + base64.StdEncoding.EncodedLen(int(size)) + len(tail))
	req.Body, req.GetBody = body(), func() (io.ReadCloser, error) { return body(), nil }

	if wait := time.Second - time.Since(g.lastChange); wait > 0 {
		if err := g.sleep(ctx, wait); err != nil {
			return err
		}
	}
	_, err = g.send(req)
	g.lastChange = time.Now()
	return err
}

// base64Reader encodes as it is read; the standard library has only a writer.
type base64Reader struct {
	source  io.Reader
	plain   [3 << 12]byte // a multiple of three, so that only the end is padded
	encoded [4 << 12]byte
	pending []byte
}

func (r *base64Reader) Read(p []byte) (int, error) {
	if len(r.pending) == 0 {
		n, err := io.ReadFull(r.source, r.plain[:])
		if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
			return 0, err
		}
		r.pending = base64.StdEncoding.AppendEncode(r.encoded[:0], r.plain[:n])
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// blobSHA returns git's name for content, which shows whether a file has changed
// without downloading it.
func blobSHA(content *io.SectionReader) (string, error) {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", content.Size())
	_, err := io.Copy(sum, content)
	return hex.EncodeToString(sum.Sum(nil)), err
}

func gitHubStatus(err error) int {
	if failure, ok := errors.AsType[*gitHubError](err); ok {
		return failure.status
	}
	return 0
}

// isConflict reports whether someone else changed or created the file since we
// looked: our sha was stale (409), or we sent none (422).
func isConflict(err error) bool {
	status := gitHubStatus(err)
	return status == http.StatusConflict || status == http.StatusUnprocessableEntity && strings.Contains(err.Error(), `"sha"`)
}

func shouldRetryGitHub(err error) (wait time.Duration, again bool) {
	failure, ok := errors.AsType[*gitHubError](err)
	if !ok {
		return 0, isTemporary(err)
	}
	overQuota := failure.header.Get("X-Ratelimit-Remaining") == "0" || strings.Contains(failure.Message, "rate limit")
	if failure.status == http.StatusTooManyRequests || failure.header.Get("Retry-After") != "" || failure.status == http.StatusForbidden && overQuota {
		return rateLimitWait(failure.header), true
	}
	return 0, failure.status >= http.StatusInternalServerError || isConflict(err)
}

// rateLimitWait follows GitHub's order: Retry-After, else the reset time of a
// spent quota, else a minute.
func rateLimitWait(header http.Header) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		now, err := http.ParseTime(header.Get("Date")) // The server's clock set the time.
		if err != nil {
			now = time.Now()
		}
		return time.Unix(reset+1, 0).Sub(now)
	}
	return time.Minute
}
