package cli

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
)

// renewingTLS reads the certificate again as clients connect, so that a renewal needs no restart.
func renewingTLS(certPath, keyPath string, log *slog.Logger) (*tls.Config, error) {
	var current atomic.Pointer[tls.Certificate]
	load := func() error {
		certificate, err := tls.LoadX509KeyPair(certPath, keyPath)
		if err != nil {
			return fmt.Errorf("read --tls-cert and --tls-key: %w", err)
		}
		current.Store(&certificate)
		return nil
	}
	reload, complain := &rate.Sometimes{Interval: time.Second}, &rate.Sometimes{Interval: time.Minute}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			reload.Do(func() {
				if err := load(); err != nil {
					complain.Do(func() { log.Warn("could not reload the certificate; the earlier one keeps serving", "error", err) })
				}
			})
			return current.Load(), nil
		},
	}, load()
}

// keyMaterial matches the names in a directory of certificates, those that certbot and Kubernetes add included.
var keyMaterial = regexp.MustCompile(`\.(pem|crt|cer|csr|key)$|^README$|^\.\.`)

// tlsKeyPlaces lists what to hide from commands. A renewal puts a new file in the key's place, which
// only a hidden directory covers. A directory that holds other things cannot go: commands may need them.
func tlsKeyPlaces(keyPath, dataDir string, log *slog.Logger) []string {
	places := []string{keyPath}
	target, _ := filepath.EvalSymlinks(keyPath) // the key has been read already
	for _, dir := range []string{filepath.Dir(keyPath), filepath.Dir(target)} {
		covered := func(place string) bool { return strings.HasPrefix(dir+"/", place+"/") }
		if covered(dataDir) || slices.ContainsFunc(places, covered) {
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return !keyMaterial.MatchString(entry.Name()) }) {
			log.Warn("commands could read the TLS key once it is renewed: keep it in the data directory, or in one with only certificates", "dir", dir)
			continue
		}
		places = append(places, dir)
	}
	return places
}
