package source

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/spec"
)

var notInNames = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// candidate is the two names that a source's tool can get.
type candidate struct {
	// plain is empty if it would be too long or would lose letters.
	plain, hashed string
	// verbatim says that plain is spelt as the source spells it.
	verbatim bool
}

func candidateFor(src spec.Source, raw string) candidate {
	wanted := src.Name + "_" + raw
	if src.Prefix != nil {
		wanted = *src.Prefix + raw
	}
	plain := notInNames.ReplaceAllString(wanted, "_")
	if plain == "" || plain[0] == '-' || unicode.IsDigit(rune(plain[0])) {
		plain = "_" + plain
	}
	digest := sha256.Sum256([]byte(wanted))
	suffix := fmt.Sprintf("_%x", digest[:4])
	hashed := plain[:min(len(plain), spec.MaxNameLength-len(suffix))] + suffix
	if len(plain) > spec.MaxNameLength || strings.ContainsFunc(wanted, func(r rune) bool { return r > unicode.MaxASCII }) {
		plain = ""
	}
	return candidate{plain: plain, hashed: hashed, verbatim: plain == wanted}
}

// assignNames returns a valid name for each of a source's tools, whose stored versions are own.
// Where several would get one name, the strongest claim wins and the others get a hash.
func assignNames(src spec.Source, tools []spec.Tool, own map[string]*registry.Entry) []string {
	names, candidates := make([]string, len(tools)), make([]candidate, len(tools))
	taken := map[string]bool{}
	for i, t := range tools {
		candidates[i] = candidateFor(src, t.Name)
		if names[i] = src.Overrides[t.Name].Name; names[i] == "" && own[candidates[i].hashed] != nil {
			names[i] = candidates[i].hashed
		}
		taken[spec.FoldName(names[i])] = true
	}
	for _, claims := range []func(int) bool{
		func(i int) bool {
			holder := own[candidates[i].plain]
			return holder != nil && target(holder.Value) == target(tools[i])
		},
		func(i int) bool { return candidates[i].verbatim },
		func(int) bool { return true },
	} {
		for i, c := range candidates {
			if folded := spec.FoldName(c.plain); names[i] == "" && c.plain != "" && !taken[folded] && claims(i) {
				names[i], taken[folded] = c.plain, true
			}
		}
	}
	for i, c := range candidates {
		if names[i] == "" {
			names[i] = c.hashed
		}
	}
	return names
}

// target tells a source's tools apart whatever they are called here.
func target(t spec.Tool) string {
	switch {
	case t.MCP != nil:
		return t.MCP.Tool
	case t.Webhook != nil:
		return t.Webhook.Method + " " + t.Webhook.URL
	}
	return t.Builtin
}
