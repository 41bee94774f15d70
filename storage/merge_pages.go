package storage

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
	for u, err := range m.db.LogIndex().RecordsFrom(m.ctx, NewURLID(ourLog, 1)) {
		if err != nil {
			return err
		}
		ours[u.URL], last = u.ID, u.ID
	}
	for u, err := range m.other.LogIndex().RecordsFrom(m.ctx, NewURLID(theirLog, 1)) {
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

// A mergedPage is a page of another database, with its bodies. Those that it lacks are zero.
type mergedPage struct {
	Page
	history                PageHistory
	body, served, previous Body
}

func (tx *Tx) pageToMerge(id URLID) (page mergedPage, ok bool) {
	stored, ok := tx.storedPage(id)
	if !ok || stored.Removed {
		return page, false
	}
	body := func(ref BodyRef) Body {
		if ref == (BodyRef{}) {
			return Body{}
		}
		packed, _ := tx.packedBody(ref.SHA256)
		_, err := tx.db.unpackBody(packed, ref.SHA256) // Damage must not spread.
		tx.fail(err)
		return Body{ref.SHA256, ref.Size, packed}
	}
	return mergedPage{
		stored.Page, stored.history(),
		body(BodyRef{stored.SHA256, stored.Size}), body(stored.Served), body(BodyRef{SHA256: stored.History.Previous.SHA256}),
	}, true
}

func (m *merger) url(theirs URL, places map[URLID]URLID) error {
	var page mergedPage
	var hasPage bool
	links, err := read(m.other, func(tx *Tx) (mergedLinks, error) {
		page, hasPage = tx.pageToMerge(theirs.ID)
		return tx.linksToMerge(theirs.ID, places), nil
	})
	if err != nil {
		return err
	}
	return m.queue(1+len(links.outlinks)/16, len(page.body.Zstd)+len(page.served.Zstd)+len(page.previous.Zstd), func(tx *Tx) {
		ours, _ := tx.URL(places[theirs.ID])
		_, keeps := tx.page(ours.ID)
		tx.mergeCheck(ours.ID, links.check)
		if ours.Detail == beingMerged {
			ours.ReferrerID, ours.Redirected = places[theirs.ReferrerID], theirs.Redirected
		} else if newer := theirs.FetchedAt.After(ours.FetchedAt); !newer || keeps && !hasPage {
			return // A merge only adds.
		}
		theirs.ID, theirs.Depth, theirs.ReferrerID, theirs.Redirected = ours.ID, ours.Depth, ours.ReferrerID, ours.Redirected
		theirs.Refresh = ours.Refresh // The run here with their number would pass the URL over.
		tx.PutURL(theirs)
		tx.PutLinks(ours.ID, links.outlinks)
		if hasPage {
			if links.unknown {
				tx.delete(metaBucket, migration{name: graphMigration}.key())
			}
			page.ID = ours.ID
			tx.mergePage(page)
			m.Pages++
		}
	})
}

// mergePage stores a page. Its previous version is the later of theirs and ours.
func (tx *Tx) mergePage(theirs mergedPage) {
	_, had := tx.page(theirs.ID)
	tx.PutRenderedPage(theirs.Page, theirs.body, theirs.served)
	stored, _ := tx.storedPage(theirs.ID)
	if previous := theirs.history.Previous; !had || previous.Exists() && !previous.FetchedAt.Before(stored.History.Previous.FetchedAt) {
		if previous.Exists() {
			tx.holdBody(theirs.previous)
		}
		tx.dropVersion(&stored)
		stored.History = theirs.history
	}
	stored.History.LastMod = theirs.history.LastMod
	tx.putStoredPage(stored)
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
