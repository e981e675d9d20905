package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const defaultURL = "http://127.0.0.1:8080"

// Connection holds the flags with which a command reaches a gateway.
type Connection struct {
	URL     string `env:"GATEWAY_URL" help:"The gateway's address. By default, the one that runs on the data directory."`
	Key     string `env:"GATEWAY_KEY" help:"A key. By default GATEWAY_ADMIN_KEY, or the admin key in the data directory."`
	DataDir string `env:"GATEWAY_DATA_DIR" default:"${dataDir}" type:"path" help:"Where to look for a local gateway."`
}

// Resolve fills in the address and key of a local gateway. Its admin key goes to no other address.
func (c Connection) Resolve() (url, key string, err error) {
	local, _ := readLine(filepath.Join(c.DataDir, urlFile)) // absent unless a gateway runs there
	local = cmp.Or(local, defaultURL)
	url = strings.TrimSuffix(cmp.Or(c.URL, local), "/")
	if key = cmp.Or(c.Key, os.Getenv(adminKeyVariable)); key != "" {
		return url, strings.TrimSpace(key), nil
	}
	if url != local {
		return "", "", fmt.Errorf("no key for %s: set GATEWAY_KEY", url)
	}
	if key, err = readLine(filepath.Join(c.DataDir, adminKeyFile)); err != nil {
		return "", "", fmt.Errorf("no key: start `gateway serve` first, or set GATEWAY_URL and GATEWAY_KEY (%w)", err)
	}
	return url, key, nil
}
