package harness

import (
	"bytes"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"
)

// CheckResponse says how a response departs from api/openapi.yaml, in status, headers, content type or body.
func CheckResponse(response *http.Response, body []byte) error {
	c, err := loadContract()
	if err != nil {
		return err
	}
	method, path, status := response.Request.Method, response.Request.URL.EscapedPath(), response.StatusCode
	if method == http.MethodHead || strings.HasPrefix(path, "/ui/") {
		return nil // the contract describes neither these nor the console's files
	}
	for _, operation := range c.operations {
		if operation.Method == method && operation.pattern.MatchString(path) {
			declared := operation.responses.Status(status)
			if declared == nil {
				return fmt.Errorf("%s declares no status %d", operation.ID, status)
			}
			return c.check(declared.Value, response, body)
		}
	}
	switch {
	case strings.HasPrefix(path, "/mcp") && status/100 == 4:
		return nil // the protocol's transport words these refusals
	case slices.Contains([]int{http.StatusUnauthorized, http.StatusNotFound, http.StatusMethodNotAllowed}, status):
		return c.check(c.refusal, response, body)
	}
	return fmt.Errorf("there is no such operation, yet the status is %d", status)
}

func (c *contract) check(declared *openapi3.Response, response *http.Response, body []byte) error {
	for name, header := range declared.Headers {
		if value := response.Header.Get(name); value != "" {
			if err := c.schemas[header.Value.Schema].Validate(value); err != nil {
				return fmt.Errorf("header %s: %w", name, err)
			}
		} else if header.Value.Required {
			return fmt.Errorf("header %s is missing", name)
		}
	}
	if len(declared.Content) == 0 {
		if len(body) > 0 && response.StatusCode/100 != 3 {
			return errors.New("no body is declared")
		}
		return nil
	}
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	media := declared.Content.Get(mediaType)
	if media == nil {
		return fmt.Errorf("content type %q is not declared for status %d", mediaType, response.StatusCode)
	}
	if mediaType == "application/problem+json" && gjson.GetBytes(body, "status").Int() != int64(response.StatusCode) {
		return fmt.Errorf("the problem's status is not %d", response.StatusCode)
	}
	schema := c.schemas[media.Schema]
	if schema == nil || !strings.HasSuffix(mediaType, "json") {
		return nil
	}
	values := [][]byte{body}
	if mediaType == "application/x-ndjson" {
		values = slices.Collect(bytes.Lines(body))
	}
	for _, text := range values {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		if err != nil {
			return fmt.Errorf("the body is not JSON: %w", err)
		}
		if err := schema.Validate(value); err != nil {
			return err
		}
	}
	return nil
}
