package storage

import "errors"

// beingMerged marks a URL that has its place but not yet its record.
const beingMerged = "left by a merge that did not finish"

// urls first gives every URL of the other database a place here, and then
// copies records and pages: a referrer may be in any log.
func (m *merger) urls() error {
	places := map[URLID]URLID{}
	lastLog := uint32(0)
	logs := map[string]uint32{}
	for log, err := range m.db.Logs(m.ctx) {
		if err != nil {
			return err
		}
		logs[log.Host], lastLog = log.Number, max(lastLog, log.Number)
	}
	for log, err := range m.other.Logs(m.ctx) {
		if err != nil {
			return err
		}
		if logs[log.Host] == 0 {
			lastLog++
			logs[log.Host] = lastLog
		}
		if err := m.placeURLs(log.Number, logs[log.Host], places); err != nil {
			return err
		}
	}
	for theirs, err := range m.other.URLs(m.ctx, URLQuery{}) {
		if err == nil {
			err = m.url(theirs, places)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) placeURLs(theirLog, ourLog uint32, places map[URLID]URLID) error {
	ours, last := map[string]URLID{}, NewURLID(ourLog, 0)
	for u, err := range m.db.LogIndex().Log(m.ctx, NewURLID(ourLog, 1)) {
		if err != nil {
			return err
		}
		ours[u.URL], last = u.ID, u.ID
	}
	for u, err := range m.other.LogIndex().Log(m.ctx, NewURLID(theirLog, 1)) {
		if err != nil {
			return err
		}
		if places[u.ID] = ours[u.URL]; places[u.ID] != 0 {
			continue
		}
		last++
		places[u.ID] = last
		placeholder := URL{ID: last, URL: u.URL, State: StateQueued, Detail: beingMerged, Depth: u.Depth, NoFollow: u.NoFollow}
		if err := m.queue(1, 0, func(tx *Tx) { tx.addURL(placeholder) }); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) url(theirs URL, places map[URLID]URLID) error {
	var page Page
	var served Body
	body, err := lookup(m.other, func(tx *Tx) (body Body, ok bool) {
		if page, ok = tx.page(theirs.ID); !ok {
			return body, false
		}
		packed, ok := tx.packedBody(page.SHA256)
		return Body{page.SHA256, page.Size, packed}, ok
	})
	hasPage := err == nil
	if hasPage {
		_, err = m.other.unpackBody(body.Zstd, body.SHA256) // Damage must not spread.
		if err == nil {
			served, err = m.other.servedBody(page)
		}
		err = m.other.named(err)
	}
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	links, err := read(m.other, func(tx *Tx) (mergedLinks, error) { return tx.linksToMerge(theirs.ID, places), nil })
	if err != nil {
		return err
	}
	return m.queue(1+len(links.outlinks)/16, len(body.Zstd), func(tx *Tx) {
		ours, _ := tx.URL(places[theirs.ID])
		_, keeps := tx.page(ours.ID)
		tx.mergeCheck(ours.ID, links.check)
		if ours.Detail == beingMerged {
			ours.ReferrerID, ours.Redirected = places[theirs.ReferrerID], theirs.Redirected
		} else if newer := theirs.FetchedAt.After(ours.FetchedAt); !newer || keeps && !hasPage {
			return // A merge only adds.
		}
		theirs.ID, theirs.Depth, theirs.ReferrerID, theirs.Redirected = ours.ID, ours.Depth, ours.ReferrerID, ours.Redirected
		tx.PutURL(theirs)
		tx.PutLinks(ours.ID, links.outlinks)
		if hasPage {
			if links.unknown {
				tx.delete(metaBucket, migration{name: graphMigration}.key())
			}
			page.ID = ours.ID
			tx.PutRenderedPage(page, body, served)
			m.Pages++
		}
	})
}

// mergedLinks is what the link graph of another database holds for one URL.
type mergedLinks struct {
	outlinks []Outlink
	// unknown says that the other database has yet to build its graph.
	unknown bool
	check   LinkCheck
}

func (tx *Tx) linksToMerge(id URLID, places map[URLID]URLID) mergedLinks {
	links := mergedLinks{outlinks: tx.outlinks(id), unknown: !tx.migrated(graphMigration)}
	for i, link := range links.outlinks {
		links.outlinks[i].To = places[link.To]
	}
	links.check, _ = get[LinkCheck](tx, linkCheckBucket, id.key())
	return links
}

func (tx *Tx) mergeCheck(id URLID, theirs LinkCheck) {
	if ours, _ := get[LinkCheck](tx, linkCheckBucket, id.key()); theirs.At.After(ours.At) {
		tx.PutLinkCheck(id, theirs)
	}
}
