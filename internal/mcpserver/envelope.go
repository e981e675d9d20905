package mcpserver

import (
	"crypto/sha256"
	"net/http"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/ledger"
)

// The SDK sets up a session for each request, which costs as much as the call itself. But a client
// sends the same envelope again and again, so the SDK judges each envelope once and its consent is kept.
// Nothing here knows what makes a message valid, and every refusal and error is still the SDK's to write.

const (
	keptEnvelopes    = 8192
	maxEnvelopeBytes = 8 << 10
)

// envelope is a digest of all that the SDK judges in a tools/call: the protocol's headers, and the body
// without the values that differ from call to call. It is zero for a request that must go to the SDK.
type envelope [sha256.Size]byte

// readEnvelope also reads the call, as far as the SDK would have handed it over.
func (x *exchange) readEnvelope() (envelope, invocation) {
	params := &x.message.Params
	key, keyIsPlain := x.optionalText(params.Meta.IdempotencyKey)
	traceparent, traceIsPlain := x.optionalText(params.Meta.Traceparent)
	varying := []span{x.message.ID, params.Arguments, params.Meta.IdempotencyKey, params.Meta.Traceparent}
	if x.message.Method != "tools/call" || x.message.progressToken() != nil || !x.hasPlainID() || !keyIsPlain || !traceIsPlain ||
		len(x.body)-len(x.at(params.Arguments)) > maxEnvelopeBytes {
		return envelope{}, invocation{}
	}
	// NUL can stand in neither a header nor JSON.
	judged := make([]byte, 0, 1024)
	for _, name := range [...]string{"Content-Type", "Accept", "Last-Event-Id", "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name"} {
		for _, value := range x.http.Header[name] {
			judged = append(append(judged, value...), '\n')
		}
		judged = append(judged, 0)
	}
	slices.SortFunc(varying, func(a, b span) int { return a.start - b.start })
	from := 0
	for _, value := range varying {
		judged, from = append(append(judged, x.body[from:value.start]...), 0), value.end
	}
	return sha256.Sum256(append(judged, x.body[from:]...)), invocation{name: params.Name, key: key, keyed: key != "", traceparent: traceparent}
}

// optionalText reports false for a value that is there, but is not a sound string with something in it.
func (x *exchange) optionalText(value span) (text string, plain bool) {
	if value == (span{}) {
		return "", true
	}
	unquoted, err := jsontext.AppendUnquote(nil, x.at(value))
	return string(unquoted), err == nil && len(unquoted) > 0
}

// hasPlainID reports whether the SDK would answer with the id as it was sent.
func (x *exchange) hasPlainID() bool {
	id := x.at(x.message.ID)
	if id.Kind() == '"' {
		return id.IsValid()
	}
	n, err := strconv.ParseInt(string(id), 10, 64)
	return err == nil && (n > 0 || string(id) == "0")
}

// sendResult answers a call that the SDK has not seen.
func (x *exchange) sendResult(result mcp.Result) error {
	body, err := json.Marshal(struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Result  mcp.Result     `json:"result"`
	}{"2.0", x.at(x.message.ID), result}, ledger.Verbatim)
	if err != nil {
		return err
	}
	header := x.response.Header()
	header["Content-Type"], header["Cache-Control"] = []string{"application/json"}, []string{"no-cache, no-transform"}
	x.response.WriteHeader(http.StatusOK)
	_, _ = x.response.Write(body) // a client that has gone cannot be told
	return nil
}
