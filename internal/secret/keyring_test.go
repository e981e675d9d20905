package secret

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

type sealedMap map[string][]byte

func (m sealedMap) SealedSecret(label string) []byte { return m[label] }

func newKeyring(t testing.TB, keys string) *Keyring {
	t.Helper()
	keyring := &Keyring{}
	if err := keyring.Load(keys); err != nil {
		t.Fatal(err)
	}
	return keyring
}

func TestSealedValuesOpenOnlyAsTheyWere(t *testing.T) {
	keyring, other := newKeyring(t, NewKey()), newKeyring(t, NewKey())
	rapid.Check(t, func(t *rapid.T) {
		label, value := rapid.String().Draw(t, "label"), rapid.SliceOf(rapid.Byte()).Draw(t, "value")
		sealed := keyring.Seal(label, value)
		if opened, err := keyring.Open(label, sealed); err != nil || !bytes.Equal(opened, value) {
			t.Fatalf("got %q, %v", opened, err)
		}
		if bytes.Equal(sealed, keyring.Seal(label, value)) {
			t.Fatal("equal values can be recognised")
		}
		at, changed := rapid.IntRange(0, len(sealed)-1).Draw(t, "at"), slices.Clone(sealed)
		changed[at] ^= 1
		refused := func(_ []byte, err error) bool { return errors.Is(err, ErrWrongKey) }
		if !refused(other.Open(label, sealed)) || !refused(keyring.Open(label+"/u", sealed)) ||
			!refused(keyring.Open(label, changed)) || !refused(keyring.Open(label, sealed[:at])) {
			t.Fatal("it opened with another key or label, or after a change")
		}
	})
}

func TestLoadRefusesBadKeys(t *testing.T) {
	key := NewKey()
	keyring := newKeyring(t, " "+key+" ,\r\n"+NewKey())
	sealed := keyring.Seal("a", []byte("v"))
	for _, keys := range []string{"", "password", key[:24], key + ",", key + key} {
		if err := keyring.Load(keys); err == nil || !strings.Contains(err.Error(), "32 bytes") || strings.Contains(err.Error(), key[:24]) {
			t.Errorf("%q: got %v", keys, err)
		}
	}
	if _, err := keyring.Open("a", sealed); err != nil {
		t.Errorf("a refused list replaced the keys: %v", err)
	}
}

func TestRotationLosesNothingAtAnyStep(t *testing.T) {
	broken := errors.New("broken")
	for failing := range 4 { // the last has no failure
		old := NewKey()
		keyring, saved, step := newKeyring(t, old), old, 0
		stored := sealedMap{"a": keyring.Seal("a", []byte("v"))}
		do := func(change func() error) error {
			if step++; step-1 == failing {
				return broken
			}
			return change()
		}
		keyring.Save = func(keys string) error { return do(func() error { saved = keys; return nil }) }
		err := keyring.Rotate(func() error {
			return do(func() (err error) { stored["a"], err = keyring.Reseal("a", stored["a"]); return err })
		})
		if errors.Is(err, broken) != (failing < 3) {
			t.Errorf("step %d: got %v", failing, err)
		}
		stored["b"] = keyring.Seal("b", []byte("stored afterwards"))
		if err := newKeyring(t, saved).Check(stored, []string{"a", "b"}); err != nil {
			t.Errorf("after a failure at step %d the next start fails: %v", failing, err)
		}
		if err == nil && (strings.Contains(saved, old) || newKeyring(t, old).Check(stored, []string{"a"}) == nil) {
			t.Error("the old key is still in use")
		}
	}
}

func TestScopePrefersTheUsersOwnValue(t *testing.T) {
	keyring, stored := newKeyring(t, NewKey()), sealedMap{}
	for label, value := range map[string]string{"crm": "shared", Label("crm", "org/ann"): "ann's", Label("mail", "org/ann"): "ann's mail"} {
		stored[label] = keyring.Seal(label, []byte(value))
	}
	stored[Label("crm", "eve")] = stored[Label("crm", "org/ann")]
	for _, c := range []struct{ user, name, want, problem string }{
		{"", "crm", "shared", ""},
		{"bob", "crm", "shared", ""},
		{"org/ann", "crm", "ann's", ""},
		{"bob", "mail", "", "has not been set"},
		{"eve", "crm", "", "cannot be read"},
	} {
		scope := &Scope{Keyring: keyring, Sealed: stored, User: c.user}
		got, err := scope.Secret(c.name)
		if got != c.want || (err == nil) != (c.problem == "") || err != nil && !strings.Contains(err.Error(), c.problem) {
			t.Errorf("%s for %q: got %q, %v", c.name, c.user, got, err)
		}
		if concealed := strings.Join(scope.Concealed(), ","); concealed != c.want {
			t.Errorf("%s for %q conceals %q", c.name, c.user, concealed)
		}
	}
	if name, user := ParseLabel(Label("crm", "org/ann")); name != "crm" || user != "org/ann" {
		t.Errorf("the label reads %q, %q", name, user)
	}
}
