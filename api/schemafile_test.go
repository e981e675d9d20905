package api_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/tool-gateway/gateway/api"
)

func TestPublishedSchemaIsCurrent(t *testing.T) {
	published, err := os.ReadFile("tools.schema.json")
	must(t, err)
	if !bytes.Equal(published, api.ToolsFileSchema()) {
		t.Error("tools.schema.json is out of date; run: go generate ./api")
	}
}

func TestExampleToolsFilesSatisfyTheSchema(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("tools.schema.json")
	must(t, err)
	section := regexp.MustCompile(`(?m)^(defaults|tools|sources|toolsets|hooks):`)
	checked := 0
	must(t, filepath.WalkDir("../examples", func(path string, entry fs.DirEntry, err error) error {
		must(t, err)
		if entry.Name() == "node_modules" || entry.Name() == ".venv" {
			return fs.SkipDir
		}
		if extension := filepath.Ext(path); extension != ".yaml" && extension != ".yml" {
			return nil
		}
		text, err := os.ReadFile(path)
		if section.Match(text) {
			checked++
			if err := schema.Validate(parse(t, text)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
		return err
	}))
	if checked == 0 {
		t.Error("found no tools file under examples/")
	}
}
