package mcpserver

import (
	"bytes"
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

	// message is empty for a batch, which only revisions before 2025-06-18 allow.
	message   message
	batchSize int
	// arguments are those of message, if they were kept from the SDK.
	arguments []byte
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
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		Arguments span           `json:"arguments"`
		RequestID jsontext.Value `json:"requestId"`
		Meta      struct {
			ProgressToken jsontext.Value `json:"progressToken"`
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

func readBody(r *http.Request) ([]byte, error) {
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	if _, err := body.ReadFrom(r.Body); err != nil {
		return nil, fmt.Errorf("read the request: %w", err)
	}
	return body.Bytes(), nil
}

// decode fails only if body is not JSON. JSON of the wrong shape is for the SDK to refuse.
func (x *exchange) decode(body []byte) error {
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

// withoutArguments keeps a call's arguments from the SDK. It would parse them many times over, and
// refuse the whole request over a depth or a number that the model should be told about.
func (x *exchange) withoutArguments(body []byte) []byte {
	at := x.message.Params.Arguments
	if x.message.Method != "tools/call" || at.end == 0 {
		return body
	}
	x.arguments = body[at.start:at.end:at.end]
	return slices.Concat(body[:at.start], []byte("{}"), body[at.end:])
}

func refuseSyntax(w http.ResponseWriter, cause error) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":null,"error":{"code":%d,"message":%s}}`,
		jsonrpc.CodeParseError, rawjson.String("the request is not JSON: "+cause.Error()))
}
