package storage

import (
	"slices"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/politeness"
)

// A Thumbnail is an item's picture, or the memory that it could not be had.
type Thumbnail struct {
	// Type is the media type of Data, as told by its bytes.
	Type string `cbor:"1,keyasint,omitempty"`
	Data []byte `cbor:"2,keyasint,omitempty"`
	// Reason says why there is no Data. RetryAt is set if trying again may help.
	Reason  filters.Reason `cbor:"3,keyasint,omitempty"`
	RetryAt time.Time      `cbor:"4,keyasint,omitzero"`
}

// largestRefusal is above the size of any stored Thumbnail that has no Data.
const largestRefusal = 128

// A ThumbnailState says where an item stands with its thumbnail.
type ThumbnailState int

// These are the states of a thumbnail.
const (
	// ThumbnailNone means that there is none, and none to fetch for now.
	ThumbnailNone ThumbnailState = iota
	// ThumbnailWanted means that it is yet to be fetched.
	ThumbnailWanted
	ThumbnailStored
)

// PutThumbnail stores an item's thumbnail, if the item is still there.
func (tx *Tx) PutThumbnail(seq uint64, thumbnail Thumbnail) {
	if key := numberKey(seq); tx.bucket(itemBucket).Get(key) != nil {
		put(tx, thumbnailBucket, key, &thumbnail)
	}
}

// Thumbnail returns an item's thumbnail. If it has no picture, the error is ErrNotFound.
func (db *DB) Thumbnail(seq uint64) (Thumbnail, error) {
	return lookup(db, func(tx *Tx) (Thumbnail, bool) {
		thumbnail, _ := get[Thumbnail](tx, thumbnailBucket, numberKey(seq))
		return thumbnail, len(thumbnail.Data) > 0
	})
}

// ThumbnailStates returns the state of each item's thumbnail at a time. It
// reads none of the pictures.
func (db *DB) ThumbnailStates(items []Item, now time.Time) ([]ThumbnailState, error) {
	return read(db, func(tx *Tx) ([]ThumbnailState, error) {
		states := make([]ThumbnailState, len(items))
		for i, item := range items {
			states[i] = tx.thumbnailState(item, now)
		}
		return states, nil
	})
}

func (tx *Tx) thumbnailState(item Item, now time.Time) ThumbnailState {
	key := numberKey(item.Seq)
	if value := tx.bucket(thumbnailBucket).Get(key); len(value) > largestRefusal {
		return ThumbnailStored
	} else if value != nil {
		switch small := unpack[Thumbnail](tx, thumbnailBucket, key, value); {
		case len(small.Data) > 0:
			return ThumbnailStored
		case small.RetryAt.IsZero() || small.RetryAt.After(now) && small.RetryAt.Sub(now) <= politeness.MaxHint:
			return ThumbnailNone
		}
	}
	// The full text brings the article's og:image along, so wait for it and ask once.
	if item.Image == "" && item.Link == "" || tx.bucket(wantedTextBucket).Get(key) != nil {
		return ThumbnailNone
	}
	return ThumbnailWanted
}

// isOtherPicture reports whether a feed has replaced an item's picture. A
// signed address, which changes at every poll, counts without its query.
func isOtherPicture(before, after string) bool {
	oldPath, _, _ := strings.Cut(before, "?")
	newPath, query, _ := strings.Cut(after, "?")
	query = strings.ToLower(query)
	signed := slices.ContainsFunc([]string{"sig=", "signature=", "token=", "expires="}, func(name string) bool { return strings.Contains(query, name) })
	return before != after && (oldPath != newPath || !signed)
}
