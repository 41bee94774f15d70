package greader

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/internal/service"
	"github.com/tiptoe/tiptoe/internal/web/request"
	"github.com/tiptoe/tiptoe/storage"
)

// How many ids, and how many whole items, a page of a stream holds.
const (
	defaultCount = 20
	maxIDs       = 10_000
	maxContents  = 1000
)

// A selection is a stream with its filters.
type selection struct {
	// query is what the database can select by, and tests are the rest.
	query storage.ItemQuery
	tests []func(storage.Item) bool
	// empty says that the stream is one that tiptoe does not keep, such as "broadcast".
	empty bool
}

// hasAnyFeed reports whether the selection holds items of feeds that are not followed.
// An app has no place for the items of a feed that it does not know, but a star is worth keeping.
func (s selection) hasAnyFeed() bool { return s.query.Starred || s.query.Feed != "" }

// include narrows the selection to a stream.
func (a *api) include(ctx context.Context, s *selection, stream string) error {
	switch stream = streamID(stream); {
	case stream == readingList:
	case stream == readState:
		s.tests = append(s.tests, func(item storage.Item) bool { return item.Read })
	case stream == unreadState || stream == keptUnread:
		s.query.Unread = true
	case stream == starred:
		s.query.Starred = true
	case strings.HasPrefix(stream, statePrefix):
		s.empty = true
	case strings.HasPrefix(stream, labelPrefix) && stream != labelPrefix:
		s.query.Tag = strings.TrimPrefix(stream, labelPrefix)
	case strings.HasPrefix(stream, feedPrefix):
		feed, err := service.Get(ctx, a.Service, parseFeed(stream))
		s.query.Feed = feed.URL
		return err
	default:
		return request.BadRequest("%.100q is not a stream.", stream)
	}
	return nil
}

// selectItems reads a stream (s), the streams to include (it) and exclude (xt),
// and the oldest (ot) and newest (nt) time of arrival. Apps sync by that time,
// so it must not be the item's date: a late item with an old date would be missed.
func (a *api) selectItems(ctx context.Context, form url.Values) (s selection, _ error) {
	for _, stream := range append([]string{cmp.Or(form.Get("s"), readingList)}, form["it"]...) {
		if err := a.include(ctx, &s, stream); err != nil {
			return s, err
		}
	}
	for _, stream := range form["xt"] {
		switch streamID(stream) {
		case readState:
			s.query.Unread = true
		case unreadState, keptUnread:
			s.tests = append(s.tests, func(item storage.Item) bool { return item.Read })
		case starred:
			s.tests = append(s.tests, func(item storage.Item) bool { return !item.Starred })
		}
	}
	oldest, oldestErr := parseTime(form.Get("ot"), false)
	newest, newestErr := parseTime(form.Get("nt"), true)
	subscribed, err := service.SubscribedFeeds(ctx, a.Service)
	anyFeed := s.hasAnyFeed()
	s.tests = append(s.tests, func(item storage.Item) bool {
		return (anyFeed || subscribed[item.FeedID]) && !item.FirstSeen.Before(oldest) && (newest.IsZero() || !item.FirstSeen.After(newest))
	})
	return s, cmp.Or(oldestErr, newestErr, err)
}

// readStream returns a page of a stream: its newest items, or with r=o its
// oldest. A continuation names the last item's place, so new items do not shift it.
func (a *api) readStream(r *http.Request, most int, withText bool) (items []storage.Item, continuation string, _ error) {
	s, err := a.selectItems(r.Context(), r.Form)
	if err != nil || s.empty {
		return nil, "", err
	}
	count, err := strconv.ParseUint(cmp.Or(r.Form.Get("n"), "0"), 10, 64)
	if err != nil {
		return nil, "", request.BadRequest("The parameter n must be a number.")
	}
	limit, oldestFirst := int(min(cmp.Or(count, defaultCount), uint64(most))), r.Form.Get("r") == "o"
	from, err := parseContinuation(r.Form.Get("c"))
	if err != nil {
		return nil, "", err
	}
	if !oldestFirst {
		s.query.OlderThan = from
	}
	for item, err := range service.Each(r.Context(), a.Service, service.Items{ItemQuery: s.query}) {
		if err != nil {
			return nil, "", err
		}
		if oldestFirst && from.Seq != 0 && isAtOrOlder(item, from) || !oldestFirst && len(items) > limit {
			break
		}
		if slices.ContainsFunc(s.tests, func(test func(storage.Item) bool) bool { return !test(item) }) {
			continue
		}
		if !withText {
			item.Entry, item.Article = storage.Entry{}, storage.Article{}
		}
		// The database lists only from the newest, so the oldest are the last that it gives.
		items = append(items[max(len(items)-limit, 0):], item)
	}
	if oldestFirst {
		slices.Reverse(items)
	}
	if len(items) > limit {
		items = items[:limit]
		continuation = fmt.Sprintf("%d_%d", items[limit-1].Date.UnixMicro(), items[limit-1].Seq)
	}
	return items, continuation, nil
}

func parseContinuation(text string) (place storage.ItemPosition, _ error) {
	if text == "" {
		return place, nil
	}
	var micros int64
	if _, err := fmt.Sscanf(text, "%d_%d", &micros, &place.Seq); err != nil {
		return place, request.BadRequest("The continuation is not one that this server gave.")
	}
	place.Date = time.UnixMicro(micros)
	return place, nil
}

// isAtOrOlder follows the database's order, in which the lower Seq comes first among equal dates.
func isAtOrOlder(item storage.Item, place storage.ItemPosition) bool {
	return cmp.Or(cmp.Compare(item.Date.UnixMicro(), place.Date.UnixMicro()), cmp.Compare(place.Seq, item.Seq)) <= 0
}

func (a *api) itemIDs(w http.ResponseWriter, r *http.Request) error {
	type ref struct {
		ID      uint64   `json:"id,string"`
		Streams []string `json:"directStreamIds"`
		Arrived int64    `json:"timestampUsec,string"`
	}
	items, continuation, err := a.readStream(r, maxIDs, false)
	if err != nil {
		return err
	}
	refs := []ref{}
	for _, item := range items {
		refs = append(refs, ref{item.Seq, []string{feedStream(item.FeedID)}, item.FirstSeen.UnixMicro()})
	}
	return request.SendJSON(w, http.StatusOK, struct {
		Refs         []ref  `json:"itemRefs"`
		Continuation string `json:"continuation,omitempty"`
	}{refs, continuation})
}

func (a *api) streamContents(w http.ResponseWriter, r *http.Request) error {
	items, continuation, err := a.readStream(r, maxContents, true)
	if err != nil {
		return err
	}
	return a.sendItems(w, r, items, continuation)
}

// itemContents leaves out the items that are no longer stored.
func (a *api) itemContents(w http.ResponseWriter, r *http.Request) error {
	seqs, err := parseItemIDs(r.Form["i"])
	if err != nil {
		return err
	}
	slices.Sort(seqs)
	var items []storage.Item
	for _, seq := range slices.Backward(slices.Compact(seqs)) {
		item, err := service.Get(r.Context(), a.Service, service.Item{Seq: seq})
		if err == nil {
			items = append(items, item)
		} else if !errors.Is(err, storage.ErrNotFound) {
			return err
		}
	}
	return a.sendItems(w, r, items, "")
}

// markItems ignores the states and labels that tiptoe does not keep for an item,
// and items that are gone. An app would send its change again for ever.
func (a *api) markItems(w http.ResponseWriter, r *http.Request) error {
	seqs, err := parseItemIDs(r.Form["i"])
	if err != nil {
		return err
	}
	for _, change := range []struct {
		parameter, state string
		mark             storage.Mark
	}{
		{"r", readState, storage.MarkUnread},
		{"a", keptUnread, storage.MarkUnread},
		{"a", readState, storage.MarkRead},
		{"r", starred, storage.MarkUnstarred},
		{"a", starred, storage.MarkStarred},
	} {
		if slices.ContainsFunc(r.Form[change.parameter], func(stream string) bool { return streamID(stream) == change.state }) {
			if _, err := service.Apply(r.Context(), a.Service, service.Mark{Mark: change.mark, Seqs: seqs}); err != nil {
				return err
			}
		}
	}
	return sendOK(w)
}

// markAllRead leaves out the items that arrived after ts, and those that the stream does not show.
func (a *api) markAllRead(w http.ResponseWriter, r *http.Request) error {
	var s selection
	before, err := parseTime(r.Form.Get("ts"), true)
	if err = cmp.Or(err, a.include(r.Context(), &s, r.Form.Get("s"))); err != nil {
		return err
	}
	if !s.empty && len(s.tests) == 0 {
		if _, err := service.Apply(r.Context(), a.Service, service.MarkAllRead{Items: s.query, SeenBefore: before, Subscribed: !s.hasAnyFeed()}); err != nil {
			return err
		}
	}
	return sendOK(w)
}
