package storage

import "testing"

func TestARevisedItemPassesNoOtherFeedsItems(t *testing.T) {
	before := Cursor{Parts: map[string]uint64{feedPart(1): 90}}
	var after Cursor
	after.PassItem(ItemQuery{After: &before}, Item{Seq: 90, FeedID: 1, RevisionSeq: 1})
	wantEqual(t, "how far another feed has been read", after.ofFeed(2), 0)
	wantEqual(t, "revisions read", after.Revisions.All, 1)
}
