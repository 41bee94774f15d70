package service

// Handlers returns the handler of every request, by the name of its type. A
// request must be listed here to cross the socket, and a test checks that all are.
func Handlers() map[string]Handler {
	all := map[string]Handler{}
	for _, h := range []Handler{
		// The crawl.
		query(Stats{}),
		query(Progress{}),
		list(URLs{}),
		query(Why{}),
		list(Hosts{}),
		list(Runs{}),
		query(LastRun{}),
		list(Traffic{}),
		query(Seeds{}),
		job(Crawl{}),
		list(SeedList{}),
		query(Seed{}),
		list(Schedules{}),
		command(PlanCrawl{}),
		command(StopCrawl{}),
		command(RemoveSeed{}),

		// Pages.
		list(Pages{}),
		list(PageChanges{}),
		query(PageByID{}),
		query(Body{}),
		query(Show{}),
		query(Versions{}),
		list(PageEvents{}),

		// Feeds.
		list(Feeds{}),
		query(Feed{}),
		query(IsListed{}),
		query(FeedSummaries{}),
		command(EditFeed{}),
		job(Add{}),
		job(Poll{}),
		job(Remove{}),
		job(Discover{}),
		job(CheckList{}),
		job(Download{}),
		job(FindIcons{}),

		// Items.
		list(Items{}),
		list(ItemChanges{}),
		query(Item{}),
		query(Revisions{}),
		command(Mark{}),
		command(MarkAllRead{}),
		query(Thumbnail{}),
		query(ThumbnailStates{}),
		query(Cursor{}),
		command(AdvanceCursor{}),

		// Rules.
		query(Rules{}),
		command(AddRule{}),
		command(RemoveRule{}),
		command(ApplyRules{}),
		query(nextDelivery{}),
		command(recordDelivery{}),

		// Search.
		job(UpdateIndex{}),
		query(Search{}),

		// Maintenance.
		query(Verify{}),
		query(Buckets{}),
		list(Dump{}),
		job(backup{}),
		query(Prunable{}),
		command(Prune{}),
	} {
		all[h.name] = h
	}
	return all
}
