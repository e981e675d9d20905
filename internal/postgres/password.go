package postgres

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// scramRounds is as low as can be. Stretching protects a guessable password;
// for 128 random bits it would only slow each connection.
const scramRounds = 1

func (c *Cluster) passwordFile() string { return c.dir + ".password" }

func (c *Cluster) readPassword() error {
	text, err := os.ReadFile(c.passwordFile())
	c.password = strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
	return err
}

// loadPassword reads the password, or gives the cluster a new one if the file is missing.
func (c *Cluster) loadPassword(ctx context.Context) error {
	if err := c.readPassword(); c.password != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.password = rand.Text()
	verifier, err := scramVerifier(c.password)
	if err != nil {
		return err
	}
	statement := fmt.Sprintf("ALTER ROLE %s PASSWORD '%s'\n", role, verifier)
	args := append(asOptions(c.baseSettings()), "-c", "exit_on_error=on", "postgres")
	if err := c.run(ctx, c.dir, statement, "postgres", append([]string{"--single"}, args...)...); err != nil {
		return err
	}
	draft := c.passwordFile() + ".new"
	if err := writeSynced(draft, c.password+"\n"); err != nil {
		return err
	}
	return renameSynced(draft, c.passwordFile())
}

// scramVerifier is the password as Postgres stores it (RFC 5803).
func scramVerifier(password string) (string, error) {
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(sha256.New, password, salt, scramRounds, sha256.Size)
	if err != nil {
		return "", err
	}
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored := sha256.Sum256(key("Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", scramRounds, encode(salt), encode(stored[:]), encode(key("Server Key"))), nil
}
