package upload

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// s3Digest names the metadata that holds an object's SHA-256. An ETag is its MD5
// only if it was uploaded in one part and without KMS encryption.
const s3Digest = "Sha256"

// s3 is a bucket of Amazon S3 or a compatible service. The client does its own
// retrying, and uploads a large file in parts.
type s3 struct {
	client *minio.Client
	bucket string
	keys   credentials.Value
}

func openS3(rest string, env func(string) string) (store, string, error) {
	bucket, key, _ := strings.Cut(rest, "/")
	if err := s3utils.CheckValidBucketName(bucket); err != nil {
		return nil, "", fmt.Errorf("an S3 destination is s3://BUCKET/KEY: %w", err)
	}
	keys := credentials.Value{
		AccessKeyID:     env("AWS_ACCESS_KEY_ID"),
		SecretAccessKey: env("AWS_SECRET_ACCESS_KEY"),
		SessionToken:    env("AWS_SESSION_TOKEN"),
	}
	if keys.AccessKeyID == "" || keys.SecretAccessKey == "" {
		return nil, "", fmt.Errorf("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY to write to s3://%s", bucket)
	}
	address := cmp.Or(env("AWS_ENDPOINT_URL_S3"), env("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com")
	endpoint, err := parseEndpoint("AWS_ENDPOINT_URL", address)
	if err != nil {
		return nil, "", err
	}
	if strings.Trim(endpoint.Path, "/") != "" {
		return nil, "", errors.New("AWS_ENDPOINT_URL must have no path: the bucket goes in s3://BUCKET/KEY")
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:        credentials.NewStaticV4(keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken),
		Secure:       endpoint.Scheme == "https",
		Region:       cmp.Or(env("AWS_REGION"), env("AWS_DEFAULT_REGION")), // If empty, the service is asked.
		Transport:    newTransport(stallTimeout),
		MaxRetries:   maxAttempts,
		BucketLookup: addressing(env("AWS_S3_FORCE_PATH_STYLE"), endpoint.Hostname()),
	})
	if err != nil {
		return nil, "", fmt.Errorf("set up the S3 client: %w", err)
	}
	return &s3{client, bucket, keys}, key, nil
}

// addressing says whether the bucket goes in the path or in the host name.
func addressing(forcePath, host string) minio.BucketLookupType {
	switch inPath, err := strconv.ParseBool(forcePath); {
	case inPath:
		return minio.BucketLookupPath
	case err == nil, strings.HasSuffix(host, ".myqcloud.com"): // COS refuses the path style.
		return minio.BucketLookupDNS
	}
	return minio.BucketLookupAuto
}

func (s *s3) describe(key string) string { return "s3://" + s.bucket + "/" + key }

func (s *s3) secrets() []string {
	return []string{s.keys.SecretAccessKey, s.keys.SessionToken, s.keys.AccessKeyID}
}

func (s *s3) read(ctx context.Context, key string) ([]byte, error) {
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, explainS3(err)
	}
	defer body.Close()
	return readAll(body)
}

func (s *s3) write(ctx context.Context, key string, produce func(io.Writer) error) (bool, error) {
	weak, strong := md5.New(), sha256.New()
	content, err := newSpool(produce, weak, strong)
	if err != nil {
		return false, err
	}
	defer content.discard()
	etag, digest := hex.EncodeToString(weak.Sum(nil)), hex.EncodeToString(strong.Sum(nil))

	// A failure does not stop us: a key may be allowed to write but not to read.
	old, err := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
	if err == nil && (old.ETag == etag || old.UserMetadata[s3Digest] == digest) {
		return false, nil
	}
	if status := minio.ToErrorResponse(err).StatusCode; err != nil && status/100 != 4 {
		return false, err
	}
	_, err = s.client.PutObject(ctx, s.bucket, key, content.reader(), content.size, minio.PutObjectOptions{
		ContentType:    contentType(key),
		UserMetadata:   map[string]string{s3Digest: digest},
		SendContentMd5: true,
	})
	return true, explainS3(err)
}

func (s *s3) append(ctx context.Context, key string, data []byte) error {
	return appendByRewriting(ctx, s, key, data)
}

func (s *s3) list(ctx context.Context, key string) ([]string, error) {
	prefix := folderPrefix(key)
	var names []string
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix}) {
		if object.Err != nil {
			return nil, explainS3(object.Err)
		}
		if len(names) == maxListed {
			return nil, errTooMany
		}
		if name := strings.TrimPrefix(object.Key, prefix); name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names, ctx.Err() // A cancelled listing just ends.
}

func (s *s3) remove(ctx context.Context, key string) error {
	err := s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil
	}
	return explainS3(err)
}

func explainS3(err error) error {
	if minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		return fmt.Errorf("check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and what they may do: %w", err)
	}
	return err
}
