package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// Gateway is all the client that an agent needs.
type Gateway struct {
	URL, Key, Format string
	// Strict asks the provider to hold the model to each schema, where it can.
	Strict bool
}

// Tools lists the tools as the SDK's own type.
func Tools[T any](ctx context.Context, g Gateway) ([]T, error) {
	var listing struct{ Tools []T }
	path := "/v1/tools?format=" + g.Format
	if g.Strict {
		path += "&strict=true"
	}
	err := g.send(ctx, http.MethodGet, path, nil, &listing)
	return listing.Tools, err
}

// Turn runs the calls in a model's response, and returns the messages to append. There are none if it made no call.
func Turn[T any](ctx context.Context, g Gateway, response any) ([]T, error) {
	body, err := json.Marshal(response)
	if err != nil {
		return nil, err
	}
	var turn struct{ Messages []T }
	err = g.send(ctx, http.MethodPost, "/v1/turns?format="+g.Format, body, &turn)
	return turn.Messages, err
}

func (g Gateway) send(ctx context.Context, method, path string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, method, g.URL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+g.Key)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		problem, _ := io.ReadAll(response.Body)
		return fmt.Errorf("gateway: %s: %s", response.Status, problem)
	}
	decoder := json.NewDecoder(response.Body)
	decoder.UseNumber()
	return decoder.Decode(into)
}
