package upload

import (
	"context"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tencentyun/cos-go-sdk-v5"
)

// COS takes up to 5 GB in one request, or up to 10,000 parts. Parts are used
// much earlier, so that a retry repeats little.
const (
	cosPartSize = 16 << 20
	cosMaxParts = 10_000
)

// tencent is a bucket of Tencent Cloud Object Storage.
type tencent struct {
	client *cos.Client
	origin string
	keys   []string
	retrier
}

func openCOS(dest string, env func(string) string) (store, string, error) {
	u, err := parseEndpoint("a COS destination", dest)
	if err != nil {
		return nil, "", err
	}
	bucket := &cos.BaseURL{BucketURL: &url.URL{Scheme: u.Scheme, Host: u.Host}}
	signer := &cos.AuthorizationTransport{
		SecretID:     env("TENCENT_CLOUD_SECRET_ID"),
		SecretKey:    env("TENCENT_CLOUD_SECRET_KEY"),
		SessionToken: env("TENCENT_CLOUD_SESSION_TOKEN"),
	}
	if signer.SecretID == "" || signer.SecretKey == "" {
		return nil, "", fmt.Errorf("%s is taken for a Tencent COS bucket: set TENCENT_CLOUD_SECRET_ID and TENCENT_CLOUD_SECRET_KEY", bucket.BucketURL)
	}
	httpClient := newClient()
	signer.Transport, httpClient.Transport = httpClient.Transport, signer
	client := cos.NewClient(bucket, httpClient)
	client.Conf.RetryOpt.Count = 1 // Its own retries neither wait nor heed a context.
	client.Conf.EnableCRC = false  // That checks after storing; Content-MD5 does so before.
	return &tencent{
		client: client, origin: bucket.BucketURL.String(),
		keys:    []string{signer.SecretKey, signer.SessionToken, signer.SecretID},
		retrier: retrier{sleep, shouldRetryCOS},
	}, strings.TrimPrefix(u.Path, "/"), nil
}

func (t *tencent) describe(key string) string { return t.origin + "/" + escapePath(key) }
func (t *tencent) secrets() []string          { return t.keys }

// call retries one request.
func (t *tencent) call(ctx context.Context, request func() error) error {
	err := t.do(ctx, func() error {
		err := request()
		// The SDK's wrapper hides the cause from errors.As.
		if wrapper, ok := errors.AsType[*cos.RetryError](err); ok {
			return errors.Join(wrapper.Errs...)
		}
		return err
	})
	if status, _ := cosError(err); status == http.StatusForbidden {
		return fmt.Errorf("check TENCENT_CLOUD_SECRET_ID, TENCENT_CLOUD_SECRET_KEY and what they may do: %w", err)
	}
	return err
}

func cosError(err error) (status int, code string) {
	if failure, ok := errors.AsType[*cos.ErrorResponse](err); ok {
		return failure.Response.StatusCode, failure.Code
	}
	return 0, ""
}

func shouldRetryCOS(err error) (time.Duration, bool) {
	status, code := cosError(err)
	return 0, isTemporary(err) || status >= http.StatusInternalServerError || status == http.StatusTooManyRequests ||
		code == "BadDigest" || code == "RequestTimeout"
}

func (t *tencent) read(ctx context.Context, key string) (data []byte, err error) {
	err = t.call(ctx, func() error {
		resp, err := t.client.Object.Get(ctx, key, nil)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		data, err = readAll(resp.Body)
		return err
	})
	if _, code := cosError(err); code == "NoSuchKey" {
		return nil, fs.ErrNotExist
	}
	return data, err
}

func (t *tencent) write(ctx context.Context, key string, produce func(io.Writer) error) (bool, error) {
	// COS reports this checksum however an object was uploaded, unlike its MD5.
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	content, err := newSpool(produce, sum)
	if err != nil {
		return false, err
	}
	defer content.discard()

	var same bool
	err = t.call(ctx, func() error {
		old, err := t.client.Object.Head(ctx, key, nil)
		same = err == nil && old.ContentLength == content.size &&
			old.Header.Get("X-Cos-Hash-Crc64ecma") == strconv.FormatUint(sum.Sum64(), 10)
		return err
	})
	// A failure does not stop us: a key may be allowed to write but not to read.
	if status, _ := cosError(err); same || (err != nil && status/100 != 4) {
		return false, err
	}
	if content.size > cosPartSize {
		return true, t.putParts(ctx, key, content)
	}
	return true, t.send(ctx, content.reader(), func(body io.Reader, digest string) error {
		_, err := t.client.Object.Put(ctx, key, body, &cos.ObjectPutOptions{ObjectPutHeaderOptions: &cos.ObjectPutHeaderOptions{
			ContentType: contentType(key), ContentLength: content.size, ContentMD5: digest,
		}})
		return err
	})
}

// send retries a request that carries content, with its Content-MD5.
func (t *tencent) send(ctx context.Context, content *io.SectionReader, request func(body io.Reader, digest string) error) error {
	sum := md5.New()
	if _, err := io.Copy(sum, content); err != nil {
		return err
	}
	return t.call(ctx, func() error {
		var body io.Reader = io.NewSectionReader(content, 0, content.Size())
		if content.Size() == 0 {
			body = strings.NewReader("") // The SDK knows this to be empty, and sends a length.
		}
		return request(body, base64.StdEncoding.EncodeToString(sum.Sum(nil)))
	})
}

func (t *tencent) putParts(ctx context.Context, key string, content *spool) (err error) {
	var upload *cos.InitiateMultipartUploadResult
	if err := t.call(ctx, func() (err error) {
		upload, _, err = t.client.Object.InitiateMultipartUpload(ctx, key, &cos.InitiateMultipartUploadOptions{
			ObjectPutHeaderOptions: &cos.ObjectPutHeaderOptions{ContentType: contentType(key)},
		})
		return err
	}); err != nil {
		return err
	}
	defer func() {
		if err != nil { // Parts left behind are billed.
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer cancel()
			_, _ = t.client.Object.AbortMultipartUpload(ctx, key, upload.UploadID)
		}
	}()

	var done cos.CompleteMultipartUploadOptions
	size := max(cosPartSize, content.size/cosMaxParts+1)
	for start := int64(0); start < content.size; start += size {
		part := io.NewSectionReader(content.file, start, min(size, content.size-start))
		number := len(done.Parts) + 1
		if err := t.send(ctx, part, func(body io.Reader, digest string) error {
			options := cos.ObjectUploadPartOptions{ContentLength: part.Size(), ContentMD5: digest}
			resp, err := t.client.Object.UploadPart(ctx, key, upload.UploadID, number, body, &options)
			if err == nil {
				done.Parts = append(done.Parts, cos.Object{PartNumber: number, ETag: resp.Header.Get("ETag")})
			}
			return err
		}); err != nil {
			return err
		}
	}
	return t.call(ctx, func() error {
		_, _, err := t.client.Object.CompleteMultipartUpload(ctx, key, upload.UploadID, &done)
		return err
	})
}

func (t *tencent) append(ctx context.Context, key string, data []byte) error {
	return appendByRewriting(ctx, t, key, data)
}

func (t *tencent) list(ctx context.Context, key string) ([]string, error) {
	options := cos.BucketGetOptions{Prefix: folderPrefix(key), Delimiter: "/"}
	var names []string
	for range maxListed / 1000 { // A page holds a thousand.
		var page *cos.BucketGetResult
		if err := t.call(ctx, func() (err error) {
			page, _, err = t.client.Bucket.Get(ctx, &options)
			return err
		}); err != nil {
			return nil, err
		}
		for _, object := range page.Contents {
			if name := strings.TrimPrefix(object.Key, options.Prefix); name != "" {
				names = append(names, name)
			}
		}
		if !page.IsTruncated {
			return names, nil
		}
		options.Marker = page.NextMarker
	}
	return nil, errTooMany
}

func (t *tencent) remove(ctx context.Context, key string) error {
	err := t.call(ctx, func() error {
		_, err := t.client.Object.Delete(ctx, key)
		return err
	})
	if _, code := cosError(err); code == "NoSuchKey" {
		return nil
	}
	return err
}
