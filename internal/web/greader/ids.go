package greader

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// A stream is a list of items: those in a state, with a label (a tag of their feed), or of a feed.
const (
	readingList = "user/-/state/com.google/reading-list"
	readState   = "user/-/state/com.google/read"
	unreadState = "user/-/state/com.google/unread"
	keptUnread  = "user/-/state/com.google/kept-unread"
	starred     = "user/-/state/com.google/starred"
	statePrefix = "user/-/state/"
	labelPrefix = "user/-/label/"
	feedPrefix  = "feed/"
	itemPrefix  = "tag:google.com,2005:reader/item/"
)

// streamID puts "-" in place of the user's id, which some apps spell out.
func streamID(id string) string {
	if rest, ok := strings.CutPrefix(id, "user/"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return "user/-/" + rest
	}
	return id
}

func feedStream(id storage.FeedID) string { return fmt.Sprint(feedPrefix, uint64(id)) }

// parseFeed reads "feed/12" and "feed/https://example.org/rss".
func parseFeed(stream string) service.Feed {
	name := strings.TrimPrefix(stream, feedPrefix)
	if id, err := strconv.ParseUint(name, 10, 64); err == nil {
		return service.Feed{ID: storage.FeedID(id)}
	}
	return service.Feed{URL: name}
}

// parseLabels returns the names of those streams that are labels.
func parseLabels(streams []string) (tags []string) {
	for _, stream := range streams {
		if tag, ok := strings.CutPrefix(streamID(stream), labelPrefix); ok && strings.TrimSpace(tag) != "" {
			tags = append(tags, strings.TrimSpace(tag))
		}
	}
	return tags
}

func longItemID(seq uint64) string { return fmt.Sprintf("%s%016x", itemPrefix, seq) }

// parseItemIDs reads the forms that apps send: decimal; the long form in hex,
// which NetNewsWire does not pad; and 16 hex digits alone, from Read You and Reeder.
func parseItemIDs(ids []string) (seqs []uint64, _ error) {
	for _, id := range ids {
		digits, long := strings.CutPrefix(id, itemPrefix)
		base := 10
		if long || len(digits) == 16 {
			base = 16
		}
		seq, err := strconv.ParseUint(digits, base, 64)
		if err != nil {
			return nil, request.BadRequest("%.100q is not the id of an item.", id)
		}
		seqs = append(seqs, seq)
	}
	return seqs, nil
}

// parseTime reads a Unix time in seconds, milliseconds or microseconds, which
// apps mix up. It gives the end of that unit if asked, and the zero time for none.
func parseTime(text string, end bool) (time.Time, error) {
	number, err := strconv.ParseFloat(cmp.Or(text, "0"), 64)
	if err != nil || !(number < 1e18) {
		return time.Time{}, request.BadRequest("%.100q is not a Unix time.", text)
	} else if number <= 0 {
		return time.Time{}, nil
	}
	micros := int64(1)
	if number < 1e11 {
		micros = 1e6
	} else if number < 1e14 {
		micros = 1e3
	}
	at := time.UnixMicro(int64(number) * micros)
	if end {
		at = at.Add(time.Duration(micros)*time.Microsecond - 1)
	}
	return at, nil
}
