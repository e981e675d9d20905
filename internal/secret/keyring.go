// Package secret encrypts stored secrets, and keeps their values out of what calls produce.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
)

const keySize = 32

var (
	// ErrWrongKey means that none of the keys opens a value.
	ErrWrongKey = errors.New("it was encrypted with a different GATEWAY_SECRET_KEY")
	// ErrNoNewKey means that there is no key to rotate to.
	ErrNoNewKey = errors.New("there is no new key to rotate to: restart every replica with GATEWAY_SECRET_KEY=NEW,OLD first")
)

// Keyring encrypts with its first key and decrypts with any, so that keys can be rotated without a stop.
type Keyring struct {
	// Save, if set, stores the keys for the next start, so that Rotate can make a new one by itself.
	Save func(keys string) error

	ciphers atomic.Pointer[[]cipher.AEAD]
	// rotating guards keys once the gateway is serving.
	rotating sync.Mutex
	keys     string
}

// NewKey returns a random key in the form that [Keyring.Load] reads.
func NewKey() string {
	key := make([]byte, keySize)
	rand.Read(key)
	return base64.StdEncoding.EncodeToString(key)
}

// Load replaces the keys with a comma-separated list.
func (k *Keyring) Load(keys string) error {
	var ciphers []cipher.AEAD
	for encoded := range strings.SplitSeq(keys, ",") {
		key, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
		if err != nil || len(key) != keySize {
			return errors.New("a secret key must be 32 bytes in base64; make one with: openssl rand -base64 32")
		}
		block, err := aes.NewCipher(key)
		if err != nil {
			return err
		}
		gcm, err := cipher.NewGCMWithRandomNonce(block)
		if err != nil {
			return err
		}
		ciphers = append(ciphers, gcm)
	}
	k.keys = keys
	k.ciphers.Store(&ciphers)
	return nil
}

// Seal encrypts a value. It opens only under the same label, so it cannot be moved to another row.
func (k *Keyring) Seal(label string, value []byte) []byte {
	return (*k.ciphers.Load())[0].Seal(nil, nil, value, []byte(label))
}

// Open decrypts a value.
func (k *Keyring) Open(label string, sealed []byte) ([]byte, error) {
	for _, gcm := range *k.ciphers.Load() {
		if value, err := gcm.Open(nil, nil, sealed, []byte(label)); err == nil {
			return value, nil
		}
	}
	return nil, ErrWrongKey
}

// Reseal encrypts a sealed value again, with the first key.
func (k *Keyring) Reseal(label string, sealed []byte) ([]byte, error) {
	value, err := k.Open(label, sealed)
	if err != nil {
		return nil, err
	}
	return k.Seal(label, value), nil
}

// Check fails unless the keys open each of the stored secrets.
func (k *Keyring) Check(stored Sealed, labels []string) error {
	for _, label := range labels {
		if _, err := k.Open(label, stored.SealedSecret(label)); err != nil {
			return fmt.Errorf("the stored secret %q cannot be read: %w", label, err)
		}
	}
	return nil
}

// Rotate has reseal encrypt everything with a new first key. Both keys are saved until that is
// done, so that a crash loses nothing. Old keys stay in memory for the calls in flight.
func (k *Keyring) Rotate(reseal func() error) error {
	k.rotating.Lock()
	defer k.rotating.Unlock()
	if k.Save == nil {
		if len(*k.ciphers.Load()) < 2 {
			return ErrNoNewKey
		}
		return reseal()
	}
	key := NewKey()
	all := key + "," + k.keys
	if err := k.Save(all); err != nil {
		return err
	}
	if err := k.Load(all); err != nil {
		return err
	}
	if err := reseal(); err != nil {
		return err
	}
	return k.Save(key)
}
