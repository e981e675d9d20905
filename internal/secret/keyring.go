// Package secret encrypts stored secrets, and keeps their values out of what calls produce.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"strings"
	"sync/atomic"
)

const keySize = 32

// ErrWrongKey means that none of the keys opens a value.
var ErrWrongKey = errors.New("it was encrypted with a different secret key")

// Keyring encrypts with its first key and decrypts with any, so that keys can be rotated without a stop.
type Keyring struct {
	ciphers atomic.Pointer[[]cipher.AEAD]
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
