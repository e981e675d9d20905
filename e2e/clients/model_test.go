package clients

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/tool-gateway/gateway/e2e/harness"
	"github.com/tool-gateway/gateway/internal/dialect/providertest"
)

// model plays one conversation of the script, and refuses what its provider would.
type model struct {
	client
	mu           sync.Mutex
	conversation providertest.Conversation
	round        int
	pending      []call
}

func startModel(t *testing.T, c client) *httptest.Server {
	m := &model{client: c, conversation: providertest.Conversation{Format: c.format}}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "application/json")
		response, err := m.respond(body)
		if err != nil {
			t.Errorf("the model refuses the request: %v", err)
			w.WriteHeader(http.StatusBadRequest)
			response = `{"message":"refused","error":{"message":"refused"}}`
		}
		_, _ = io.WriteString(w, response)
	}))
	// AWS's JavaScript SDK speaks HTTP/2 to Bedrock.
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	return server
}

// request has the fields of every provider's request.
type request struct {
	Tools      jsontext.Value `json:"tools"`
	ToolConfig struct {
		Tools jsontext.Value `json:"tools"`
	} `json:"toolConfig"`
	Messages           []jsontext.Value `json:"messages"`
	Contents           []jsontext.Value `json:"contents"`
	Input              jsontext.Value   `json:"input"`
	PreviousResponseID string           `json:"previous_response_id"`
}

func (m *model) respond(body []byte) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var r request
	if err := json.Unmarshal(body, &r); err != nil {
		return "", err
	}
	if err := m.checkTools(slices.Concat(r.Tools, r.ToolConfig.Tools)); err != nil {
		return "", err
	}
	results, err := m.checkResults(r)
	if err != nil {
		return "", err
	}
	m.pending = m.script(m.round, results)
	m.round++
	for i := range m.pending {
		if m.format != "gemini" { // Gemini's calls need no id.
			m.pending[i].id = harness.NewID()
		}
	}
	return m.response(), nil
}

func (m *model) checkTools(listing []byte) error {
	tools, err := providertest.CheckTools(m.format, listing)
	if err != nil {
		return err
	}
	for _, want := range []struct {
		name, keyword string
		strict        bool
	}{{"order", `"integer"`, m.strict}, {"file_away", `"definitions"`, false}, {"read_result", `"callId"`, m.strict}} {
		i := slices.IndexFunc(tools, func(tool providertest.Tool) bool { return tool.Name == want.name })
		if i < 0 || tools[i].Strict != want.strict || !bytes.Contains(tools[i].Schema, []byte(want.keyword)) {
			return fmt.Errorf("want %+v among %s", want, listing)
		}
	}
	return nil
}

func (m *model) checkResults(r request) ([]providertest.Result, error) {
	if m.round == 0 {
		return nil, nil
	}
	answers, err := m.answers(r)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, c := range m.pending {
		ids = append(ids, c.id)
	}
	results, err := m.conversation.CheckResults(ids, answers)
	for i, result := range results {
		err = errors.Join(err, m.pending[i].check(result))
	}
	return results, err
}

const thoughtSignature = "c2lnbmVk"

// answers returns what follows the model's last turn, which must have come back whole.
func (m *model) answers(r request) (jsontext.Value, error) {
	if m.format == "openai-responses" {
		if r.PreviousResponseID != m.responseID() {
			return nil, errors.New("the request does not continue the last response")
		}
		return r.Input, nil
	}
	history := slices.Concat(r.Messages, r.Contents)
	for i, message := range slices.Backward(history) {
		var header struct {
			Role string `json:"role"`
		}
		if err := json.Unmarshal(message, &header); err != nil {
			return nil, err
		}
		if header.Role != "assistant" && header.Role != "model" {
			continue
		}
		for _, c := range m.pending {
			if !bytes.Contains(message, []byte(c.id)) || m.format == "gemini" && !bytes.Contains(message, []byte(thoughtSignature)) {
				return nil, fmt.Errorf("the model's turn came back as %s", message)
			}
		}
		return json.Marshal(history[i+1:])
	}
	return nil, errors.New("the model's turn is missing")
}

func (m *model) responseID() string { return "resp_" + strconv.Itoa(m.round) }

// response writes the pending calls, or the last words, as the provider does.
func (m *model) response() string {
	text := lastWords
	if len(m.pending) > 0 {
		text = "Calling."
	}
	// Each call is written from its id, name and input, and follows the text.
	calls := func(layout string) (written string) {
		for _, c := range m.pending {
			written += "," + fmt.Sprintf(layout, c.id, c.name, c.input)
		}
		return written
	}
	stop := func(withCalls, without string) string {
		if len(m.pending) > 0 {
			return withCalls
		}
		return without
	}
	switch m.format {
	case "bedrock":
		return fmt.Sprintf(`{"output":{"message":{"role":"assistant","content":[{"text":%q}%s]}},"stopReason":%q,`+
			`"usage":{"inputTokens":1,"outputTokens":1,"totalTokens":2},"metrics":{"latencyMs":1}}`,
			text, calls(`{"toolUse":{"toolUseId":%q,"name":%q,"input":%s}}`), stop("tool_use", "end_turn"))
	case "anthropic":
		return fmt.Sprintf(`{"id":"msg_1","type":"message","role":"assistant","model":"m","content":[{"type":"text","text":%q}%s],`+
			`"stop_reason":%q,"stop_sequence":null,"usage":{"input_tokens":1,"output_tokens":1}}`,
			text, calls(`{"type":"tool_use","id":%q,"name":%q,"input":%s,"caller":{"type":"direct"}}`), stop("tool_use", "end_turn"))
	case "openai":
		toolCalls := strings.TrimPrefix(calls(`{"id":%q,"type":"function","function":{"name":%q,"arguments":%q}}`), ",")
		return fmt.Sprintf(`{"id":"c","object":"chat.completion","created":1,"model":"m","choices":[{"index":0,"finish_reason":%q,`+
			`"message":{"role":"assistant","content":%q,"refusal":null%s}}]}`,
			stop("tool_calls", "stop"), text, stop(`,"tool_calls":[`+toolCalls+`]`, ""))
	case "openai-responses":
		return fmt.Sprintf(`{"id":%q,"object":"response","created_at":1,"model":"m","status":"completed","error":null,"incomplete_details":null,`+
			`"output":[{"type":"reasoning","id":"rs_1","summary":[]},{"type":"web_search_call","id":"ws_1","status":"completed"},`+
			`{"type":"message","id":"msg_1","role":"assistant","content":[{"type":"output_text","text":%q,"annotations":[]}]}%s]}`,
			m.responseID(), text, calls(`{"type":"function_call","id":"fc_1","status":"completed","call_id":%q,"name":%q,"arguments":%q}`))
	default:
		return fmt.Sprintf(`{"candidates":[{"index":0,"finishReason":"STOP","content":{"role":"model","parts":[{"text":%q}%s]}}]}`,
			text, calls(`{"functionCall":{"name":%[2]q,"args":%[3]s},"thoughtSignature":"`+thoughtSignature+`"}`))
	}
}
