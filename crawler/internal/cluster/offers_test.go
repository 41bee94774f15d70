package cluster

import (
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// startNodes starts a NATS cluster of three nodes on loopback.
func startNodes(t *testing.T) (nodes []*server.Server) {
	var ports []int
	var routes []*url.URL
	for range 3 {
		spare, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		ports = append(ports, spare.Addr().(*net.TCPAddr).Port)
		routes = append(routes, &url.URL{Scheme: "nats", Host: spare.Addr().String()})
		spare.Close()
	}
	for i, port := range ports {
		nodes = append(nodes, startBroker(t, func(o *server.Options) {
			o.ServerName, o.Routes = fmt.Sprint("node", i), routes
			o.Cluster = server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port}
		}))
	}
	eventually(t, "the nodes have a leader", func() bool {
		return slices.ContainsFunc(nodes, func(node *server.Server) bool {
			return node.JetStreamIsLeader() && len(node.JetStreamClusterPeers()) == len(nodes)
		})
	})
	return nodes
}

func wantVisit(t *testing.T, c *crawl, worker *testWorker, address string) {
	t.Helper()
	c.want(address)
	answer(t, worker, take(t, worker), address)
	if got := c.result().Detail; got != address {
		t.Fatalf("got the result of %q, want that of %q", got, address)
	}
}

func TestACrawlOutlivesTheNodeThatHoldsTheStream(t *testing.T) {
	t.Parallel()
	nodes, c := startNodes(t), newCrawl(t)
	coordinate(t, at(nodes[0]), c)
	// A cluster never answers about a stream whose node is down, so a worker waits out its whole limit.
	hasty := briskTiming()
	hasty.setup = usualTiming().setup
	first := hireAs(t, usualWorker(at(nodes[1])), hasty)
	wantVisit(t, c, first, "http://a.test/")

	var holder int
	eventually(t, "a node holds the stream", func() bool {
		holder = slices.IndexFunc(nodes, func(node *server.Server) bool {
			return node.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, streamName)
		})
		return holder >= 0
	})
	nodes[holder].Shutdown()
	nodes[holder].WaitForShutdown()
	first.news.await(t, "Taking offers directly")
	wantVisit(t, c, first, "http://b.test/")

	first.leave()
	wantVisit(t, c, hireAs(t, usualWorker(at(nodes[(holder+1)%3])), hasty), "http://c.test/")
}

func TestAnAccountMayLimitPendingAcknowledgements(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "nats.conf")
	must(t, os.WriteFile(path, []byte(`accounts { A { jetstream { max_ack_pending: 1000 }, users: [{user: u, password: p}] } }`), 0o600))
	node := startBroker(t, func(o *server.Options) { must(t, o.ProcessConfigFile(path)) })
	broker, c := Broker{URL: "nats://u:p@" + node.Addr().String()}, newCrawl(t)
	coordinate(t, broker, c)
	wantVisit(t, c, hire(t, broker), "http://a.test/")
}

func TestACoordinatorSaysWhenIdleWorkersGetNoOffers(t *testing.T) {
	t.Parallel()
	broker, c := at(startBroker(t)), newCrawl(t)
	coordinator := coordinate(t, broker, c)
	worker := hire(t, broker) // It asks for nothing, which looks the same as getting nothing.
	c.want("http://a.test/")
	coordinator.news.await(t, "has passed them no offer")
	take(t, worker)
	coordinator.news.await(t, "taking visits again")
}
