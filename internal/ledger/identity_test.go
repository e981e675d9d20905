package ledger

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"pgregory.net/rapid"
)

// Stored calls are found by these values, so a retry that crosses an upgrade depends on them.
func TestDigestsNeverChange(t *testing.T) {
	fingerprint := Fingerprint("pay", []byte(`{"to":"é", "cents":1234567890123456789}`), []byte(`{"user":"u1"}`))
	for want, got := range map[string]uuid.UUID{
		"8e4544af-ff26-87c4-6eef-c0e714c199ba": Identity("bot", "k1", 2, "call_0"),
		"3c7e3c6c-010f-301e-c10d-663e4b8e5113": Identity("bot", "", 2, "toolu_01A09q90qw90lq917835lq9x"),
		"09e8a9e4-0da1-3010-379d-0ef07744ee08": fingerprint,
		"2b99b71e-b7fc-6bcd-04ad-2ae0a06cdb9a": JoinKey("bot", "c1", fingerprint),
	} {
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhichIDsAreIdentities(t *testing.T) {
	twenty := strings.Repeat("aZ9_-", 4)
	for id, want := range map[string]bool{
		"0194f3a2-7c1e-7b52-9d40-5e8a1c6f2b37": true,
		"0194F3A2-7C1E-7B52-9D40-5E8A1C6F2B37": true,
		"0194f3a27c1e7b529d405e8a1c6f2b37":     false,
		"toolu_" + twenty:                      true,
		"tooluse_" + twenty:                    true,
		"call_" + twenty:                       true,
		"call_" + twenty[1:]:                   false,
		"call_" + twenty + ":0":                false,
		"call_" + twenty + "é":                 false,
		"fc_" + twenty:                         false,
		"call_0":                               false,
		"functions.stock:0":                    false,
		"":                                     false,
	} {
		if got := Identity("bot", "", 0, id) != uuid.Nil; got != want {
			t.Errorf("%q: got %t", id, got)
		}
	}
}

func TestIdentitiesAreEqualOnlyForEqualParts(t *testing.T) {
	type parts struct {
		caller, key string
		position    int
	}
	// So few letters make it likely that two sets of parts run together into the same text.
	text := rapid.StringOfN(rapid.SampledFrom([]rune("a\x00\x01")), 1, 3, -1)
	draw := rapid.Custom(func(t *rapid.T) parts {
		return parts{text.Draw(t, "caller"), text.Draw(t, "key"), rapid.IntRange(0, 1).Draw(t, "position")}
	})
	rapid.Check(t, func(t *rapid.T) {
		seen := map[uuid.UUID]parts{}
		for _, p := range rapid.SliceOfN(draw, 50, 50).Draw(t, "parts") {
			identity := Identity(p.caller, p.key, p.position, uuid.NewString())
			if other, taken := seen[identity]; taken && other != p {
				t.Fatalf("%#v and %#v share an identity", p, other)
			}
			if seen[identity] = p; identity != Identity(p.caller, p.key, p.position, "") {
				t.Fatalf("%#v depends on the call's id", p)
			}
		}
	})
}

func TestFingerprintsIgnoreOrderAndSpacingOnly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.MapOfN(rapid.StringMatching(`[a-cé]{1,3}`), rapid.Int64(), 1, 6).Draw(t, "members")
		names := slices.Sorted(maps.Keys(members))
		fingerprint := func() uuid.UUID {
			space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
			var written []string
			for _, name := range rapid.Permutation(names).Draw(t, "order") {
				written = append(written, fmt.Sprintf(`%s%q:%[1]s%[3]d`, space, name, members[name]))
			}
			return Fingerprint("tool", []byte(`{"nested":[{`+strings.Join(written, ",")+`}]}`+space), nil)
		}
		first := fingerprint()
		if fingerprint() != first {
			t.Fatal("order or spacing changed the fingerprint")
		}
		if members[names[0]] ^= 1; fingerprint() == first {
			t.Fatal("a number's last digit did not change the fingerprint")
		}
	})
}

func TestFingerprintsOfNearlyEqualInputs(t *testing.T) {
	for _, c := range []struct {
		a, b  string
		equal bool
	}{
		{``, `{ }`, true},
		{`null`, `""`, true},
		{`{"a":"\u00e9"}`, `{"a":"é"}`, true},
		{`{"a":9007199254740992}`, `{"a":9007199254740993}`, false},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, false},
		{`{"a":3}`, `{"a":"3"}`, false},
		{`{"a":null}`, `{}`, false},
		{`{"a":"x y"}`, `{"a":"xy"}`, false},
		{`{"a":1,"a":2}`, `{"a":2}`, false},
		{`{"a":`, `{"b":`, false},
		{"{\"a\":\"\xff\"}", "{\"a\":\"\xfe\"}", false},
	} {
		if equal := Fingerprint("tool", []byte(c.a), nil) == Fingerprint("tool", []byte(c.b), nil); equal != c.equal {
			t.Errorf("%s and %s: equal is %t", c.a, c.b, equal)
		}
	}
	if value := []byte(`{"a":1}`); Fingerprint("tool", value, nil) == Fingerprint("tool", nil, value) {
		t.Error("an input passes for a context")
	}
}
