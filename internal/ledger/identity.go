package ledger

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Identity names a call across retries, or is zero if nothing does. The key is the request's
// Idempotency-Key, and position is the call's place in its turn.
func Identity(caller, key string, position int, toolUseID string) uuid.UUID {
	switch {
	case key != "":
		return digest([]byte("key"), []byte(caller), []byte(key), binary.AppendUvarint(nil, uint64(position)))
	case madeUnique(toolUseID):
		return digest([]byte("id"), []byte(caller), []byte(toolUseID))
	}
	return uuid.Nil
}

// madeUnique recognises the ids that providers draw at random. Others, such as call_0, recur in
// ordinary use, and replaying them would hand the model a stale answer.
func madeUnique(id string) bool {
	const uuidLength, minRandomLength = 36, 20
	if len(id) == uuidLength && uuid.Validate(id) == nil {
		return true
	}
	prefix, random, _ := strings.Cut(id, "_")
	if prefix != "toolu" && prefix != "tooluse" && prefix != "call" || len(random) < minRandomLength {
		return false
	}
	return !strings.ContainsFunc(random, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

// Fingerprint is equal for calls that differ only in key order and spacing.
func Fingerprint(name string, input, context []byte) uuid.UUID {
	return digest([]byte(name), canonical(input), canonical(context))
}

// JoinKey is equal for identical calls from one caller in one conversation.
func JoinKey(caller, conversation string, fingerprint uuid.UUID) uuid.UUID {
	return digest([]byte("join"), []byte(caller), []byte(conversation), fingerprint[:])
}

// canonical leaves numbers alone: RFC 8785 would round two long integers to the same value.
func canonical(value []byte) []byte {
	if len(value) == 0 {
		return nil
	}
	formatted, err := jsontext.AppendFormat(make([]byte, 0, len(value)), value, jsontext.ReorderRawObjects(true))
	if err != nil {
		return value
	}
	switch string(formatted) {
	case `{}`, `null`, `""`:
		return nil
	}
	return formatted
}

// digest is part of the storage format: stored identities must keep matching their retries.
func digest(parts ...[]byte) uuid.UUID {
	hash := sha256.New()
	var scratch [sha256.Size]byte
	for _, part := range parts {
		hash.Write(binary.AppendUvarint(scratch[:0], uint64(len(part))))
		hash.Write(part)
	}
	return uuid.UUID(hash.Sum(scratch[:0]))
}
