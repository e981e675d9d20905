package cli

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/secret"
)

// The gateway's own files in the data directory.
const (
	adminKeyFile  = "admin.key"
	secretKeyFile = "secret.key"
	urlFile       = "gateway.url"
)

const (
	adminKeyVariable  = "GATEWAY_ADMIN_KEY"
	secretKeyVariable = "GATEWAY_SECRET_KEY"
	minAdminKeyLength = 32
)

func defaultDataDir() string { return filepath.Join(xdg.DataHome, "tool-gateway") }

// readLine reads a file that holds one value, however an editor saved it.
func readLine(path string) (string, error) {
	text, err := os.ReadFile(path)
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF")), err
}

// writeLine replaces a private file, durably and all at once.
func writeLine(path, line string) error {
	if err := renameio.WriteFile(path, []byte(line+"\n"), 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	return syncDir(path)
}

func syncDir(path string) error {
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// readOrCreate returns a key file's content. Of replicas that create it at once, all get the same key.
func readOrCreate(path, fresh string) (string, error) {
	if key, err := readLine(path); !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	draft := path + "." + rand.Text()
	defer os.Remove(draft)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), writeLine(draft, fresh)); err != nil {
		return "", err
	}
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if err := syncDir(path); err != nil {
		return "", err
	}
	return readLine(path)
}

// loadAdminKey returns the key, and the file that it is in unless it came from the environment.
func loadAdminKey(dataDir string) (key, path string, err error) {
	if key = strings.TrimSpace(os.Getenv(adminKeyVariable)); key == "" {
		path = filepath.Join(dataDir, adminKeyFile)
		if key, err = readOrCreate(path, rand.Text()+rand.Text()); err != nil {
			return "", "", fmt.Errorf("set %s or give a writable --data-dir: %w", adminKeyVariable, err)
		}
	}
	if len(key) < minAdminKeyLength {
		return "", "", fmt.Errorf("the admin key in %s must have at least %d characters", cmp.Or(path, adminKeyVariable), minAdminKeyLength)
	}
	return key, path, nil
}

// loadKeyring never makes a key while secrets are stored. Only a sole gateway may replace its key
// file by itself: other replicas would not learn of the new key.
func loadKeyring(dataDir string, sole bool, stored *registry.Snapshot) (*secret.Keyring, error) {
	keyring, labels := &secret.Keyring{}, stored.SecretLabels()
	keys, from := strings.TrimSpace(os.Getenv(secretKeyVariable)), secretKeyVariable
	if keys == "" {
		from = filepath.Join(dataDir, secretKeyFile)
		if _, err := os.Stat(from); errors.Is(err, fs.ErrNotExist) && len(labels) > 0 {
			return nil, fmt.Errorf("the database holds secrets, but their key is missing: set %s or restore %s", secretKeyVariable, from)
		}
		var err error
		if keys, err = readOrCreate(from, secret.NewKey()); err != nil {
			return nil, fmt.Errorf("set %s or give a writable --data-dir: %w", secretKeyVariable, err)
		}
		if sole {
			keyring.Save = func(keys string) error { return writeLine(from, keys) }
		}
	}
	if err := keyring.Load(keys); err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	if err := keyring.Check(stored, labels); err != nil {
		return nil, fmt.Errorf("the secret key in %s is the wrong one: %w", from, err)
	}
	return keyring, nil
}
