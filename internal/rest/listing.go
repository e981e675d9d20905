package rest

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/tool"
)

const defaultSearchResults = 20

type listing[T any] struct {
	Tools    T        `json:"tools"`
	Warnings []string `json:"warnings"`
}

// describedTool is all that an agent learns of a tool.
type describedTool struct {
	tool.Spec
	Version int `json:"version"`
}

func (s *Server) listTools(x *exchange) error {
	q := x.query("format", "strict", "toolset", "name", "q", "limit")
	view := registry.View{Principal: x.principal, Toolset: q.Get("toolset")}
	format, strict, limit := dialect.Format(q.Get("format")), q.flag("strict"), q.limit(defaultSearchResults)
	if _, err := dialect.ParseFormat(string(format)); err != nil && format != "" {
		return badRequest("%v", err)
	}
	if strict && !format.HasStrict() {
		return badRequest("strict=true needs one of the formats that have a strict mode: bedrock, anthropic, openai and openai-responses")
	}
	if q.err != nil {
		return q.err
	}
	snapshot, err := s.offering(x, view)
	if err != nil {
		return err
	}
	encodeList := func(entries []*registry.Entry) ([]byte, error) {
		return encodeListing(entries, x.principal.Role, format, strict)
	}
	var list registry.Listing
	var body []byte
	if name := q.Get("name"); name != "" {
		var found []*registry.Entry
		if entry := snapshot.Find(view, name); entry != nil {
			found = append(found, entry)
		}
		body, err = encodeList(found)
		list = registry.NewListing(body)
	} else if search := strings.TrimSpace(q.Get("q")); search != "" {
		body, err = encodeList(snapshot.Search(view, search, limit))
		list = registry.NewListing(body)
	} else {
		list, err = snapshot.Listing(view, fmt.Sprint("rest ", format, strict), encodeList)
	}
	if err != nil {
		return err
	}
	x.Header().Set("ETag", list.ETag)
	x.Header().Set("Cache-Control", "private, no-cache")
	if matchesETag(x.request.Header.Get("If-None-Match"), list.ETag) {
		x.WriteHeader(http.StatusNotModified)
		return nil
	}
	return x.send(http.StatusOK, jsonType, list.Body)
}

// matchesETag ignores weakness, which proxies add when they compress.
func matchesETag(header, etag string) bool { return header == "*" || strings.Contains(header, etag) }

func encodeListing(entries []*registry.Entry, role auth.Role, format dialect.Format, strict bool) ([]byte, error) {
	if format != "" {
		list := dialect.List(format, registry.Specs(entries), strict)
		return encode(listing[jsontext.Value]{jsontext.Value(list.Tools), list.Warnings})
	}
	var described listing[[]describedTool]
	var stored listing[[]storedTool]
	for _, entry := range entries {
		resolved, err := entry.Spec()
		item := newStoredTool(entry)
		if err != nil {
			stored.Warnings = append(stored.Warnings, fmt.Sprintf("%s is not offered to models: %v", entry.Name, err))
		} else {
			described.Tools = append(described.Tools, describedTool{resolved, entry.Version})
			item.Description, item.Parameters, item.InputSchema, item.OutputSchema = resolved.Description, nil, resolved.InputSchema, resolved.OutputSchema
			item.ReadOnly, item.Idempotent = orSet(item.ReadOnly, resolved.ReadOnly), orSet(item.Idempotent, resolved.Idempotent)
		}
		stored.Tools = append(stored.Tools, item)
	}
	if role == auth.Admin {
		return encode(stored)
	}
	return encode(described)
}

// orSet shows a flag that a tool has from its builtin or its base.
func orSet(declared *bool, resolved bool) *bool {
	if resolved {
		return &resolved
	}
	return declared
}
