package call

import (
	"fmt"
	"maps"
	"net/http"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/internal/auth"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/internal/registry"
)

const maxContextBytes = 16 << 10

// NewRequest reads the headers that mean the same at every door.
func NewRequest(principal *auth.Principal, header http.Header) (*Request, error) {
	request := &Request{
		View:           registry.View{Principal: principal},
		Conversation:   header.Get("Gateway-Conversation"),
		Context:        principal.Context,
		IdempotencyKey: header.Get("Idempotency-Key"),
	}
	if request.Conversation != "" {
		if err := auth.CheckLabel(request.Conversation); err != nil {
			return nil, fmt.Errorf("%w: Gateway-Conversation %w", ErrBadHeader, err)
		}
	}
	switch facts := header["Gateway-Context"]; {
	case len(facts) == 0:
	case len(facts) > 1 || len(facts[0]) > maxContextBytes:
		return nil, fmt.Errorf("%w: Gateway-Context must be sent once, with at most %d bytes", ErrBadHeader, maxContextBytes)
	default:
		request.Context = nil
		if json.Unmarshal([]byte(facts[0]), &request.Context) != nil || request.Context == nil {
			return nil, fmt.Errorf(`%w: Gateway-Context must be a JSON object without repeated keys, such as {"user":"u1"}`, ErrBadHeader)
		}
		maps.Copy(request.Context, principal.Context)
	}
	return request, nil
}

// SetHeaders says what every door says of a single call.
func (a *Answer) SetHeaders(header http.Header) {
	header["Gateway-Call-Id"] = []string{a.CallID.String()}
	header["Gateway-Outcome"] = []string{string(a.Result.Outcome)}
	if a.Identified {
		header["Idempotent-Replayed"] = []string{strconv.FormatBool(a.Replayed)}
	}
}

// endUser selects per-user secrets.
func (r *Request) endUser() string {
	if user := r.Context["user"]; user != nil && !rawjson.IsNull(user) {
		return rawjson.Text(user)
	}
	return ""
}

// encodedContext is nil without a context.
func (r *Request) encodedContext() jsontext.Value {
	if len(r.Context) == 0 {
		return nil
	}
	encoded, _ := json.Marshal(r.Context, json.Deterministic(true)) // the values were decoded from JSON
	return encoded
}
