package storage

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	bolt "go.etcd.io/bbolt"
)

// A DumpRow is one key of a bucket, with its value as JSON. A record is an object with the
// fields of its Go type, less any secret. Any other value is in hex, but for the text in bucket meta.
// The records follow the file's format, so they may change with it.
type DumpRow struct {
	Key []byte
	// KeyText is the key if it is printable, and else empty.
	KeyText string
	Value   json.RawMessage
	// Problem is set, and Value null, if a record is damaged.
	Problem string
}

// Buckets returns the names of the file's buckets, in order.
func (db *DB) Buckets() ([]string, error) {
	return read(db, func(tx *Tx) (names []string, err error) {
		err = tx.bolt.ForEach(func(name []byte, _ *bolt.Bucket) error {
			names = append(names, strings.TrimSuffix(string(name), runsSuffix))
			return nil
		})
		slices.Sort(names)
		return slices.Compact(names), err
	})
}

// Dump yields the keys of a bucket that come after a key, or all of them if that is empty.
func (db *DB) Dump(ctx context.Context, name string, after []byte) iter.Seq2[DumpRow, error] {
	keys := span{bucket: bucket(name)}
	if len(after) > 0 {
		keys.start = append(slices.Clone(after), 0)
	}
	return scan(ctx, db, keys, func(tx *Tx, key, value []byte) (DumpRow, step) {
		row := DumpRow{Key: slices.Clone(key)}
		if isText(key) {
			row.KeyText = string(key)
		}
		shown, err := tx.db.codec.show(bucket(name), key, value)
		if err != nil {
			row.Problem = err.Error()
		}
		row.Value, err = json.Marshal(shown)
		tx.fail(err)
		return row, keep
	})
}

// show decodes a value by its bucket.
func (c codec) show(b bucket, key, value []byte) (any, error) {
	switch b {
	case urlBucket:
		return showRecord[URL](c, value)
	case pageBucket:
		return showRecord[storedPage](c, value)
	case digestBucket:
		return showRecord[bodyUse](c, value)
	case seedBucket:
		return showRecord[Seed](c, value)
	case scriptBucket:
		return showRecord[Script](c, value)
	case scheduleBucket:
		return showRecord[Schedule](c, value)
	case watchedBucket:
		return showRecord[Watched](c, value)
	case hostBucket:
		return showRecord[Host](c, value)
	case robotsBucket:
		return showRecord[storedRobots](c, value)
	case feedBucket:
		return showRecord[Feed](c, value)
	case itemBucket, revisionBucket:
		return showRecord[Item](c, value)
	case identityBucket:
		return showRecord[identity](c, value)
	case cursorBucket:
		return showRecord[Cursor](c, value)
	case runBucket:
		return showRecord[Run](c, value)
	case trafficBucket:
		return showRecord[Traffic](c, value)
	case thumbnailBucket:
		return showRecord[Thumbnail](c, value)
	case outlinkBucket:
		return showRecord[[]Outlink](c, value)
	case linkCheckBucket:
		return showRecord[LinkCheck](c, value)
	case ruleBucket:
		return showRecord[Rule](c, value)
	case deliveryBucket:
		return showRecord[Delivery](c, value)
	case metaBucket:
		if string(key) == metaHorizon {
			return showRecord[time.Time](c, value)
		}
		return showBytes(value), nil
	}
	return showHex(value), nil // A number may look like text.
}

func showRecord[T any](c codec, value []byte) (any, error) {
	record, err := decode[T](c, value)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return showValue(reflect.ValueOf(record)), nil
}

// showValue is needed because encoding/json would print empty fields, secrets, and hashes as lists of numbers.
func showValue(v reflect.Value) any {
	switch value := v.Interface().(type) {
	case time.Time:
		return value.UTC().Format(time.RFC3339Nano)
	case time.Duration:
		return value.String()
	}
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		fields := map[string]any{}
		for _, field := range reflect.VisibleFields(v.Type()) {
			if !field.IsExported() || field.Anonymous && field.Tag == "" {
				continue
			}
			switch value := v.FieldByIndex(field.Index); {
			case value.IsZero():
			case field.Tag.Get("dump") == "secret":
				fields[field.Name] = "(hidden)"
			default:
				fields[field.Name] = showValue(value)
			}
		}
		return fields
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() == reflect.Uint8:
		return showBytes(fmt.Appendf(nil, "%s", v.Interface()))
	case kind == reflect.Slice:
		elements := make([]any, v.Len())
		for i := range elements {
			elements[i] = showValue(v.Index(i))
		}
		return elements
	}
	return v.Interface()
}

func showBytes(data []byte) string {
	if isText(data) {
		return string(data)
	}
	return showHex(data)
}

func showHex(data []byte) string {
	const longest = 1 << 10 // Bodies and pictures are for `show --raw` and the reader.
	if len(data) > longest {
		return fmt.Sprintf("%x... (%d bytes)", data[:32], len(data))
	}
	return hex.EncodeToString(data)
}

func isText(data []byte) bool {
	return utf8.Valid(data) && !strings.ContainsFunc(string(data), func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
}
