package service

import "slices"

// Handlers returns the handler of every request, by the name of its type. Each
// topic lists its own requests. One must be listed to cross the socket, and a test checks that all are.
func Handlers() map[string]Handler {
	all := map[string]Handler{}
	for _, h := range slices.Concat(
		crawlRequests(), feedRequests(), itemRequests(), linkRequests(), maintenanceRequests(), markRequests(),
		pageRequests(), ruleRequests(), searchRequests(), seedRequests(), urlRequests(),
	) {
		all[h.name] = h
	}
	return all
}
