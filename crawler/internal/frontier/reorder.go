package frontier

import "context"

// Withdraw takes back those of a host's untried tasks that were added with ctx
// and match, and returns their URLs. They are never done. It makes no callbacks,
// so the caller may hold a lock that they need.
func (f *Frontier) Withdraw(ctx context.Context, host string, match func(url string) bool) (urls []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, j := range f.takeUntried(ctx, host, match) {
		urls = append(urls, j.URL)
	}
	return urls
}

// Postpone is like Withdraw, but puts the tasks behind their host's others.
func (f *Frontier) Postpone(ctx context.Context, host string, match func(url string) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, j := range f.takeUntried(ctx, host, match) {
		q := &f.hosts[host].queue
		q.postponed = append(q.postponed, j)
	}
}

func (f *Frontier) takeUntried(ctx context.Context, host string, match func(url string) bool) []*job {
	h := f.hosts[host]
	if h == nil {
		return nil
	}
	return takeJobs([]*[]*job{&h.queue.fresh, &h.queue.postponed}, func(j *job) bool { return j.ctx == ctx && match(j.URL) })
}
