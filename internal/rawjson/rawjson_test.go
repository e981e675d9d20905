package rawjson

import (
	"encoding/json"
	"testing"
)

func TestObjectKeepsOrderAndText(t *testing.T) {
	object, err := ParseObject([]byte("\r\n{\"z\" : 1e400, \"a\\u0062\":[ 1 ], \"gone\":0}\n"))
	if err != nil {
		t.Fatal(err)
	}
	object.Delete("gone")
	object.Set("new", String("\x00"))
	if got, want := string(object.JSON()), `{"z":1e400,"ab":[ 1 ],"new":"\u0000"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, bad := range []string{``, `[]`, `{"a":1,"a":2}`, `{"a":`, `{} 1`} {
		if _, err := ParseObject([]byte(bad)); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestResolve(t *testing.T) {
	document := NewDocument([]byte(`{"a/b":{"{c}":[5,6]}}`))
	for ref, want := range map[string]string{
		"#/a~1b/%7Bc%7D/1": "6", "#/a~1b/{c}/2": "", "#/a~1b/{c}/0/x": "", "#anchor": "", "other.json#/a~1b": "",
	} {
		if got := string(document.Resolve(ref)); got != want {
			t.Errorf("%s gave %q, want %q", ref, got, want)
		}
	}
}

func FuzzParseObject(f *testing.F) {
	f.Add([]byte(` {"a" : [1, {"b":"\n"}], "":null}`))
	f.Fuzz(func(t *testing.T, raw []byte) {
		object, err := ParseObject(raw)
		if err != nil {
			return
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal(raw, &want); err != nil || len(want) != len(object) {
			t.Fatalf("got %q; encoding/json gives %q, %v", object, want, err)
		}
		for _, member := range object {
			if string(member.Value) != string(want[member.Name]) {
				t.Fatalf("%q is %s, want %s", member.Name, member.Value, want[member.Name])
			}
		}
	})
}
