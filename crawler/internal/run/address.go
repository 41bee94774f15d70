package run

import (
	"strings"

	"github.com/tiptoe/tiptoe/filters"
	"github.com/tiptoe/tiptoe/storage"
)

// An Address is one that the user named, with the login that it carried. It is
// zero for work that did not come from the user.
type Address struct {
	URL string
	// Login is "user:password". It is kept apart, so that no URL that is stored
	// or printed holds it.
	Login string
}

// ParseAddress reads an address as a person types it.
func ParseAddress(typed string) (Address, error) {
	clean, user, err := filters.ParseAddress(typed)
	if user == nil {
		return Address{URL: clean}, err
	}
	password, _ := user.Password()
	return Address{clean, user.Username() + ":" + password}, err
}

// AddressOf returns the address that the user gave for a feed.
func AddressOf(feed storage.Feed) Address { return Address{feed.Given, feed.Login} }

// LoginFor returns the login if a URL is on the address's origin, or on its https form.
func (a Address) LoginFor(url string) string {
	if a.Login == "" {
		return ""
	}
	own, other := filters.Origin(a.URL), filters.Origin(url)
	if own == other || strings.Replace(own, "http:", "https:", 1) == other {
		return a.Login
	}
	return ""
}

// Trust notes that the user named an address. Its host may then be private, and is sent the user's headers.
func (e *Env) Trust(a Address) {
	if a.URL != "" {
		e.Rules.Named.Add(a.URL)
	}
}
