package schema

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/kaptinlin/jsonschema"
)

// TestOfficialSuite runs the required tests of json-schema-org/JSON-Schema-Test-Suite.
func TestOfficialSuite(t *testing.T) {
	dir := os.Getenv("JSON_SCHEMA_TEST_SUITE")
	if dir == "" {
		t.Skip("set JSON_SCHEMA_TEST_SUITE to a checkout of the official test suite")
	}
	remotes := map[string]fs.FS{"http://localhost:1234/": os.DirFS(filepath.Join(dir, "remotes"))}
	for _, draft := range []struct {
		name    string
		dialect jsonschema.Dialect
		atLeast int
	}{{"draft7", jsonschema.Draft7, 927}, {"draft2020-12", jsonschema.Draft202012, 1299}} {
		t.Run(draft.name, func(t *testing.T) {
			files, err := filepath.Glob(filepath.Join(dir, "tests", draft.name, "*.json"))
			if err != nil {
				t.Fatal(err)
			}
			passed := 0
			for _, file := range files {
				passed += runSuiteFile(t, file, options{dialect: draft.dialect, annotateFormats: true, remotes: remotes})
			}
			t.Logf("%d tests passed", passed)
			if passed < draft.atLeast {
				t.Errorf("%d tests passed, want at least %d", passed, draft.atLeast)
			}
		})
	}
}

func runSuiteFile(t *testing.T, file string, opts options) (passed int) {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	var groups []struct {
		Description string
		Schema      json.RawMessage
		Tests       []struct {
			Description string
			Data        json.RawMessage
			Valid       bool
		}
	}
	if err := json.Unmarshal(text, &groups); err != nil {
		t.Fatal(err)
	}
	for _, group := range groups {
		name := filepath.Base(file) + ": " + group.Description
		s, err := compile(group.Schema, Limits{}, opts, matchesMetaschema)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		for _, test := range group.Tests {
			err := s.Validate(test.Data)
			if (err == nil) != test.Valid || isVague(err) || acceptedAsAMember(s, test.Data) != test.Valid {
				t.Errorf("%s: %s: got %v, want valid=%v", name, test.Description, err, test.Valid)
				continue
			}
			passed++
		}
	}
	return passed
}
