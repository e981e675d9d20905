package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const bannerTools = 12

// announce prints what a new user needs for a first call, in one write. It never prints the key.
func (g *gateway) announce(out io.Writer) {
	tools := g.registry.Latest().Tools
	names := slices.Sorted(maps.Keys(tools))
	listed := strings.Join(names[:min(len(names), bannerTools)], ", ")
	if len(names) > bannerTools {
		listed += fmt.Sprintf(" and %d more", len(names)-bannerTools)
	}
	where, key := adminKeyVariable, "$"+adminKeyVariable
	if g.adminKeyPath != "" {
		where, key = g.adminKeyPath, "$(cat '"+strings.ReplaceAll(g.adminKeyPath, "'", `'\''`)+"')"
	}
	request := "/v1/tools"
	if calc := tools["calc"]; calc != nil && calc.Value.Builtin == "calc" {
		request = `/v1/invoke -d '{"toolUseId":"t1","name":"calc","input":{"expression":"6*7"}}'`
	}
	fmt.Fprintf(out, "Tool Gateway is listening on %s\n  Tools:      %s\n  Admin key:  %s\n  Console:    %[1]s/ui\n\n"+
		"Try it:\n  curl -H \"Authorization: Bearer %[4]s\" %[1]s%[5]s\n", g.url, cmp.Or(listed, "none"), where, key, request)
}
