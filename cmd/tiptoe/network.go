package main

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tiptoe/tiptoe/crawler"
	"github.com/tiptoe/tiptoe/internal/console"
)

// networkFlags are the flags of every command that makes requests.
type networkFlags struct {
	set     *pflag.FlagSet
	rules   crawler.Config
	contact string
	headers []string
	render  string
}

func addNetworkFlags(command *cobra.Command) *networkFlags {
	n := &networkFlags{set: pflag.NewFlagSet("network", pflag.ContinueOnError), rules: crawler.DefaultConfig()}
	flags, c := n.set, &n.rules
	flags.Var(durationFlag{&c.Delay}, "delay", "least time from a response's end to the next request to that host")
	flags.Var(durationFlag{&c.Timeout}, "timeout", "time from connecting to the body's last byte")
	flags.Var(countFlag{&c.Attempts}, "attempts", "tries per URL")
	flags.Var(durationFlag{&c.RetryWait}, "retry-wait", "wait before the first retry, doubling each time")
	flags.Var(durationFlag{&c.Pause}, "pause", "first pause of a host after a burst of failures, doubling up to 1h")
	flags.Var(durationFlag{&c.MaxWait}, "max-wait", "end, keeping the queue, when all that is left must wait longer")
	flags.Var(countFlag{&c.Concurrency}, "concurrency", "hosts fetched at once")
	flags.Var(sizeFlag{&c.MaxBody}, "max-body", "largest body, after decompression")
	flags.StringVar(&c.UserAgent, "user-agent", c.UserAgent, "the user `AGENT`, whose product name is the robots.txt token")
	flags.StringVar(&n.contact, "contact", "", "a `URL` at which site owners can reach you, added to the user agent")
	flags.StringArrayVar(&n.headers, "header", nil, "an extra `'NAME: VALUE'`, sent only to hosts that you named (repeatable)")
	flags.BoolVar(&c.AllowPrivate, "allow-private", false, "fetch private addresses of hosts that you did not name")
	flags.BoolVar(&c.Strict, "strict", false, "refuse the feeds and items that would need repair")
	command.Flags().SortFlags = false
	flags.SortFlags = false
	command.Flags().AddFlagSet(flags)
	return n
}

// addScheduleFlags adds the flags of the commands that set feeds' next polls.
func (n *networkFlags) addScheduleFlags(command *cobra.Command) {
	n.set.Var(durationFlag{&n.rules.MinInterval}, "min-interval", "shortest time between polls of a feed")
	n.set.Var(durationFlag{&n.rules.MaxInterval}, "max-interval", "longest time between polls of a feed")
	command.Flags().AddFlagSet(n.set)
}

// addClusterFlags adds the flags of the commands that can hand their fetching to workers.
func (n *networkFlags) addClusterFlags(command *cobra.Command) {
	addBrokerFlags(command, n.set, &n.rules.Cluster, "hand the fetching to the workers on the NATS broker at `URL`")
	command.Flags().AddFlagSet(n.set)
}

// addBrokerFlags adds --nats to a command's flags, with the credentials
// and TLS flags under the names that the nats command gives them.
func addBrokerFlags(command *cobra.Command, flags *pflag.FlagSet, cluster *crawler.Cluster, usage string) {
	flags.StringVar(&cluster.URL, "nats", "", usage)
	flags.StringVar(&cluster.Credentials, "creds", "", "a NATS credentials `FILE`")
	flags.StringVar(&cluster.NKey, "nkey", "", "a `FILE` with a NATS user's NKey seed")
	flags.StringVar(&cluster.TLSCert, "tlscert", "", "a `FILE` with the certificate to show the broker")
	flags.StringVar(&cluster.TLSKey, "tlskey", "", "a `FILE` with that certificate's key")
	flags.StringVar(&cluster.TLSCA, "tlsca", "", "a `FILE` with the authority that signed the broker's certificate")
	flags.BoolVar(&cluster.TLSFirst, "tlsfirst", false, "start TLS before the broker's greeting")
	cluster.Notify = func(news string) {
		if c, ok := command.Context().Value(consoleKey{}).(*console.Console); ok {
			c.Note("%s", console.Line(news))
		}
	}
}

// consoleKey is the key under which a command's context holds its console.
type consoleKey struct{}

// given returns the network flags that the user set.
func (n *networkFlags) given() (names []string) {
	n.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, "--"+flag.Name)
		}
	})
	return names
}

func (n *networkFlags) config() (crawler.Config, error) {
	config := n.rules
	config.Render = n.rendering()
	if n.contact != "" {
		config.UserAgent += " (+" + n.contact + ")"
	}
	// A bound that was set moves the other's default out of its way.
	if !n.set.Changed("max-interval") {
		config.MaxInterval = max(config.MaxInterval, config.MinInterval)
	} else if !n.set.Changed("min-interval") {
		config.MinInterval = min(config.MinInterval, config.MaxInterval)
	}
	config.Header = http.Header{}
	for i, line := range n.headers {
		name, value, ok := strings.Cut(line, ":")
		if !ok || strings.TrimSpace(name) == "" {
			// It is not quoted, since it may hold a secret.
			return config, usagef("--header number %d is not of the form 'Name: value'", i+1)
		}
		config.Header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	if err := config.Validate(); err != nil {
		return config, usageError{err}
	}
	return config, nil
}
