package rest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/tool-gateway/gateway/internal/call"
	"github.com/tool-gateway/gateway/internal/dialect"
	"github.com/tool-gateway/gateway/internal/rawjson"
	"github.com/tool-gateway/gateway/tool"
)

const ndjsonType = "application/x-ndjson"

type turn struct {
	Messages  jsontext.Value `json:"messages"`
	Calls     []turnCall     `json:"calls"`
	Unhandled []tool.Use     `json:"unhandled,omitempty"`

	// location is where to ask again, and empty once every call has finished.
	location string
}

type turnCall struct {
	ID       string       `json:"id"`
	CallID   uuid.UUID    `json:"callId"`
	Outcome  tool.Outcome `json:"outcome"`
	Replayed bool         `json:"replayed,omitzero"`
}

func newTurnCall(answer call.Answer) turnCall {
	return turnCall{answer.ID, answer.CallID, answer.Result.Outcome, answer.Replayed}
}

func (q *query) turnFormat() dialect.Format {
	format, err := dialect.ParseFormat(q.Get("format"))
	if err != nil || !format.HasTurns() {
		q.fail("format", "must be bedrock, anthropic, openai, openai-responses or gemini")
	}
	return format
}

func (s *Server) postTurn(x *exchange) error {
	request, err := callRequest(x)
	if err != nil {
		return err
	}
	q := x.query("format", "parallel", "skip")
	format := q.turnFormat()
	if request.Parallel = q.flag("parallel"); q.err != nil {
		return q.err
	}
	body, err := s.body(x)
	if err != nil {
		return err
	}
	calls, err := dialect.DecodeTurn(format, body)
	if err != nil {
		return badRequest("%v", err)
	}
	calls, unhandled := setAside(calls, q.Values["skip"])
	if len(unhandled) == 0 { // these are slices of the body
		x.releaseWhenQueued(request)
	}
	if strings.Contains(x.request.Header.Get("Accept"), ndjsonType) {
		return s.streamTurn(x, request, format, calls, unhandled)
	}
	answers, err := s.Pipeline.Turn(x.ctx(), request, calls)
	if err != nil {
		return err
	}
	return x.sendTurn(newTurn(format, answers, unhandled))
}

// setAside takes out the calls of the client's own tools.
func setAside(calls []dialect.Call, skip []string) (ours []dialect.Call, theirs []tool.Use) {
	if len(skip) == 0 {
		return calls, nil
	}
	names := strings.FieldsFunc(strings.Join(skip, ","), func(r rune) bool { return r == ',' || r == ' ' })
	for _, c := range calls {
		if c.CutOff || !slices.Contains(names, c.Name) {
			ours = append(ours, c)
			continue
		}
		if len(c.Input) == 0 {
			c.Input = json.RawMessage("{}")
		} else if !jsontext.Value(c.Input).IsValid() {
			c.Input = rawjson.String(string(c.Input))
		}
		theirs = append(theirs, c.Use)
	}
	return ours, theirs
}

func (s *Server) getTurn(x *exchange) error {
	q := x.query("format", "call", "wait")
	format, wait := q.turnFormat(), q.wait()
	var ids []uuid.UUID
	for _, text := range q.Values["call"] {
		id, err := uuid.Parse(text)
		if err != nil {
			return badRequest("the query parameter call is %.80q, but must be a call's id", text)
		}
		ids = append(ids, id)
	}
	if q.err != nil {
		return q.err
	}
	if len(ids) == 0 || len(ids) > s.Pipeline.MaxTurnCalls {
		return badRequest("name from 1 to %d calls with the query parameter call", s.Pipeline.MaxTurnCalls)
	}
	request := &call.Request{Answers: &x.answers}
	request.Principal = x.principal
	answers, err := s.Pipeline.Answers(x.ctx(), request, ids, wait)
	if err != nil {
		return err
	}
	return x.sendTurn(newTurn(format, answers, nil))
}

// newTurn gives no messages until every call has finished: a provider wants all results at once.
func newTurn(format dialect.Format, answers []call.Answer, unhandled []tool.Use) turn {
	t := turn{Calls: make([]turnCall, len(answers)), Unhandled: unhandled}
	results := make([]dialect.Answer, len(answers))
	for i, answer := range answers {
		t.Calls[i], results[i] = newTurnCall(answer), answer.Answer
	}
	if slices.ContainsFunc(t.Calls, func(c turnCall) bool { return !c.Outcome.Final() }) {
		query := url.Values{"format": {string(format)}}
		for _, c := range t.Calls {
			query.Add("call", c.CallID.String())
		}
		t.location, results = "/v1/turns?"+query.Encode(), nil
	}
	t.Messages = jsontext.Value(dialect.EncodeMessages(format, results))
	return t
}

func (x *exchange) sendTurn(t turn) error {
	if t.location == "" {
		return x.sendJSON(http.StatusOK, t)
	}
	x.Header().Set("Location", t.location)
	return x.sendJSON(http.StatusAccepted, t)
}

// streamTurn sends a line for each result as it arrives, and then the whole turn.
// Until the first result, a refusal is an ordinary problem response.
func (s *Server) streamTurn(x *exchange, request *call.Request, format dialect.Format, calls []dialect.Call, unhandled []tool.Use) error {
	var writing sync.Mutex
	sendLine := func(value any) {
		line, err := encode(value)
		writing.Lock()
		defer writing.Unlock()
		if x.Header().Set("Content-Type", ndjsonType); err == nil {
			_, _ = x.Write(line) // a client that has gone ends the request's context
			x.Flush()
		}
	}
	request.OnAnswer = func(position int, answer call.Answer) {
		sendLine(struct {
			Index int `json:"index"`
			turnCall
			Result jsontext.Value `json:"result"`
		}{position, newTurnCall(answer), dialect.EncodeToolResult(answer.ID, answer.Result)})
	}
	answers, err := s.Pipeline.Turn(x.ctx(), request, calls)
	if err != nil {
		if x.status != 0 {
			sendLine(struct {
				Problem *problem `json:"problem"`
			}{s.problemOf(x, err)})
		}
		return err
	}
	whole := newTurn(format, answers, unhandled)
	if x.status == 0 && whole.location != "" {
		return x.sendTurn(whole)
	}
	sendLine(whole)
	return nil
}
