package call

import (
	"context"
	jsonv1 "encoding/json"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/exec/builtin"
	"github.com/tool-gateway/gateway/internal/ledger"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/registry"
	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

const (
	readResultName = "read_result"
	callToolName   = "call_tool"
)

// ReadResult is the built-in tool that pages through one of its caller's long results.
func (p *Pipeline) ReadResult() tool.Tool {
	return builtin.ReadResult(p.PreviewBytes, func(ctx context.Context, callID string) (text string, found bool, err error) {
		id, malformed := uuid.Parse(callID)
		if malformed != nil {
			id = uuid.Nil
		}
		call, err := p.Ledger.Get(id)
		if errors.Is(err, store.ErrNotFound) {
			return "", false, nil
		}
		// Even an admin's model reads only what it called for itself.
		if err != nil || !mayRead(&auth.Principal{Caller: tool.CallFrom(ctx).Caller, Role: auth.Agent}, call) {
			return "", false, err
		}
		if call, err = p.Ledger.Whole(ctx, call); err != nil || call.Result == nil {
			return "", false, err
		}
		result, err := ledger.Result(call)
		return dialect.ResultText(result), true, err
	})
}

// SearchTools are the built-in tools through which a model finds and calls all the others.
func (p *Pipeline) SearchTools() []tool.Tool {
	type query struct {
		Query string `json:"query" jsonschema:"minLength=1,maxLength=1000" jsonschema_description:"What you want to do, in a few words."`
		Limit int    `json:"limit" jsonschema:"minimum=1,maximum=50,default=5" jsonschema_description:"The most tools to return."`
	}
	search := tool.Func("search_tools", "Find tools for a task. Returns the name, description and input schema of the best matches.",
		func(ctx context.Context, in query) (tool.Result, error) {
			matches := p.Registry.Latest().Search(registry.View{Principal: auth.PrincipalFrom(ctx)}, in.Query, in.Limit)
			encoded, err := json.Marshal(struct {
				Tools []tool.Spec `json:"tools"`
			}{registry.Specs(matches)})
			return tool.JSON(encoded), err
		}, tool.ReadOnly())
	return []tool.Tool{search, callTool{}}
}

// callTool never runs: admission replaces a call of it with the call that it carries.
type callTool struct{}

func (callTool) Spec() tool.Spec {
	return tool.Spec{
		Name:        callToolName,
		Description: "Call a tool that a search has found, by its name.",
		InputSchema: jsonv1.RawMessage(`{"type":"object","properties":{` +
			`"name":{"type":"string","description":"The tool's name."},` +
			`"input":{"type":"object","description":"Arguments that fit the tool's input schema."}},` +
			`"required":["name"],"additionalProperties":false}`),
	}
}

func (callTool) Invoke(context.Context, tool.Use) tool.Result {
	return tool.Failf(tool.InvalidInput, "%s must be called directly, not through another tool.", callToolName)
}

// unwrap turns a valid call of call_tool into the call that it carries, of any tool its caller may use.
func (a *attempt) unwrap() {
	arguments, _ := rawjson.ParseObject(a.input) // validated as an object
	name := ""
	if quoted := arguments.Get("name"); quoted != nil {
		name = rawjson.Text(quoted)
	}
	a.details.Via, a.details.EffectiveInput, a.record.Tool = a.record.Tool, nil, recordedName(name)
	a.aimAt(find(a.snapshot, registry.View{Principal: a.request.Principal}, name), arguments.Get("input"))
}
