// Package filters holds the gates that need nothing but their input: URL
// cleaning, scope, traps, private addresses, status and type, sniffing and
// text decoding. Nothing in it does I/O.
package filters

// A Reason names the gate that stopped a URL. The empty Reason means that
// none did.
type Reason string

// These are the reasons, in the order in which a URL meets their gates.
const (
	OutOfScope        Reason = "out-of-scope"
	Excluded          Reason = "excluded"
	TooDeep           Reason = "too-deep"
	NoFollow          Reason = "nofollow"
	Trap              Reason = "trap"
	PrivateAddress    Reason = "private-address"
	RobotsDisallow    Reason = "robots-disallow"
	RobotsUnreachable Reason = "robots-unreachable"
	HostPaused        Reason = "host-paused"
	Timeout           Reason = "timeout"
	Network           Reason = "network"
	RedirectLoop      Reason = "redirect-loop"
	Challenge         Reason = "challenge" // a bot check or a consent wall
	HTTPStatus        Reason = "http-status"
	ContentType       Reason = "content-type"
	TooLarge          Reason = "too-large"
	NotADocument      Reason = "not-a-document"
	NotAFeed          Reason = "not-a-feed"
	MalformedFeed     Reason = "malformed-feed"
	Soft404           Reason = "soft-404" // a "not found" page with status 200
	NoIndex           Reason = "noindex"
)

// A Gate is one of the tests that a URL must pass, with the reasons that it
// gives for a refusal.
type Gate struct {
	Name    string
	Reasons []Reason
}

// Gates returns the gates in the order in which a URL meets them.
func Gates() []Gate {
	return []Gate{
		{"link", []Reason{OutOfScope, Excluded, TooDeep, NoFollow, Trap}},
		{"address", []Reason{PrivateAddress}},
		{"robots", []Reason{RobotsDisallow, RobotsUnreachable}},
		{"host", []Reason{HostPaused}},
		{"network", []Reason{Timeout, Network, RedirectLoop}},
		{"status", []Reason{Challenge, HTTPStatus}},
		{"type", []Reason{ContentType}},
		{"size", []Reason{TooLarge}},
		{"sniff", []Reason{NotADocument, NotAFeed}},
		{"parse", []Reason{MalformedFeed, Soft404, NoIndex}},
	}
}

// A Kind is the route that a body takes, chosen by its root. The empty Kind
// means that the body has no known root.
type Kind string

// These are the routes.
const (
	Page    Kind = "page"
	Feed    Kind = "feed"
	Sitemap Kind = "sitemap"
)
