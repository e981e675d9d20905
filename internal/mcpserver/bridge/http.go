package bridge

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/tool-gateway/gateway/internal/rawjson"
)

var errCutOff = errors.New("the connection to the gateway ended before its answer, so a call may have run")

// post sends a message and delivers each message of the response.
func (b *bridge) post(ctx context.Context, m *message, deliver func(line []byte)) error {
	response, err := b.do(ctx, http.MethodPost, m, nil)
	if err != nil {
		return err
	}
	if response.StatusCode != http.StatusBadRequest || m.Method != "tools/call" {
		return readMessages(response, deliver)
	}
	var refusal []byte
	if err := readMessages(response, func(line []byte) { refusal = line }); err != nil {
		return err
	}
	if parse(refusal).Error.Code != mcp.CodeHeaderMismatch {
		deliver(refusal)
		return nil
	}
	// Nothing ran. The tool wants some arguments repeated in headers, which stdio does not have.
	header, err := b.parameterHeaders(ctx, m)
	if err != nil {
		return err
	}
	if response, err = b.do(ctx, http.MethodPost, m, header); err != nil {
		return err
	}
	return readMessages(response, deliver)
}

func (b *bridge) do(ctx context.Context, method string, m *message, extra http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, b.Endpoint, bytes.NewReader(m.raw))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, b.Header)
	maps.Copy(request.Header, extra)
	b.mu.Lock()
	revision := b.revision
	b.mu.Unlock()
	if own := rawjson.Members(m.Params.Meta).Get(mcp.MetaKeyProtocolVersion); own != nil {
		revision = rawjson.Text(own)
	}
	for name, value := range map[string]string{
		"Content-Type": "application/json", "Accept": "application/json, text/event-stream",
		"Mcp-Protocol-Version": revision, "Mcp-Method": m.Method, "Mcp-Name": m.Params.Name,
	} {
		if value != "" {
			request.Header.Set(name, headerValue(value))
		}
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from the gateway: %w", err)
	}
	return response, nil
}

// headerValue applies MCP's escape to text that a header cannot carry.
func headerValue(text string) string {
	const opening = "=?base64?"
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, opening) || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
	}
	return text
}

// readMessages delivers the messages of a response, and closes it.
func readMessages(response *http.Response, deliver func(line []byte)) error {
	defer response.Body.Close()
	mediaType, _, _ := strings.Cut(response.Header.Get("Content-Type"), ";")
	if mediaType == "text/event-stream" {
		return readEvents(response.Body, deliver)
	}
	body, err := io.ReadAll(response.Body)
	switch body = bytes.TrimSpace(body); {
	case err != nil:
		return errCutOff
	case response.StatusCode == http.StatusAccepted:
		return nil
	// The second test keeps out the JSON that a proxy or another service might answer with.
	case mediaType == "application/json" && bytes.HasPrefix(bytes.TrimPrefix(body, []byte("[")), []byte(`{"jsonrpc"`)):
		deliver(body)
		return nil
	}
	var problem struct {
		Detail string `json:"detail"`
	}
	_ = json.Unmarshal(body, &problem) // anything else is quoted as it is
	return fmt.Errorf("the gateway answered %s: %.1000s", response.Status, cmp.Or(problem.Detail, string(body)))
}

// readEvents reads up to the answer. The gateway puts each message on one line.
func readEvents(stream io.Reader, deliver func(line []byte)) error {
	for reader := bufio.NewReader(stream); ; {
		line, err := reader.ReadBytes('\n')
		if err != nil {
			return errCutOff
		}
		if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
			m := parse(bytes.TrimSpace(data))
			if deliver(m.raw); m.Method == "" {
				return nil
			}
		}
	}
}

// parameterHeaders looks up a call's tool, and makes the headers that its schema asks for.
func (b *bridge) parameterHeaders(ctx context.Context, call *message) (http.Header, error) {
	var listing struct {
		Result struct {
			Tools []struct {
				Name        string         `json:"name"`
				InputSchema jsontext.Value `json:"inputSchema"`
			} `json:"tools"`
		} `json:"result"`
	}
	list := parse(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":0,"method":"tools/list","params":{"_meta":%s}}`, call.Params.Meta))
	// Without a listing the call goes out bare again, and the client gets the gateway's refusal.
	err := b.post(ctx, list, func(line []byte) { _ = json.Unmarshal(line, &listing) })
	header := http.Header{}
	for _, listed := range listing.Result.Tools {
		if listed.Name == call.Params.Name {
			mirror(header, listed.InputSchema, call.Params.Arguments)
		}
	}
	return header, err
}

func mirror(header http.Header, schema, value []byte) {
	keywords := rawjson.Members(schema)
	if name := keywords.Get("x-mcp-header"); name != nil && !rawjson.IsNull(value) {
		header.Set("Mcp-Param-"+rawjson.Text(name), headerValue(rawjson.Text(value)))
	}
	members := rawjson.Members(value)
	for _, property := range rawjson.Members(keywords.Get("properties")) {
		if member := members.Get(property.Name); member != nil {
			mirror(header, property.Value, member)
		}
	}
}
