// Package outbound is how the gateway speaks HTTP to upstreams: a guarded
// transport, credentials, circuit breakers, and requests that are sent only once.
package outbound

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	maxIdleConns   = 4096
	maxRedirects   = 10
	maxHeaderBytes = 1 << 20
)

// NewTransport returns a pooled transport that refuses link-local addresses.
// It uses no proxy, which would choose the address out of the guard's sight.
func NewTransport() *http.Transport {
	dialer := &net.Dialer{
		Timeout: connectTimeout,
		Control: func(_, address string, _ syscall.RawConn) error { return checkAddress(address) },
	}
	return &http.Transport{
		DialContext:            dialer.DialContext,
		ForceAttemptHTTP2:      true,
		TLSClientConfig:        &tls.Config{ClientSessionCache: tls.NewLRUClientSessionCache(0)},
		TLSHandshakeTimeout:    connectTimeout,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		MaxIdleConns:           maxIdleConns,
		MaxIdleConnsPerHost:    maxIdleConns,
		IdleConnTimeout:        90 * time.Second,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

// checkAddress judges the address about to be dialled, so a name's DNS answer cannot get around it.
func checkAddress(address string) error {
	dialled, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	ip := dialled.Addr().WithZone("").Unmap()
	if nat64 := netip.MustParsePrefix("64:ff9b::/96"); nat64.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	// AWS over IPv6 and Alibaba Cloud keep their metadata services outside the link-local ranges.
	metadata := ip == netip.MustParseAddr("fd00:ec2::254") || ip == netip.MustParseAddr("100.100.100.200")
	if metadata || ip.IsLinkLocalUnicast() || ip.IsLinkLocalMulticast() {
		return fmt.Errorf("%s is a link-local or cloud metadata address, which the gateway never calls", ip)
	}
	return nil
}

// ParseURL reads an absolute http or https URL. Its errors never quote the URL, which may hold a credential.
func ParseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil {
		return nil, WithoutURL(err)
	}
	if u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("must start with http:// or https:// and a host")
	}
	return u, nil
}

// WithoutURL strips the URL that net/http and net/url put in their errors.
func WithoutURL(err error) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		return quoted.Err
	}
	return err
}

// Origin is a URL's scheme, host and port, spelt so that equal origins are equal strings.
func Origin(u *url.URL) string { return u.Scheme + "://" + hostAndPort(u) }

func hostAndPort(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}

// SameOrigin is an [http.Client.CheckRedirect] that follows redirects within the first
// request's origin. The client returns any other redirect as the response.
func SameOrigin(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects || Origin(next.URL) != Origin(via[0].URL) {
		return http.ErrUseLastResponse
	}
	// Following a 301 turns a write into a GET, whose success would pass for the write's.
	if next.Response.StatusCode == http.StatusMovedPermanently && next.Method != via[len(via)-1].Method {
		return http.ErrUseLastResponse
	}
	for _, earlier := range via {
		if earlier.Method == next.Method && earlier.URL.RequestURI() == next.URL.RequestURI() {
			return http.ErrUseLastResponse
		}
	}
	return nil
}
