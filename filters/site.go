package filters

import "strings"

// Site returns the name and the home page of the site that a clean URL is on.
// The name is the host without "www.", and the user's folder if the path starts
// with /~user or /@user.
func Site(clean string) (name, home string) {
	name, home = strings.TrimPrefix(Host(clean), "www."), Origin(clean)+"/"
	first, _, _ := strings.Cut(strings.TrimPrefix(pathOf(clean), "/"), "/")
	switch {
	case len(first) > 1 && first[0] == '~':
		return name + "/" + first, home + first + "/"
	case len(first) > 1 && first[0] == '@':
		first = strings.TrimSuffix(first, ".rss")
		return name + "/" + first, home + first
	}
	return name, home
}
