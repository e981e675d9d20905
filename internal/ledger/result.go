package ledger

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/store"
	"github.com/tool-gateway/gateway/tool"
)

// Verbatim takes whatever a tool may have answered, and changes as little of it as it can.
var Verbatim = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true), jsontext.PreserveRawStrings(true))

// SetResult puts a result into a record. It fails if a JSON block is not JSON.
func SetResult(call *store.Call, result tool.Result) (err error) {
	call.Outcome = result.Outcome
	call.Result, err = json.Marshal(result.Content, Verbatim)
	return err
}

// Result reads the result of a record. An unfinished or purged call has no content.
func Result(call *store.Call) (tool.Result, error) {
	result := tool.Result{Outcome: call.Outcome}
	if call.Result == nil {
		return result, nil
	}
	if err := json.Unmarshal(call.Result, &result.Content, Verbatim); err != nil {
		return result, fmt.Errorf("read the result of call %s: %w", call.ID, err)
	}
	return result, nil
}

// note is the stored form of a result that is only text.
func note(text string) []byte {
	var call store.Call
	_ = SetResult(&call, tool.Text(text)) // text always encodes
	return call.Result
}
