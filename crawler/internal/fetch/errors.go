package fetch

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/tiptoe/tiptoe/filters"
)

// describe turns an error of the network into a reason and a cause that a
// person can act on.
func describe(err error, timeout time.Duration) (filters.Reason, string) {
	if private, ok := errors.AsType[privateError](err); ok {
		return filters.PrivateAddress, private.Error()
	}
	if errors.Is(err, errTimeout) {
		return filters.Timeout, fmt.Sprintf("no complete answer within %s", timeout)
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return filters.Network, "DNS: " + dns.Name + ": " + dns.Err
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return filters.Network, "TLS: bad certificate: " + describeCertificate(certificate)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return filters.Network, "TLS: the server does not speak it on this port; try http://"
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return filters.Network, "the response was cut short"
	}
	if errors.Is(err, io.EOF) {
		return filters.Network, errNoAnswer.Error()
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op != "proxyconnect" {
		err = op.Err
	}
	// A garbled response may be quoted in the error, at any length.
	return filters.Network, fmt.Sprintf("%.300s", err)
}

// describeCertificate names a missing intermediate, which browsers hide by fetching it themselves.
func describeCertificate(err *tls.CertificateVerificationError) string {
	cause := strings.TrimPrefix(err.Err.Error(), "x509: ")
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err.Err); !unknown || len(err.UnverifiedCertificates) != 1 {
		return cause
	}
	leaf := err.UnverifiedCertificates[0]
	switch {
	case bytes.Equal(leaf.RawIssuer, leaf.RawSubject):
		return cause
	case len(leaf.IssuingCertificateURL) > 0:
		return fmt.Sprintf("the server does not send the intermediate certificate %.100q; its owner must add it", leaf.Issuer.CommonName)
	}
	return fmt.Sprintf("%s %.100q: either the server does not send that intermediate certificate, or it is a private one", cause, leaf.Issuer.CommonName)
}

// isProxyFault reports whether a request got no further than the proxy.
func isProxyFault(err error) bool {
	if answer, ok := errors.AsType[proxyError](err); ok {
		return !answer.concernsHost()
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && op.Op == "proxyconnect"
}
