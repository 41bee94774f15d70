package cluster

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
)

func TestAURLIsNamedWithoutItsSecrets(t *testing.T) {
	for url, want := range map[string]string{
		"nats://broker:4222":       "nats://broker:4222",
		"broker":                   "nats://broker",
		"user:hunter2@broker":      "nats://broker",
		"tls://hunter2@[::1]:4222": "tls://[::1]:4222",
		"nats://u:hun@ter2@a, nats://u:hunter2@b,c": "nats://a,nats://b,nats://c",
		"wss://u:hunter2@a/nats":                    "wss://a",
		"nats://u:hun/ter2@broker":                  "",
		"nats://hunter2:1/2@broker":                 "",
		"nats://hunter2#2@broker":                   "",
		"nats://hunter2,2@broker":                   "",
		"nats://u:hunter2%@broker":                  "",
		"http://u:hunter2@broker":                   "",
		"":                                          "",
	} {
		got, err := Broker{URL: url}.publicName()
		if got != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "hun") {
			t.Errorf("%q is named %q with the error %v, want %q", url, got, err, want)
		}
	}
}

func writeSecret(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(path, content, 0o600))
	return path
}

func newKey(t *testing.T, create func() (nkeys.KeyPair, error)) (pair nkeys.KeyPair, public string, seed []byte) {
	pair, err := create()
	must(t, err)
	public, err = pair.PublicKey()
	must(t, err)
	seed, err = pair.Seed()
	must(t, err)
	return pair, public, seed
}

// withOperator makes a broker trust one operator, and returns a user's credentials file.
func withOperator(t *testing.T, o *server.Options) string {
	operator, operatorID, _ := newKey(t, nkeys.CreateOperator)
	account, accountID, _ := newKey(t, nkeys.CreateAccount)
	_, systemID, _ := newKey(t, nkeys.CreateAccount)
	_, userID, seed := newKey(t, nkeys.CreateUser)
	sign := func(claims jwt.Claims, signer nkeys.KeyPair) string {
		token, err := claims.Encode(signer)
		must(t, err)
		return token
	}
	operatorClaims, accountClaims := jwt.NewOperatorClaims(operatorID), jwt.NewAccountClaims(accountID)
	sign(operatorClaims, operator)
	accountClaims.Limits.MemoryStorage = jwt.NoLimit
	resolver := &server.MemAccResolver{}
	must(t, resolver.Store(accountID, sign(accountClaims, operator)))
	must(t, resolver.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	o.TrustedOperators, o.AccountResolver, o.SystemAccount = []*jwt.OperatorClaims{operatorClaims}, resolver, systemID

	credentials, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	must(t, err)
	return writeSecret(t, credentials)
}

// withTLS makes a broker demand a certificate, which is also its own and the authority's.
func withTLS(t *testing.T, o *server.Options) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	must(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	must(t, err)
	certPEM, trusted := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), x509.NewCertPool()
	trusted.AppendCertsFromPEM(certPEM)
	o.TLSTimeout, o.TLSConfig = patience.Seconds(), &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: private}},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: trusted,
	}
	return writeSecret(t, certPEM), writeSecret(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

func TestEachWayToLogIn(t *testing.T) {
	t.Parallel()
	// Each sets up the broker, and the client to match. The URL's address is added later.
	for name, way := range map[string]struct {
		arrange func(*testing.T, *server.Options, *Broker)
		advice  string
	}{
		"password": {func(_ *testing.T, o *server.Options, b *Broker) {
			o.Username, o.Password, b.URL = "user", "p/w", "user:p%2Fw@"
		}, "user and password"},
		"password, with only the subjects that are needed": {func(_ *testing.T, o *server.Options, b *Broker) {
			needed := &server.SubjectPermission{Allow: []string{"tiptoe.>", "_INBOX.>", "$JS.>"}}
			o.Users = []*server.User{{Username: "user", Password: "pw", Permissions: &server.Permissions{Publish: needed, Subscribe: needed}}}
			b.URL = "user:pw@"
		}, "user and password"},
		"token": {func(_ *testing.T, o *server.Options, b *Broker) { o.Authorization, b.URL = "token", "token@" }, "user and password"},
		"creds": {func(t *testing.T, o *server.Options, b *Broker) { b.Credentials = withOperator(t, o) }, "--creds"},
		"nkey": {func(t *testing.T, o *server.Options, b *Broker) {
			_, user, seed := newKey(t, nkeys.CreateUser)
			o.Nkeys, b.NKey = []*server.NkeyUser{{Nkey: user}}, writeSecret(t, seed)
		}, "--nkey"},
		"TLS": {func(t *testing.T, o *server.Options, b *Broker) {
			b.TLSCert, b.TLSKey = withTLS(t, o)
			b.TLSCA = b.TLSCert
		}, "--tlsca"},
		"TLS first": {func(t *testing.T, o *server.Options, b *Broker) {
			b.TLSCert, b.TLSKey = withTLS(t, o)
			b.TLSCA, b.TLSFirst, o.TLSHandshakeFirst = b.TLSCert, true, true
		}, "--tlsca"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var broker Broker
			address := startBroker(t, func(o *server.Options) { way.arrange(t, o, &broker) }).Addr().String()
			wantRefusal(t, Broker{URL: "nats://user:hunter2@" + address, TLSFirst: broker.TLSFirst}, "cannot reach the broker at nats://"+address, way.advice)

			broker.URL = "nats://" + broker.URL + address
			c := newCrawl(t)
			coordinate(t, broker, c)
			worker := hire(t, broker)
			c.want("http://a.test/")
			answer(t, worker, take(t, worker), name)
			if got := c.result().Detail; got != name {
				t.Errorf("the result is %q", got)
			}
		})
	}
}

func wantRefusal(t *testing.T, broker Broker, parts ...string) {
	t.Helper()
	l, err := connect(broker, "test", briskTiming())
	if err == nil {
		l.close()
		t.Fatal("connected, want an error")
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %q, want %q and no password", err, part)
		}
	}
}

func TestAnUnusableBrokerIsExplained(t *testing.T) {
	t.Parallel()
	broker := startBroker(t, func(o *server.Options) { o.JetStream = false })
	url := "nats://user:hunter2@" + broker.Addr().String()
	wantRefusal(t, Broker{URL: url}, "has no JetStream", "nats-server -js")
	missing := filepath.Join(t.TempDir(), "missing")
	for _, files := range []Broker{{Credentials: missing}, {NKey: missing}, {TLSCA: missing}, {TLSCert: missing, TLSKey: missing}} {
		files.URL = url
		wantRefusal(t, files, missing)
	}
	broker.Shutdown()
	broker.WaitForShutdown()
	wantRefusal(t, Broker{URL: url}, "cannot reach the broker", "nats-server -js")
}

func TestAUserWithoutPermissionIsToldWhatItNeeds(t *testing.T) {
	t.Parallel()
	broker := startBroker(t, func(o *server.Options) {
		denied := &server.Permissions{Publish: &server.SubjectPermission{Deny: []string{"$JS.>"}}}
		o.Users = []*server.User{{Username: "user", Password: "hunter2", Permissions: denied}}
	})
	wantRefusal(t, Broker{URL: "nats://user:hunter2@" + broker.Addr().String()}, "must allow the subjects")
}
