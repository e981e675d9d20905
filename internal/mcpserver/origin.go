package mcpserver

import (
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// ErrOrigin marks a request from a web page that may not call.
var ErrOrigin = errors.New("the request's Origin is not allowed")

// checkOrigin does not compare Origin with Host: after DNS rebinding, the two agree.
func checkOrigin(origin string, allowed []string) error {
	if origin == "" || isLoopback(origin) ||
		slices.ContainsFunc(allowed, func(entry string) bool { return strings.EqualFold(strings.TrimSuffix(entry, "/"), origin) }) {
		return nil
	}
	return fmt.Errorf("%w: %.200q is neither on loopback nor given to --allow-origin", ErrOrigin, origin)
}

func isLoopback(origin string) bool {
	parsed, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	return address.IsLoopback() || strings.EqualFold(parsed.Hostname(), "localhost")
}
