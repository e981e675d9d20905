package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/rawjson"
)

// exchange is one HTTP request and its response. It reaches our handlers through the SDK's context.
type exchange struct {
	http     *http.Request
	request  *call.Request
	revision string
	sdk      *mcp.Server
	response response

	body []byte
	// message is empty for a batch, which only revisions before 2025-06-18 allow.
	message   message
	batchSize int
	// arguments are those of message, if they were kept from the SDK.
	arguments []byte

	// envelope is what to keep if the SDK lets the message through and finds invocation in it.
	envelope   envelope
	invocation invocation
	// failure is that of a call which has run without the SDK, and is left for it to report.
	failure error
}

type exchangeKey struct{}

func exchangeFrom(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// revisionOf follows the protocol's rule for clients from before the header.
func revisionOf(r *http.Request) string {
	return cmp.Or(r.Header.Get("Mcp-Protocol-Version"), withAudio)
}

// message is the little that must be known before the SDK reads a request.
type message struct {
	ID     span   `json:"id"`
	Method string `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		Arguments span           `json:"arguments"`
		RequestID jsontext.Value `json:"requestId"`
		Meta      struct {
			ProgressToken  jsontext.Value `json:"progressToken"`
			IdempotencyKey span           `json:"tool-gateway/idempotencyKey"`
			Traceparent    span           `json:"traceparent"`
		} `json:"_meta"`
	} `json:"params"`
}

func (m *message) progressToken() jsontext.Value {
	if token := m.Params.Meta.ProgressToken; token.Kind() == '"' || token.Kind() == '0' {
		return token
	}
	return nil
}

// span is where a value lies in the body.
type span struct{ start, end int }

func (s *span) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	value, err := decoder.ReadValue()
	s.end = int(decoder.InputOffset())
	s.start = s.end - len(value)
	return err
}

// at is empty for a value that is absent.
func (x *exchange) at(value span) jsontext.Value { return x.body[value.start:value.end:value.end] }

// decode fails only if body is not JSON. JSON of the wrong shape is for the SDK to refuse.
func (x *exchange) decode(body []byte) error {
	x.body = body
	// A repeated key or bad UTF-8 in the arguments is the call's fault, not the request's.
	repeats, anyBytes := jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)
	if rawjson.Kind(body) == '[' {
		var batch []span
		err := json.Unmarshal(body, &batch, repeats, anyBytes)
		x.batchSize = len(batch)
		return err
	}
	err := json.Unmarshal(body, &x.message, repeats, anyBytes)
	if _, wrongShape := errors.AsType[*json.SemanticError](err); wrongShape {
		x.message = message{}
		return json.Unmarshal(body, new(span), repeats, anyBytes)
	}
	return err
}

// liftArguments keeps a call's arguments from the SDK. It would parse them many times over, and
// refuse the whole request over a depth or a number that the model should be told about.
func (x *exchange) liftArguments() {
	if at := x.message.Params.Arguments; x.message.Method == "tools/call" && at.end > 0 {
		x.arguments = x.at(at)
	}
}

// forSDK is the body without the arguments that were lifted.
func (x *exchange) forSDK() []byte {
	if x.arguments == nil {
		return x.body
	}
	at := x.message.Params.Arguments
	return slices.Concat(x.body[:at.start], []byte("{}"), x.body[at.end:])
}

func refuseSyntax(w http.ResponseWriter, cause error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%s}}`,
		jsonrpc.CodeParseError, rawjson.String("the request is not JSON: "+cause.Error()))
}
