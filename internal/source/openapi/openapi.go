// Package openapi turns the operations of an API description into webhook tools.
//
// It reads the description as raw JSON and only where an operation leads, which keeps
// property order and big numbers, and lets one faulty operation be skipped alone.
package openapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"

	"github.com/tool-gateway/gateway/internal/exec/webhook"
	"github.com/tool-gateway/gateway/internal/outbound"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/schema"
	"github.com/tool-gateway/gateway/internal/spec"
	"github.com/tool-gateway/gateway/tool"
)

const (
	// maxSchemaBytes bounds all tools together, since each has its own copy of the definitions it shares.
	maxSchemaBytes = 256 << 20
	maxRefChain    = 32
)

// Import reads src's description and returns a tool for each operation, named as the description
// names it, and a warning for each operation that it had to skip. Secrets for fetching come from ctx.
func Import(ctx context.Context, src spec.Source, client *http.Client) (tools []spec.Tool, warnings []string, err error) {
	if src.OpenAPI == nil {
		return nil, nil, spec.Errorf("openapi", "is required")
	}
	if _, err := outbound.NewCredentials(src.Headers, src.OAuth2, nil); err != nil {
		return nil, nil, err
	}
	where, err := newLocator(src)
	if err != nil {
		return nil, nil, err
	}
	field, data := "openapi.document", []byte(rawjson.Text(src.OpenAPI.Document))
	if where.document != nil {
		field = "openapi.url"
		if data, err = fetch(ctx, src, where, client); err != nil {
			return nil, nil, spec.Errorf(field, "%w", err)
		}
	}
	im, err := newImporter(src, where, data)
	if err == nil {
		tools, warnings, err = im.run(ctx)
	}
	if err != nil {
		return nil, nil, spec.Errorf(field, "%w", err)
	}
	return tools, warnings, nil
}

type importer struct {
	src      spec.Source
	where    *locator
	document *rawjson.Document
	schemas  *converter
	servers  []server
}

func newImporter(src spec.Source, where *locator, data []byte) (*importer, error) {
	data, err := toJSON(data)
	if err != nil {
		return nil, err
	}
	document := rawjson.NewDocument(data)
	version := rawjson.Text(document.Resolve("#/openapi"))
	switch {
	case strings.HasPrefix(rawjson.Text(document.Resolve("#/swagger")), "2"):
		if data, err = fromSwagger(data, where.document); err != nil {
			return nil, fmt.Errorf("the Swagger 2 description cannot be converted: %w", err)
		}
		document, version = rawjson.NewDocument(data), "3.0"
	case !strings.HasPrefix(version, "3."):
		return nil, errors.New(`not an API description: it has neither "openapi": "3.x" nor "swagger": "2.0"`)
	}
	im := &importer{src: src, where: where, document: document, schemas: newConverter(document, version)}
	if raw := document.Resolve("#/servers"); raw != nil {
		if err := jsonv2.Unmarshal(raw, &im.servers); err != nil {
			return nil, fmt.Errorf("servers: %w", err)
		}
	}
	return im, nil
}

func (im *importer) run(ctx context.Context) (tools []spec.Tool, warnings []string, err error) {
	checker := webhook.NewClient(webhook.Config{})
	defer checker.Close()
	endpoints, warnings := im.endpoints()
	size := 0
	for _, e := range endpoints {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		def, err := im.tool(e)
		if size += len(def.InputSchema); size > maxSchemaBytes {
			return nil, nil, fmt.Errorf("the tools' schemas together pass the limit of %d MiB", maxSchemaBytes>>20)
		}
		if err == nil {
			_, err = schema.Compile(def.InputSchema, schema.Limits{})
		}
		if err == nil {
			_, err = checker.Tool(def, tool.Spec{InputSchema: def.InputSchema})
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("skipped %s (%s %s): %v", e.name, e.method, e.path, err))
			continue
		}
		tools = append(tools, def)
	}
	if len(tools) == 0 && len(warnings) > 0 {
		return nil, nil, fmt.Errorf("no operation can be imported; %s", warnings[0])
	}
	if len(tools) == 0 {
		warnings = []string{"the description has no operations"}
	}
	return tools, warnings, nil
}

// endpoint is one operation, not yet decoded, with the path item that holds it.
type endpoint struct {
	name, method, path string
	item               rawjson.Object
	operation          json.RawMessage
}

func (im *importer) endpoints() (endpoints []endpoint, warnings []string) {
	methods := []string{"get", "put", "post", "delete", "options", "head", "patch", "trace", "query"}
	paths := rawjson.Members(im.document.Resolve("#/paths")) // 3.1 allows a description without paths
	for _, path := range paths {
		if strings.HasPrefix(path.Name, "x-") {
			continue
		}
		item, err := im.follow(path.Value)
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("skipped %s: %v", path.Name, err))
		}
		for _, member := range item {
			if slices.Contains(methods, member.Name) {
				id := rawjson.Members(member.Value).Get("operationId")
				if rawjson.IsNull(id) {
					id = nil
				}
				endpoints = append(endpoints, endpoint{rawjson.Text(id), strings.ToUpper(member.Name), path.Name, item, member.Value})
			}
		}
	}
	nameEndpoints(endpoints)
	return endpoints, warnings
}

// nameEndpoints gives each operationId to the first operation that has it, and then names the rest.
func nameEndpoints(endpoints []endpoint) {
	taken := names{}
	var rest []*endpoint
	for i := range endpoints {
		if e := &endpoints[i]; e.name == "" || taken[e.name] > 0 {
			rest = append(rest, e)
		} else {
			taken.claim(e.name)
		}
	}
	for _, e := range rest {
		if e.name == "" {
			e.name = identifier(strings.ToLower(e.method) + "/" + e.path)
		}
		e.name = taken.claim(e.name)
	}
}

var punctuation = regexp.MustCompile(`[^A-Za-z0-9]+`)

func identifier(text string) string {
	return strings.Trim(punctuation.ReplaceAllString(text, "_"), "_")
}

// names counts the claims on each name.
type names map[string]int

// claim returns name, or else the first of name_2, name_3 and so on that is free.
func (n names) claim(name string) string {
	n[name]++
	if n[name] == 1 {
		return name
	}
	return n.claim(name + "_" + strconv.Itoa(n[name]))
}

// follow returns the object that raw is, or refers to. Keys beside a $ref win.
func (im *importer) follow(raw json.RawMessage) (rawjson.Object, error) {
	var merged rawjson.Object
	for range maxRefChain {
		object, err := rawjson.ParseObject(raw)
		if err != nil {
			return nil, err
		}
		ref := object.Get("$ref")
		object.Delete("$ref")
		for _, member := range merged {
			object.Set(member.Name, member.Value)
		}
		if merged = object; ref == nil {
			return merged, nil
		}
		if raw, err = resolve(im.document, rawjson.Text(ref)); err != nil {
			return nil, err
		}
	}
	return nil, errors.New("its $refs go round in a circle")
}

func (im *importer) decode(raw json.RawMessage, into any) error {
	object, err := im.follow(raw)
	if err != nil {
		return err
	}
	return jsonv2.Unmarshal(object.JSON(), into)
}

func resolve(document *rawjson.Document, ref string) (json.RawMessage, error) {
	if !strings.HasPrefix(ref, "#") {
		return nil, fmt.Errorf("$ref %q leads outside the description and is not followed; bundle the description into one file", ref)
	}
	target := document.Resolve(ref)
	if target == nil {
		return nil, fmt.Errorf("$ref %q leads nowhere", ref)
	}
	return target, nil
}
